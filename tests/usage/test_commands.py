"""The real commands, on simulated and real data."""

import json

import pandas as pd
import pytest

import isoshift
from isoshift.usage import plan, tasks
from tests.usage.studies import make_table, sheet_of


def read(folder, name):
    return pd.read_csv(folder / name, sep="\t")


@pytest.fixture(scope="module")
def study(tmp_path_factory, client):
    folder, sheet = tmp_path_factory.mktemp("study"), sheet_of(12, 12)
    make_table(sheet, 40, 8).to_csv(folder / "counts.tsv", sep="\t", index=False)
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)
    isoshift.import_(folder / "counts.tsv", folder / "cube.zarr")
    isoshift.test(folder / "cube.zarr", folder / "samples.tsv", folder / "first")
    return folder


def assert_same_tables(one, other, rounding=0):
    """Products of 32-bit matrices round differently when their sizes differ."""
    one, other = map(isoshift.read_results, (one, other))
    for name in ("genes", "models", "events", "catalogue", "psi", "inclusion", "sample_qc"):
        pd.testing.assert_frame_equal(one[name], other[name], rtol=rounding, atol=rounding / 100)


def test_results_do_not_depend_on_workers_or_the_order_of_the_sheet(study, command):
    read(study, "samples.tsv").sample(frac=1, random_state=0).to_csv(
        study / "mixed.csv", index=False
    )
    command(
        "test",
        study / "cube.zarr",
        "--samples",
        study / "mixed.csv",
        "--out",
        study / "two",
        "--workers",
        2,
    )
    assert_same_tables(study / "first", study / "two")


def test_task_size_changes_nothing_and_the_seed_only_the_classifiers(study, monkeypatch):
    monkeypatch.setattr(plan, "SECONDS_A_TASK", 0.1)
    isoshift.test(study / "cube.zarr", study / "samples.tsv", study / "small")
    assert_same_tables(study / "first", study / "small", rounding=1e-4)
    isoshift.test(study / "cube.zarr", study / "samples.tsv", study / "seed", seed=1)
    one, other = (isoshift.read_results(study / name) for name in ("small", "seed"))
    assert not one.models["cv_auc"].equals(other.models["cv_auc"])
    assert one.genes.equals(other.genes)


def test_a_failed_run_looks_unfinished_and_resumes(study, monkeypatch, caplog):
    monkeypatch.setattr(plan, "SECONDS_A_TASK", 0.1)
    arguments = study / "cube.zarr", study / "samples.tsv", study / "resumed"
    original = tasks.event_rows

    def fail_on_one(scan, counts, fdr):
        if 30 in counts.genes["number"]:
            raise isoshift.IsoshiftError("planted failure")
        return original(scan, counts, fdr)

    with monkeypatch.context() as patch, pytest.raises(isoshift.IsoshiftError, match="planted"):
        patch.setattr(tasks, "event_rows", fail_on_one)
        isoshift.test(*arguments)
    assert not (study / "resumed/genes.tsv").exists()
    with caplog.at_level("INFO", "isoshift"):
        isoshift.test(*arguments)
    assert any(line.startswith("testing") and "already done" in line for line in caplog.messages)
    assert_same_tables(study / "first", study / "resumed", rounding=1e-4)


def test_the_default_runs_three_models_behind_the_screen_and_records_itself(study):
    models = read(study / "first", "models.tsv").pivot(index="gene_id", columns="model")
    assert set(models["p_value"]) == {"scan", "elastic-net", "xgboost"}
    assert list(models["cv_auc", "xgboost"].notna()) == list(models["p_value", "scan"] < 0.1)
    genes = read(study / "first", "genes.tsv").set_index("gene_id").sort_index()
    assert set(genes["test"]) == {"moderated"}
    assert list(genes["q_value"]) == list(models["q_value", "scan"])
    record = json.loads((study / "first/provenance.json").read_text())
    assert record["versions"]["isoshift"] == isoshift.__version__
    assert (record["options"]["seed"], record["options"]["permutations"]) == (0, 10)
    assert len(record["inputs"]) == 2


def test_a_bad_option_is_one_line(study, command):
    arguments = (
        "test",
        study / "cube.zarr",
        "--samples",
        study / "samples.tsv",
        "--out",
        study / "x",
    )
    assert "--models svm is unknown" in command(*arguments, "--models", "svm", fails=True)
    assert "no column 'age'" in command(*arguments, "--covariates", "age", fails=True)
    assert not (study / "x").exists()


@pytest.mark.parametrize("name", ["genes.tsv", "events.tsv", "report.html", "provenance.json"])
def test_a_users_file_is_never_replaced(study, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(isoshift.IsoshiftError, match=f"{name}: not written by"):
        isoshift.test(study / "cube.zarr", study / "samples.tsv", tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_armc10(tmp_path, real_data, client):
    folder = real_data / "usage/geuvadis_armc10"
    isoshift.import_(folder / "counts.tsv", tmp_path / "cube.zarr")
    [gene] = isoshift.test(tmp_path / "cube.zarr", folder / "samples.tsv", tmp_path).itertuples()
    assert gene.q_value <= 0.001
    models = read(tmp_path, "models.tsv").set_index("model")
    assert {gene.top_window, *models["top_window"]} == {"exon10_win2"}
    assert models["cv_auc"][["elastic-net", "xgboost"]].min() >= 0.9


def test_run_on_geuvadis_bams(tmp_path, real_data, command):
    folder = real_data / "usage/geuvadis_bams"
    command(
        "run",
        "--samples",
        folder / "samples.tsv",
        "--annotation",
        folder / "genes.gtf",
        "--out",
        tmp_path,
    )
    status = read(tmp_path, "genes.tsv").set_index("gene_name")["status"]
    assert list(status[["NADK", "CDK11A"]]) == ["tested", "tested"]
    assert (tmp_path / "report.html").exists()
