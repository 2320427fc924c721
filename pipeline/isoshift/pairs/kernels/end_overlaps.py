"""Contigs that end with the bases that another starts with. End 2n is the start of sequence n,
and end 2n + 1 is its end."""

import numpy as np

from isoshift.pairs.sequences import Sequences
from isoshift_cluster.kernels import kernel

WORD, LONGEST = 16, 160
MISMATCH_COST = 4
TANDEM_PERIODS = 6
MOST_EQUAL_ENDS = 16
FILTER_BITS = 26


@kernel()
def _tip(sequences: Sequences, end: int, count: int, out: np.ndarray) -> np.ndarray:
    """Up to `count` bases, read from the end inwards."""
    length, offset = sequences.base_counts[end >> 1], sequences.packed_offsets[end >> 1]
    for step in range(min(length, count)):
        place = length - 1 - step if end & 1 else step
        base = sequences.packed[np.uint64(offset + (place >> 2))] >> 2 * (place & 3) & 3
        out[step] = 3 - base if end & 1 else base
    return out[: min(length, count)]


@kernel()
def last_words(sequences: Sequences) -> np.ndarray:
    """The word with which each end runs out, above the end's number. Tandem repeats are -1."""
    words, scratch = np.full(2 * len(sequences.base_counts), -1), np.empty(WORD, np.uint8)
    for end in range(len(words)):
        tip, word = _tip(sequences, end, np.int64(WORD), scratch), 0
        for base in tip[::-1]:
            word = word << 2 | 3 - base
        if len(tip) == WORD and 2 * _information(tip) > WORD:
            words[end] = word << 31 | end
    return words


@kernel()
def _information(bases: np.ndarray) -> int:
    """Their number, less the most that repeat the three bases a few places before them."""
    most = 0
    for period in range(1, TANDEM_PERIODS + 1):
        run = repeated = 0
        for n in range(period, len(bases)):
            run = (run + 1) * (bases[n] == bases[n - period])
            repeated += run >= 3
        most = max(most, repeated)
    return len(bases) - most


@kernel()
def find_overlaps(
    sequences: Sequences, words: np.ndarray, first: int, last: int
) -> list[tuple[int, int, int]]:
    """Each end from `first` to `last`, an end that runs into it, and the overlap's score in bases.
    `words` are the sorted `last_words`."""
    is_known = np.zeros(2 ** (FILTER_BITS - 3), np.uint8)
    for entry in words:
        slot = entry >> 31 & 2**FILTER_BITS - 1
        is_known[slot >> 3] |= 1 << (slot & 7)
    own, others = np.empty(LONGEST, np.uint8), np.empty(LONGEST, np.uint8)
    found = [(0, 0, 0) for _ in range(0)]
    for end in range(first, last):
        tip, word = _tip(sequences, end, np.int64(LONGEST), own), 0
        for length in range(1, len(tip) + 1):
            word = (word << 2 | tip[length - 1]) & 4**WORD - 1
            slot = word & 2**FILTER_BITS - 1
            if length < WORD or not is_known[slot >> 3] >> (slot & 7) & 1:
                continue
            at = np.searchsorted(words, word << 31)
            for entry in words[at : at + MOST_EQUAL_ENDS]:
                if entry >> 31 != word:
                    break
                other = entry & 2**31 - 1
                other_tip, score = _tip(sequences, other, length, others), 0
                for step in range(len(other_tip)):
                    score -= MISMATCH_COST * (other_tip[step] + tip[length - 1 - step] != 3)
                if len(other_tip) == length and length + score >= WORD:
                    found.append((end, other, _information(tip[:length]) + score))
    return found
