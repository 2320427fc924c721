"""Cutting genes into parts: stretches that each isoform holds either wholly or not at all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.layout import positions_in
from isoshift.counting.masking import foreign_exons
from isoshift.counting.runs import enumerate_runs, run_starts
from isoshift_schemas.cube import Kind
from isoshift_schemas.errors import IsoshiftError

LONGEST_EXONIC_PART = 200
PARTS_AN_INTRON = 3
FLANK_CUTS = np.array([100, 200, 350, 500, 750, 1000])
MAX_PARTS = 40_000_000


@dataclass(frozen=True)
class Parts:
    """A second tiling of the genes of a `GeneIndex`, each from left to right."""

    gene_parts: np.ndarray
    """Each gene's first part, and then the number of parts."""
    ends: np.ndarray
    """Bases from the gene's left end."""
    rows: pd.DataFrame
    """window, start, end and kind."""
    foreign_exons: tuple[np.ndarray, np.ndarray]


def cut_parts(windows: pd.DataFrame, index: GeneIndex, exons: pd.DataFrame) -> Parts:
    """Cuts are places on the index's private axis, where one sort orders those of all genes."""
    origins, genes = index.private_starts, windows.iloc[index.gene_windows[:-1]]
    lefts = np.minimum.reduceat(windows["start"].to_numpy(), index.gene_windows[:-1]) - 1
    bounds, kinds = _regions(windows, index, origins[:-1] - lefts)
    cuts = [bounds, _exon_bounds(exons, genes, lefts, index), _flank_cuts(bounds, kinds, index)]
    cuts.append(_equal_cuts(bounds, np.where(kinds == Kind.INTRON, PARTS_AN_INTRON, 1)))
    places = _distinct(cuts)
    is_exonic = _holder(bounds, places[:-1], kinds) == Kind.EXON
    pieces = np.where(is_exonic, -(-np.diff(places) // LONGEST_EXONIC_PART), 1)
    places = _distinct([places, _equal_cuts(places, pieces)])

    gene_parts = np.searchsorted(places, origins)
    gene = np.repeat(np.arange(len(genes)), np.diff(gene_parts))
    ends = places[1:] - origins[gene]
    end = ends + lefts[gene]
    rows = pd.DataFrame(
        {
            "window": index.gene_windows.astype(np.int32)[gene],
            "start": end - np.diff(places) + 1,
            "end": end,
            "kind": _holder(bounds, places[:-1], kinds),
        },
        copy=False,
    )
    labels = {name: genes[name].array.take(gene) for name in ("gene_id", "chrom", "strand")}
    foreign = foreign_exons(rows.assign(**labels), rows["kind"].to_numpy() == Kind.EXON)
    return Parts(gene_parts, ends.astype(np.uint32), rows, foreign)


def _regions(
    windows: pd.DataFrame, index: GeneIndex, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of the merged exons, introns and flanks, and their kinds."""
    kinds = windows["kind"].cat.codes.to_numpy()
    firsts = _distinct([run_starts(kinds), index.gene_windows[:-1]])
    starts = np.minimum.reduceat(windows["start"].to_numpy(), firsts) - 1
    starts += _holder(index.gene_windows, firsts, shifts)
    order = np.argsort(starts, kind="stable")
    return np.append(starts[order], index.private_starts[-1]), kinds[firsts[order]]


def _exon_bounds(
    exons: pd.DataFrame, genes: pd.DataFrame, lefts: np.ndarray, index: GeneIndex
) -> np.ndarray:
    """Where an exon of any gene starts or ends, in each gene that spans that place."""
    contigs = genes["chrom"].cat
    contig = positions_in(contigs.categories, exons["chrom"]) << 32
    edges = _distinct([contig + exons["start"].to_numpy() - 1, contig + exons["end"].to_numpy()])
    starts = (contigs.codes.to_numpy(np.int64) << 32) + lefts
    first, stop = np.searchsorted(edges, [starts, starts + index.gene_lengths])
    gene, step = _enumerate(stop - first)
    return edges[first[gene] + step] + (index.private_starts[:-1] - starts)[gene]


def _flank_cuts(bounds: np.ndarray, kinds: np.ndarray, index: GeneIndex) -> np.ndarray:
    flanks = np.flatnonzero((kinds == Kind.UPSTREAM) | (kinds == Kind.DOWNSTREAM))[:, None]
    start, end = bounds[flanks], bounds[flanks + 1]
    cuts = np.where(np.isin(start, index.private_starts), end - FLANK_CUTS, start + FLANK_CUTS)
    return cuts[end - start > FLANK_CUTS]


def _equal_cuts(bounds: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """Those that divide the stretch between each two bounds into so many pieces."""
    stretch, step = _enumerate(pieces - 1)
    return bounds[stretch] + np.diff(bounds)[stretch] * (step + 1) // pieces[stretch]


def _enumerate(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if cuts.sum() > MAX_PARTS:
        raise IsoshiftError(
            f"the genes would be cut into over {MAX_PARTS:,} parts, the limit; check that "
            "gene_id names genes, or lower --flank"
        )
    return enumerate_runs(cuts)


def _distinct(arrays: list[np.ndarray]) -> np.ndarray:
    values = np.sort(np.concatenate(arrays))
    return values[run_starts(values)]


def _holder(bounds: np.ndarray, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For sorted places, the value of the stretch between two bounds that holds each."""
    return np.repeat(values, np.diff(np.searchsorted(places, bounds)))
