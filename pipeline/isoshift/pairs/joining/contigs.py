"""Where each distinct sequence codes. Places count along its coding strand."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.orfs import CODING_SCORE

# An ORF can start at each ATG of two strands, and in six frames at the ends.
STARTS_A_BASE, END_FRAMES, CODING_MARGIN = 2 / 64, 6, 1
Column: TypeAlias = np.ndarray | pd.Series


@dataclass(frozen=True)
class Contigs:
    lengths: np.ndarray
    orf_starts: np.ndarray
    orf_ends: np.ndarray
    is_coding: np.ndarray
    """Whether the ORF is unlikely to be one by chance."""
    is_surely_coding: np.ndarray
    """The same beyond doubt, as calling a contig chimeric needs."""
    second_codons: np.ndarray

    @classmethod
    def of(cls, collection: Collection) -> Self:
        sequences = collection.sequences
        ends = sequences.orf_starts + 3 * np.diff(sequences.residue_offsets)
        places = END_FRAMES + STARTS_A_BASE * sequences.base_counts
        is_coding = collection.coding_scores >= np.log(places) + CODING_MARGIN
        is_sure = collection.coding_scores >= CODING_SCORE
        seconds = collection.second_codons * is_sure
        return cls(sequences.base_counts, sequences.orf_starts, ends, is_coding, is_sure, seconds)

    def codes_at(self, numbers: Column, places: Column) -> np.ndarray:
        """Whether each place is in the ORF, or in the part of a codon that the contig ends with."""
        places = np.asarray(places)
        return (self.orf_starts[numbers] - 3 < places) & (places < self.orf_ends[numbers] + 3)

    def continue_coding(
        self, a: Column, b: Column, in_a: Column, in_b: Column, are_opposed: Column
    ) -> np.ndarray:
        """Whether links between two contigs' ends stay within one coding region.

        `in_a` says if a link leaves `a` within its ORF. An ORF that runs off its contig goes on
        in the other, even if an indel or an intron hides it there.
        """
        codes_a, codes_b = self.is_coding[a], self.is_coding[b]
        in_a, in_b = np.asarray(in_a), np.asarray(in_b)
        is_open = (codes_a & in_a) | (codes_b & in_b)
        is_single = (self.second_codons[a] == 0) & (self.second_codons[b] == 0)
        is_sound = ((in_a | ~codes_a) & (in_b | ~codes_b)) | (is_open & is_single)
        return is_sound & ~(codes_a & codes_b & np.asarray(are_opposed))
