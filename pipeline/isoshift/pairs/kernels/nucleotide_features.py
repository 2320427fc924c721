"""What the transcripts say about a pair. The features are explained in the schemas."""

import numpy as np

from isoshift.pairs.alphabets import UNKNOWN_RESIDUE
from isoshift.pairs.kernels.runs import shared_runs
from isoshift_cluster.kernels import kernel

WORD = 11
SHORTEST_RUN = 18
# Runs this close in both transcripts are parted by point changes, and not by splicing.
POINT_GAP = 40
CONSERVED_RUN = 6


@kernel()
def unpack(packed: np.ndarray, count: int) -> np.ndarray:
    bases = np.empty(4 * len(packed), np.uint8)
    for byte in range(len(packed)):
        for place in range(4):
            bases[4 * byte + place] = packed[byte] >> 2 * place & 3
    return bases[:count]


@kernel()
def describe_codons(
    a: np.ndarray,
    coding_a: np.ndarray,
    b: np.ndarray,
    coding_b: np.ndarray,
    partners: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` in the order of CODON_FEATURES."""
    run = conserved = synonymous = same = longest_same = 0
    for j in range(len(b)):
        i = partners[j]
        if i < 0 or a[i] != b[j] or a[i] == UNKNOWN_RESIDUE:
            run = same = 0
            continue
        run += 1
        differs = False
        for place in range(3):
            differs |= coding_a[3 * i + place] != coding_b[3 * j + place]
        same = 0 if differs else same + 1
        longest_same = max(longest_same, same)
        # Only within runs, because residues that match by chance have unrelated codons.
        if run >= CONSERVED_RUN:
            conserved += 1
            synonymous += differs
    out[0], out[1], out[2] = synonymous, (synonymous + 0.3) / (conserved + 1), longest_same


@kernel()
def _total(runs: np.ndarray) -> int:
    total = 0
    for n in range(len(runs)):
        total += runs[n, 2]
    return total


@kernel()
def match_strands(
    a: np.ndarray, words: np.ndarray, b: np.ndarray
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The runs that `a` shares with a strand of `b`, that strand, and whether it is the other."""
    word, shortest = np.int64(WORD), np.int64(SHORTEST_RUN)
    runs = shared_runs(a, words, b, word, shortest)
    if 2 * _total(runs) < min(len(a), len(b)):
        reverse = np.empty(len(b), np.uint8)
        for j in range(len(b)):
            reverse[j] = 3 - b[len(b) - 1 - j]
        reverse_runs = shared_runs(a, words, reverse, word, shortest)
        if _total(reverse_runs) > _total(runs) + 2 * SHORTEST_RUN:
            return reverse_runs, reverse, True
    return runs, b, False


@kernel()
def describe_overlap(
    runs: np.ndarray,
    a: np.ndarray,
    orf_a: tuple[int, int],
    b: np.ndarray,
    orf_b: tuple[int, int],
    out: np.ndarray,
) -> None:
    """Fill `out` in the order of OVERLAP_COLUMNS, base by base between runs on one diagonal."""
    out[:] = 0
    for n in range(len(runs)):
        i, j, length = runs[n, 0], runs[n, 1], runs[n, 2]
        if n + 1 < len(runs):
            gap_a, gap_b = runs[n + 1, 0] - i - length, runs[n + 1, 1] - j - length
            if gap_a == gap_b:
                changes = 0
                for step in range(length, length + gap_a):
                    changes += a[i + step] != b[j + step]
                # With more, these are two unrelated exons of one length.
                if changes <= 3 + gap_a // 3:
                    length += gap_a
                    out[1] += changes
            elif max(gap_a, gap_b) <= POINT_GAP:
                out[1] += 1 + min(gap_a, gap_b) // SHORTEST_RUN
        first_a, last_a = max(0, orf_a[0] - i), min(length, orf_a[1] - i)
        first_b, last_b = max(0, orf_b[0] - j), min(length, orf_b[1] - j)
        out[0] += length
        out[2] += max(0, last_a - first_a)
        out[3] += max(0, last_b - first_b)
        out[4] += max(0, min(last_a, last_b) - max(first_a, first_b))


@kernel()
def describe_transcripts(
    runs: np.ndarray,
    opposite: bool,
    a: np.ndarray,
    orf: tuple[int, int],
    b: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` in the order of TRANSCRIPT_FEATURES."""
    orf_start, orf_end = orf
    shared = _total(runs)
    longest = changes = untranslated = untranslated_changes = 0
    for n in range(len(runs)):
        start, end = runs[n, 0], runs[n, 0] + runs[n, 2]
        longest = max(longest, runs[n, 2])
        untranslated += runs[n, 2] - max(0, min(end, orf_end) - max(start, orf_start))
        if n:
            gap_a = start - runs[n - 1, 0] - runs[n - 1, 2]
            gap_b = runs[n, 1] - runs[n - 1, 1] - runs[n - 1, 2]
            if max(gap_a, gap_b) <= POINT_GAP or gap_a == gap_b:
                found = 1 + min(gap_a, gap_b) // SHORTEST_RUN
                changes += found
                untranslated_changes += found * (start < orf_start or start > orf_end)
    unshared_ends = min(len(a), len(b))
    if len(runs):
        unshared_ends = min(runs[0, 0], runs[0, 1])
        unshared_ends += min(len(a) - runs[-1, 0], len(b) - runs[-1, 1]) - runs[-1, 2]
    out[0], out[1], out[2] = shared, shared / min(len(a), len(b)), longest
    out[3], out[4] = (changes + 0.5) / (shared + 10), untranslated
    out[5] = (untranslated_changes + 0.5) / (untranslated + 50)
    out[6], out[7] = unshared_ends, opposite
