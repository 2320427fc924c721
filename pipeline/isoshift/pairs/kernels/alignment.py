"""Global protein alignment: long exact runs are kept, and SIMD fills what lies between them.

Scores follow MAFFT's: BLOSUM62 raised to a mean near zero, a price for opening a gap and none
for its length, which also suits a skipped exon. Gaps at the ends are free.
An alignment is, for each residue of `b`, its partner's position in `a`, or -1.
"""

import numpy as np

from isoshift.pairs.alphabets import BLOSUM62
from isoshift.pairs.kernels import lanes
from isoshift.pairs.kernels.lanes import LANES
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


@kernel()
def score_profile(a: np.ndarray) -> np.ndarray:
    profile = np.zeros((len(SCORES), len(a) + LANES), np.int16)
    for residue in range(len(SCORES)):
        for i in range(len(a)):
            profile[residue, i] = SCORES[residue, a[i]]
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
                rows = b[top:bottom]
                _fill(profile, left, right - left, rows, n + piece == 0, cells)
                free_end = is_last and piece == pieces - 1
                _trace(profile, left, right - left, rows, free_end, cells, partners[top:bottom])
        if not is_last:
            for step in range(runs[n, 2]):
                partners[runs[n, 1] + step] = runs[n, 0] + step
            i, j = runs[n, 0] + runs[n, 2], runs[n, 1] + runs[n, 2]
    return partners


@kernel()
def _fits(width: int, height: int) -> bool:
    return min(width, height) <= LONGEST_SIDE and width * height <= MOST_CELLS


@kernel()
def _stride(width: int) -> int:
    return (width + LANES - 1) // LANES * LANES + LANES


@kernel()
def _fill(
    profile: np.ndarray, left: int, width: int, b: np.ndarray, free_start: bool, cells: np.ndarray
) -> None:
    """Cell (j, i) is at `(j + 1) * stride + i - 1`; the first row holds each column's best."""
    stride = _stride(width)
    edge = lanes.repeat(ZERO if free_start else ZERO - GAP)
    gap = lanes.repeat(-GAP)
    for i in range(0, 2 * stride, LANES):
        lanes.store(cells, i, edge)
    cells[stride - 1] = ZERO
    for j in range(len(b)):
        above, here = (j + 1) * stride, (j + 2) * stride
        scores = b[j] * profile.shape[1] + left
        lanes.store(cells, here - LANES, edge)
        row_best = edge
        for i in range(0, stride - LANES, LANES):
            column_best = lanes.load(cells, i)
            paired = lanes.add(lanes.load(cells, above + i - 1), lanes.load(profile, scores + i))
            cell = lanes.maximum(paired, lanes.add(column_best, gap))
            so_far = lanes.running_maximum(cell)
            cell = lanes.maximum(cell, lanes.add(lanes.maximum(so_far, row_best), gap))
            row_best = lanes.maximum(row_best, lanes.repeat_last(so_far))
            lanes.store(cells, here + i, cell)
            lanes.store(cells, i, lanes.maximum(column_best, cell))


@kernel()
def _trace(
    profile: np.ndarray,
    left: int,
    width: int,
    b: np.ndarray,
    free_end: bool,
    cells: np.ndarray,
    partners: np.ndarray,
) -> None:
    stride = _stride(width)
    origin = stride - 1
    i, j = width, len(b)
    if free_end:
        for column in range(width, -1, -1):
            if cells[origin + len(b) * stride + column] > cells[origin + j * stride + i]:
                i = column
        for row in range(len(b), -1, -1):
            if cells[origin + row * stride + width] > cells[origin + j * stride + i]:
                i, j = width, row
    while i > 0 and j > 0:
        here = origin + j * stride + i
        if cells[here] == cells[here - stride - 1] + profile[b[j - 1], left + i - 1]:
            i, j = i - 1, j - 1
            partners[j] = left + i
            continue
        opened_at = cells[here] + GAP
        for length in range(1, max(i, j) + 1):
            if length <= i and cells[here - length] == opened_at:
                i -= length
                break
            if length <= j and cells[here - length * stride] == opened_at:
                j -= length
                break
        else:
            return
