"""Open reading frames on both strands, whole or cut off by the end of the contig."""

import numpy as np

from isoshift.pairs.alphabets import RESIDUES, STOP, TRANSLATION, UNKNOWN_BASE, UNKNOWN_CODON
from isoshift_cluster.kernels import kernel

METHIONINE = RESIDUES.index("M")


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
def best_frames(
    bases: np.ndarray, offsets: np.ndarray, shortest: int, odds: np.ndarray
) -> np.ndarray:
    """Rows of (is reverse, first base, codons) for the ORF whose codon pairs sum to the highest
    `odds`. An ORF starts at ATG, or at the contig's end; without one, `codons` is 0."""
    frames = np.zeros((len(offsets) - 1, 3), np.int64)
    for record in range(len(frames)):
        best = -np.inf
        for reverse in range(2):
            codons = _codons(_strand(bases[offsets[record] : offsets[record + 1]], reverse == 1))
            for frame in range(3):
                start, score, known, previous = frame, 0.0, 0, UNKNOWN_CODON
                for n in range(frame, len(codons) + 3, 3):
                    residue = TRANSLATION[codons[n]] if n < len(codons) else STOP
                    if residue == STOP:
                        if known >= shortest and score > best:
                            best = score
                            frames[record, 0], frames[record, 1] = reverse, start
                            frames[record, 2] = (n - start) // 3
                        start, score, known, previous = -1, 0.0, 0, UNKNOWN_CODON
                    elif start >= 0 or residue == METHIONINE:
                        start = n if start < 0 else start
                        score += odds[previous, codons[n]]
                        previous = codons[n]
                        known += previous != UNKNOWN_CODON
    return frames


@kernel()
def count_codon_pairs(bases: np.ndarray, offsets: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Neighbouring codons in the ORFs' own frame, and in their five other frames."""
    counts = np.zeros((2, UNKNOWN_CODON + 1, UNKNOWN_CODON + 1), np.int64)
    for record in range(len(frames)):
        if frames[record, 2]:
            strand = _strand(bases[offsets[record] : offsets[record + 1]], frames[record, 0] == 1)
            orf = strand[frames[record, 1] : frames[record, 1] + 3 * frames[record, 2]]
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
    residues: np.ndarray,
    packed: np.ndarray,
) -> None:
    """Write each protein, and its transcript on the coding strand at four bases a byte."""
    residue = byte = 0
    for record in range(len(frames)):
        strand = _strand(bases[offsets[record] : offsets[record + 1]], frames[record, 0] == 1)
        codons = _codons(strand[frames[record, 1] : frames[record, 1] + 3 * frames[record, 2]])
        for n in range(0, len(codons), 3):
            residues[residue] = TRANSLATION[codons[n]]
            residue += 1
        for n in range(len(strand)):
            packed[byte + (n >> 2)] |= (strand[n] & 3) << 2 * (n & 3)
        byte += (len(strand) + 3) // 4
