"""Where one protein matches another."""

import numpy as np

from isoshift.pairs.alphabets import BLOSUM62
from isoshift.pairs.kernels import alignment
from isoshift.pairs.kernels.runs import index_words
from isoshift_cluster.kernels import kernel


@kernel()
def locate_hits(residues: np.ndarray, offsets: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For rows of a query and a target, the best stretch's score, start and end on the target."""
    hits, cells = np.zeros((len(pairs), 3), np.int64), alignment.scratch_cells()
    for row in range(len(pairs)):
        query = residues[offsets[pairs[row, 0]] : offsets[pairs[row, 0] + 1]]
        target = residues[offsets[pairs[row, 1]] : offsets[pairs[row, 1] + 1]]
        words = index_words(query, np.int64(alignment.WORD))
        partners = alignment.align(query, words, alignment.score_profile(query), target, cells)
        score = start = last = 0
        for j in range(len(target)):
            if partners[j] < 0:
                continue
            score -= alignment.GAP * (j != last + 1 or partners[j] != partners[last] + 1)
            if score <= 0:
                score, start = 0, j
            score, last = score + BLOSUM62[query[partners[j]], target[j]], j
            if score > hits[row, 0]:
                hits[row, 0], hits[row, 1], hits[row, 2] = score, start, j + 1
    return hits
