"""Any library's trees as the arrays of a Model."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Tree(NamedTuple):
    """A value for each node, parents before children. A leaf's `left` is negative."""

    columns: np.ndarray
    thresholds: np.ndarray
    """The highest value that goes left."""
    left: np.ndarray
    right: np.ndarray
    missing_goes_left: np.ndarray
    predictions: np.ndarray


def tree_arrays(trees: Iterable[Tree]) -> dict[str, np.ndarray]:
    roots, columns, values, children = [0], [], [], []
    for tree in trees:
        is_leaf = tree.left < 0
        missing = np.where(tree.missing_goes_left, tree.left, tree.right)
        ways = np.where(is_leaf, np.arange(len(is_leaf)), [tree.left, tree.right, missing])
        children.append(roots[-1] + ways.T)
        columns.append(np.where(is_leaf, 0, tree.columns))
        values.append(np.where(is_leaf, tree.predictions, tree.thresholds))
        roots.append(roots[-1] + len(is_leaf))
    return {
        "roots": np.array(roots[:-1], np.uint32),
        "columns": np.concatenate(columns).astype(np.uint32),
        "values": np.concatenate(values).astype(np.float64),
        "children": np.concatenate(children).astype(np.uint32, order="C"),
    }
