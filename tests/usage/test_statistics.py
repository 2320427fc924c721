"""The pieces of the statistics against brute force and other libraries."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

from isoshift.splicing.psi import Measured
from isoshift.usage import engine, p_values
from isoshift.usage.classifiers import xgboost_trees
from isoshift.usage.crossfit import cross_fit, deal_folds, permutations, stratified_auc
from isoshift.usage.design import Design, centre_within
from isoshift.usage.estimates import estimate
from isoshift.usage.fdr import benjamini_hochberg, event_q_values, gene_weights, q_values
from isoshift.usage.model import Scan, learn_model
from isoshift.usage.pooling import combine, pooled_p_values
from isoshift.usage.regression import least_squares
from isoshift.usage.thinning import thin_to_equal_depth
from isoshift.usage.variance import learn_variances
from tests.usage.studies import analyse, make_table, sheet_of

seeds = st.integers(0, 2**32)


def plain(group, block=None, covariates=None):
    size = len(group)
    block = np.zeros(size, int) if block is None else block
    covariates = np.zeros((size, 0)) if covariates is None else centre_within(covariates, block)
    names = [str(label) for label in range(group.max() + 1)]
    return Design([str(i) for i in range(size)], names, group, block, np.linalg.qr(covariates)[0])


def measured_of(first, total, log_lengths):
    """Entries of libraries that are all alike."""
    fragments = np.stack([first, total - first], axis=1).astype(np.float32)
    measure, is_row = np.zeros(len(first), int), np.zeros(len(first), bool)
    members = np.full((len(first), 2), 2)
    return Measured(fragments, np.zeros_like(fragments), log_lengths, members, measure, is_row)


@given(st.lists(st.floats(0, 3), max_size=40))
def test_benjamini_hochberg_follows_its_definition_with_weighted_p_values(p_values):
    scaled = [(p, p * len(p_values) / sum(other <= p for other in p_values)) for p in p_values]
    expected = [min(1, *(rate for other, rate in scaled if other >= p)) for p in p_values]
    np.testing.assert_allclose(benjamini_hochberg(np.array(p_values)), expected, atol=1e-300)


def test_weighted_q_values_hold_the_rate_and_add_power():
    random, false_shares, gains = np.random.default_rng(0), [], []
    for _ in range(30):
        promising = random.random(2000) < 0.3
        true = random.random(2000) < 0.4 * promising
        p_values = stats.norm.sf(random.normal(2.5 * true))
        weights = gene_weights(np.where(promising, 0.4 / 0.6, 0.01))
        assert weights.mean() == pytest.approx(1)
        called = q_values(p_values, weights) < 0.05
        false_shares.append(1 - true[called].mean())
        gains.append(called.sum() / (benjamini_hochberg(p_values) < 0.05).sum())
    assert np.mean(false_shares) < 0.056
    assert np.mean(gains) > 1.3


@given(seeds)
def test_events_are_called_as_benjamini_and_bogomolov_call_them(seed):
    random = np.random.default_rng(seed)
    gene_q = benjamini_hochberg(random.random(12) ** 6)
    gene = random.integers(0, 12, 50)
    p = random.random(50) ** 5
    untested = np.full(3, np.nan)
    q = event_q_values(p, gene + 3, np.append(untested, gene_q))
    for level in gene_q * (1 + 1e-9):
        called, expected = gene_q <= level, np.zeros(50, bool)
        for own in (gene == number for number in np.flatnonzero(called) if number in gene):
            expected[own] = stats.false_discovery_control(p[own]) <= level * called.mean()
        assert list(q <= level) == list(expected)


@pytest.mark.parametrize("correlation", [0, 0.5, 0.99])
def test_a_genes_p_value_is_uniform_in_its_tail_whatever_its_entries_share(correlation):
    random, genes = np.random.default_rng(0), 100_000
    shared, own = random.normal(size=(genes, 1)), random.normal(size=(genes, 6))
    p = 2 * stats.norm.sf(np.abs(correlation**0.5 * shared + (1 - correlation) ** 0.5 * own))
    tests = p_values.Tests(p.ravel(), p.ravel(), None, None)
    weights, gene = random.exponential(size=p.size), np.arange(p.size) // 6
    combined = p_values.gene_p_values(tests, weights, gene, genes + 1)
    assert np.isnan(combined[-1])
    for level in (0.05, 0.01, 0.003):
        assert (combined < level).mean() == pytest.approx(level, rel=0.2)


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
    for labeling in labels[permutations(strata, 3, seed)]:
        assert sorted(zip(strata, labeling, strict=True)) == sorted(
            zip(strata, labels, strict=True)
        )
    folds = deal_folds(np.arange(24) // 12, np.arange(24) % 12, random)
    assert list(folds[:12]) == list(folds[12:])


def test_pooled_p_values_count_screened_labelings_as_the_worst():
    auc = np.array([[0.9, np.nan, 0.6], [np.nan, 0.7, np.nan], [0.65, np.nan, np.nan]])
    np.testing.assert_allclose(pooled_p_values(auc, np.ones(3))[:, 0], [1 / 7, 1, 2 / 7])


def test_the_combination_of_independent_models_is_uniform():
    combined = combine(np.random.default_rng(0).random((200_000, 3)))
    assert (combined < 0.01).mean() == pytest.approx(0.01, rel=0.1)


def test_thinning_evens_out_depths_and_never_adds():
    random, group = np.random.default_rng(0), np.arange(400) // 200
    reads = random.poisson(np.where(group, 25, 100) * random.lognormal(0, 0.5, 400), (8, 400))
    thinned = thin_to_equal_depth(reads, reads.sum(axis=0), group, random)
    assert (thinned <= reads).all()
    assert stats.ks_2samp(*thinned.sum(axis=0).reshape(2, -1)).pvalue > 0.9


@given(seeds, st.sampled_from([1, 4]), st.integers(0, 2))
def test_fits_are_those_of_dense_weighted_least_squares(seed, blocks, covariates):
    random, samples = np.random.default_rng(seed), np.arange(24)
    group, block = samples % 3, samples * blocks // 24
    design = plain(group, block, random.normal(size=(24, covariates)))
    values = random.random((3, 24), np.float32)
    weights = random.lognormal(3, 1, (3, 24)).astype(np.float32)
    weights[1, random.choice(24, 4, replace=False)] = 0
    weights[2, :6] = 0  # A whole block, if there are four.
    fit = least_squares(values, weights, design)
    contrast, size = design.contrasts[-1], covariates + 2
    for row, (value, weight) in enumerate(zip(values, weights.astype(float), strict=True)):
        terms = np.hstack([design.covariates, np.eye(3)[group, 1:], np.eye(blocks)[block]])
        inverse = np.linalg.pinv(terms.T * weight @ terms, rtol=1e-10)
        solver = inverse @ terms.T * weight
        slopes, residuals = solver @ value, value - terms @ solver @ value
        df = (weight > 0).sum() - np.linalg.matrix_rank(terms[weight > 0])
        at_means = np.average(terms[:, size:], axis=0, weights=weight) @ slopes[size:]
        for found, expected in [
            (fit.coefficients, slopes[:size]),
            (fit.covariance * weight.sum(), inverse[:size, :size] * weight.sum()),
            (fit.residuals * (weight > 0), residuals * (weight > 0)),
            (fit.variance, weight @ residuals**2 / df),
            (fit.leverage, np.diag(terms @ solver)),
            (fit.influence(np.tile(contrast, (3, 1))), contrast @ solver[:size]),
            (fit.group_means(design), at_means + np.append(0, slopes[covariates:size])),
        ]:
            np.testing.assert_allclose(found[row], expected, rtol=1e-3, atol=2e-4)
        assert fit.df[row] == df


def test_levels_without_reads_leave_the_equations_solvable():
    random, group = np.random.default_rng(0), np.arange(30) // 5
    weights = random.lognormal(6, 2, (5000, 30)).astype(np.float32)
    weights *= (random.random((5000, 6)) < 0.6)[:, group]
    fit = least_squares(random.random(weights.shape, np.float32), weights, plain(group))
    levels = (weights[:, ::5] > 0).sum(axis=1)
    assert fit.leverage.sum(axis=1) == pytest.approx(levels, abs=0.05)


def planted_shares(random, entries, duplication, noisiness, dispersion=0.02, power=1.5):
    """Entries that no group changes, and the variance of each of their shares."""
    share = random.uniform(0.1, 0.9, (entries, 1))
    molecules = random.poisson(np.geomspace(15, 3000, entries)[:, None], (entries, len(noisiness)))
    binomial = share * (1 - share)
    biological = dispersion * binomial**power * noisiness
    first = random.binomial(molecules, random.normal(share, np.sqrt(biological)).clip(0, 1))
    log_lengths = random.normal(size=entries)
    measured = measured_of(first * duplication, molecules * duplication, log_lengths)
    return measured, biological + binomial / molecules


def variances_of(measured, design):
    family = np.zeros(len(measured.total), int)
    return learn_variances(measured, family, np.ones(len(family), np.float32), design), family


@pytest.mark.parametrize(("dispersion", "power"), [(0.004, 1.1), (0.06, 1.9)])
def test_planted_variances_and_sample_factors_are_recovered(dispersion, power):
    duplication, noisiness = np.ones((2, 10))
    duplication[[0, 7]], noisiness[[2, 8]] = 4, 3
    measured, variance = planted_shares(
        np.random.default_rng(0), 3000, duplication, noisiness, dispersion, power
    )
    model, family = variances_of(measured, plain(np.arange(10) // 5))
    assert model.prior(measured, family).power[0] == pytest.approx(power, abs=0.2)
    for found, planted in ((model.counting, duplication), (model.biological, noisiness)):
        assert found / np.median(found) == pytest.approx(planted, rel=0.25)
    ratios = variance * model.weights(measured, family)[0]
    assert np.quantile(ratios, [0.05, 0.95]) == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize("sizes", [(3, 3), (2, 10), (4, 4, 4), (20, 20)], ids=str)
def test_unchanged_entries_get_uniform_p_values_and_intervals_that_cover(sizes):
    design, ones = plain(np.repeat(range(len(sizes)), sizes)), np.ones(sum(sizes))
    measured, _ = planted_shares(np.random.default_rng(1), 6000, ones, ones)
    model, family = variances_of(measured, design)
    estimates = estimate(measured, model.prior(measured, family), design)
    tests = p_values.test_entries(estimates, np.zeros(6000), design, 0)
    assert stats.kstest(tests.p_value, "uniform").statistic < 0.04
    assert 0.035 < (tests.p_value < 0.05).mean() < 0.06
    if len(sizes) == 2:
        assert 0.94 < (np.abs(estimates.delta_psi) < tests.margin).mean() < 0.965


def test_a_few_stray_reads_in_a_lone_sample_are_no_surprise():
    random, design = np.random.default_rng(0), plain(np.arange(16) // 15)
    total = np.full((30_000, 16), 200)
    measured = measured_of(random.binomial(total, 0.001), total, np.zeros(len(total)))
    measured = measured.only(measured.fragments[:, 0].sum(axis=1) >= 2)
    model, family = variances_of(measured, design)
    estimates = estimate(measured, model.prior(measured, family), design)
    tests = p_values.test_entries(estimates, np.zeros(len(family)), design, 0)
    assert (tests.p_value < 1e-3).mean() < 2e-3


def test_real_and_permuted_labels_get_the_same_statistic(tmp_path, monkeypatch):
    learned, sheet = [], sheet_of(5, 7).assign(lab=list("xyz") * 4, age=np.arange(12) ** 2 % 7 / 2)

    def remember(*arguments):
        learned.extend([learn_model(*arguments), arguments[4]])
        return learned[0]

    monkeypatch.setattr(engine, "learn_model", remember)
    analyse(tmp_path, make_table(sheet, 25, 5), sheet, block="lab", covariates="age", workers=1)
    pilot, surroundings = learned
    genes, model, design = pilot.scan.genes, pilot.scan.model, pilot.scan.model.design
    real = Scan(genes, model, surroundings)
    for order in permutations(design.block, 3, 0):
        other = plain(design.group[order], design.block, design.covariates)
        as_if_real = Scan(genes, replace(model, design=other), surroundings).p_values()
        np.testing.assert_allclose(real.p_values(order), as_if_real, rtol=1e-3)
        assert not np.allclose(as_if_real, real.p_values(), rtol=0.1)
