"""Planted effects are found, and each known trap causes no excess of calls."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from isoshift.usage.classifiers import CLASSIFIERS
from tests.usage.studies import analyse, depth_only_genes, make_table, sheet_of, tally

pytestmark = pytest.mark.usefixtures("client")


def assert_calibrated(genes, changed, least_found):
    true, false = tally(genes, changed)
    assert true >= least_found
    assert false <= 2 + 0.1 * (true + false)
    assert (genes["p_value"][changed:] < 0.05).mean() < 0.09


@pytest.mark.parametrize("sizes", [(3, 3), (20, 20), (4, 4, 4)])
def test_planted_exons_are_found_and_located(tmp_path, sizes):
    sheet = sheet_of(*sizes)
    genes = analyse(tmp_path, make_table(sheet, 300, 40), sheet)
    assert_calibrated(genes, 40, 32)
    assert set(genes["test"]) == {"moderated"}
    found = genes[:40].query("q_value < 0.05")
    assert found["top_window"].str.startswith("exon2_").mean() > 0.8
    assert found["direction"].str.startswith(sheet["group"].max()).mean() > 0.8


def test_null_p_values_are_close_to_uniform(tmp_path):
    sheet = sheet_of(30, 30)
    p_values = analyse(tmp_path, make_table(sheet, 400), sheet)["p_value"]
    for level in (0.1, 0.5):
        assert 0.6 * level < (p_values < level).mean() < 1.25 * level


@pytest.mark.parametrize("sizes", [(3, 3), (80, 25)])
def test_expression_alone_is_not_called(tmp_path, sizes):
    sheet = sheet_of(*sizes)
    table = make_table(sheet, 300, expression=0.15, depths=(30, 3000))
    assert_calibrated(analyse(tmp_path, table, sheet), 0, 0)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_no_classifier_reads_expression(tmp_path, model):
    sheet = sheet_of(40, 40)
    table = make_table(sheet, 12, 2, expression=0.3, noise=0.05, depths=(100, 400))
    analyse(tmp_path, table, sheet, models=model, screen=1, permutations=1)
    auc = pd.read_csv(tmp_path / "out/models.tsv", sep="\t")["cv_auc"]
    assert auc[:2].min() > 0.8
    assert auc[2::2].mean() < 0.58


def test_depth_only_genes_of_real_shape_are_not_called(tmp_path, real_data):
    table, sheet = depth_only_genes(real_data, 150, seed=0)
    genes = analyse(tmp_path, table, sheet, models="scan,elastic-net,xgboost")
    assert (genes["status"] == "tested").all()
    assert tally(genes, 0)[1] <= 2


@pytest.mark.skipif(not os.environ.get("ISOSHIFT_THOROUGH"), reason="ISOSHIFT_THOROUGH is not set")
def test_no_model_calls_depth_only_genes_without_the_screen(tmp_path, real_data):
    table, sheet = depth_only_genes(real_data, 150, seed=1)
    analyse(tmp_path, table, sheet, models=["scan", *CLASSIFIERS], screen=1)
    models = pd.read_csv(tmp_path / "out/models.tsv", sep="\t").eval("calls = q_value < 0.05")
    summary = models.groupby("model").agg({"calls": "sum", "cv_auc": "mean"})
    print(summary)
    assert summary["calls"].max() <= 2


def test_a_degraded_group_is_not_called_unless_asked(tmp_path, caplog):
    sheet = sheet_of(40, 40)
    table = make_table(sheet, 200, 30, fold=1.4, degraded=0.5)
    assert_calibrated(analyse(tmp_path, table, sheet), 30, 24)
    assert "Across most genes, introns have" in caplog.text
    quality = pd.read_csv(tmp_path / "out/sample_qc.tsv", sep="\t").groupby("group")
    assert quality["intronic_background"].mean().diff().iloc[1] == pytest.approx(0.5, abs=0.2)
    assert quality["three_prime_bias"].mean().diff().iloc[1] > 0.1
    assert tally(analyse(tmp_path, table, sheet, remove_artefacts=False), 30)[1] > 15


def test_groups_that_share_no_quality_at_all_give_no_false_calls(tmp_path):
    sheet = sheet_of(40, 40)
    assert_calibrated(analyse(tmp_path, make_table(sheet, 200, degraded=1.5), sheet), 0, 0)


def test_a_small_noisy_group_is_not_taken_for_a_shift(tmp_path):
    sheet = sheet_of(60, 15)
    noise = np.where(sheet["group"] == "b", 0.45, 0.15)
    table = make_table(sheet, 200, 30, fold=1.8, noise=noise)
    assert_calibrated(analyse(tmp_path, table, sheet, models="scan,xgboost"), 30, 20)


def test_three_noisy_samples_are_not_taken_for_a_shift(tmp_path):
    sheet = sheet_of(8, 3)
    noise = np.where(sheet["group"] == "b", 0.45, 0.15)
    genes = analyse(tmp_path, make_table(sheet, 1000, 100, fold=3, noise=noise), sheet)
    assert_calibrated(genes, 100, 70)
    small = int((genes["p_value"][100:] < 0.05).sum())
    assert stats.binomtest(small, 900, 0.05, alternative="greater").pvalue > 0.1


def test_an_outlier_sample_is_weighed_down(tmp_path):
    sheet = sheet_of(5, 5)
    table = make_table(sheet, 200, 30, noise=np.where(sheet.index == 0, 1.0, 0.15))
    assert_calibrated(analyse(tmp_path, table, sheet), 30, 24)
    weights = pd.read_csv(tmp_path / "out/sample_qc.tsv", sep="\t")["weight"]
    assert weights[0] < 0.3 < 0.7 < weights[1:].min()


def test_a_shift_in_a_fifth_of_one_group_is_found(tmp_path):
    sheet = sheet_of(100, 100)
    table = make_table(sheet, 150, 10, fold=3, shifted=sheet.index >= 180)
    assert_calibrated(analyse(tmp_path, table, sheet), 10, 8)


@pytest.mark.parametrize("adjustment", [{"covariates": "batch"}, {"block": "batch"}])
def test_a_batch_that_leans_with_the_group_leaks_through_no_model(tmp_path, adjustment):
    sheet = sheet_of(40, 40)
    sheet["batch"] = np.where(sheet.index % 40 < np.where(sheet["group"] == "a", 8, 32), "x", "y")
    table = make_table(sheet, 40, 40, shifted=(sheet["batch"] == "x").to_numpy(), depths=(60, 600))
    # All genes share the batch's change, so only the design is left to remove it.
    options = {"remove_artefacts": False}
    assert tally(analyse(tmp_path, table, sheet, **options), 0)[1] > 25
    options |= {"models": "scan,xgboost", "screen": 1, "permutations": 1, **adjustment}
    assert tally(analyse(tmp_path, table, sheet, **options), 0)[1] <= 1
    assert pd.read_csv(tmp_path / "out/models.tsv", sep="\t")["cv_auc"].mean() < 0.55


@pytest.mark.parametrize("pairs", [5, 24])
def test_pairing_takes_out_the_subjects(tmp_path, pairs):
    sheet = sheet_of(pairs, pairs).assign(subject=lambda rows: rows.index % pairs)
    table = make_table(sheet, 300, 20, fold=1.5, noise=0.05)
    exon = table["feature_id"].str.startswith("exon2_")
    of_subject = np.random.default_rng(0).integers(1, 9, (300, pairs)).repeat(3, axis=0)
    table.loc[exon, list(sheet["sample"])] *= np.tile(of_subject, 2)
    paired = analyse(tmp_path, table, sheet, block="subject")
    assert_calibrated(paired, 20, 14)
    assert tally(analyse(tmp_path, table, sheet), 20)[0] < tally(paired, 20)[0] - 4


def test_a_panel_of_a_few_genes(tmp_path):
    sheet = sheet_of(3, 3)
    assert tally(analyse(tmp_path, make_table(sheet, 5, 2, fold=3), sheet), 2) == (2, 0)
