"""Which genes and features can be tested, and why the others cannot."""

import numpy as np

from isoshift.usage.design import Design
from isoshift.usage.genes import Gene
from isoshift_schemas.usage_tables import Status

MIN_READS = 10
"""In a gene, for a sample to count as expressing it."""
MIN_READS_A_FEATURE = 3
MAX_DOUBT = 1.0
"""A feature that others' reads could double has nothing to say of this gene."""


def testable(gene: Gene, design: Design) -> tuple[Status, np.ndarray]:
    """The gene's status, and which of its features can be tested."""
    depth, mature = gene.depth, gene.mature
    reads = gene.counts @ (depth > 0).astype(np.float32)
    trusted = ~gene.features["masked"] & (gene.features["doubt"] < MAX_DOUBT)
    kept = trusted & (reads >= MIN_READS_A_FEATURE)
    expressing = np.bincount(design.group, depth >= MIN_READS)
    needed = np.minimum(design.group_sizes, np.maximum(2, design.group_sizes / 10))
    if not mature.any():
        return Status.MASKED, kept
    if (expressing >= needed).sum() < 2:
        mostly_on = (expressing >= np.maximum(needed, design.group_sizes / 2)).any()
        return Status.ONE_GROUP if mostly_on else Status.LOW_COUNTS, kept
    remaining = (kept & mature).astype(np.float32) @ gene.counts
    if (np.bincount(design.group, remaining >= MIN_READS) >= needed).sum() < 2:
        return Status.MASKED if (mature & ~trusted).any() else Status.LOW_COUNTS, kept
    return Status.TESTED if kept.sum() > 1 else Status.ONE_WINDOW, kept
