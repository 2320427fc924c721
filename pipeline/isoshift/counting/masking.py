"""Which windows hold an exon of another gene."""

import numpy as np
import pandas as pd


def masked_windows(
    windows: pd.DataFrame, stranded: bool, is_exon: np.ndarray | None = None
) -> np.ndarray:
    """Whether another gene's exon lies in each window and strand cannot tell the two apart."""
    alike, opposite = foreign_exons(windows, is_exon)
    return alike if stranded else alike | opposite


def foreign_exons(
    windows: pd.DataFrame, is_exon: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each window: a foreign exon that may share its strand; one on the opposite strand."""
    start, end = windows["start"].to_numpy(np.int64), windows["end"].to_numpy(np.int64)
    placed = end > 0
    is_exon = placed & ((windows["kind"] == "exon").to_numpy() if is_exon is None else is_exon)
    spacing = int(end.max()) + 1

    def exons_met(column: str, among: np.ndarray) -> np.ndarray:
        shift = pd.factorize(windows[column])[0] * spacing
        first, last = start + shift, end + shift
        begun = np.searchsorted(np.sort(first[among]), last, side="right")
        return begun - np.searchsorted(np.sort(last[among]), first)

    plus, minus = ((windows["strand"] == sign).to_numpy() for sign in "+-")
    foreign = exons_met("chrom", is_exon) - exons_met("gene_id", is_exon)
    opposite = plus * exons_met("chrom", is_exon & minus)
    opposite += minus * exons_met("chrom", is_exon & plus)
    return placed & (foreign > opposite), placed & (opposite > 0)
