"""Designs from formulas, against model matrices built by hand or by R; and --genes."""

import logging
import shutil
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift import IsoshiftError
from isoshift.inputs.sample_sheet import read_sample_sheet
from isoshift.usage.design import centre_within, make_design
from isoshift.usage.gene_choice import chosen_genes
from isoshift.usage.groups import by_contrast
from isoshift.usage.options import DesignOptions, ModelOptions
from isoshift_cluster.digests import digest


def study(seed=0, dropped=0):
    """Twelve subjects, each of one genotype, under three treatments. There is no `group`."""
    random, subject = np.random.default_rng(seed), np.repeat(np.arange(12), 3)
    columns = {
        "sample": [f"s{number:02}" for number in range(36)],
        "subject": [f"p{number}" for number in subject],
        "genotype": np.where(subject < 6, "WT", "KO"),
        "treatment": ["control", "drug", "heat"] * 12,
        "sex": np.where(subject % 2, "f", "m"),
        "lab": random.permutation([1, 2, 7] * 12),
        "age": random.uniform(20, 80, 36).round(1),
        "time": random.permutation([0, 1, 2, 4, 8, 24] * 6),
    }
    return pd.DataFrame(columns).drop(random.choice(36, dropped, replace=False))


def design_of(formula=None, sheet=None, **options):
    sheet = read_sample_sheet(study() if sheet is None else sheet)
    return make_design(sheet, DesignOptions(design=formula, **options))


def fit(design, values):
    """The coefficients of the covariates and the tested columns, and the F statistic."""
    values = centre_within(values, design.block)
    terms = np.hstack([design.covariates, centre_within(design.tested, design.block)])
    coefficients = np.linalg.lstsq(terms, values)[0]
    full = np.sum((values - terms @ coefficients) ** 2)
    reduced = values @ values - np.sum((values @ design.covariates) ** 2)
    return coefficients, (reduced - full) / design.tested.shape[1] / (full / design.residual_df)


# A formula, and in R's words the terms adjusted for and the term tested.
MODELS = [
    ("~ sex + age + treatment", "sex + age", "treatment"),
    ("~ C(lab) + subject + treatment", "factor(lab) + subject", "treatment"),
    ("~ lab + log2(age)", "lab", "log2(age)"),
    ("~ sex * scale(age) + poly(time, 2)", "sex * age", "poly(time, 2)"),
    ("~ subject + bs(age, df=4)", "subject", "bs(age, df=4)"),
    ("~ cr(age, knots=[40, 60])", "1", "ns(age, knots=c(40, 60))"),
    ("~ sex + genotype * treatment", "sex + genotype + treatment", "genotype:treatment"),
    ("~ subject + genotype:treatment", "subject + treatment", "genotype:treatment"),
    ("~ genotype * poly(age, 2)", "genotype + poly(age, 2)", "genotype:poly(age, 2)"),
    ("~ sqrt(time) * center(age)", "sqrt(time) + age", "sqrt(time):age"),
    ("~ sex*genotype*treatment", "(sex + genotype + treatment)^2", "sex:genotype:treatment"),
]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_f_statistics_and_degrees_of_freedom_are_those_of_r(tmp_path):
    sheet = study(1, dropped=4).assign(y=np.random.default_rng(0).normal(size=32))
    sheet.to_csv(tmp_path / "d.csv")
    script = "library(splines); d <- read.csv('d.csv')\n" + "".join(
        f"a <- anova(lm(y ~ {rest}, d), lm(y ~ {rest} + {term}, d))\n"
        "cat(a$F[2], a$Df[2], a$Res.Df[2], '\\n')\n"
        for _, rest, term in MODELS
    )
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True, cwd=tmp_path)
    for (formula, *_), line in zip(MODELS, printed.splitlines(), strict=True):
        design = design_of(formula, sheet)
        ours = fit(design, sheet["y"].to_numpy())[1], design.tested.shape[1], design.residual_df
        assert ours == pytest.approx(list(map(float, line.split())), rel=1e-5), formula


@pytest.mark.parametrize("formula", [model[0] for model in MODELS])
def test_the_stated_formula_gives_the_same_design_in_any_row_order(formula):
    design = design_of(formula)
    assert digest(design_of(design.formula, study()[::-1])) == digest(design)
    assert design.group_sizes.all()
    assert design.at_groups.shape[0] == len(design.group_names)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("treatment", {"group": "Treatment"}),
        (
            "~ age + subject + treatment",
            {"group": "treatment", "block": "subject", "covariates": "age"},
        ),
        ("~ C(lab) + C(time)", {"group": "time", "block": "lab"}),
    ],
)
def test_shorthands_give_the_design_of_their_formula(formula, options):
    assert digest(design_of(formula)) == digest(design_of(**options))


def test_shorthands_add_to_a_formula_and_covariates_are_never_the_block():
    mixed = design_of("~ treatment", block="sex", covariates="lab,age")
    assert mixed.formula == "~ sex + C(lab) + age + treatment"
    assert (mixed.block.max(), mixed.covariates.shape[1]) == (1, 3)
    assert not design_of("~ treatment", covariates="subject").block.any()
    assert design_of("~ sex + subject + C(lab) + treatment").block.max() == 11
    assert design_of("~ subject + treatment", block="lab").block.max() == 2
    assert not design_of("~ genotype * treatment").block.any()


def test_thousands_of_subjects_make_no_columns():
    subject = np.arange(8000) // 2
    sheet = pd.DataFrame({"sample": range(8000), "id": subject, "arm": subject % 2})
    design = design_of("~ C(id) + C(arm):visit", sheet.assign(visit=["a", "b"] * 4000))
    assert (design.covariates.shape[1], design.residual_df) == (1, 3998)


@pytest.mark.parametrize("nuisance", ["age", "age + C(lab)", "age + subject"])
@pytest.mark.parametrize("seed", range(3))
def test_an_interaction_gives_cell_means_and_differences_of_differences(nuisance, seed):
    sheet, random = study(seed, dropped=5), np.random.default_rng(seed)
    names = list(map(":".join, product(["KO", "WT"], ["control", "drug", "heat"])))
    means = pd.Series(random.normal(size=6), names)
    # The slope is centred within genotypes, which are the strata where subjects are blocks.
    ages = sheet["age"] - sheet.groupby("genotype")["age"].transform("mean")
    values = means[sheet["genotype"] + ":" + sheet["treatment"]].to_numpy() + ages.to_numpy()
    design = design_of(f"~ {nuisance} + genotype * treatment", sheet.assign(age=ages))
    assert (design.kind, design.group_names) == ("interaction", names)
    assert design.stratum.any() == ("subject" in nuisance)

    coefficients = fit(design, values)[0]
    baseline = pd.Series(values).groupby(design.stratum).transform("mean").groupby(design.group)
    assert baseline.mean().to_numpy() + design.at_groups @ coefficients == pytest.approx(means)
    pairs = [("control", "drug"), ("control", "heat"), ("drug", "heat")]
    for (a, b), own in zip(pairs, design.comparisons, strict=True):
        assert (own.first, own.second) == (f"{b} - {a} in KO", f"{b} - {a} in WT")
        expected = means[f"WT:{b}"] - means[f"WT:{a}"] - means[f"KO:{b}"] + means[f"KO:{a}"]
        assert own.weights @ coefficients[-2:] == pytest.approx(expected)


def test_slopes_are_compared_between_a_numbers_low_and_high_parts():
    sheet, design = study(), design_of("~ genotype * age")
    assert design.group_names == ["KO:low age", "KO:high age", "WT:low age", "WT:high age"]
    slope = fit(design, (sheet["age"] * np.where(sheet["genotype"] == "WT", 5, 2)).to_numpy())[0]
    low, high = np.sort(sheet["age"]).reshape(2, -1).mean(axis=1)
    [comparison] = design.comparisons
    assert comparison.second == "high age - low age in WT"
    assert comparison.weights @ slope[-1:] == pytest.approx(3 * (high - low))


@pytest.mark.parametrize(
    ("formula", "shape", "pairs"),
    [
        (
            "treatment",
            lambda d: d["treatment"].map(len),
            ["control drug", "control heat", "drug heat"],
        ),
        ("age", lambda d: d["age"], ["low high"]),
        ("poly(age, 2)", lambda d: (d["age"] - 50) ** 2, ["low high", "low middle", "middle high"]),
    ],
)
def test_groups_and_traits_give_adjusted_means(formula, shape, pairs):
    sheet, design = study(), design_of(f"~ time + {formula}")
    coefficients = fit(design, (shape(sheet) + 3.0 * sheet["time"]).to_numpy())[0]
    means = shape(sheet).groupby(np.array(design.group_names)[design.group]).mean()
    expected = means[design.group_names].to_numpy() - shape(sheet).mean()
    assert design.at_groups @ coefficients == pytest.approx(expected)
    assert np.ptp(design.group_sizes) == 0
    for pair, own in zip(pairs, design.comparisons, strict=True):
        assert f"{own.first} {own.second}".replace(" age", "") == pair
        assert own.weights @ coefficients[1:] == pytest.approx(means[own.second] - means[own.first])


def test_ties_leave_no_part_of_a_trait_empty():
    for dose in ([0] * 34 + [1, 2], [0, 1] + [2] * 34):
        sheet = study().assign(dose=dose)
        assert sorted(design_of("~ dose", sheet).group_sizes) == [2, 34]
        assert sorted(design_of("~ bs(dose)", sheet).group_sizes) == [1, 1, 34]


@pytest.mark.parametrize(
    ("formula", "term", "tested"),
    [
        ("~ genotype * treatment", "treatment:Genotype", "genotype:treatment"),
        ("~ genotype:treatment + genotype", None, "genotype:treatment"),
        ("~ genotype * treatment + age", None, "age"),
        ("~ bs(time, df=3) + sex", "time", "bs(time, df=3)"),
        ("~ 0 + C(lab) + sex", "lab", "lab"),
        ("~ sex + cell type", None, "Cell Type"),
        ("~ C(cell-type) + sex", "cell_type", "Cell Type"),
        ("~ sex + log(`RIN (0-10)`)", None, "log(`RIN (0-10)`)"),
        ("~ sex + C(class)", None, "class"),
    ],
)
def test_terms_are_named_as_people_write_them(formula, term, tested):
    names = {"Cell Type": ["T", "B"] * 18, "RIN (0-10)": range(1, 37), "class": [1, 2, 3] * 12}
    assert design_of(formula, study().assign(**names), term=term).term == tested


def test_contrasts_and_merges_apply_to_the_tested_column():
    options = DesignOptions(design="~ subject + treatment", contrast=("heat,drug", "control,drug"))
    sheet = read_sample_sheet(study())
    designs = {name: make_design(sheet, own) for name, own in by_contrast(sheet, options).items()}
    assert list(designs) == ["drug_vs_heat", "drug_vs_control"]
    assert designs["drug_vs_heat"].group_names == ["heat", "drug"]
    assert designs["drug_vs_heat"].residual_df == 11
    assert design_of("~ C(time)", merge="late=8+24", contrast="0,late").group_sizes.tolist() == [
        6,
        12,
    ]


def test_numbers_are_never_made_groups_in_silence(caplog):
    caplog.set_level(logging.INFO, "isoshift")
    assert design_of(sheet=study().assign(group=[0.5, 3] * 18)).kind == "groups"
    assert design_of(group="time", contrast="0,2,8").group_names == ["0", "2", "8"]
    assert "--design" not in caplog.text
    assert len(design_of(group="time").group_names) == 6
    assert '--design "~ time"' in caplog.text
    assert design_of("~ lab").kind == "trait"
    assert "write C(lab)" in caplog.text


def spoiled(column, value):
    return {column: study()[column].astype(str).mask(np.arange(36) == 3, value)}


@pytest.mark.parametrize(
    ("formula", "options", "columns", "message"),
    [
        (None, {"group": "age"}, {}, 'different numbers; give --design "~ age" for a trend'),
        (None, {"term": "age"}, {}, "--term needs a formula"),
        ("~ age", {"group": "sex"}, {}, "both say what to test"),
        ("~ 1", {}, {}, "has no term"),
        ("~ tissue + age", {}, {}, "no column 'tissue'"),
        ("~ sex + age", {"term": "lab"}, {}, "not one term of --design; choose from sex, age"),
        ("~ sex * age", {"term": "sex*age"}, {}, "not one term"),
        ("~ sex * age", {"term": "sex"}, {}, "no single effect while --design holds sex:age"),
        ("~ age", {"contrast": "1,2"}, {}, r"is numeric; .* C\(age\)"),
        ("~ sex * genotype", {"merge": "a=f+m"}, {}, "is an interaction"),
        ("~ age", {}, spoiled("age", "NA"), "line 5: 'NA' .* missing value"),
        ("~ age", {}, spoiled("age", "4y"), "line 5: '4y' .* not a plain number"),
        ("~ sex + age", {}, spoiled("sex", "NA"), "line 5: 'NA' .* missing value"),
        ("~ sex * age", {}, spoiled("sex", ""), "line 5: no value"),
        ("~ log(sex)", {}, {}, "line 2: 'm' .* not a plain number"),
        ("~ log(age)", {}, spoiled("age", "0"), r"line 5: log\(age\) has no value at 0"),
        ("~ poly(lab, 3)", {}, {}, "cannot be made from the 3 values"),
        ("~ bs(age, df=1)", {}, {}, "cannot be made"),
        ("~ log(bs(age))", {}, {}, "takes one column"),
        ("~ sex + age", {}, {"sex": "f"}, "'sex' is 'f' in every sample"),
        ("~ age", {}, {"age": ["1", "1.0"] * 18}, "in every sample"),
        ("~ subject + genotype", {}, {}, "term subject is confounded with genotype"),
        ("~ sex + days + lab + age", {}, {"days": study()["age"] * 365}, "term days is confounded"),
        ("~ subject + sex:genotype", {}, {}, "subject is confounded with sex:genotype"),
        ("~ age", {"covariates": "age"}, {}, "confounded with age"),
        ("~ sex * genotype", {}, {"sex": ["f"] * 30 + ["m"] * 6}, "no sample is m:WT"),
        ("~ subject * C(time)", {}, {}, "72 combinations"),
    ],
)
def test_a_bad_design_is_refused_in_one_line(formula, options, columns, message):
    with pytest.raises(IsoshiftError, match=message) as error:
        design_of(formula, study().assign(**columns), **options)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    "formula",
    [
        *("~ print(age)", "~ {age + 1}", "~ np.log(age)", "~ log(age + 1)", "~ log(age).real"),
        *("~ poly(age, len(age))", "~ poly(age, 999)", "~ poly(age, raw=1)", "~ log(age, 2)"),
        *("~ C(log(age))", "~ log()", "~ 'age'", "~ 2:age", "~ age^2", "~ .", "~ age +", "~ (age"),
        *("age ~ sex", "~ age + (1|subject)", "~ `age", "~ log(*age)", "~ poly(age, [2])"),
    ],
)
def test_only_columns_and_known_transforms_are_understood(formula):
    with pytest.raises(IsoshiftError, match="is not understood"):
        design_of(formula)


def test_the_published_protocol_takes_only_groups(tmp_path):
    with pytest.raises(IsoshiftError, match="compares groups, not the trait age"):
        isoshift.test("cube.zarr", study(), tmp_path, design="~ age", protocol="published")
    with pytest.raises(IsoshiftError, match="compares groups, not the trait age"):
        isoshift.sweep(study(), "genes.gtf", tmp_path, design="~ age", models="logistic")


def test_shorthands_do_not_load_formulaic(tmp_path):
    study().to_csv(tmp_path / "s.csv", index=False)
    script = (
        "import sys; from isoshift.api.studies import *;"
        "make_design(read_sample_sheet('s.csv'), DesignOptions('sex', covariates='age'));"
        "print('formulaic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"False\n"


IDS = ["ENSG01.4", "ENSG02", "ENSG03.2_5", "MSTRG.1", "MSTRG.2", "g6"]
NAMES = ["Tp53", "U6", "U6", "AC005154.6", "MSTRG.2", None]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, [0, 1, 2, 3, 4, 5]),
        ("TP53, G6", [0, 5]),
        (["u6"], [1, 2]),
        (pd.Series(["ensg01", "ENSG02.7", "ENSG03.1"]), [0, 1, 2]),
        ("ENSG01.9,ENSG01.4", [0]),
        ("MSTRG.2,MSTRG.3,AC005154.1", [4]),
    ],
)
def test_genes_are_chosen_by_id_or_name(given, expected):
    mask = chosen_genes(ModelOptions(genes=given).genes, IDS, NAMES)
    assert np.flatnonzero(mask).tolist() == expected


def test_genes_are_chosen_by_a_file_and_the_absent_are_counted(tmp_path, caplog):
    (path := tmp_path / "a,b.txt").write_text("symbol\nTP53\nBRCA1\ng6\ntp53\n")
    assert chosen_genes(ModelOptions(genes=path).genes, IDS, NAMES).sum() == 2
    assert "1 of 3 were not found, such as BRCA1" in caplog.text
    (tmp_path / "empty.txt").write_text("gene\n")
    for given in (tmp_path / "absent.txt", tmp_path / "empty.txt", "BRCA1," * 2000):
        with pytest.raises(IsoshiftError, match="names none of the 6 genes"):
            chosen_genes(given, IDS, NAMES)
