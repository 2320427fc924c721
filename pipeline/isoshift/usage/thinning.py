"""Giving every group the same spread of depths, so that a classifier cannot read expression."""

import numpy as np


def thin_to_equal_depth(
    reads: np.ndarray, depth: np.ndarray, group: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Thin each sample to the lowest depth that any group has at the sample's own quantile."""
    quantile = np.empty(len(depth))
    curves = []
    for members in (np.flatnonzero(group == label) for label in np.unique(group)):
        ranked = members[np.argsort(depth[members], kind="stable")]
        quantile[ranked] = (np.arange(len(ranked)) + 0.5) / len(ranked)
        curves.append((quantile[ranked], depth[ranked]))
    target = np.min([np.interp(quantile, *curve) for curve in curves], axis=0)
    kept = np.minimum(1, target / np.maximum(depth, 1))
    return random.binomial(reads.astype(np.int64), kept).astype(np.float32)
