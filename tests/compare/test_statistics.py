"""The overlap test and the importance tables, against brute force and planted patterns."""

import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from isoshift.compare.overlaps import log10_overlap_p
from isoshift.counting.layout import make_windows
from isoshift.usage.importance import deciles, importance_tables


@given(st.lists(st.integers(0, 6), min_size=2, max_size=4))
def test_overlap_p_values_are_those_of_trying_every_set(sizes):
    choices = [[set(own) for own in combinations(range(6), size)] for size in sizes]
    shared = np.array([len(set.intersection(*sets)) for sets in product(*choices)])
    for least in range(shared.max() + 1):
        expected = Fraction(int((shared >= least).sum()), len(shared))
        assert 10 ** log10_overlap_p(least, sizes, 6) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("shared", [1, 60, 75, 400, 800])
def test_overlap_p_values_hold_for_large_sets_and_far_tails(shared):
    both = np.arange(shared, 801)
    first = stats.hypergeom.logpmf(both, 4000, 800, 1000)
    second = stats.hypergeom.logpmf(both[:, None], 4000, both, 1500)
    expected = logsumexp(first + second) / math.log(10)
    assert log10_overlap_p(shared, [800, 1000, 1500], 4000) == pytest.approx(expected, abs=1e-8)


def test_deciles_share_ties_and_skip_genes_without_a_ranking():
    importance = np.r_[np.arange(20.0), [0] * 8, 1, 2, np.nan, 3, 3]
    found = deciles(importance, np.repeat([0, 1, 2], [20, 11, 2]))
    expected = np.r_[np.repeat(np.arange(1, 11), 2), [4.5] * 8, 9, 10, [np.nan] * 3]
    np.testing.assert_array_equal(found, expected)


@pytest.fixture(scope="module")
def exons():
    random, rows = np.random.default_rng(0), []
    for gene in range(40):
        edges = gene * 10**5 + 5000 + np.cumsum(random.integers(90, 900, 2 * (1 + gene % 12)))
        for transcript, inset in (("a", 0), ("b", 45)):
            for start, end in edges.reshape(-1, 2):
                name = f"g{gene}"
                rows.append([name, name, transcript, "1", start + inset, end, "+-"[gene // 20]])
    columns = ["gene_id", "gene_name", "transcript_id", "chrom", "start", "end", "strand"]
    return pd.DataFrame(rows, columns=columns)


def summarise(windows, importance, exons):
    genes = pd.DataFrame({"gene_id": [f"g{gene}" for gene in range(40)], "q_value": 0.01})
    genes.loc[1, "q_value"] = 0.2
    return importance_tables(windows.assign(importance_m=importance), genes, 0.05, exons).values()


def test_positions_count_from_both_ends_on_either_strand(exons):
    windows = make_windows(exons)
    places = windows.groupby("gene_id", observed=True).cumcount(ascending=False)
    positions, _ = summarise(
        windows, (places == 6) + 0.5 * (windows["feature_id"] == "exon1_win2"), exons
    )
    ends = {
        end: own.set_index(["kind", "number", "window"]) for end, own in positions.groupby("end")
    }
    assert ends["3'"]["mean_decile"].idxmax() == ("intron", 1, 3)
    assert ends["5'"]["mean_decile"].idxmax() == ("exon", 1, 2)
    assert ends["3'"].index[[0, -7, -4, -1]].tolist() == [
        ("intron", 8, 1),
        ("intron", 1, 3),
        ("exon", 1, 3),
        ("downstream", 0, 3),
    ]
    # Four genes have one exon, and one is not called.
    assert ends["5'"].loc[("upstream", 0, 1), "genes"] == 35


@pytest.mark.parametrize("annotated", [True, False])
def test_splice_site_and_length_tests_are_scipys(exons, annotated):
    windows = make_windows(exons)
    importance = np.random.default_rng(1).random(len(windows))
    _, tests = summarise(windows, importance, exons if annotated else None)
    bases = {gene: set() for gene in exons["gene_id"]}
    for (gene, transcript), own in exons.groupby(["gene_id", "transcript_id"]):
        if annotated or transcript == "a":
            starts, ends = own["start"].to_numpy()[1:], own["end"].to_numpy()[:-1]
            bases[gene] |= {*starts, *(starts - 1), *ends, *(ends + 1)}
    windows["decile"] = deciles(importance, windows["gene_id"].cat.codes.to_numpy())
    windows = windows[windows["gene_id"] != "g1"]
    holds = np.array(
        [any(w.start <= base <= w.end for base in bases[w.gene_id]) for w in windows.itertuples()]
    )
    welch = stats.ttest_ind(windows["decile"][holds], windows["decile"][~holds], equal_var=False)
    introns = windows[windows["kind"] == "intron"]
    pearson = stats.pearsonr(introns["end"] - introns["start"], introns["decile"])
    tests = tests.set_index("test")
    assert tests.loc["splice_site", "p_value"] == pytest.approx(welch.pvalue)
    assert tests.loc["intron_length", ["estimate", "p_value"]].tolist() == pytest.approx(pearson)
