"""Which reads in a gene's span could be another gene's."""

from dataclasses import replace

import numpy as np

from isoshift.splicing.coverage import Coverage
from isoshift.splicing.features import Counts
from isoshift_schemas.cube import Kind

NEIGHBOUR = np.dtype(
    [
        ("gene", "i4"),
        ("start", "i8"),  # of the other gene's exons
        ("end", "i8"),
        ("level", "f4"),  # its coverage
    ]
)
UNANNOTATED_SHARE = 0.1
"""Of a neighbour's coverage: what isoforms of it that are not annotated may add within its span."""


def without_foreign_junctions(counts: Counts, exons: np.ndarray) -> Counts:
    """Keep the junctions that are joined to the gene's exons, and are no other gene's."""
    features, junctions = counts.features, np.flatnonzero(counts.is_junction)
    if not len(junctions) or not counts.is_tile.any():
        return counts
    origin = features["gene"].astype(np.int64) << 32
    start, end = origin + features["start"], origin + features["end"]
    tiles = np.flatnonzero(counts.is_tile)
    tiles = tiles[np.argsort(start[tiles], kind="stable")]
    outside = np.stack([start[junctions] - 1, end[junctions] + 1])
    holder = tiles[start[tiles].searchsorted(outside, side="right") - 1]
    is_exon, is_masked = features["kind"][holder] == Kind.EXON, features["masked"][holder]
    sites = (exons["gene"].astype(np.int64) << 32) + np.stack([exons["end"], exons["start"]])
    sharing = zip(outside, sites, exons["is_shared"].T[::-1], strict=True)
    is_shared = np.all([np.isin(ours, known[shared]) for ours, known, shared in sharing], axis=0)
    is_known = np.array(list(map(np.isin, outside, sites))) if len(exons) else is_exon
    is_joined = is_known.any(axis=0) & ~is_shared | (is_exon & ~is_masked).all(axis=0)
    kept = np.ones(len(features), bool)
    kept[junctions] = is_joined & ~(is_masked & ~is_exon).any(axis=0)
    return replace(counts, features=features[kept], reads=counts.reads[kept])


def foreign_shares(
    counts: Counts, coverage: Coverage, neighbours: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bounds on what each neighbour adds to features, as shares of their reads.

    Returns the pairs' features and rows of `neighbours`, and a (pair, way) array. The ways are
    the neighbour's unspliced RNA, and exons or ends of it that the annotation lacks.
    """
    features, found = counts.features, [(np.zeros(0, int), np.zeros(0, int), np.zeros((0, 2)))]
    places = counts.genes["number"].searchsorted(neighbours["gene"])
    for row in np.flatnonzero(np.isin(neighbours["gene"], counts.genes["number"])).tolist():
        gene, (_, start, end, level) = places[row], neighbours[row].tolist()
        own = np.arange(*counts.bounds[gene : gene + 2])
        own = own[~counts.is_junction[own] & ~counts.in_table[own]]
        first, last, value = features["start"][own], features["end"][own], coverage.value[own]
        inside = (first <= end) & (last >= start)
        is_exon = features["kind"][own] == Kind.EXON
        ground = value[counts.is_tile[own] & inside & ~is_exon & ~features["masked"][own]]
        unspliced = inside * (np.median(ground) if len(ground) else coverage.background[gene])
        running_on = np.zeros(len(own))
        for beyond, distance in ((first > end, first), (last < start, -last)):
            # A transcript that runs on from the neighbour covers all the ground on its way.
            way = np.flatnonzero(beyond & counts.is_tile[own])
            way = way[np.argsort(distance[way], kind="stable")]
            reached = distance[way].searchsorted(distance[beyond], side="right") - 1
            if len(way):
                running_on[beyond] = np.minimum.accumulate(value[way])[np.maximum(reached, 0)]
        # Nothing ties a lone window outside the exons to this gene rather than to the neighbour.
        is_untied = (
            counts.is_window[own] & ~is_exon & (inside | (features["kind"][own] != Kind.INTRON))
        )
        unannotated = np.where(
            is_untied, level, np.maximum(running_on, inside * level * UNANNOTATED_SHARE)
        )
        ways = np.minimum(np.column_stack([unspliced, unannotated]), level)
        found.append((own, np.full(len(own), row), np.minimum(1, ways / (value[:, None] + 1e-9))))
    own, rows, shares = (np.concatenate(column) for column in zip(*found, strict=True))
    return own, rows, shares
