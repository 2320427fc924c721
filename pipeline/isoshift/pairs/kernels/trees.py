"""The summed prediction of decision trees."""

import numpy as np

from isoshift_cluster.kernels import kernel

ROWS_AT_ONCE = 256


@kernel()
def sum_trees(
    features: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    children: np.ndarray,
) -> np.ndarray:
    """A node's children are for a feature at most its value, above it, and missing.
    A leaf's value is its prediction, and its children are itself."""
    totals = np.zeros(len(features))
    nodes = np.empty(ROWS_AT_ONCE, np.uint32)
    for start in range(0, len(features), ROWS_AT_ONCE):
        block = features[start : start + ROWS_AT_ONCE]
        for root in roots:
            nodes[:] = root
            moved = True
            # Rows descend in step and without branches, so that their loads overlap.
            while moved:
                moved = False
                for row in range(len(block)):
                    node = nodes[row]
                    feature = block[row, columns[node]]
                    way = np.uint32(feature > values[node]) + 2 * np.uint32(feature != feature)
                    nodes[row] = children[node, np.uint32(way)]
                    moved |= nodes[row] != node
            for row in range(len(block)):
                totals[start + row] += values[nodes[row]]
    return totals
