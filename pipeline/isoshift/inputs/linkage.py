"""Grouping things that are linked, directly or through others."""

import numpy as np
import scipy


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A group number for each of `count` things, given the two ends of each link."""
    graph = scipy.sparse.coo_array((np.ones(len(a), bool), (a, b)), shape=(count, count))
    return scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
