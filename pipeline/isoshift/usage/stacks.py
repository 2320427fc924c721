"""Genes of like size in one array, because numpy's cost a call outweighs a small study's sums."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from isoshift.usage.genes import FEATURE, Counted, Gene
from isoshift_schemas.cube import Kind

CELLS_A_STACK = 2**16
"""Few enough to stay in the processor's cache."""

PADDING = np.zeros((), FEATURE)
PADDING["kind"], PADDING["masked"], PADDING["reach"] = Kind.JUNCTION, True, 1


def stacked(genes: Iterable[Gene], cells_a_feature: int) -> Iterator[tuple[list[Gene], Counted]]:
    """The genes in another order, some at a time, padded with masked features that have no reads.

    A gene's padding follows from its own size, so not even rounding depends on its companions.
    """
    waiting: dict[int, list[Gene]] = defaultdict(list)
    for gene in genes:
        width = _width(len(gene.features))
        waiting[width].append(gene)
        if len(waiting[width]) * width * cells_a_feature >= CELLS_A_STACK:
            yield _stack(waiting.pop(width), width)
    for width, own in waiting.items():
        yield _stack(own, width)


def _width(features: int) -> int:
    """The next of 16, 24, 32, 48, 64 and so on."""
    step = 1 << max(3, features.bit_length() - 2)
    return max(16, -(-features // step) * step)


def _stack(genes: list[Gene], width: int) -> tuple[list[Gene], Counted]:
    features = np.full((len(genes), width), PADDING)
    counts = np.zeros((len(genes), width, genes[0].counts.shape[1]), np.float32)
    for index, gene in enumerate(genes):
        size = len(gene.features)
        features[index, :size], counts[index, :size] = gene.features, gene.counts
    return genes, Counted(features, counts)
