"""Boosted trees by LightGBM."""

from typing import Any

import lightgbm
import numpy as np

from isoshift.options import ComputeOptions
from isoshift.pairs.learners.examples import Examples
from isoshift.pairs.learners.tree_arrays import Tree, tree_arrays
from isoshift.pairs.model import Model
from isoshift_cluster.resources import granted_cores

ROUNDS = 200
SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 24,
    "max_depth": 6,
    "feature_fraction": 0.4,
    "lambda_l2": 20,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def fit(examples: Examples, computing: ComputeOptions) -> Model:
    settings = SETTINGS | {
        "monotone_constraints": examples.directions,
        "seed": computing.seed,
        "num_threads": computing.workers or granted_cores(),
    }
    data = lightgbm.Dataset(examples.values, examples.is_paralog, weight=examples.weights)
    return from_booster(lightgbm.train(settings, data, ROUNDS), examples.features)


def from_booster(booster: lightgbm.Booster, features: tuple[str, ...]) -> Model:
    trees = (_tree(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"])
    return Model("boosting", features, tree_arrays(trees))


def _tree(root: dict[str, Any]) -> Tree:
    nodes, rows = [root], []
    for node in nodes:
        if "leaf_value" in node:
            rows.append((0, 0.0, -1, -1, False, node["leaf_value"]))
            continue
        # A feature that was never missing in training is read as zero when it is.
        has_met_missing = node["missing_type"] == "NaN"
        goes_left = node["default_left"] if has_met_missing else node["threshold"] >= 0
        left, right = len(nodes), len(nodes) + 1
        rows.append((node["split_feature"], node["threshold"], left, right, goes_left, 0.0))
        nodes += [node["left_child"], node["right_child"]]
    return Tree(*map(np.array, zip(*rows, strict=True)))
