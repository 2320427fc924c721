"""Simulated coding genes that duplicate, diverge and splice."""

from dataclasses import dataclass

import numpy as np

from isoshift.pairs.alphabets import (
    BLOSUM62,
    COMPOSITION,
    RESIDUES,
    STOP,
    TRANSLATION,
    UNKNOWN_CODON,
    encode,
)

ZINC_FINGER = encode(b"HTGEKPYECXXCGKAFXXXSXLXXHQRI")
ZINC_FINGER_SHARE = 0.01
CONSERVED_SHARE = 0.12
FAMILY_SIZE_EXPONENT = 2.2
EXON_CODONS = 55
_CODON_BASES = (np.arange(UNKNOWN_CODON)[:, None] >> [4, 2, 0] & 3).astype(np.uint8)
# For each residue, its codons in turn: twelve places, which every count of them divides.
_CODONS = np.array([np.resize(np.flatnonzero(n == TRANSLATION), 12) for n in range(20)], np.uint8)
_STOP_BASES = _CODON_BASES[np.flatnonzero(TRANSLATION == STOP)[0]]
_ODDS = COMPOSITION * 2 ** (BLOSUM62[:20, :20] / 2) * (1 - np.eye(20))
_REPLACEMENTS = np.cumsum(_ODDS / _ODDS.sum(axis=1, keepdims=True), axis=1)[:, :-1]


@dataclass(frozen=True)
class Gene:
    leader: np.ndarray
    exons: list[np.ndarray]
    """Codons."""
    trailer: np.ndarray

    def isoform(self, number: int, random: np.random.Generator) -> tuple[np.ndarray, int]:
        """Bases, and a place in the exon that every isoform has. Isoform 0 is the gene itself."""
        leader, trailer, middle = self.leader, self.trailer, len(self.exons) // 2
        exons = [_CODON_BASES[exon].ravel() for exon in self.exons]
        for _ in range(random.integers(1, 3) if number else 0):
            place, event = random.integers(len(exons) - 1), random.random()
            place += place >= middle
            if event < 0.45:
                exons[place] = exons[place][: 3 * random.integers(2) * random.integers(20)]
            elif event < 0.52:
                # A mutually exclusive exon is an old copy of its partner.
                exons[place] = _CODON_BASES[diverge(self.exons[place], 0.5, 1, random)].ravel()
            elif event < 0.62:
                exons[place] = np.append(exons[place], random_bases(_length(150, random), random))
            else:
                new = _CODON_BASES[_codons(_residues(_length(20, random), random), random)].ravel()
                lost = range(place) if place < middle else range(place + 1, len(exons))
                exons = [exon[:0] if n in lost else exon for n, exon in enumerate(exons)]
                exons[place] = new
                if place < middle:
                    leader = random_bases(len(leader), random)
                else:
                    trailer = random_bases(len(trailer), random)
        start = _CODON_BASES[_CODONS[RESIDUES.index("M"), 0]]
        before = len(leader) + sum(map(len, exons[:middle])) + len(exons[middle]) // 2
        return np.concatenate([leader, start, *exons, _STOP_BASES, trailer]), before

    def duplicate(self, random: np.random.Generator) -> "Gene":
        distance = np.exp(random.uniform(np.log(0.03), np.log(0.7)))
        leader, trailer = (
            drift(end, 1.2 * distance, random) for end in (self.leader, self.trailer)
        )
        # Some copies, as of histones, keep their protein while their codons drift.
        tolerance = random.uniform(0, 0.06) if random.random() < CONSERVED_SHARE else 1
        exons = [diverge(exon, distance, tolerance, random) for exon in self.exons]
        return Gene(leader, exons, trailer)


def family_of_genes(largest: int, random: np.random.Generator) -> list[Gene]:
    residues = _residues(max(120, _length(400, random)), random)
    if random.random() < ZINC_FINGER_SHARE:
        fingers = np.resize(ZINC_FINGER, len(residues))
        residues = np.where(fingers < len(COMPOSITION), fingers, residues)
    exons = np.array_split(_codons(residues, random), max(3, len(residues) // EXON_CODONS))
    leader, trailer = (random_bases(_length(typical, random), random) for typical in (130, 450))
    genes = [Gene(leader, exons, trailer)]
    for _ in range(min(largest, random.zipf(FAMILY_SIZE_EXPONENT)) - 1):
        genes.append(genes[random.integers(len(genes))].duplicate(random))
    return genes


def diverge(
    codons: np.ndarray, distance: float, tolerance: float, random: np.random.Generator
) -> np.ndarray:
    """Replace about `distance * tolerance` of the residues, and more of the synonymous codons."""
    residues = TRANSLATION[codons]
    changed = substitute(residues, distance * tolerance * random.gamma(3, 1 / 3), random)
    is_new = (changed != residues) | (random.random(len(codons)) < 3 * distance)
    codons = np.where(is_new, _codons(changed, random), codons)
    if random.random() < distance * tolerance and len(codons) > 20:
        start = random.integers(len(codons) - 5)
        codons = np.delete(codons, slice(start, start + random.integers(1, 5)))
    return codons


def substitute(residues: np.ndarray, distance: float, random: np.random.Generator) -> np.ndarray:
    """Replacements follow BLOSUM62."""
    places = np.flatnonzero(random.random(len(residues)) < -np.expm1(-distance))
    places = places[residues[places] < len(COMPOSITION)]
    changed = residues.copy()
    draws = random.random((len(places), 1))
    changed[places] = (draws > _REPLACEMENTS[residues[places]]).sum(axis=1)
    return changed


def drift(bases: np.ndarray, distance: float, random: np.random.Generator) -> np.ndarray:
    return np.where(random.random(len(bases)) < distance, random_bases(len(bases), random), bases)


def random_bases(count: int, random: np.random.Generator) -> np.ndarray:
    return random.integers(4, size=count, dtype=np.uint8)


def _residues(count: int, random: np.random.Generator) -> np.ndarray:
    return random.choice(len(COMPOSITION), count, p=COMPOSITION)


def _codons(residues: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return _CODONS[residues, random.integers(_CODONS.shape[1], size=len(residues))]


def _length(typical: int, random: np.random.Generator) -> int:
    return 1 + int(typical * random.lognormal(0, 0.6))
