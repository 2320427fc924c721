"""Exact runs that two sequences share, and their best collinear chain."""

from typing import Any

import numpy as np

from isoshift_cluster.kernels import kernel

# Kernels pass np.int64(n) for a constant, which numba would otherwise compile for again.
Length = Any
REPEATS_TRIED = 12
RUNS_LOOKED_BACK = 48


@kernel()
def _slot(sequence: np.ndarray, start: int, word: Length, slots: int) -> int:
    code = 0
    for position in range(start, start + word):
        code = code * 21 + sequence[np.uint64(position)]
    return (code * 0x2545F4914F6CDD1D >> 36) & (slots - 1)


@kernel()
def index_words(sequence: np.ndarray, word: Length) -> np.ndarray:
    """For each position the next with the same hash, then for each hash its first position."""
    slots = 64
    while slots < 4 * len(sequence):
        slots *= 2
    table = np.empty(len(sequence) + slots, np.int32)
    table[:] = -1
    for start in range(len(sequence) - word, -1, -1):
        head = len(sequence) + _slot(sequence, start, word, slots)
        table[start] = table[head]
        table[head] = start
    return table


@kernel()
def shared_runs(
    a: np.ndarray, table: np.ndarray, b: np.ndarray, word: Length, shortest: Length
) -> np.ndarray:
    """Rows of (start in a, start in b, length), rising in both and not overlapping."""
    runs = np.empty((len(b) // shortest + 1, 3), np.int64)
    count = diagonal = covered = j = 0
    while j + word <= len(b):
        best = best_i = best_j = 0
        i = table[len(a) + _slot(b, j, word, len(table) - len(a))]
        for _ in range(REPEATS_TRIED):
            if i < 0:
                break
            right = left = 0
            room = min(len(a) - i, len(b) - j)
            while right < room and a[np.uint64(i + right)] == b[np.uint64(j + right)]:
                right += 1
            while left < min(i, j - covered) and a[i - left - 1] == b[j - left - 1]:
                left += 1
            length = left + right
            nearer = abs(i - j - diagonal) < abs(best_i - best_j - diagonal)
            if right >= word and (length > best or (length == best and nearer)):
                best, best_i, best_j = length, i - left, j - left
            i = table[i]
        if best >= shortest:
            runs[count, 0], runs[count, 1], runs[count, 2] = best_i, best_j, best
            count += 1
            diagonal = best_i - best_j
            j = covered = best_j + best
        else:
            j += shortest - word + 1
    return _chain(runs, count, shortest)


@kernel()
def _chain(runs: np.ndarray, count: int, jump_cost: Length) -> np.ndarray:
    totals = np.empty(count, np.int64)
    before = np.empty(count, np.int64)
    last = -1
    for n in range(count):
        totals[n], before[n] = runs[n, 2], -1
        for m in range(max(0, n - RUNS_LOOKED_BACK), n):
            overlap = max(0, runs[m, 0] + runs[m, 2] - runs[n, 0])
            shift = abs(runs[n, 0] - runs[n, 1] - runs[m, 0] + runs[m, 1])
            total = totals[m] + runs[n, 2] - overlap - min(shift, jump_cost)
            if overlap < runs[n, 2] and total > totals[n]:
                totals[n], before[n] = total, m
        if last < 0 or totals[n] > totals[last]:
            last = n
    chain = np.empty((count, 3), np.int64)
    while last >= 0:
        m = before[last]
        overlap = max(0, runs[m, 0] + runs[m, 2] - runs[last, 0]) if m >= 0 else 0
        count -= 1
        chain[count, 0], chain[count, 1] = runs[last, 0] + overlap, runs[last, 1] + overlap
        chain[count, 2] = runs[last, 2] - overlap
        last = m
    return chain[count:]
