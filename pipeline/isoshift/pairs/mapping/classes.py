"""Equivalence classes: the sets of contigs that fit a fragment equally well."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pandas.util import hash_array
from scipy import sparse

MOST_ROUNDS, SETTLED = 1000, 0.01
"""Sharing out ends when no contig gains this much of a fragment, or of its fragments."""


class Classes(NamedTuple):
    contigs: np.ndarray
    """Each class's, end to end."""
    sizes: np.ndarray
    fragments: np.ndarray

    def matrix(self, contig_count: int) -> sparse.csr_array:
        """(class, contig), with ones."""
        rows = np.ones(len(self.contigs)), self.contigs, np.append(0, np.cumsum(self.sizes))
        return sparse.csr_array(rows, (len(self.sizes), contig_count))


def merge_classes(parts: Sequence[Classes]) -> Classes:
    """Each set of contigs once, with all its fragments."""
    contigs, sizes, fragments = map(np.concatenate, zip(*parts, strict=True))
    if not len(sizes):
        return parts[0]
    keys = np.add.reduceat(hash_array(contigs.astype(np.int64) + 1), np.cumsum(sizes) - sizes)
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    is_first = np.zeros(len(sizes), bool)
    is_first[firsts] = True
    summed = np.bincount(numbers, fragments).astype(np.int64)[numbers[is_first]]
    return Classes(contigs[is_first.repeat(sizes)], sizes[is_first], summed)


def effective_lengths(lengths: np.ndarray, fragment_lengths: np.ndarray) -> np.ndarray:
    """A contig's length less the mean of the fragments that fit in it, as salmon defines it."""
    fitting = np.minimum(lengths, len(fragment_lengths) - 1)
    total = np.cumsum(fragment_lengths * np.arange(len(fragment_lengths)))[fitting]
    return np.maximum(lengths - total / np.maximum(np.cumsum(fragment_lengths)[fitting], 1), 0) + 1


def share_out(classes: Classes, lengths: np.ndarray) -> np.ndarray:
    """Each contig's expected fragments, by expectation maximisation."""
    matrix, is_shared = classes.matrix(len(lengths)), classes.sizes > 1
    unique = classes.fragments[~is_shared] @ matrix[~is_shared]
    shared, fragments = matrix[is_shared], classes.fragments[is_shared]
    spread = shared.T.tocsr()
    counts = unique + spread @ (fragments / classes.sizes[is_shared])
    for _ in range(MOST_ROUNDS):
        density, before = counts / lengths, counts
        counts = unique + density * (spread @ (fragments / (shared @ density)))
        if (np.abs(counts - before) < SETTLED * np.maximum(1, SETTLED * counts)).all():
            break
    return counts
