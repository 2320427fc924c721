"""Giving every group the same spread of depths, so that a classifier cannot read expression."""

from dataclasses import replace

import numpy as np

from isoshift.usage.genes import Gene


def thin_to_equal_depth(gene: Gene, group: np.ndarray, random: np.random.Generator) -> Gene:
    """Thin each sample to the lowest depth that any group has at the sample's own quantile."""
    depth = gene.depth.astype(float)
    quantile = np.empty(len(depth))
    curves = []
    for members in (np.flatnonzero(group == label) for label in np.unique(group)):
        ranked = members[np.argsort(depth[members], kind="stable")]
        quantile[ranked] = (np.arange(len(ranked)) + 0.5) / len(ranked)
        curves.append((quantile[ranked], depth[ranked]))
    target = np.min([np.interp(quantile, *curve) for curve in curves], axis=0)
    kept = np.minimum(1, target / np.maximum(depth, 1))
    return replace(
        gene, counts=random.binomial(gene.counts.astype(np.int64), kept).astype(np.float32)
    )
