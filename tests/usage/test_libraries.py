"""A difference between libraries is not called, and what is wrong with a sample is named."""

import numpy as np
import pandas as pd
import pytest

import isoshift
from tests.splicing.planted import A, B, D, E, Results, shifting, write_study
from tests.usage.studies import analyse, make_table, sheet_of
from tests.usage.trimming import half_trimmed

pytestmark = pytest.mark.usefixtures("client")


def flags_of(folder):
    return pd.read_csv(folder / "sample_qc.tsv", sep="\t", index_col="sample")["flags"].dropna()


def run(sheet, annotation, folder):
    isoshift.count(sheet, annotation, folder / "cube.zarr")
    return isoshift.test(folder / "cube.zarr", sheet, folder / "out", models="scan")


@pytest.mark.parametrize("genes", [4, 24], ids=["panel", "study"])
def test_shorter_reads_in_one_group_leave_only_the_real_change(tmp_path, genes):
    steady = [shifting(f"steady{n}", (A, B, D, E), (0.4, 0.4), depth=3) for n in range(genes)]
    write_study(tmp_path, [shifting("changed", (A, B, D, E), depth=3), *steady], (100, 50))
    found = run(tmp_path / "samples.tsv", tmp_path / "genes.gtf", tmp_path)
    assert found.query("q_value < 0.05")["gene_id"].tolist() == ["changed"]
    headline = Results(tmp_path / "out").of("changed")[0]
    assert headline["difference"] == pytest.approx(0.4, abs=0.05)
    assert flags_of(tmp_path / "out").str.contains("read_length follows group").sum() == 8


@pytest.mark.parametrize(("name", "length"), [("geuvadis_bams", 50), ("airway", 36)])
def test_real_reads_cut_short_in_one_group_give_no_call(tmp_path, real_data, name, length):
    study = real_data / "usage" / name
    genes = run(half_trimmed(study, tmp_path, length, 0), study / "genes.gtf", tmp_path)
    assert genes["q_value"].min() >= 0.05


def test_a_swapped_pair_is_named_and_a_sound_study_has_no_flag(tmp_path):
    sheet = sheet_of(4, 4)
    table = make_table(sheet, 150, 30, fold=3)
    analyse(tmp_path / "sound", table, sheet)
    assert flags_of(tmp_path / "sound/out").empty
    analyse(tmp_path / "swapped", table.rename(columns={"s001": "s006", "s006": "s001"}), sheet)
    assert flags_of(tmp_path / "swapped/out").to_dict() == {
        "s001": "looks like b",
        "s006": "looks like a",
    }


def test_empty_and_duplicated_libraries_and_lanes_are_named(tmp_path):
    sheet, random = sheet_of(5, 5), np.random.default_rng(0)
    table = make_table(sheet, 150, noise=0.05, depths=(1000, 5000))
    table["s001"] = random.binomial(table["s000"], 0.5)
    table["s000"] -= table["s001"]
    table["s003"] = random.binomial(table["s003"], 0.02)
    table["s007"] = 12 * random.binomial(table["s007"], 1 / 12)
    analyse(tmp_path, table, sheet)
    lane = "looks like a lane of another sample's library"
    assert flags_of(tmp_path / "out").to_dict() == {
        "s000": lane,
        "s001": lane,
        "s003": "nearly empty",
        "s007": "heavily duplicated",
    }
