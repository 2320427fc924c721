"""Each transcript's coding frame, by the strand and codon pairs of the assembly's own long ORFs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from isoshift.pairs.alphabets import (
    COMPOSITION,
    STOP,
    UNKNOWN_BASE,
    UNKNOWN_CODON,
    translation_of,
)
from isoshift.pairs.genetic_codes import RIVALS, describe_code
from isoshift.pairs.options import CompareOptions
from isoshift.pairs.sequences import digests_of, offsets_of
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part, Workspace

log = logging.getLogger("isoshift")

TRAINING_CODONS, TRAINING_BASES = 200, 2**24
PRIOR_CODONS = 5000
PRIOR_PAIRS = 500
# Where codons say little, the longer frame wins.
LENGTH_BONUS = 0.1
CODING_SCORE = 8
"""The log odds at which an ORF is surely a gene's."""
STRANDED_SHARE = 0.85
# Scores run high, as the other strand of a gene looks coding too.
ANTISENSE_ODDS = -50
TRIAL_CODONS, TRIAL_BASES, BETTER_FIT = 30, 2**19, 1.15


@dataclass(frozen=True)
class Reading:
    """What the long ORFs say about how to read the assembly."""

    strand: str | None = None
    """That of nearly all genes, if the assembly is stranded."""
    better_code: int | None = None


def find_orfs(
    steps: Steps, batches: Sequence[str], bases: int, comparing: CompareOptions
) -> tuple[tuple[str, ...], Reading]:
    workspace, code = steps.workspace, comparing.genetic_code
    counted = steps.run("Learning codon usage", _survey, batches, workspace, bases, code)
    totals = {name: values.sum(axis=0) for name, values in steps.workspace.join(counted).items()}
    reading = Reading(_strand(*totals["strands"]), _better_code(totals["fits"], code))
    strand_odds = ANTISENSE_ODDS * np.array([reading.strand == "-", reading.strand == "+"], float)
    odds = coding_odds(totals["codon_pairs"], code)
    other_frames = totals["codon_pairs"][1].sum(axis=0) + PRIOR_CODONS / UNKNOWN_CODON
    stops = other_frames[translation_of(code) == STOP].sum() / other_frames.sum()
    shared = workspace, comparing.min_orf, code, odds, strand_odds, -np.log1p(-stops)
    return steps.run("Finding ORFs", _translate, batches, *shared), reading


def coding_odds(counts: np.ndarray, code: int) -> np.ndarray:
    """Log odds of a codon after another, in a coding frame against any other frame."""
    even = np.full(UNKNOWN_CODON, 1 / UNKNOWN_CODON)
    coding = _transitions(counts[0], _codon_usage(COMPOSITION, code, even))
    return np.pad(np.log(coding / _transitions(counts[1], even)), ((0, 0), (0, 1)))


def _codon_usage(composition: np.ndarray, code: int, background: np.ndarray) -> np.ndarray:
    """Of proteins of this composition, if synonyms are used as often as in the `background`."""
    residues = translation_of(code)[:UNKNOWN_CODON]
    shares = background / np.bincount(residues, background)[residues]
    return np.append(composition, [0, 1e-3])[residues] * shares


def _transitions(pairs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    pairs = pairs[:, :UNKNOWN_CODON]
    codons = pairs.sum(axis=0) + PRIOR_CODONS * prior
    smoothed = pairs + PRIOR_PAIRS * codons / codons.sum()
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def _strand(forward: int, reverse: int) -> str | None:
    """Most long ORFs must lie on it, by three standard errors."""
    total = forward + reverse
    margin = 3 * np.sqrt(total * STRANDED_SHARE * (1 - STRANDED_SHARE))
    if max(forward, reverse) <= STRANDED_SHARE * total + margin:
        return None
    return "+" if forward > reverse else "-"


def _better_code(fits: np.ndarray, code: int) -> int | None:
    """`fits` has that of the given code, then those of its rivals."""
    if fits[1:].max() <= BETTER_FIT * fits[0] + CODING_SCORE:
        return None
    better = RIVALS[fits[1:].argmax()]
    log.warning(
        "genetic code %d, %s, fits these transcripts better than code %d; "
        "if the species uses it, give --genetic-code %d",
        *(better, describe_code(better), code, better),
    )
    return better


def _frames(
    part: Part,
    shortest: int,
    code: int,
    odds: np.ndarray,
    bonus: float = 0,
    strand_odds: Sequence[float] | np.ndarray = (0, 0),
) -> np.ndarray:
    """Each record's best and second ORF."""
    from isoshift.pairs.kernels.reading_frames import FRAME, best_frames

    frames = np.zeros((len(part["offsets"]) - 1, 2), FRAME)
    if len(frames):
        scoring = translation_of(code), odds.copy(), float(bonus), np.array(strand_odds, float)
        best_frames(part["letters"], part["offsets"], shortest, *scoring, frames)
    return frames


def _sampled(part: Part, share: float) -> Part:
    """Chosen by their lengths, so that the file's order has no say."""
    lengths = np.diff(part["offsets"])
    is_chosen = lengths * 0.6180339887 % 1 < share
    letters = part["letters"][is_chosen.repeat(lengths)]
    return {"letters": letters, "offsets": offsets_of(lengths[is_chosen])}


def _long_orfs(part: Part, code: int) -> tuple[np.ndarray, np.ndarray]:
    """The records' longest frames, and the counts of their codon pairs."""
    from isoshift.pairs.kernels.reading_frames import count_codon_pairs

    by_length = np.ones((UNKNOWN_CODON + 1, UNKNOWN_CODON + 1))
    frames = _frames(part, TRAINING_CODONS, code, by_length)[:, 0].copy()
    return frames, count_codon_pairs(part["letters"], part["offsets"], frames)


def _survey(batch: str, workspace: Workspace, bases: int, code: int) -> Part:
    part = _sampled(workspace.load(batch), TRAINING_BASES / bases)
    frames, codon_pairs = _long_orfs(part, code)
    trial = _sampled(part, TRIAL_BASES / bases)
    found = {
        "codon_pairs": codon_pairs,
        "strands": np.bincount(frames["reverse"][frames["codons"] > 0], minlength=2),
        "fits": np.array([_fit(trial, rival) for rival in (code, *RIVALS)]),
    }
    return {name: values[None] for name, values in found.items()}


def _fit(part: Part, code: int) -> float:
    """How much likelier the records are with a protein in this code than as random bases."""
    bases = np.bincount(part["letters"], minlength=UNKNOWN_BASE)[:UNKNOWN_BASE] + 1
    bases = (bases + bases[::-1]) / (2 * bases.sum())
    background = np.einsum("i,j,k->ijk", bases, bases, bases).ravel()
    codons = _long_orfs(part, code)[1][0].sum(axis=0)
    residues = np.bincount(translation_of(code), codons)[: len(COMPOSITION)]
    residues += PRIOR_PAIRS * COMPOSITION
    usage = _codon_usage(residues / residues.sum(), code, background)
    odds = np.append(np.log(usage / background), 0)
    scores = _frames(part, TRIAL_CODONS, code, np.tile(odds, (len(odds), 1)))[:, 0]["score"]
    return float(np.maximum(scores - CODING_SCORE, 0).sum(dtype=float))


def _translate(
    batch: str,
    workspace: Workspace,
    shortest: int,
    code: int,
    odds: np.ndarray,
    strand_odds: np.ndarray,
    open_odds: float,
) -> Part:
    """`open_odds` are the log odds for a gene that each codon gives by being no stop."""
    from isoshift.pairs.kernels.reading_frames import translate_and_pack

    part = workspace.load(batch)
    bases, offsets = part["letters"], part["offsets"]
    frames, seconds = _frames(part, shortest, code, odds, LENGTH_BONUS, strand_odds).T.copy()
    # A protein of odd composition still shows by its length.
    scores, second_scores = (
        np.maximum(own["score"], open_odds * own["codons"]).astype(np.float32)
        for own in (frames, seconds)
    )
    packed_offsets = offsets_of((np.diff(offsets) + 3) // 4)
    residues = np.empty(frames["codons"].sum(), np.uint8)
    packed = np.zeros(packed_offsets[-1], np.uint8)
    translate_and_pack(bases, offsets, frames, translation_of(code), residues, packed)
    return {
        "residues": residues,
        "codons": frames["codons"].astype(np.int64),
        "packed": packed,
        "digests": digests_of(packed, packed_offsets),
        "base_counts": np.diff(offsets),
        "orf_starts": frames["start"].astype(np.int64),
        "is_reverse": frames["reverse"],
        "coding_scores": scores,
        "second_codons": seconds["codons"] * (second_scores >= CODING_SCORE),
    }
