"""Unpenalised logistic regression, fitted and stopped as R's glm does."""

import numpy as np

from isoshift.usage.classifiers.newton import MAX_MARGIN, logistic_regression
from isoshift.usage.published.models.interface import Fold, Model, Setting

ALIASED = 1e-9
"""A column with less than this share of its length left by those before it is dropped."""


def fit(
    fold: Fold, settings: list[Setting], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A window's importance is the size of its z statistic."""
    terms = np.column_stack([np.ones(len(fold.values)), fold.values])
    kept = _independent_columns(terms[: len(fold.labels)])
    coefficients, errors = logistic_regression(terms[: len(fold.labels), kept], fold.labels)
    importance = np.zeros(terms.shape[1])
    importance[kept] = np.abs(coefficients) / errors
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
