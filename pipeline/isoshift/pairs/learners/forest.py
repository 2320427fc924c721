"""PIC-Me's random forest: 500 trees, each of which may split on any feature."""

from typing import Any

from sklearn.ensemble import RandomForestClassifier

from isoshift.options import ComputeOptions
from isoshift.pairs.learners.examples import Examples
from isoshift.pairs.learners.tree_arrays import Tree, tree_arrays
from isoshift.pairs.model import Model
from isoshift_cluster.resources import granted_cores

TREES = 500
PAIRS_A_TREE = 10_000


def fit(examples: Examples, computing: ComputeOptions) -> Model:
    forest = RandomForestClassifier(
        TREES,
        max_features=None,
        max_samples=min(PAIRS_A_TREE, len(examples.values)),
        n_jobs=computing.workers or granted_cores(),
        random_state=computing.seed,
    )
    forest.fit(examples.values, examples.is_paralog, examples.weights)
    return from_forest(forest, examples.features)


def from_forest(forest: RandomForestClassifier, features: tuple[str, ...]) -> Model:
    trees = (_tree(tree.tree_, len(forest.estimators_)) for tree in forest.estimators_)
    return Model("forest", features, tree_arrays(trees))


def _tree(tree: Any, trees: int) -> Tree:
    votes = tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1) / trees
    left, right = tree.children_left, tree.children_right
    return Tree(tree.feature, tree.threshold, left, right, tree.missing_go_to_left, votes)
