"""The stretches that a contig shares with those already laid out."""

import numpy as np

from isoshift_cluster.kernels import kernel

SEED = 16
MISMATCH, DROP = 3, 15
"""A match scores 1. So alleles and close paralogs align, and homologous exons of a gene do not."""
LEAST_SCORE = 20
MOST_COPIES = 64
"""Of a seed. Any more are of a simple repeat."""
NOWHERE = -1
BETWEEN = 5
"""Parts the contigs of a target, after the numbers of A, C, G, T and N."""


@kernel()
def words(bases: np.ndarray) -> np.ndarray:
    """The seed that starts at each base as a number, or NOWHERE."""
    found = np.full(len(bases), NOWHERE, np.int64)
    word = known = 0
    for at in range(len(bases)):
        word = (word << 2 | bases[at] & 3) & (1 << 2 * SEED) - 1
        known = known + 1 if bases[at] < 4 else 0
        # A poly(A) tail says nothing of where a transcript ends.
        if known >= SEED and 0 < word < (1 << 2 * SEED) - 1:
            found[at - SEED + 1] = word
    return found


@kernel()
def _extend(
    query: np.ndarray, target: np.ndarray, at: int, diagonal: int, step: int
) -> tuple[int, int]:
    """The length and the score of the best extension without gaps."""
    score = best = length = best_length = 0
    while 0 <= at < len(query) and 0 <= at + diagonal < len(target) and score > best - DROP:
        if target[at + diagonal] == BETWEEN:
            break
        score += 1 if query[at] == target[at + diagonal] else -MISMATCH
        at, length = at + step, length + 1
        if score > best:
            best, best_length = score, length
    return best_length, best


@kernel()
def shared_stretches(query: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Rows of score, start, end and diagonal, the best first."""
    theirs = words(target)
    order = np.argsort(theirs)
    theirs, ours = theirs[order], words(query)
    firsts, lasts = np.searchsorted(theirs, ours), np.searchsorted(theirs, ours, side="right")
    reached = np.zeros(len(query) + len(target), np.int64)
    found = [(0, 0, 0, 0)]
    for at in range(len(query)):
        if ours[at] == NOWHERE or lasts[at] - firsts[at] > MOST_COPIES:
            continue
        for place in order[firsts[at] : lasts[at]]:
            diagonal = place - at
            if at >= reached[diagonal]:
                before, left = _extend(query, target, at - 1, diagonal, -1)
                after, right = _extend(query, target, at, diagonal, 1)
                reached[diagonal] = at + after
                if left + right >= LEAST_SCORE:
                    found.append((left + right, at - before, at + after, diagonal))
    return np.array(sorted(found))[:0:-1].copy()


@kernel()
def chain(stretches: np.ndarray, target_columns: np.ndarray, columns: np.ndarray) -> None:
    """Give the query's bases their columns, stretch by stretch, as far as these stay in order."""
    limits = np.empty(len(columns), np.int64)
    for turn in range(2 * len(stretches)):
        _, start, end, diagonal = stretches[turn % len(stretches)]
        # A stretch runs a little past its exon by chance, so all their middles are placed first.
        if turn < len(stretches):
            start, end = start + SEED // 2, end - SEED // 2
        following, previous = np.int64(2**62), np.int64(NOWHERE)
        for at in range(len(columns) - 1, -1, -1):
            following = following if columns[at] == NOWHERE else columns[at]
            limits[at] = following
        for at in range(end):
            if columns[at] != NOWHERE:
                previous = columns[at]
            elif at >= start and previous < target_columns[at + diagonal] < limits[at]:
                columns[at] = previous = target_columns[at + diagonal]
