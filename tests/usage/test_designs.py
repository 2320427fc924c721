import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import isoshift
from isoshift import IsoshiftError
from isoshift.inputs.sample_sheet import read_sample_sheet
from isoshift.usage.design import make_design
from isoshift.usage.options import DesignOptions
from tests.usage.studies import analyse, make_table, sheet_of, tally

pytestmark = pytest.mark.usefixtures("client")


def design_of(sheet, **options):
    return make_design(read_sample_sheet(sheet), DesignOptions(**options))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"group": "a"}, {}, "only one group"),
        ({"group": ["a", "a", "A", "b", "b", "b"]}, {}, "line 4.*letter case"),
        ({"group": ["a", "a", "a.", "b", "b", "b"]}, {}, "line 4.*a full stop"),
        ({"group": ["a 1", "a 1", "a1", "b", "b", "b"]}, {}, "line 4.*spaces"),
        ({"group": ["a", "a", "NA", "b", "b", "b"]}, {}, "line 4: 'NA' may be a group or"),
        ({"group": ["a", "a", "", "b", "b", "b"]}, {}, "line 4: no value"),
        ({}, {"group": "tissue"}, "no column 'tissue'"),
        ({}, {"contrast": "a,c"}, "'c', which is no group"),
        ({}, {"contrast": ["a,b", "a"]}, "names only one group"),
        ({}, {"contrast": ["a,b", "b,a"]}, "only run and test take several"),
        ({"group": ["a", "b", "a,b"] * 2}, {"contrast": "a,b,a"}, "could mean"),
        ({}, {"merge": "all=a+b"}, "only one group"),
        ({}, {"merge": "a+b"}, "write it like"),
        ({"lab": list("xxxyyz")}, {"covariates": "lab"}, "covariate lab is confounded"),
        ({"lab": list("xxxyyz")}, {"block": "lab"}, "--block lab is confounded"),
        ({"age": [1.5, 2, 3, "NA", 5, 6]}, {"covariates": "age"}, "line 5.*missing value"),
        ({"age": [1.5, 2, 3, "4y", 5, 6]}, {"covariates": "age"}, "line 5.*not a plain number"),
    ],
)
def test_a_bad_design_is_refused_with_its_cause(columns, options, message):
    with pytest.raises(IsoshiftError, match=message):
        design_of(sheet_of(3, 3).assign(**columns), **options)


@pytest.mark.parametrize(
    ("groups", "sizes"),
    [
        (["HER2+", "HER2-"] * 3, [3, 3]),
        (["NA", "EU"] * 3, [3, 3]),
        (["\xe9", "e\u0301", "z"] * 2, [2, 4]),
    ],
)
def test_groups_are_told_apart_as_a_reader_would(groups, sizes):
    assert design_of(sheet_of(3, 3).assign(group=groups)).group_sizes.tolist() == sizes


def test_numbered_batches_are_categories_and_ages_are_numbers():
    sheet = sheet_of(6, 6).assign(lab=[1, 2, 7] * 4, age=[f"{n},5" for n in range(30, 36)] * 2)
    assert design_of(sheet, covariates="lab").covariates.shape[1] == 2
    [age] = design_of(sheet, covariates="AGE").covariates.T
    assert abs(np.corrcoef(age, list(range(6)) * 2)[0, 1]) == pytest.approx(1)


def test_merging_and_contrast_choose_groups_and_samples():
    design = design_of(sheet_of(2, 3, 4, 5), merge="x=a+b", contrast="x,d")
    assert dict(zip(design.group_names, design.group_sizes, strict=True)) == {"x": 5, "d": 5}


def test_three_groups_overall_and_by_contrast(tmp_path):
    sheet = sheet_of(8, 8, 8)
    table = make_table(sheet, 30, 6, fold=2.5)
    assert tally(analyse(tmp_path, table, sheet, models="scan,elastic-net"), 6)[0] == 6
    models = pd.read_csv(tmp_path / "out/models.tsv", sep="\t")
    assert models.query("model == 'elastic-net'")["cv_auc"][:6].mean() > 0.65
    assert tally(analyse(tmp_path, table, sheet, contrast="a,c"), 6)[0] == 6
    assert tally(analyse(tmp_path, table, sheet, contrast="a,b"), 6)[0] == 0


def test_no_replicates_give_effects_and_no_p_values(tmp_path, caplog):
    sheet = sheet_of(1, 1)
    table = make_table(sheet, 5, 5, fold=4, noise=0.01, depths=(4000, 5000))
    genes = analyse(tmp_path, table, sheet, models=())
    assert set(genes["status"]) == {"no_replicates"}
    assert genes["p_value"].isna().all()
    assert (genes["effect_size"] > 0.2).all()
    assert "no replicates" in caplog.text


def test_every_gene_has_a_row_and_a_reason(tmp_path):
    sheet = sheet_of(4, 4)
    table, samples = make_table(sheet, 4), list(sheet["sample"])
    table.loc[table["gene_id"] == "g0000", samples] = 0
    table.loc[table["gene_id"] == "g0001", samples[4:]] = 0
    table.loc[(table["gene_id"] == "g0002") & (table["feature_id"] != "exon1_win1"), samples] = 0
    table.loc[(table["gene_id"] == "g0002") & (table["feature_id"] == "exon1_win1"), samples] = 50
    genes = analyse(tmp_path, table, sheet)
    assert list(genes["status"]) == ["low_counts", "expressed_in_one_group", "one_window", "tested"]
    assert list(genes["q_value"].notna()) == [False, False, False, True]


def test_the_effect_is_in_plain_units(tmp_path):
    sheet = sheet_of(3, 3)
    counts = [[200] * 3 + [500] * 3, [800] * 3 + [500] * 3]
    table = pd.DataFrame(counts, columns=sheet["sample"]).assign(
        gene_id="g", feature_id=["in", "out"]
    )
    [gene] = analyse(tmp_path, table, sheet).itertuples()
    assert gene.effect_size == pytest.approx(0.3, abs=1e-4)
    assert gene.direction == {"in": "b > a", "out": "a > b"}[gene.top_window]


def test_a_sample_that_the_cube_lacks_is_named(tmp_path):
    sheet = sheet_of(3, 3)
    analyse(tmp_path, make_table(sheet, 2), sheet)
    with pytest.raises(IsoshiftError, match="'s9'"):
        isoshift.test(tmp_path / "cube.zarr", sheet.replace("s001", "s9"), tmp_path / "again")


@given(st.lists(st.sampled_from(["", ",", ", ", "+", " + ", "="]), min_size=8, max_size=8))
def test_any_group_of_the_sheet_can_be_named(marks):
    pairs = zip("abcd", marks[:4], marks[4:], strict=True)
    a, b, c, d = names = [f"{x}{inner}{x}{last}".strip() for x, inner, last in pairs]
    sheet = sheet_of(2, 2, 2, 2).assign(group=np.repeat(names, 2))
    for contrast in (f"{c},{a}", [c, a], f"{c} , {a}"):
        assert design_of(sheet, contrast=contrast).group_names == [c, a]
    merged = design_of(sheet, merge=f"x, y={a}+{b}+{d}", contrast=f"{c},x, y")
    assert (merged.group_names, merged.group_sizes.tolist()) == ([c, "x, y"], [2, 6])


def test_a_name_that_ends_in_a_plus_is_not_its_stem():
    sheet = sheet_of(1, 2, 3, 4).assign(group=np.repeat(["CD4", "CD4+", "CD8", "x"], [1, 2, 3, 4]))
    assert design_of(sheet, merge="T=CD4++CD8").group_sizes.tolist() == [1, 5, 4]
    assert design_of(sheet, merge="T=CD4+CD8,U=CD4++x").group_sizes.tolist() == [4, 6]


def test_a_repeated_contrast_runs_each_as_if_alone(tmp_path):
    sheet = sheet_of(4, 4, 4)
    alone = analyse(tmp_path, make_table(sheet, 20, 4), sheet, contrast="a,c")
    genes = isoshift.test(
        tmp_path / "cube.zarr", sheet, tmp_path / "each", contrast=["a,b", "a,c"], models="scan"
    )
    assert genes["contrast"].value_counts().to_dict() == {"b_vs_a": 20, "c_vs_a": 20}
    own = genes[genes["contrast"] == "c_vs_a"].set_index("gene_id").sort_index()
    pd.testing.assert_frame_equal(own.drop(columns="contrast"), alone)
    assert (tmp_path / "each/b_vs_a/report.html").exists()
    assert not (tmp_path / "each/genes.tsv").exists()


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda table: table.assign(gene_id=table.index), "one feature each"),
        (lambda table: table.assign(**dict.fromkeys(table.columns[2:], 0)), "too few reads"),
        (lambda table: table.assign(**dict.fromkeys(table.columns[5:], 0)), "only one group"),
    ],
)
def test_a_run_that_can_test_no_gene_fails_with_the_cause(tmp_path, spoil, cause):
    sheet = sheet_of(3, 3)
    with pytest.raises(IsoshiftError, match=f"no gene can be tested .*{cause}"):
        analyse(tmp_path, spoil(make_table(sheet, 5, 1)), sheet)
    assert not (tmp_path / "out/genes.tsv").exists()
