"""Boosted trees by XGBoost."""

import json
from typing import Any

import numpy as np
import xgboost

from isoshift.options import ComputeOptions
from isoshift.pairs.learners.examples import Examples
from isoshift.pairs.learners.tree_arrays import Tree, tree_arrays
from isoshift.pairs.model import Model
from isoshift_cluster.resources import granted_cores

ROUNDS = 200
SETTINGS = {
    "objective": "binary:logistic",
    "base_score": 0.5,
    "eta": 0.07,
    "max_depth": 5,
    "colsample_bytree": 0.4,
    "lambda": 20,
}


def fit(examples: Examples, computing: ComputeOptions) -> Model:
    settings = SETTINGS | {
        "monotone_constraints": examples.directions,
        "seed": computing.seed,
        "nthread": computing.workers or granted_cores(),
    }
    data = xgboost.DMatrix(examples.values, examples.is_paralog, weight=examples.weights)
    return from_booster(xgboost.train(settings, data, ROUNDS), examples.features)


def from_booster(booster: xgboost.Booster, features: tuple[str, ...]) -> Model:
    trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    return Model("boosting", features, tree_arrays(map(_tree, trees)))


def _tree(tree: dict[str, Any]) -> Tree:
    values = np.array(tree["split_conditions"], np.float32)
    # XGBoost sends left what is strictly under the value.
    thresholds = np.nextafter(values, np.float32(-np.inf))
    links = (np.array(tree[name]) for name in ("left_children", "right_children", "default_left"))
    left, right, missing_goes_left = links
    return Tree(np.array(tree["split_indices"]), thresholds, left, right, missing_goes_left, values)
