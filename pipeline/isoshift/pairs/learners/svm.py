"""RBF support vector machines: tuned by PIC-Me's two-step grid search, or with IsoSVM's values."""

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from isoshift.options import ComputeOptions
from isoshift.pairs.learners.examples import Examples
from isoshift.pairs.model import Model
from isoshift_cluster.client import connect

COARSE_GRID = {"C": np.logspace(-5, 15, 21), "gamma": np.logspace(-15, 3, 19)}
FINE_STEPS = np.logspace(-1, 1, 9)
ISOSVM = {"C": 12.5, "gamma": 6.25}
# Training time is quadratic in the pairs.
PAIRS_SEARCHED = 1000
PAIRS_FITTED = 20_000


class _BoundedSVC(SVC):
    """At the grid's far corners the solver would run for hours; it is stopped, and scores badly."""

    def fit(self, values: np.ndarray, is_paralog: np.ndarray, sample_weight: Any = None) -> Any:
        self.max_iter = 50 * len(values)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return super().fit(values, is_paralog, sample_weight)


def fit(examples: Examples, computing: ComputeOptions) -> Model:
    from dask_ml.model_selection import GridSearchCV

    columns = np.ma.masked_invalid(examples.values)
    centres, scales = columns.mean(axis=0).filled(0), columns.std(axis=0).filled(0)
    scales[scales == 0] = 1
    sample = _draw(examples, centres, scales, PAIRS_SEARCHED, computing.seed)
    with connect(computing.cluster, computing.workers):
        search = GridSearchCV(_BoundedSVC(), COARSE_GRID, cv=3, refit=False).fit(*sample)
        fine = {name: value * FINE_STEPS for name, value in _best(search).items()}
        search = GridSearchCV(_BoundedSVC(), fine, cv=3, refit=False).fit(*sample)
    return _fit(examples, centres, scales, _best(search), computing.seed)


def fit_isosvm(examples: Examples, computing: ComputeOptions) -> Model:
    count = len(examples.features)
    return _fit(examples, np.zeros(count), np.ones(count), ISOSVM, computing.seed)


def _best(search: Any) -> dict[str, float]:
    """The grid starts at the lowest C, so a tie goes to the smoothest model."""
    return search.cv_results_["params"][np.argmax(search.cv_results_["mean_test_score"])]


def _draw(
    examples: Examples, centres: np.ndarray, scales: np.ndarray, most: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    weights = examples.weights / examples.weights.sum()
    rows = np.random.default_rng(seed).choice(len(weights), min(most, len(weights)), False, weights)
    return np.nan_to_num((examples.values[rows] - centres) / scales), examples.is_paralog[rows]


def _fit(
    examples: Examples,
    centres: np.ndarray,
    scales: np.ndarray,
    settings: dict[str, float],
    seed: int,
) -> Model:
    machine = _BoundedSVC(**settings).fit(*_draw(examples, centres, scales, PAIRS_FITTED, seed))
    arrays = {
        "centres": centres,
        "scales": scales,
        "gamma": np.array(settings["gamma"]),
        "C": np.array(settings["C"]),
        "vectors": machine.support_vectors_,
        "coefficients": machine.dual_coef_[0],
        "intercept": machine.intercept_,
    }
    return Model("svm", examples.features, arrays)
