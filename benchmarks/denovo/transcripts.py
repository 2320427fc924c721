"""Real transcripts, and their alleles and paralogs: `gene_id` and `bases`, indexed by id."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from isoshift.pairs.alphabets import BASE_NUMBERS, STOP, TRANSLATION, encode

from ..outside import genomes

COMPLEMENT = str.maketrans("ACGT", "TGCA")
ORF = re.compile("(?=(ATG(?:...)*?(?:TAA|TAG|TGA)))")
KEPT_REPLACEMENTS = 0.2  # dN/dS


def worm_and_fly(data: Path, rng: np.random.Generator) -> pd.DataFrame:
    """`places` numbers each base by its place in the genome, so that isoforms mutate alike."""
    exons, sequences = genomes.compact(data, rng)
    rows = {}
    for name, own in exons[exons.chrom.str.endswith("_1")].groupby("transcript_id"):
        places = np.concatenate(list(map(np.arange, own.start - 1, own.end)))
        bases = "".join(map(sequences[own.chrom.iloc[0]].__getitem__, places))
        if own.strand.iloc[0] == "-":
            places, bases = places[::-1], bases[::-1].translate(COMPLEMENT)
        rows[name] = own.gene_id.iloc[0], bases, places
    return pd.DataFrame(rows.values(), rows.keys(), ["gene_id", "bases", "places"])


def diverged(gene: pd.DataFrame, divergence: float, rng: np.random.Generator) -> pd.Series:
    """A gene's isoforms after substitutions, most of which spare its longest reading frame."""
    orfs = [
        max((found.span(1) for found in ORF.finditer(bases)), key=np.ptp, default=(0, 0))
        for bases in gene.bases
    ]
    coding = gene.iloc[np.argmax(np.ptp(orfs, axis=1))]
    start, end = max(orfs, key=np.ptp)
    codons = encode(coding.bases[start:end].encode(), BASE_NUMBERS).reshape(-1, 3) % 4
    in_frame = {place: divmod(at, 3) for at, place in enumerate(coding.places[start:end])}
    bases = dict(zip(np.concatenate(list(gene.places)), "".join(gene.bases), strict=True))
    left = rng.binomial(len(bases), divergence)
    for place in rng.permutation(list(bases)):
        new = rng.choice([code for code in range(4) if "ACGT"[code] != bases[place]])
        if place in in_frame:
            number, position = in_frame[place]
            codon = codons[number].copy()
            codon[position] = new
            before, after = TRANSLATION[np.array([codons[number], codon]) @ [16, 4, 1]]
            if before != after and (STOP in (before, after) or rng.random() > KEPT_REPLACEMENTS):
                continue
            codons[number] = codon
        if (left := left - 1) < 0:
            break
        bases[place] = "ACGT"[new]
    return gene.places.map(lambda places: "".join(map(bases.__getitem__, places)))
