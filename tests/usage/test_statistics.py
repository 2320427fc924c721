"""The pieces of the statistics against brute force and other libraries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from isoshift.usage.artefacts import Libraries
from isoshift.usage.classifiers import xgboost_trees
from isoshift.usage.crossfit import cross_fit, deal_folds, stratified_auc
from isoshift.usage.design import Design, centre_within
from isoshift.usage.fdr import benjamini_hochberg, gene_weights, q_values
from isoshift.usage.genes import FEATURE, Gene
from isoshift.usage.pooling import combine, pooled_p_values
from isoshift.usage.residuals import residuals_of
from isoshift.usage.scan.classes import CLASS_WEIGHT
from isoshift.usage.scan.gene_scan import Scanner
from isoshift.usage.scan.permutation import permute_within
from isoshift.usage.scan.priors import Priors
from isoshift.usage.thinning import thin_to_equal_depth
from isoshift_schemas.cube import Kind

seeds = st.integers(0, 2**32)


def gene_of(counts):
    features = np.zeros(len(counts), FEATURE)
    features["kind"], features["reach"] = Kind.FEATURE, 100
    return Gene(features, np.asarray(counts, np.float32), 0, "g")


def plain(group, block=None, covariates=None):
    size = len(group)
    block = np.zeros(size, int) if block is None else block
    covariates = np.zeros((size, 0)) if covariates is None else centre_within(covariates, block)
    names = [str(label) for label in range(group.max() + 1)]
    design = Design([str(i) for i in range(size)], names, group, block, covariates)
    return design, Libraries(np.zeros((size, 3)), np.zeros((size, 3)), np.ones(size))


@given(st.lists(st.floats(0, 3), max_size=40))
def test_benjamini_hochberg_follows_its_definition_with_weighted_p_values(p_values):
    scaled = [(p, p * len(p_values) / sum(other <= p for other in p_values)) for p in p_values]
    expected = [min(1, *(rate for other, rate in scaled if other >= p)) for p in p_values]
    np.testing.assert_allclose(benjamini_hochberg(np.array(p_values)), expected, atol=1e-300)


def test_weighted_q_values_hold_the_rate_and_add_power():
    random, false_shares, gains = np.random.default_rng(0), [], []
    for _ in range(30):
        trait = random.normal(size=2000)
        true = random.random(2000) < 0.4 * (trait > 0.5)
        p_values = stats.norm.sf(random.normal(2.5 * true))
        weights = gene_weights(p_values, trait[:, None])
        assert weights.mean() == pytest.approx(1)
        called = q_values(p_values, weights) < 0.05
        false_shares.append(1 - true[called].mean())
        gains.append(called.sum() / (benjamini_hochberg(p_values) < 0.05).sum())
    assert np.mean(false_shares) < 0.056
    assert np.mean(gains) > 1.3


@given(seeds)
def test_auc_agrees_with_scikit_learn_and_with_counting_pairs(seed):
    random = np.random.default_rng(seed)
    scores, positive = random.integers(0, 6, 30), random.permutation(30) < 11
    assert stratified_auc(scores, positive, np.zeros(30, int)) == pytest.approx(
        roc_auc_score(positive, scores)
    )
    strata = random.integers(0, 3, 30)
    pairs = np.outer(positive, ~positive) & (strata[:, None] == strata)
    expected = ((np.sign(scores[:, None] - scores) + 1) / 2)[pairs].mean()
    assert stratified_auc(scores, positive, strata) == pytest.approx(expected)


@pytest.mark.parametrize(("shift", "spread"), [(0, 3), (2, 1)])
def test_trees_see_a_small_groups_shift_and_not_its_spread(shift, spread):
    random = np.random.default_rng(0)
    labels, block = (np.arange(150) >= 120).astype(int), np.zeros(150, int)
    aucs = []
    for _ in range(200):
        values = random.normal(size=(150, 8)) * np.where(labels, spread, 1)[:, None]
        values[:, 0] += shift * labels
        folds = deal_folds(labels, block, random)
        aucs.append(cross_fit(xgboost_trees.fit, values, labels, folds, block, 0)[0])
    best_possible = stats.norm.cdf(shift / np.sqrt(2))
    # Spread alone adds 0.03, or 0.09 if the mirror always stands midway. The error is 0.007.
    assert np.mean(aucs) == pytest.approx(best_possible, abs=0.06)


@given(seeds)
def test_permutations_keep_each_stratum_and_folds_keep_each_pair(seed):
    random = np.random.default_rng(seed)
    labels, strata = random.integers(0, 3, 24), random.integers(0, 4, 24)
    for labeling in permute_within(labels, strata, 3, random):
        assert sorted(zip(strata, labeling, strict=True)) == sorted(
            zip(strata, labels, strict=True)
        )
    folds = deal_folds(np.arange(24) // 12, np.arange(24) % 12, random)
    assert list(folds[:12]) == list(folds[12:])


def test_pooled_p_values_count_screened_labelings_as_the_worst():
    auc = np.array([[0.9, np.nan, 0.6], [np.nan, 0.7, np.nan], [0.65, np.nan, np.nan]])
    np.testing.assert_allclose(pooled_p_values(auc, np.ones(3))[:, 0], [1 / 7, 1, 2 / 7])


def test_the_combination_of_independent_models_is_uniform():
    combined = combine(np.random.default_rng(0).random((200_000, 3)), scan_is_first=True)
    assert (combined < 0.01).mean() == pytest.approx(0.01, rel=0.1)


def test_thinning_evens_out_depths_and_never_adds():
    random, group = np.random.default_rng(0), np.arange(400) // 200
    gene = gene_of(
        random.poisson(np.where(group, 25, 100) * random.lognormal(0, 0.5, 400), (8, 400))
    )
    thinned = thin_to_equal_depth(gene, group, random)
    assert (thinned.counts <= gene.counts).all()
    assert stats.ks_2samp(*thinned.depth.reshape(2, -1)).pvalue > 0.9


@given(seeds)
def test_effects_are_those_of_weighted_least_squares(seed):
    random = np.random.default_rng(seed)
    group, block, age = np.arange(24) % 3, np.arange(24) // 6, random.normal(size=(24, 1))
    gene = gene_of(random.poisson(random.uniform(20, 400, 24), (5, 24)))
    residuals = residuals_of(gene, *plain(group, block, age))
    terms = np.column_stack([np.eye(3)[group][:, 1:], np.eye(4)[block], age])
    shares, scale = (gene.counts / gene.depth).T, residuals.scale[:, None]
    slopes = np.linalg.lstsq(terms * scale, shares * scale)[0][:2].T
    usage = residuals.usage / 5
    np.testing.assert_allclose(usage[:, 1:] - usage[:, :1], slopes, atol=1e-5)
    assert residuals.df == 24 - 5


def test_with_two_features_the_scan_is_the_exact_permutation_test_of_their_share():
    random, group = np.random.default_rng(3), np.arange(24) // 12
    first = random.binomial(500, np.clip(random.normal(0.4 + 0.035 * group, 0.04), 0, 1))
    priors = Priors(None, np.tile(CLASS_WEIGHT.ravel(), (5, 1)))
    [scan] = Scanner(*plain(group), 0, priors).scan([gene_of([first, 500 - first])])
    expected = stats.permutation_test(
        first.reshape(2, -1), lambda a, b, axis: a.mean(axis) - b.mean(axis), random_state=0
    ).pvalue
    assert 0.002 < expected < 0.2
    assert scan.p_value() == pytest.approx(expected, rel=0.5)
