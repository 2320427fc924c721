"""Open reading frames on both strands, whole or cut off by the end of the contig."""

import numpy as np

from isoshift.pairs.alphabets import START_CODON, STOP, UNKNOWN_BASE, UNKNOWN_CODON
from isoshift_cluster.kernels import kernel

FRAME = np.dtype(
    [
        ("reverse", np.bool_),
        *((name, np.int32) for name in ("opening", "start", "codons")),
        ("score", np.float32),
    ]
)
"""Places count along the frame's own strand. It is free of stops from `opening` on."""


@kernel()
def _strand(bases: np.ndarray, reverse: bool) -> np.ndarray:
    if not reverse:
        return bases
    other = np.empty(len(bases), np.uint8)
    for n in range(len(bases)):
        base = bases[len(bases) - 1 - n]
        other[n] = base if base == UNKNOWN_BASE else 3 - base
    return other


@kernel()
def _codons(bases: np.ndarray) -> np.ndarray:
    """The codon that starts at each base."""
    codons = np.empty(max(0, len(bases) - 2), np.uint8)
    for n in range(len(codons)):
        first, second, third = bases[n], bases[n + 1], bases[n + 2]
        unknown = (first | second | third) >= UNKNOWN_BASE
        codons[n] = UNKNOWN_CODON if unknown else 16 * first + 4 * second + third
    return codons


@kernel()
def _open_frames(
    bases: np.ndarray, shortest: int, translation: np.ndarray, odds: np.ndarray, out: np.ndarray
) -> int:
    """Write every ORF, scored by the `odds` of its codon pairs, and return their number."""
    count = 0
    for reverse in range(2):
        codons = _codons(_strand(bases, reverse == 1))
        for frame in range(3):
            opening = frame
            for end in range(frame, len(codons) + 3, 3):
                if end < len(codons) and translation[codons[np.uint64(end)]] != STOP:
                    continue
                if end - opening >= 3 * shortest:
                    start, score, known, previous = opening, 0.0, 0, UNKNOWN_CODON
                    while opening > frame and start < end and codons[start] != START_CODON:
                        start += 3
                    for n in range(start, end, 3):
                        score += odds[previous, codons[np.uint64(n)]]
                        previous = codons[np.uint64(n)]
                        known += previous != UNKNOWN_CODON
                    if known >= shortest:
                        found = out[count]
                        found.reverse, found.opening, found.start = reverse == 1, opening, start
                        found.codons, found.score = (end - start) // 3, score
                        count += 1
                opening = end + 3
    return count


@kernel()
def _lie_apart(one: np.record, other: np.record, length: int) -> bool:
    """On one strand, frames that overlap before their ATG are one gene's, parted by an indel."""
    one_end, other_end = one.start + 3 * one.codons, other.start + 3 * other.codons
    if one.reverse == other.reverse:
        return one_end < other.opening or other_end < one.opening
    return one_end <= length - other_end or length - other.start <= one.start


@kernel()
def best_frames(
    bases: np.ndarray,
    offsets: np.ndarray,
    shortest: int,
    translation: np.ndarray,
    odds: np.ndarray,
    codon_bonus: float,
    strand_odds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill each record's row of `out` with its best ORF, and the best that lies apart from it.

    An ORF starts at ATG or at the contig's end. On a strand whose log odds are below 0, its
    score must make up for them. `codon_bonus` favours long ORFs, and is no part of the score.
    """
    found = np.zeros(2 * np.diff(offsets).max() // shortest + 6, FRAME)
    for record in range(len(out)):
        own = bases[offsets[record] : offsets[record + 1]]
        count = _open_frames(own, shortest, translation, odds, found)
        for rank in range(2):
            best = -np.inf
            for frame in found[:count]:
                prior = strand_odds[int(frame.reverse)]
                merit = frame.score + prior + codon_bonus * frame.codons
                is_allowed = merit > best and (prior == 0 or frame.score + prior > 0)
                if is_allowed and (rank == 0 or _lie_apart(out[record, 0], frame, len(own))):
                    best, out[record, rank] = merit, frame


@kernel()
def count_codon_pairs(bases: np.ndarray, offsets: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Neighbouring codons in the ORFs' own frame, and in their five other frames."""
    counts = np.zeros((2, UNKNOWN_CODON + 1, UNKNOWN_CODON + 1), np.int64)
    for record, frame in enumerate(frames):
        if frame.codons:
            strand = _strand(bases[offsets[record] : offsets[record + 1]], frame.reverse)
            orf = strand[frame.start : frame.start + 3 * frame.codons]
            for reverse in range(2):
                codons = _codons(_strand(orf, reverse == 1))
                for n in range(len(codons) - 3):
                    counts[int(reverse == 1 or n % 3 > 0), codons[n], codons[n + 3]] += 1
    return counts


@kernel()
def translate_and_pack(
    bases: np.ndarray,
    offsets: np.ndarray,
    frames: np.ndarray,
    translation: np.ndarray,
    residues: np.ndarray,
    packed: np.ndarray,
) -> None:
    """Write each protein, and its transcript on the coding strand at four bases a byte."""
    residue = byte = 0
    for record, frame in enumerate(frames):
        strand = _strand(bases[offsets[record] : offsets[record + 1]], frame.reverse)
        codons = _codons(strand[frame.start : frame.start + 3 * frame.codons])
        for n in range(0, len(codons), 3):
            residues[residue] = translation[codons[n]]
            residue += 1
        for n in range(len(strand)):
            packed[byte + (n >> 2)] |= (strand[n] & 3) << 2 * (n & 3)
        byte += (len(strand) + 3) // 4
