"""Each sequence's closest neighbours in a seed index, at a bounded cost for each seed.

The index lists seeds' owners, equal seeds side by side; `opens` marks each seed's first entry.
"""

import numpy as np

from isoshift.pairs.alphabets import BLOSUM62
from isoshift_cluster.kernels import kernel

REACH = 48


@kernel()
def entries_by_owner(owners: np.ndarray, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """The index entries of sequences `start` to `end`, and where each sequence's begin."""
    offsets = np.zeros(end - start + 2, np.int64)
    for owner in owners:
        if start <= owner < end:
            offsets[owner - start + 2] += 1
    for n in range(2, len(offsets)):
        offsets[n] += offsets[n - 1]
    entries = np.empty(offsets[-1], np.int64)
    for entry in range(len(owners)):
        if start <= owners[entry] < end:
            entries[offsets[owners[entry] - start + 1]] = entry
            offsets[owners[entry] - start + 1] += 1
    return entries, offsets


@kernel()
def tally(
    query: int,
    entries: np.ndarray,
    owners: np.ndarray,
    positions: np.ndarray,
    opens: np.ndarray,
    slots: np.ndarray,
    found: np.ndarray,
) -> int:
    """Write a row of (sequence, support, diagonal, votes) for each that shares a seed with the
    query, and return their number. Rare seeds count most. `slots` is all zero before and after."""
    count = 0
    for entry in entries:
        low, high = entry, entry + 1
        while not opens[low] and entry - low < REACH:
            low -= 1
        while high < len(opens) and not opens[high] and high - entry <= REACH:
            high += 1
        weight = 2 + 64 // (high - low + 2)
        for other in range(low, high):
            owner = owners[other]
            if owner == query:
                continue
            if slots[owner] == 0:
                if count == len(found):
                    continue
                found[count, 0], found[count, 1], found[count, 3] = owner, 0, 0
                count += 1
                slots[owner] = count
            row = slots[owner] - 1
            found[row, 1] += weight
            diagonal = np.int64(positions[entry]) - np.int64(positions[other])
            # A running majority vote, which needs no table of diagonals.
            if found[row, 2] == diagonal:
                found[row, 3] += weight
            elif found[row, 3] < weight:
                found[row, 2], found[row, 3] = diagonal, weight - found[row, 3]
            else:
                found[row, 3] -= weight
    for row in range(count):
        slots[found[row, 0]] = 0
    return count


@kernel()
def score_diagonals(
    residues: np.ndarray, offsets: np.ndarray, query: int, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best ungapped score and the longest exact run on each found diagonal."""
    scores = np.empty(len(found), np.int64)
    runs = np.empty(len(found), np.int64)
    for row in range(len(found)):
        target, diagonal = found[row, 0], found[row, 2]
        a = residues[offsets[query] + max(0, diagonal) : offsets[query + 1]]
        b = residues[offsets[target] + max(0, -diagonal) : offsets[target + 1]]
        total = lowest = best = run = longest = 0
        for n in range(min(len(a), len(b))):
            total += BLOSUM62[a[n], b[n]]
            lowest = min(lowest, total)
            best = max(best, total - lowest)
            run = (run + 1) * (a[n] == b[n])
            longest = max(longest, run)
        scores[row], runs[row] = best, longest
    return scores, runs
