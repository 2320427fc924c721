"""What the correction for library effects may miss, as a variance of each difference."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from isoshift.splicing.entries import Family
from isoshift.usage.estimates import Estimates

USUAL = 0.1
"""Of a correction's square. A panel, which cannot fit it, allows for a miss of about a third."""
BOUNDS = np.log([0.01, 0.3])
"""From a tenth to about half of a correction. Beyond that, the differences left are real ones."""
CHANGED = 0.2
"""The share of entries that may differ truly, and must not be taken for misses."""


@dataclass(frozen=True)
class BiasModel:
    factors: np.ndarray
    """(family, term): on the terms of `_squares`."""

    def variance(self, estimates: Estimates, scale: np.ndarray, family: np.ndarray) -> np.ndarray:
        return np.vecdot(self.factors[family], _squares(estimates, scale))


def learn_bias(
    estimates: Estimates, scale: np.ndarray, family: np.ndarray, importance: np.ndarray
) -> BiasModel:
    """From the bulk of the corrected differences, which should be noise and nothing else."""
    factors, squares = np.tile([USUAL, USUAL, 0], (Family.COUNT, 1)), _squares(estimates, scale)
    usable, usual = np.isfinite(estimates.statistic), np.full(3, np.log(USUAL))
    for number in np.unique(family[usable]):
        own = usable & (family == number)
        noise, weight = estimates.variance[own], importance[own]
        precise = weight * np.minimum(1, scale[own] ** 2 / noise)
        # Bounded by the family's typical correction, so that like libraries cost no power.
        units = np.array([1, 1, np.average(squares[own, 0] / squares[own, 2], weights=precise)])
        columns = (
            estimates.difference[own] ** 2,
            noise,
            weight,
            squares[own] * units,
            squares[own, 2],
        )
        factors[number] = units * np.exp(
            minimize(_misfit, usual, columns, bounds=[BOUNDS] * 3, tol=1e-6).x
        )
    return BiasModel(factors)


def heavy_tailed(squares: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Student's density with 5 degrees of freedom, but for its constant."""
    return (1 + squares / variance / 5) ** -3 / np.sqrt(variance)


def _squares(estimates: Estimates, scale: np.ndarray) -> np.ndarray:
    """(entry, term): of the net correction, of both sides' mean one, and of a log odds of 1."""
    first, second = estimates.corrections.T
    return np.square(np.column_stack([first - second, (first + second) / 2, scale]), dtype=float)


def _misfit(
    logs: np.ndarray,
    seen: np.ndarray,
    noise: np.ndarray,
    weight: np.ndarray,
    terms: np.ndarray,
    wide: np.ndarray,
) -> float:
    variance = noise + terms @ np.exp(logs)
    mixture = (1 - CHANGED) * heavy_tailed(seen, variance)
    mixture += CHANGED * heavy_tailed(seen, variance + wide)
    return float(np.square(logs - np.log(USUAL)).sum() / 2 - weight @ np.log(mixture))
