"""Where each distinct sequence codes. Places count along its coding strand."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.orfs import CODING_SCORE


@dataclass(frozen=True)
class Contigs:
    lengths: np.ndarray
    orf_starts: np.ndarray
    orf_ends: np.ndarray
    is_coding: np.ndarray
    """Whether the ORF is unlikely to be one by chance."""
    second_codons: np.ndarray

    @classmethod
    def of(cls, collection: Collection) -> Self:
        sequences = collection.sequences
        ends = sequences.orf_starts + 3 * np.diff(sequences.residue_offsets)
        is_coding = collection.coding_scores >= CODING_SCORE
        seconds = collection.second_codons * is_coding
        return cls(sequences.base_counts, sequences.orf_starts, ends, is_coding, seconds)

    def codes_at(
        self, numbers: np.ndarray | pd.Series, places: np.ndarray | pd.Series
    ) -> np.ndarray:
        """Whether each place is in the ORF, or in the part of a codon that the contig ends with."""
        places = np.asarray(places)
        return (self.orf_starts[numbers] - 3 < places) & (places < self.orf_ends[numbers] + 3)
