"""Which windows hold an exon of another gene."""

import numpy as np
import pandas as pd


def masked_windows(
    windows: pd.DataFrame, stranded: bool, is_exon: np.ndarray | None = None
) -> np.ndarray:
    """Whether another gene's exon lies in each window and strand cannot tell the two apart."""
    return masked(*foreign_exons(windows, is_exon), stranded)


def masked(alike: np.ndarray, opposite: np.ndarray, stranded: bool) -> np.ndarray:
    return alike if stranded else alike | opposite


def foreign_exons(
    windows: pd.DataFrame, is_exon: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each window: a foreign exon that may share its strand; one on the opposite strand."""
    start, end = windows["start"].to_numpy(np.int64), windows["end"].to_numpy(np.int64)
    placed = end > 0
    is_exon = placed & ((windows["kind"] == "exon").to_numpy() if is_exon is None else is_exon)
    spacing = int(end.max()) + 1

    def laid_out(column: str) -> tuple[np.ndarray, np.ndarray]:
        shift = windows[column].astype("category").cat.codes.to_numpy(np.int64) * spacing
        return start + shift, end + shift

    on_contigs = laid_out("chrom")
    foreign = _met(*on_contigs, is_exon) - _met(*laid_out("gene_id"), is_exon)
    # Few windows meet a foreign exon, and only those need a look at its strand.
    crowded, opposite = placed & (foreign > 0), np.zeros(len(windows), np.int64)
    plus, minus = ((windows["strand"] == sign).to_numpy() for sign in "+-")
    for own, other in ((plus, minus), (minus, plus)):
        opposite[crowded & own] = _met(*on_contigs, is_exon & other, crowded & own)
    return crowded & (foreign > opposite), opposite > 0


def _met(
    first: np.ndarray, last: np.ndarray, exons: np.ndarray, asked: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """How many of the rows that are `exons` each `asked` row overlaps."""
    begun = np.searchsorted(np.sort(first[exons]), last[asked], side="right")
    return begun - np.searchsorted(np.sort(last[exons]), first[asked])
