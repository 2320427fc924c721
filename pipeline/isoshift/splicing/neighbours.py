"""Which reads in a gene's span could be another gene's."""

from dataclasses import replace

import numpy as np

from isoshift.counting.runs import run_starts
from isoshift.splicing.coverage import Coverage
from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import READ_LENGTHS
from isoshift.splicing.junction_events import ALIKE, LONGEST_NOVEL_EXON
from isoshift.splicing.reading import MIN_JUNCTION_READS, RAREST_JUNCTION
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
"""Of a neighbour's coverage: what isoforms of it that are not annotated may add near it."""


def without_foreign_junctions(counts: Counts, exons: np.ndarray) -> Counts:
    """Keep the junctions that are joined to the gene's exons, and are no other gene's.

    A gene whose reads splice into some other gene is masked altogether.
    """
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
    is_free = ~(is_masked & ~is_exon).any(axis=0)
    reads = counts.reads[junctions].sum(axis=1)
    is_joined, is_novel = is_joined & is_free, ~is_known & ~is_exon & is_free
    # Between unannotated exons, a junction must lead back to the gene on both sides.
    from_left = _reached(is_joined, outside, is_novel, reads)
    from_right = _reached(is_joined, -outside[::-1], is_novel[::-1], reads)
    kept[junctions] = from_left & from_right
    features = features.copy()
    features["masked"] |= _splices_elsewhere(counts, start, end)[counts.owner]
    return replace(counts, features=features[kept], reads=counts.reads[kept])


def _reached(
    is_joined: np.ndarray, sites: np.ndarray, is_novel: np.ndarray, reads: np.ndarray
) -> np.ndarray:
    """The joined junctions, those that leave an unannotated exon which one enters, and so on.

    `sites` and `is_novel` are (side, junction).
    """
    left, right = sites
    while len(anchors := np.flatnonzero(is_joined & is_novel[1])):
        anchors = anchors[np.argsort(right[anchors], kind="stable")]
        nearest = anchors[right[anchors].searchsorted(left) - 1]
        is_near = (right[nearest] < left) & (left < right[nearest] + LONGEST_NOVEL_EXON)
        is_alike = np.abs(np.log(reads / reads[nearest])) < np.log(ALIKE)
        if not (is_new := is_novel.all(axis=0) & is_near & is_alike & ~is_joined).any():
            break
        is_joined = is_joined | is_new
    return is_joined


def _splices_elsewhere(counts: Counts, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Of each gene: whether, at most of its introns, reads arrive that neither enter nor cross.

    They are a paralog's, which the aligner has split between the two genes. A gene with no spliced
    read at all is not judged, since some aligners make none.
    """
    features, reads, shortest = counts.features, counts.reads.sum(axis=1), READ_LENGTHS[0]
    # At least so many of a window's reads cross its edge.
    crossing = reads * shortest / (end - start + shortest)
    regions = run_starts(features["kind"])
    first, stop = regions[1:-1], regions[2:]
    is_intron = (features["kind"][first] == Kind.INTRON) & counts.is_window[first]
    first, stop = first[is_intron], stop[is_intron]
    gene, spliced = counts.owner[first], counts.by_gene(counts.is_junction) @ reads
    arriving = np.minimum(*(crossing[edge] * counts.is_mature[edge] for edge in (first - 1, stop)))
    expected = arriving - np.maximum(crossing[first], crossing[stop - 1])

    def up_to(places: np.ndarray, limits: np.ndarray) -> np.ndarray:
        order = np.flatnonzero(counts.is_junction)[np.argsort(places[counts.is_junction])]
        sums = np.cumsum(np.append(0, reads[order]), dtype=float)
        return sums[places[order].searchsorted(limits, side="right")]

    left, right = np.minimum(start[first], start[stop - 1]), np.maximum(end[first], end[stop - 1])
    is_lost = ALIKE * (up_to(start, right) - up_to(end, left - 1)) < expected
    can_tell = expected > MIN_JUNCTION_READS + RAREST_JUNCTION * spliced[gene]
    votes = np.bincount(gene, can_tell * np.where(is_lost, 1, -1), len(counts.genes))
    return (spliced > 0) & (votes > 0)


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
        is_beside = (2 * first - last <= end) & (2 * last - first >= start)
        is_flank = features["kind"][own] != Kind.INTRON
        is_untied = counts.is_window[own] & ~is_exon & (is_beside | is_flank)
        in_reach = (inside | (is_flank & ~is_exon)) * level * UNANNOTATED_SHARE
        unannotated = np.where(is_untied, level, np.maximum(running_on, in_reach))
        ways = np.minimum(np.column_stack([unspliced, unannotated]), level)
        found.append((own, np.full(len(own), row), np.minimum(1, ways / (value[:, None] + 1e-9))))
    own, rows, shares = (np.concatenate(column) for column in zip(*found, strict=True))
    return own, rows, shares
