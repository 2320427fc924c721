"""A window layout as the arrays that workers search."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.coordinates import MINUS, GenomeAxis, end_to_end
from isoshift.counting.runs import enumerate_runs, run_starts
from isoshift_schemas.cube import STRANDS
from isoshift_schemas.errors import IsoshiftError

MAX_OVERLAPS = 30_000_000


@dataclass(frozen=True)
class GeneIndex:
    """Genes cut the genome into segments, and a gene's windows tile its span.

    So a place leads to a segment, that to its genes, and each gene to one window.
    """

    segment_bounds: np.ndarray
    segment_offsets: np.ndarray
    segment_genes: np.ndarray
    gene_starts: np.ndarray
    gene_strands: np.ndarray
    gene_windows: np.ndarray
    """Each gene's first window, and then the number of windows."""
    window_ends: np.ndarray
    """Bases from the gene's left end, for its windows from left to right."""

    @classmethod
    def build(cls, windows: pd.DataFrame, axis: GenomeAxis) -> "GeneIndex":
        firsts = run_starts(windows["gene_id"].cat.codes.to_numpy())
        gene_windows = np.append(firsts, len(windows))
        genes = windows.iloc[firsts]
        strands = pd.Index(STRANDS).get_indexer(genes["strand"].astype(str))
        left = np.minimum.reduceat(windows["start"].to_numpy(), firsts) - 1
        gene, step = enumerate_runs(np.diff(gene_windows))
        rows = np.where(
            strands[gene] == MINUS, gene_windows[gene + 1] - 1 - step, firsts[gene] + step
        )
        window_ends = (windows["end"].to_numpy()[rows] - left[gene]).astype(np.uint32)
        starts = axis.origins(genes["chrom"]) + left
        ends = starts + window_ends[gene_windows[1:] - 1]
        return cls(*_segments(starts, ends), starts, strands, gene_windows, window_ends)

    @property
    def gene_lengths(self) -> np.ndarray:
        return self.window_ends[self.gene_windows[1:] - 1].astype(np.int64)

    @property
    def private_starts(self) -> np.ndarray:
        """The genes end to end on an axis of their own, where a place also names its gene."""
        return end_to_end(self.gene_lengths)

    def genes_at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of an index into `places` and a gene that spans that place."""
        segment = np.searchsorted(self.segment_bounds, places, side="right") - 1
        first = self.segment_offsets[segment]
        index, step = enumerate_runs(self.segment_offsets[segment + 1] - first)
        return index, self.segment_genes[first[index] + step]


def _segments(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    bounds = np.unique(np.concatenate([[0, 2**62], starts, ends]))
    first, stop = np.searchsorted(bounds, starts), np.searchsorted(bounds, ends)
    if (stop - first).sum() > MAX_OVERLAPS:
        raise IsoshiftError(
            "thousands of genes lie on top of each other, which is past the limit; check that "
            "gene_id names genes, or lower --flank"
        )
    gene, step = enumerate_runs(stop - first)
    segment = first[gene] + step
    order = np.argsort(segment, kind="stable")
    return bounds, np.searchsorted(segment[order], np.arange(len(bounds))), gene[order]
