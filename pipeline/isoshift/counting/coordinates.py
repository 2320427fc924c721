"""One axis for the whole genome, so that a place or a junction is a single integer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from isoshift_schemas.errors import IsoshiftError

PLUS, MINUS, UNSTRANDED = range(3)
"""Positions in `isoshift_schemas.cube.STRANDS`."""

POSITION_BITS, LENGTH_BITS = 36, 26


def pack(start: np.ndarray, length: np.ndarray | int) -> np.ndarray:
    return start << LENGTH_BITS | length


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> LENGTH_BITS, keys & (1 << LENGTH_BITS) - 1


def end_to_end(lengths: np.ndarray) -> np.ndarray:
    """Where each stretch begins when they are laid on one axis, and where the last one ends."""
    bounds = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    if bounds[-1] >= 1 << POSITION_BITS:
        raise IsoshiftError(
            f"the annotated contigs or genes span {bounds[-1]:,} bases, over the limit of "
            f"{1 << POSITION_BITS:,}; count a part of the annotation at a time"
        )
    return bounds


class GenomeAxis:
    """The annotated contigs end to end, from 0."""

    def __init__(self, lengths: Mapping[str, int]) -> None:
        self.names = pd.Index(list(lengths))
        self.bounds = end_to_end(np.array(list(lengths.values())))

    def origins(self, contigs: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(contigs)
        return self.bounds[self.names.get_indexer(np.asarray(distinct))][codes]

    def spans(self, contigs: list[str | None]) -> np.ndarray:
        """Each contig's start and end; zeros for one that is not annotated."""
        index = self.names.get_indexer(pd.Index(contigs, dtype=object))
        return np.column_stack([self.bounds[index], self.bounds[index + 1]]) * (index >= 0)[:, None]
