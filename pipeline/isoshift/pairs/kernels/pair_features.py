"""All sequence features of many pairs. Pairs that share their first member share its indexes."""

import numpy as np

from isoshift.pairs.kernels import alignment, nucleotide_features
from isoshift.pairs.kernels.nucleotide_features import (
    describe_codons,
    describe_overlap,
    describe_transcripts,
    match_strands,
    unpack,
)
from isoshift.pairs.kernels.protein_features import columns_of, describe_proteins
from isoshift.pairs.kernels.runs import index_words
from isoshift.pairs.sequences import Sequences
from isoshift_cluster.kernels import kernel
from isoshift_schemas.pairs_tables import CODON_FEATURES, PROTEIN_FEATURES

CODONS_AT = len(PROTEIN_FEATURES)
TRANSCRIPTS_AT = CODONS_AT + len(CODON_FEATURES)


@kernel()
def _record(sequences: Sequences, n: int) -> tuple[np.ndarray, np.ndarray]:
    protein = sequences.residues[sequences.residue_offsets[n] : sequences.residue_offsets[n + 1]]
    packed = sequences.packed[sequences.packed_offsets[n] : sequences.packed_offsets[n + 1]]
    return protein, unpack(packed, sequences.base_counts[n])


@kernel()
def describe_pairs(
    sequences: Sequences,
    first: np.ndarray,
    second: np.ndarray,
    out: np.ndarray,
    overlaps: np.ndarray,
) -> None:
    """Fill each pair's row of `out` and `overlaps`; what it cannot have is left as it is."""
    cells = alignment.scratch_cells()
    pair = 0
    while pair < len(first):
        n = first[pair]
        a, bases_a = _record(sequences, n)
        start = sequences.orf_starts[n]
        words = index_words(a, np.int64(alignment.WORD))
        base_words = index_words(bases_a, np.int64(nucleotide_features.WORD))
        profile = alignment.score_profile(a)
        while pair < len(first) and first[pair] == n:
            b, bases_b = _record(sequences, second[pair])
            row = out[pair]
            has_bases = len(bases_a) > 0 and len(bases_b) > 0
            if len(a) and len(b):
                partners = alignment.align(a, words, profile, b, cells)
                kinds, scores = columns_of(a, b, partners)
                describe_proteins(kinds, scores, min(len(a), len(b)), max(len(a), len(b)), row)
                if has_bases:
                    coding_b = bases_b[sequences.orf_starts[second[pair]] :]
                    describe_codons(a, bases_a[start:], b, coding_b, partners, row[CODONS_AT:])
            if has_bases:
                runs, strand, opposite = match_strands(bases_a, base_words, bases_b)
                start_b = sequences.orf_starts[second[pair]]
                if opposite:
                    start_b = len(strand) - start_b - 3 * len(b)
                orf_a, orf_b = (start, start + 3 * len(a)), (start_b, start_b + 3 * len(b))
                describe_transcripts(runs, opposite, bases_a, orf_a, strand, row[TRANSCRIPTS_AT:])
                describe_overlap(runs, bases_a, orf_a, strand, orf_b, overlaps[pair])
            pair += 1
