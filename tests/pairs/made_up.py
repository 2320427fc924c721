"""Sequences with known relations."""

import numpy as np

from isoshift.pairs.alphabets import BASES, RESIDUES, TRANSLATION, UNKNOWN_CODON

CODONS = {letter: [] for letter in RESIDUES + "*"}
for _codon in range(UNKNOWN_CODON):
    _text = "".join(BASES[_codon >> shift & 3] for shift in (4, 2, 0))
    CODONS[(RESIDUES + "*")[TRANSLATION[_codon]]].append(_text)


class Maker:
    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)

    def protein(self, length):
        return "M" + "".join(self.random.choice(list(RESIDUES[:20]), length - 1))

    def bases(self, length):
        return "".join(self.random.choice(list("ACGT"), length))

    def mutated(self, protein, share):
        noise = self.protein(len(protein))
        is_changed = self.random.random(len(protein)) < share
        return "".join(np.where(is_changed, list(noise), list(protein)))

    def varied(self, bases, share):
        """With another base at this share of the places."""
        steps = self.random.integers(1, 4, len(bases)) * (self.random.random(len(bases)) < share)
        return "".join("ACGT"[("ACGT".index(b) + n) % 4] for b, n in zip(bases, steps, strict=True))

    def gene(self, codons=300):
        return self.transcript(self.coding(self.protein(codons)))

    def coding(self, protein):
        return "".join(self.random.choice(CODONS[letter]) for letter in protein)

    def transcript(self, coding):
        return self.bases(60) + "TAA" + coding + "TAA" + self.bases(200)


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def write_fasta(path, records):
    path.write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records.items()))
    return path
