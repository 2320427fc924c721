"""Logistic regression, plain and with an elastic net."""

import numpy as np

from isoshift.usage.classifiers.coordinate_descent import logistic_path
from isoshift.usage.classifiers.interface import Fitted

STEADYING_RIDGE = 0.005
"""Keeps plain logistic regression finite when a gene has more windows than samples."""
TOLERANCE = 1e-5


def fit_logistic(values: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    return _fit(values, labels, 0.0, STEADYING_RIDGE)


def fit_elastic_net(values: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    # The lasso part is half the largest gradient that pure noise would give: no tuning needed.
    samples, features = values.shape
    return _fit(values, labels, 0.5, labels.std() * np.sqrt(2 * np.log(features + 1) / samples))


def _fit(values: np.ndarray, labels: np.ndarray, alpha: float, penalty: float) -> Fitted:
    columns = np.ones((values.shape[1] + 1, len(values)))
    columns[1:] = values.T
    path = logistic_path(columns, labels.astype(float), alpha, np.array([penalty]), TOLERANCE)
    slopes = path[0, 1:]
    return Fitted(lambda new: new @ slopes, np.abs(slopes))
