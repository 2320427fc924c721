"""Choosing each transcript's coding frame, by the codon pairs of the assembly's own long ORFs."""

from collections.abc import Sequence

import numpy as np

from isoshift.pairs.alphabets import COMPOSITION, TRANSLATION, UNKNOWN_CODON
from isoshift.pairs.sequences import offsets_of
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part, Workspace

TRAINING_CODONS = 200
PRIOR_CODONS = 5000
PRIOR_PAIRS = 500
# Where codons say little, the longer frame wins.
LENGTH_BONUS = 0.1


def find_orfs(steps: Steps, batches: Sequence[str], shortest: int) -> tuple[str, ...]:
    counted = steps.run("Learning codon usage", _count_codons, batches, steps.workspace)
    counts = np.sum([steps.workspace.load(key)["counts"] for key in counted], axis=0)
    return steps.run(
        "Finding ORFs", _translate, batches, steps.workspace, shortest, coding_odds(counts)
    )


def coding_odds(counts: np.ndarray) -> np.ndarray:
    """Log odds of a codon after another, in a coding frame against any other frame."""
    residues = TRANSLATION[:UNKNOWN_CODON]
    typical = np.append(COMPOSITION, [0, 1e-3])[residues] / np.bincount(residues)[residues]
    even = np.full(UNKNOWN_CODON, 1 / UNKNOWN_CODON)
    odds = np.log(_transitions(counts[0], typical) / _transitions(counts[1], even))
    return np.pad(odds + LENGTH_BONUS, ((0, 0), (0, 1)))


def _transitions(pairs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    pairs = pairs[:, :UNKNOWN_CODON]
    codons = pairs.sum(axis=0) + PRIOR_CODONS * prior
    smoothed = pairs + PRIOR_PAIRS * codons / codons.sum()
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _count_codons(batch: str, workspace: Workspace) -> Part:
    from isoshift.pairs.kernels.reading_frames import best_frames, count_codon_pairs

    part = workspace.load(batch)
    bases, offsets = part["letters"], part["offsets"]
    by_length = np.ones((UNKNOWN_CODON + 1, UNKNOWN_CODON + 1))
    frames = best_frames(bases, offsets, TRAINING_CODONS, by_length)
    return {"counts": count_codon_pairs(bases, offsets, frames)}


def _translate(batch: str, workspace: Workspace, shortest: int, odds: np.ndarray) -> Part:
    from isoshift.pairs.kernels.reading_frames import best_frames, translate_and_pack

    part = workspace.load(batch)
    bases, offsets = part["letters"], part["offsets"]
    frames = best_frames(bases, offsets, shortest, odds.copy())
    residue_offsets = offsets_of(frames[:, 2])
    packed_offsets = offsets_of((np.diff(offsets) + 3) // 4)
    residues = np.empty(residue_offsets[-1], np.uint8)
    packed = np.zeros(packed_offsets[-1], np.uint8)
    translate_and_pack(bases, offsets, frames, residues, packed)
    return {
        "residues": residues,
        "residue_offsets": residue_offsets,
        "packed": packed,
        "packed_offsets": packed_offsets,
        "base_counts": np.diff(offsets),
        "orf_starts": frames[:, 1],
        "is_reverse": frames[:, 0] == 1,
    }
