"""Boosted trees and a random forest from LightGBM."""

from typing import Any

import lightgbm
import numpy as np

from isoshift.usage.classifiers.interface import Fitted

COMMON = {
    "objective": "binary",
    "max_bin": 16,
    "min_data_in_bin": 1,
    "num_threads": 1,
    "force_col_wise": True,
    "deterministic": True,
    "verbosity": -1,
}


def fit_boosted(values: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    parameters = {"num_leaves": 4, "learning_rate": 0.2, "feature_fraction": 0.6}
    return _fit(values, labels, seed, 30, parameters)


def fit_forest(values: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    parameters = {
        "boosting": "rf",
        "num_leaves": 12,
        "bagging_freq": 1,
        "bagging_fraction": 0.632,
        "feature_fraction_bynode": values.shape[1] ** -0.5,
    }
    return _fit(values, labels, seed, 60, parameters)


def _fit(
    values: np.ndarray, labels: np.ndarray, seed: int, trees: int, own: dict[str, Any]
) -> Fitted:
    leaf = int(np.clip(len(labels) // 10, 2, 10))
    parameters = {**COMMON, **own, "seed": seed, "min_data_in_leaf": leaf}
    booster = lightgbm.Booster(parameters, lightgbm.Dataset(values, labels, params=parameters))
    for _ in range(trees):
        booster.update()
    return Fitted(
        lambda new: np.asarray(booster.predict(new, raw_score=True, num_threads=1)),
        booster.feature_importance("gain"),
    )
