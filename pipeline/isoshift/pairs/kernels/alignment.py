"""Global protein alignment: long exact runs are kept, and SIMD fills what lies between them.

Scores follow MAFFT's: BLOSUM62 raised to a mean near zero, a price for opening a gap and none
for its length, which also suits a skipped exon. Gaps at the ends are free.
An alignment is, for each residue of `b`, its partner's position in `a`, or -1.
"""

import numpy as np

from isoshift.pairs.alphabets import BLOSUM62, UNKNOWN_RESIDUE
from isoshift.pairs.kernels.runs import shared_runs
from isoshift_cluster.kernels import kernel

SCORES = BLOSUM62 + np.int16(1)
GAP = 12
WORD = 5
ANCHOR = 24
# Longer proteins cannot be filled whole, and lean on shorter runs.
LONG_PROTEIN_ANCHOR = 7
# With both sides longer than this, a score could pass 16 bits.
LONGEST_SIDE = 2700
MOST_CELLS = 2**24
ZERO = 4 * GAP
LANES = 16


@kernel()
def _striped(width: int) -> np.ndarray:
    """Where a row keeps each column, from 0 to `width` or a little past it.

    As in Farrar's method, the row is cut into LANES stretches that are interleaved. A cell then
    depends on none nearer than LANES places before it, so the compiler can vectorise the row.
    """
    return np.arange((width // LANES + 1) * LANES).reshape(-1, LANES).T.flatten()


@kernel()
def score_profile(a: np.ndarray) -> np.ndarray:
    """Each residue's scores against `a`, striped."""
    places = _striped(len(a))
    residues = np.full(len(places), UNKNOWN_RESIDUE, np.uint8)
    for i in range(len(a)):
        residues[places[i]] = a[i]
    profile = np.empty((len(SCORES), len(places)), np.int16)
    for residue in range(len(SCORES)):
        for i in range(len(places)):
            profile[residue, i] = SCORES[residue, residues[i]]
    return profile


@kernel()
def scratch_cells() -> np.ndarray:
    return np.empty(MOST_CELLS + 2**22, np.int16)


@kernel()
def align(
    a: np.ndarray, words: np.ndarray, profile: np.ndarray, b: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    partners = np.empty(len(b), np.int32)
    partners[:] = -1
    anchor = ANCHOR if _fits(len(a), len(b)) else LONG_PROTEIN_ANCHOR
    runs = shared_runs(a, words, b, np.int64(WORD), anchor)
    i = j = 0
    for n in range(len(runs) + 1):
        is_last = n == len(runs)
        width = (len(a) if is_last else runs[n, 0]) - i
        height = (len(b) if is_last else runs[n, 1]) - j
        pieces = 1
        while not _fits(width // pieces + 1, height // pieces + 1):
            pieces += 1
        for piece in range(pieces):
            left, right = i + width * piece // pieces, i + width * (piece + 1) // pieces
            top, bottom = j + height * piece // pieces, j + height * (piece + 1) // pieces
            if left < right and top < bottom:
                columns, rows = a[left:right], b[top:bottom]
                scores = profile if len(columns) == len(a) else score_profile(columns)
                _fill(scores, rows, n + piece == 0, cells)
                free_end = is_last and piece == pieces - 1
                _trace(columns, left, rows, free_end, cells, partners[top:bottom])
        if not is_last:
            for step in range(runs[n, 2]):
                partners[runs[n, 1] + step] = runs[n, 0] + step
            i, j = runs[n, 0] + runs[n, 2], runs[n, 1] + runs[n, 2]
    return partners


@kernel()
def _fits(width: int, height: int) -> bool:
    return min(width, height) <= LONGEST_SIDE and width * height <= MOST_CELLS


@kernel()
def _fill(profile: np.ndarray, b: np.ndarray, free_start: bool, cells: np.ndarray) -> None:
    """Fill `cells` with striped rows of scores.

    A pass along a row sees only the gaps that open within each stretch. Those from earlier
    stretches are `carried` into the next pass, which completes the row as it starts on the next.
    """
    # Unsigned indices spare numba its test for negative ones, which would prevent vectorising.
    lanes, size = np.uint64(LANES), np.uint64(profile.shape[1])
    edge = np.int16(ZERO if free_start else ZERO - GAP)
    pending, column_best = np.full(size, edge), np.full(size, edge)
    row_best, carried = np.full(size + lanes, edge), np.full(size + lanes, edge)
    cells[:LANES] = edge
    cells[0] = ZERO
    for j in range(len(b) + 1):
        row, residue = np.uint64(j) * size, b[min(j, len(b) - 1)]
        for i in range(size):
            carried[i + lanes] = carried[i]
            cells[row + i + lanes] = above = max(pending[i], carried[i])
            column_best[i] = best = max(column_best[i], above)
            cell = max(np.int16(cells[row + i] + profile[residue, i]), np.int16(best - GAP))
            pending[i] = max(cell, np.int16(row_best[i] - GAP))
            row_best[i + lanes] = max(row_best[i], cell)
        earlier = np.int32(edge)
        for lane in range(lanes):
            carried[lane] = earlier - GAP
            earlier = max(earlier, np.int32(row_best[size + lane]))
        # Each stretch of the next row begins with the column that ends the stretch before.
        cells[row + size] = edge
        for lane in range(lanes):
            cells[row + size + lane + np.uint64(1)] = max(
                pending[size - lanes + lane], carried[lane]
            )


@kernel()
def _trace(
    a: np.ndarray, left: int, b: np.ndarray, free_end: bool, cells: np.ndarray, partners: np.ndarray
) -> None:
    at = _striped(len(a))
    table = cells[: (len(b) + 1) * len(at)].reshape(-1, len(at))
    i, j = len(a), len(b)
    if free_end:
        for column in range(len(a), -1, -1):
            if table[len(b), at[column]] > table[j, at[i]]:
                i = column
        for row in range(len(b), -1, -1):
            if table[row, at[len(a)]] > table[j, at[i]]:
                i, j = len(a), row
    while i > 0 and j > 0:
        if table[j, at[i]] == table[j - 1, at[i - 1]] + SCORES[b[j - 1], a[i - 1]]:
            i, j = i - 1, j - 1
            partners[j] = left + i
            continue
        opened_at = table[j, at[i]] + GAP
        for length in range(1, max(i, j) + 1):
            if length <= i and table[j, at[i - length]] == opened_at:
                i -= length
                break
            if length <= j and table[j - length, at[i]] == opened_at:
                j -= length
                break
        else:
            return
