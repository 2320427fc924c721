"""Options, designs and odd studies, from a cube through to the report and a plot."""

import numpy as np
import pandas as pd
import pytest

import isoshift
from tests.usage.studies import analyse, make_table, sheet_of, tally

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
DEEP = {"fold": 3, "depths": (2000, 5000), "noise": 0.1}


def assert_sound(out, gene="g0000"):
    """The tables agree with each other, and the gene can be shown."""
    results = isoshift.read_results(out)
    genes, catalogue = results.genes.set_index("gene_id"), results.catalogue
    first = results.events.drop_duplicates("gene_id").set_index("gene_id")
    called = genes[genes["q_value"] < 0.05]
    assert list(first.index) == list(called.index)
    assert list(first["direction"]) == list(called["direction"])
    np.testing.assert_allclose(first["difference"].clip(0, 1), called["effect_size"], rtol=1e-4)
    assert catalogue["event_id"].is_unique
    assert set(first["event_id"]) <= set(catalogue["event_id"])
    assert not (catalogue["q_value"] < genes["q_value"][catalogue["gene_id"]].to_numpy()).any()
    for name in ("psi", "inclusion", "exclusion"):
        assert list(results[name].iloc[:, 0]) == list(catalogue["event_id"])
    assert gene in (out / "report.html").read_text()
    assert isoshift.plot(out, gene, out / "gene.svg").exists()
    return results


def two_forms(sheet, **genes):
    """From each gene's counts of the forms `in` and `out`."""
    table = pd.DataFrame(np.vstack(list(genes.values())), columns=sheet["sample"])
    return table.assign(gene_id=np.repeat(list(genes), 2), feature_id=["in", "out"] * len(genes))


def test_chosen_genes_keep_their_p_values_and_the_others_are_accounted_for(tmp_path):
    sheet, chosen = sheet_of(4, 4), ["g0000", "g0002", "g0021"]
    table = make_table(sheet, 30, 4, **DEEP)
    every = analyse(tmp_path, table, sheet)
    some = analyse(tmp_path, table, sheet, genes="G0000, g0002,g0021")
    assert set(some["status"].drop(chosen)) == {"not_chosen"}
    assert some[["p_value", "effect_size"]].drop(chosen).isna().all(axis=None)
    np.testing.assert_allclose(some["p_value"][chosen], every["p_value"][chosen], rtol=1e-3)
    assert list(some.index[some["q_value"] < 0.05]) == chosen[:2]
    assert set(assert_sound(tmp_path / "out").catalogue["gene_id"]) <= set(chosen)


def test_a_least_change_drops_the_small_shifts_of_deep_data(tmp_path):
    sheet, random = sheet_of(15, 15), np.random.default_rng(0)
    shifts = {"g0000": 0.3, "g0001": 0.04} | {f"null{number}": 0 for number in range(8)}
    included = {
        gene: random.binomial(20_000, 0.4 + shift * (sheet["group"] == "b"))
        for gene, shift in shifts.items()
    }
    table = two_forms(sheet, **{gene: [own, 20_000 - own] for gene, own in included.items()})
    assert tally(analyse(tmp_path, table, sheet), 2)[0] == 2
    assert tally(analyse(tmp_path, table, sheet, min_change=0.35), 2) == (0, 0)
    assert tally(analyse(tmp_path, table, sheet, min_change=0.1), 1) == (1, 0)
    assert_sound(tmp_path / "out")


def test_a_changed_exon_of_a_table_is_one_event(tmp_path):
    sheet = sheet_of(6, 6)
    genes = analyse(tmp_path, make_table(sheet, 30, 4, **DEEP), sheet)
    events = assert_sound(tmp_path / "out").events.groupby("gene_id")
    assert list(genes["direction"][:4]) == ["b > a"] * 4
    assert events["windows"].first()[:4].str.fullmatch(r"exon2_win\d(\.\.exon2_win\d)?").all()
    assert events.size().max() <= 3


STUDY = sheet_of(12, 12).assign(
    subject=[f"p{number // 2}" for number in range(24)],
    treatment=["control", "drug"] * 12,
    age=np.random.default_rng(0).permutation(24) * 2.5 + 20,
)
RESPONDING = (STUDY["group"] == "b") & (STUDY["treatment"] == "drug")


@pytest.mark.parametrize(
    ("formula", "shifted", "other"),
    [
        ("~ group + age", STUDY["age"] > 50, STUDY["group"] == "b"),
        ("~ group + bs(age, df=4)", STUDY["age"].between(35, 62), STUDY["group"] == "b"),
        ("~ group * treatment", RESPONDING, STUDY["treatment"] == "drug"),
        ("~ subject + treatment + group:treatment", RESPONDING, STUDY["group"] == "b"),
    ],
    ids=["trait", "spline", "interaction", "nested"],
)
def test_a_formula_calls_its_term_and_not_the_others(tmp_path, formula, shifted, other):
    table = make_table(STUDY, 30, 4, shifted=shifted.to_numpy(), **DEEP)
    adjusted_for = make_table(STUDY, 30, 8, shifted=other.to_numpy(), **DEEP)
    table = table.where(~table["gene_id"].between("g0004", "g0007"), adjusted_for)
    genes = analyse(tmp_path, table, STUDY, design=formula, models=())
    assert tally(genes, 4) == (4, 0)
    assert_sound(tmp_path / "out")


def test_one_patient_against_many(tmp_path):
    sheet = sheet_of(20, 1)
    genes = analyse(tmp_path, make_table(sheet, 30, 3, **DEEP), sheet, models=())
    assert tally(genes, 3) == (3, 0)
    assert set(genes["direction"][:3]) == {"b > a"}
    assert_sound(tmp_path / "out")


def test_no_replicates_still_give_psi_and_pictures(tmp_path):
    sheet = sheet_of(1, 1)
    analyse(tmp_path, two_forms(sheet, g0000=[[200, 500], [800, 500]]), sheet)
    catalogue = assert_sound(tmp_path / "out").catalogue
    assert catalogue["delta_psi"].abs().to_numpy() == pytest.approx(0.3, abs=1e-3)
    assert catalogue[["p_value", "q_value"]].isna().all(axis=None)


def test_a_cube_of_one_gene(tmp_path):
    sheet = sheet_of(10, 10)
    assert tally(analyse(tmp_path, make_table(sheet, 1, 1, **DEEP), sheet, models=()), 1) == (1, 0)
    assert_sound(tmp_path / "out")


def test_a_sample_with_no_reads_is_flagged_and_costs_no_call(tmp_path):
    sheet = sheet_of(10, 10)
    table = make_table(sheet, 30, 4, **DEEP).assign(s003=0)
    assert tally(analyse(tmp_path, table, sheet, models=()), 4) == (4, 0)
    results = assert_sound(tmp_path / "out")
    assert results.psi["s003"].isna().all()
    assert list(results.sample_qc.dropna(subset="flags")["sample"]) == ["s003"]


@pytest.mark.parametrize("name", ["first", "event_id"])
def test_each_samples_psi_and_fragments_are_read_back(tmp_path, name):
    sheet = sheet_of(3, 3).replace("s000", name)
    included, excluded = counts = np.array([[20, 25, 1, 70, 80, 90], [80, 75, 2, 30, 40, 10]])
    analyse(tmp_path, two_forms(sheet, g0000=counts), sheet)
    results = assert_sound(tmp_path / "out")
    expected = {
        "inclusion": included,
        "exclusion": excluded,
        "psi": [0.2, 0.25, np.nan, 0.7, 2 / 3, 0.9],
    }
    row = results.catalogue["event_id"].str.contains("g0000:in").argmax()
    for table, values in expected.items():
        assert results[table].columns.is_unique
        np.testing.assert_allclose(results[table].iloc[row, 1:].astype(float), values, rtol=1e-4)
