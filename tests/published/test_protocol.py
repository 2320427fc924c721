"""`--protocol published`, from a cube to its tables."""

import logging

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

import isoshift
from isoshift.cube.store import CubeBlock, open_cube, read_counts, write_cube
from isoshift.usage.published import protocol

SAMPLES = [f"s{number:02}" for number in range(80)]
SHEET = pd.DataFrame({"sample": SAMPLES, "group": ["a"] * 50 + ["b"] * 30})
LABELS = ["exon1_win1", "exon1_win2", "intron1_win1", "exon2_win1", "exon2_win2", "exon2_win3"]
QUICK = {"protocol": "published", "models": "logistic,elastic-net", "permutations": 4}


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("published"), np.random.default_rng(0)
    means = {f"null{number}": np.full((6, 80), 60.0) for number in range(3)}
    means |= {name: np.full((6, 80), 60.0) for name in ("shifted", "off_in_b", "intronic")}
    means["shifted"][3, 50:], means["shifted"][2] = 180, 0
    means["off_in_b"][:, 50:] = 0
    means["intronic"][[0, 1, 3, 4, 5]] = 0.3
    means["silent"] = np.full((6, 80), 0.1)
    table = pd.DataFrame(random.poisson(np.vstack(list(means.values()))), columns=SAMPLES)
    table.insert(0, "feature_id", LABELS * len(means))
    table.insert(0, "gene_id", np.repeat(list(means), 6))
    table.to_csv(folder / "counts.tsv", sep="\t", index=False)
    isoshift.import_(folder / "counts.tsv", folder / "cube.zarr")
    return folder / "cube.zarr"


@pytest.fixture(scope="module")
def results(cube, client):
    isoshift.test(cube, SHEET, cube.parent / "out", **QUICK)
    return cube.parent / "out"


def test_genes_are_chosen_and_described_by_the_papers_rules(results):
    genes = pd.read_csv(results / "genes.tsv", sep="\t", index_col="gene_id")
    assert genes.loc[["intronic", "off_in_b", "silent"], "status"].tolist() == [
        "tested",
        "expressed_in_one_group",
        "low_counts",
    ]
    assert genes["p_value"].notna().eq(genes["status"] == "tested").all()
    best = genes.iloc[0]
    assert [best.name, best["top_window"], best["direction"]] == ["shifted", "exon2_win1", "b > a"]
    windows = pd.read_parquet(results / "windows.parquet").set_index(["gene_id", "feature_id"])
    own = windows.loc["shifted"]
    assert own["importance_logistic"].isna().tolist() == [label[0] == "i" for label in LABELS]
    assert own.loc["exon2_win1", "mean_b"] == pytest.approx(180, rel=0.05)


def test_p_values_are_ranks_among_all_permutations_and_q_values_adjust_them(results):
    models = pd.read_csv(results / "models.tsv", sep="\t")
    nulls = pd.read_parquet(results / "nulls.parquet")
    assert set(models["model"]) == {"logistic", "elastic-net"}
    for name, own in models.groupby("model"):
        null = nulls.loc[nulls["model"] == name, "accuracy_p_value"]
        assert len(null) == 4 * len(own) == 20
        expected = [((null <= p * 1.00001).sum() + 1) / 21 for p in own["accuracy_p_value"]]
        np.testing.assert_allclose(own["p_value"], expected, rtol=1e-5)
        np.testing.assert_allclose(own["q_value"], false_discovery_control(expected), rtol=1e-5)
    shifted = models[models["gene_id"] == "shifted"]
    np.testing.assert_allclose(shifted["accuracy_p_value"], (10 / 16) ** 16, rtol=1e-5)


def test_results_do_not_depend_on_how_the_work_is_cut(cube, results, monkeypatch, caplog):
    monkeypatch.setattr(protocol, "FEWEST_CELLS", 10**8)
    with caplog.at_level(logging.INFO, "isoshift"):
        isoshift.test(cube, SHEET[::-1], cube.parent / "again", **QUICK)
    assert (cube.parent / "again/models.tsv").read_text() == (results / "models.tsv").read_text()
    assert "of CPU time" in caplog.text and "response to expression changes" in caplog.text


def test_a_study_with_no_testable_gene_fails(client, tmp_path):
    table = pd.DataFrame(1, range(2), SAMPLES).assign(gene_id="g", feature_id=LABELS[:2])
    table[["gene_id", "feature_id", *SAMPLES]].to_csv(tmp_path / "few.tsv", sep="\t", index=False)
    isoshift.import_(tmp_path / "few.tsv", tmp_path / "cube.zarr")
    with pytest.raises(isoshift.IsoshiftError, match=r"no gene can be tested \(1 low_counts\)"):
        isoshift.test(tmp_path / "cube.zarr", SHEET, tmp_path / "out", protocol="published")


@pytest.mark.parametrize(
    ("sheet", "options", "message"),
    [
        (SHEET.assign(lab=list("xy") * 40), {"covariates": "lab"}, "adjusts for nothing"),
        (SHEET.assign(lab=list("xy") * 40), {"block": "lab"}, "adjusts for nothing"),
        (SHEET.assign(group=list("abcd") * 20), {}, "two groups, not 4"),
        (SHEET[:54], {}, "b has 4"),
        (SHEET, {"models": "lightgbm"}, "no model lightgbm"),
    ],
)
def test_what_it_cannot_do_is_refused_first(cube, tmp_path, sheet, options, message):
    with pytest.raises(isoshift.IsoshiftError, match=message):
        isoshift.test(cube, sheet, tmp_path, protocol="published", **options)
    assert not list(tmp_path.iterdir())


def test_calls_that_the_scan_would_not_test_reach_the_report(client, tmp_path):
    study = {"genes": 8, "groups": (12, 12), "changed": 1, "min_shift": 0.4, "depth_range": 0}
    isoshift.simulate(tmp_path, cube=True, overlapping=1, depth=9, **study)
    # Without their spliced reads, overlapping genes have too few of their own.
    cube = open_cube(tmp_path / "cube.zarr")
    block = CubeBlock(read_counts(cube.path, 0, len(cube.windows)))
    write_cube(tmp_path / "bare.zarr", cube.windows, cube.samples, [block], {}, cube.exons)
    options = {"protocol": "published", "models": "logistic", "permutations": 1, "fdr": 1}
    genes = isoshift.test(tmp_path / "bare.zarr", tmp_path / "samples.tsv", tmp_path, **options)
    called = genes[genes["q_value"] < 1]
    assert called["effect_size"].hasnans and not called["top_window"].hasnans
    assert called["gene_id"].iloc[0] in (tmp_path / "report.html").read_text()
