"""Each gene's coverage in all samples together."""

from dataclasses import dataclass

import numpy as np

from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import Geometry, full_lengths
from isoshift_schemas.cube import Kind

MOST_UNSPLICED = 0.15
"""Of a gene's level. Introns with more coverage than this are taken to be retained."""


@dataclass(frozen=True)
class Coverage:
    """Coverage is the reads that start on a base, in an average sample."""

    reads: np.ndarray
    """Of each feature, in an average sample."""
    full_length: np.ndarray
    """Its effective length, if it is all transcribed and far from any end."""
    value: np.ndarray
    level: np.ndarray
    """Of each gene: the coverage where a typical read of its exons lies."""
    background: np.ndarray
    """Of each gene: the coverage of a typical intron."""


def pool_coverage(counts: Counts, geometry: Geometry) -> Coverage:
    reads, length = counts.reads.mean(axis=1), full_lengths(counts, geometry.mean())[:, 0]
    value, features = reads / length, counts.features
    weights = counts.by_gene(reads * counts.measures_depth)
    level = np.maximum(weights @ value / (weights.sum(axis=1) + 1e-9), 1e-9)
    introns = counts.is_tile & (features["kind"] == Kind.INTRON) & ~features["masked"]
    background = np.minimum(_median(counts, value, length * introns), MOST_UNSPLICED * level)
    return Coverage(reads, length, value, level, background)


def _median(counts: Counts, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted, within each gene. It is zero for a gene with no weight."""
    order = np.lexsort((values, counts.owner))
    running = np.concatenate([[0], np.cumsum(weights[order], dtype=float)])
    before, after = running[counts.bounds[:-1]], running[counts.bounds[1:]]
    middle = np.maximum(running.searchsorted((before + after) / 2) - 1, 0)
    return np.where(after > before, values[order][middle], 0)
