"""How much a share varies between samples, learned across genes."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln

from isoshift.splicing.entries import Family
from isoshift.splicing.psi import Measured
from isoshift.usage.design import GROUPS, Design
from isoshift.usage.regression import Fit, least_squares

USUAL = np.array([0, np.log(0.03), 1.5, 0, 0, np.log(20), np.log(3)])
"""A panel of a few genes stays near these: the logs of the scale of counting variance and of the
dispersion; the dispersion's powers of the three `_predictors`; and the logs of the prior degrees
of freedom of the two variances."""
BOUNDS = [(None, None), (None, None), (1, 2), (None, None), (-1, 0), (0, 6), (-1, 4)]
PRIOR_SD = 0.5
SAMPLE_PRIOR_DF = 30
"""Holds a sample's factors near 1 until many entries say otherwise."""
ROUNDS, MOST_ROWS = 6, 5000

Factors: TypeAlias = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Prior:
    """What the model expects of some entries, whatever the labels."""

    weights: np.ndarray
    """(entry, sample): one over the variance."""
    counting_share: np.ndarray
    """Of each entry's variance."""
    df: np.ndarray
    power: np.ndarray
    """Of the binomial variance, with which the dispersion grows."""


@dataclass(frozen=True)
class VarianceModel:
    parameters: np.ndarray
    """(family, parameter), as in `USUAL`."""
    counting: np.ndarray
    """Each sample's factor on the variance from counting, which duplicates raise."""
    biological: np.ndarray
    """Each sample's factor on the dispersion."""

    def weights(self, measured: Measured, family: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(entry, sample): one over the expected variance, and counting's share of it."""
        sizes = _sizes(self.parameters[family].T, _predictors(measured))
        scale, dispersion = np.array(sizes, np.float32)[..., None]
        precision, counting = measured.shares[1], scale * self.counting
        total = counting + precision * (dispersion * self.biological)
        return precision / total, counting / total

    def prior_df(self, family: np.ndarray, counting_share: np.ndarray) -> np.ndarray:
        return _prior_df(self.parameters[family].T, counting_share)

    def prior(self, measured: Measured, family: np.ndarray) -> Prior:
        weights, counting = self.weights(measured, family)
        share, power = mean_over_reads(counting, weights), self.parameters[family, 2]
        return Prior(weights, share, self.prior_df(family, share), power.astype(np.float32))


def mean_over_reads(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    has_reads = weights > 0
    return values.sum(axis=1, where=has_reads) / np.maximum(
        has_reads.sum(axis=1), 1, dtype=np.float32
    )


def learn_variances(
    measured: Measured, family: np.ndarray, importance: np.ndarray, design: Design
) -> VarianceModel:
    """By maximum likelihood, in turns with the samples' factors."""
    ones = np.ones(len(design.samples), np.float32)
    model = VarianceModel(np.tile(USUAL, (Family.COUNT, 1)), ones, ones)
    for _ in range(ROUNDS):
        weights, counting = model.weights(measured, family)
        fit = least_squares(measured.shares[0], weights, design, _with_replicates(design))
        share, usable = mean_over_reads(counting, weights), (fit.df > 0) & (fit.variance > 1e-6)
        columns = np.stack([fit.variance, fit.df, share, importance, *_predictors(measured)])
        parameters = model.parameters.copy()
        for number in np.unique(family[usable]):
            own = np.flatnonzero(usable & (family == number))
            arguments = parameters[number].copy(), columns[:, own[:: 1 + len(own) // MOST_ROWS]]
            parameters[number] = minimize(
                _misfit, arguments[0], arguments, bounds=BOUNDS, tol=1e-5
            ).x
        prior_df, factors = model.prior_df(family, share), (model.counting, model.biological)
        factors = _sample_factors(fit, counting, prior_df, usable * importance, factors)
        model = VarianceModel(parameters, *factors)
    return model


def _with_replicates(design: Design) -> np.ndarray:
    """A group of one has no residuals, so its noise is judged against the others' mean."""
    if design.kind != GROUPS or design.group_sizes.min() > 1 or design.residual_df < 1:
        return design.tested
    return (design.group[:, None] == np.flatnonzero(design.group_sizes > 1)[1:]).astype(float)


def _predictors(measured: Measured) -> np.ndarray:
    """(predictor, entry): logs of the binomial variance, the balance of PSI and the features.

    Features that vary on their own average out, so that a run of them can be steadier than one.
    """
    members = 1 / (1 / measured.members).sum(axis=1)
    return np.log([measured.scale, measured.balance, members])


def _sizes(parameters: np.ndarray, predictors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    terms = map(np.multiply, parameters[2:-2], predictors)
    return np.exp(parameters[0]), np.exp(sum(terms, parameters[1]))


def _prior_df(parameters: np.ndarray, counting_share: np.ndarray) -> np.ndarray:
    """Satterthwaite's, for the sum of the two variances."""
    counting, biological = np.exp(parameters[-2:])
    return 1 / (counting_share**2 / counting + (1 - counting_share) ** 2 / biological)


def _misfit(parameters: np.ndarray, before: np.ndarray, columns: np.ndarray) -> float:
    """Less the log posterior. Residual variances follow a scaled F distribution, as in limma."""
    (variance, df, share, importance), predictors = columns[:4], columns[4:]
    new, old = (_sizes(own, predictors) for own in (parameters, before))
    counting = share * new[0] / old[0]
    expected = counting + (1 - share) * new[1] / old[1]
    prior = _prior_df(parameters, counting / expected)
    ratio = df * variance / (prior * expected)
    likelihood = (df * np.log(ratio) - (df + prior) * np.log1p(ratio)) / 2 - betaln(
        df / 2, prior / 2
    )
    return float(np.square((parameters - USUAL) / PRIOR_SD).sum() / 2 - importance @ likelihood)


def _sample_factors(
    fit: Fit, counting: np.ndarray, prior_df: np.ndarray, importance: np.ndarray, before: Factors
) -> Factors:
    """By how much each sample's residuals exceed the others', where each variance dominates."""
    free = (1 - fit.leverage) * (fit.weights > 0)
    posterior = (prior_df + fit.df * fit.variance) / (prior_df + fit.df)
    squares = np.square(fit.residuals) * fit.weights / posterior[:, None].astype(np.float32)

    def updated(part: np.ndarray, factor: np.ndarray) -> np.ndarray:
        seen, expected = (importance @ (part * own) for own in (squares, free))
        step = np.log((seen + SAMPLE_PRIOR_DF / factor) / (expected + SAMPLE_PRIOR_DF))
        # A sample's own noise raises the posterior too, which hides a part of it.
        logs = np.log(factor) + step * (1 + 0.6 * expected / (expected + SAMPLE_PRIOR_DF))
        return np.exp(logs - logs.mean(), dtype=np.float32)

    return updated(counting, before[0]), updated(1 - counting, before[1])
