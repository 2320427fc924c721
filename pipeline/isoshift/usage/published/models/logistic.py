"""Unpenalised logistic regression, fitted and stopped as R's glm does."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from isoshift.usage.published.models.interface import Fold, Model, Setting

MAX_ITERATIONS, TOLERANCE = 25, 1e-8
MAX_MARGIN = 30
ALIASED = 1e-9
"""A column with less than this share of its length left by those before it is dropped."""


def fit(
    fold: Fold, settings: list[Setting], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A window's importance is the size of its z statistic."""
    terms = np.column_stack([np.ones(len(fold.values)), fold.values])
    labels, sign = fold.labels, np.where(fold.labels, 1.0, -1.0)
    kept = _independent_columns(terms[: len(labels)])
    training = terms[: len(labels), kept]
    margin, deviance = sign * np.log(3), np.inf
    for _ in range(MAX_ITERATIONS):
        chance = expit(margin.clip(-MAX_MARGIN, MAX_MARGIN))
        weight = chance * (1 - chance)
        curvature = (training.T * weight) @ training
        # Separable groups drive the weights to zero; this keeps the system solvable.
        curvature.flat[:: len(kept) + 1] *= 1 + 1e-12
        pull = training.T @ (weight * margin + labels - chance)
        factor, coefficients, _ = lapack.dposv(curvature, pull)
        margin = training @ coefficients
        previous, deviance = deviance, 2 * np.logaddexp(0, -sign * margin).sum()
        if abs(deviance - previous) < TOLERANCE * (deviance + 0.1):
            break
    importance = np.zeros(terms.shape[1])
    importance[kept] = np.abs(coefficients) / np.sqrt(np.diag(lapack.dpotri(factor)[0]))
    return (terms[:, kept] @ coefficients).clip(-MAX_MARGIN, MAX_MARGIN)[None], importance[1:]


def _independent_columns(terms: np.ndarray) -> np.ndarray:
    """Earlier columns win. A gene's shares sum to one, so its last window is often aliased."""
    basis = np.zeros((min(terms.shape), len(terms)))
    kept: list[int] = []
    for index, column in enumerate(terms.T):
        earlier = basis[: len(kept)]
        rest = column - (earlier @ column) @ earlier
        rest -= (earlier @ rest) @ earlier
        if (length := np.sqrt(rest @ rest)) > ALIASED * np.sqrt(len(terms)):
            basis[len(kept)] = rest / length
            kept.append(index)
            if len(kept) == len(basis):
                break
    return np.array(kept)


MODEL = Model(lambda windows: [{}], fit, seconds_a_cell=1.5e-5)
