"""Shallow boosted trees from XGBoost."""

from functools import partial

import numpy as np
import xgboost

from isoshift.usage.classifiers.interface import Fitted

ROUNDS = 20
PARAMETERS = {
    "objective": "binary:logistic",
    "max_depth": 2,
    "eta": 0.3,
    # So few trees vary much from fold to fold, unless they are shrunk and see different samples.
    "reg_lambda": 10,
    "subsample": 0.7,
    "min_child_weight": 0.5,
    "max_bin": 32,
    "nthread": 1,
}


def fit(values: np.ndarray, labels: np.ndarray, seed: int) -> Fitted:
    matrix = xgboost.DMatrix(values, labels, nthread=1)
    parameters = {**PARAMETERS, "seed": seed, "base_score": float(labels.mean())}
    booster = xgboost.Booster(parameters, [matrix])
    for number in range(ROUNDS):
        booster.update(matrix, number)
    importance = np.zeros(values.shape[1])
    for name, gain in booster.get_score(importance_type="total_gain").items():
        importance[int(name[1:])] = gain
    return Fitted(
        partial(booster.inplace_predict, predict_type="margin", validate_features=False), importance
    )
