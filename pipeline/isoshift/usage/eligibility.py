"""Which genes can be tested, and why the others cannot."""

import numpy as np

from isoshift.splicing.features import Counts
from isoshift.usage.design import Design
from isoshift_schemas.cube import Kind
from isoshift_schemas.usage_tables import Status

STATUSES = list(Status)
TESTED = STATUSES.index(Status.TESTED)
MIN_READS = 10
"""In a gene, for a sample to count as expressing it."""


def statuses(counts: Counts, design: Design) -> np.ndarray:
    """Positions in `STATUSES`. Shallow samples are later weighed down, and not dropped."""
    sizes = design.group_sizes
    needed = np.minimum(sizes, np.maximum(2, sizes / 10))

    def expressing(depth: np.ndarray) -> np.ndarray:
        return (depth >= MIN_READS) @ np.eye(len(sizes))[design.group]

    exonic = counts.is_window & np.isin(counts.features["kind"], [Kind.EXON, Kind.FEATURE])
    own = expressing(np.maximum(counts.depth, window_depth(counts)))
    with_masked = expressing(counts.by_gene(exonic) @ counts.reads)
    reasons = {
        Status.TESTED: (own >= needed).sum(axis=1) >= 2,
        Status.MASKED: (with_masked >= needed).sum(axis=1) >= 2,
        Status.ONE_GROUP: (own >= np.maximum(needed, sizes / 2)).any(axis=1),
    }
    codes = [STATUSES.index(status) for status in reasons]
    return np.select(list(reasons.values()), codes, STATUSES.index(Status.LOW_COUNTS))


def window_depth(counts: Counts) -> np.ndarray:
    """(gene, sample): the sum of the counts of its exon windows, masked ones aside."""
    return counts.by_gene(counts.is_window & counts.is_mature) @ counts.reads
