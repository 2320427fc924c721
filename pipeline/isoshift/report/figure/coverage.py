"""Each group's read depth along a locus, from the counts that the results keep."""

from dataclasses import dataclass

import numpy as np

from isoshift.report.figure.locus import Locus
from isoshift.report.figure.subject import Gene, Study


@dataclass(frozen=True)
class Coverage:
    edges: np.ndarray
    depth: np.ndarray
    """(piece, shown group): the reads over a base, in an average sample."""
    masked: np.ndarray
    how: str
    """For the caption."""


def counted_coverage(gene: Gene, study: Study, locus: Locus, groups: list[int]) -> Coverage:
    """Counted pieces are not cut at novel exons, so their junctions say how much is theirs."""
    start, end, masked, depth = _pieces(gene, study)
    kept = (start < locus.span[1]) & (end > locus.span[0])
    start, end, masked, depth = start[kept], end[kept], masked[kept], depth[kept][:, groups]
    exons, spliced = _spliced_depths(locus, len(groups))
    low, high = exons.T
    overlaps = (np.minimum(end[:, None], high) - np.maximum(start[:, None], low)).clip(0)
    claimed = overlaps @ spliced / (end - start)[:, None]
    # A piece keeps its number of bases: the exon takes no more than there are.
    granted = np.minimum(1, depth / np.maximum(claimed, 1e-9))

    edges = np.unique(np.concatenate([locus.span, start, end, low, high]).clip(*locus.span))
    lefts = edges[:-1, None]
    in_piece, in_exon = (start <= lefts) & (lefts < end), (low <= lefts) & (lefts < high)
    values = in_piece @ (depth - claimed * granted) + (in_piece @ granted) * (in_exon @ spliced)
    how = f"averaged within {'pieces of exons and introns' if gene.parts else 'windows'}"
    how += " and estimated from spliced reads in unannotated exons" * bool(len(exons))
    return Coverage(edges, values, in_piece @ masked, how)


def _pieces(gene: Gene, study: Study) -> tuple[np.ndarray, ...]:
    if (parts := gene.parts) is not None:
        return parts.start - 1, parts.end, parts.masked, parts.depth
    start, end = (gene.windows[name].astype(int) for name in ("start", "end"))
    # A read counts in a window if it starts up to its own length before it.
    a_read = study.read_length / (end - start + study.read_length - 1)
    return start, end, gene.windows["masked"] > 0, np.nan_to_num(gene.counts) * a_read[:, None]


def _spliced_depths(locus: Locus, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """The novel stretches that junctions lead to, and the mean reads at their spliced edges."""
    exons, depths = [], []
    for start, end in locus.novel:
        sides = (
            [j.reads for j in locus.arcs if j.end == start],
            [j.reads for j in locus.arcs if j.start == end],
        )
        if totals := [np.sum(side, axis=0) for side in sides if side]:
            exons.append((start, end))
            depths.append(np.mean(totals, axis=0))
    return np.array(exons, int).reshape(-1, 2), np.reshape(depths, (-1, groups))
