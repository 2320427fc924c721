"""From some genes' counts to their events, and to where each feature's reads come from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from scipy import sparse

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.coverage import Coverage
from isoshift.splicing.coverage_events import end_events
from isoshift.splicing.event import Event
from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import PLACEMENT, Geometry, full_lengths, placed_lengths
from isoshift.splicing.graph import Graph, Node
from isoshift.splicing.isoforms import fit_isoforms, isoform_pairs
from isoshift.splicing.junction_events import junction_events
from isoshift.splicing.table_events import paired_events, switches


@dataclass(frozen=True)
class Structure:
    events: list[list[Event]]
    """Of each gene."""
    placements: np.ndarray
    """Of the features in the isoforms that have them."""
    sources: sparse.csr_array
    """(feature, placement): the share of the feature's reads that each one gives."""
    unspliced: np.ndarray
    """The share that comes from the gene's background."""
    effective_length: np.ndarray
    """Of each feature in an average library, less what transcript ends take away."""
    rows_are_parts: bool
    """Whether a table's rows are stretches of the gene, and not events or transcripts."""

    def library_lengths(self, counts: Counts, geometry: Geometry) -> np.ndarray:
        """(feature, sample): each library's effective lengths, over the average library's."""
        distinct, index = geometry.distinct()
        placed, full = (
            own / (own @ np.bincount(index) / len(index))[:, None]
            for own in (placed_lengths(self.placements, distinct), full_lengths(counts, distinct))
        )
        factors = self.sources @ placed + (1 - self.sources.sum(axis=1))[:, None] * full
        return factors.astype(np.float32)[:, index]


def find_structure(
    counts: Counts, coverage: Coverage, annotation: Annotation, geometry: Geometry
) -> Structure:
    usual, size = geometry.mean(), len(counts.features)
    found, placements, abundances = [], [np.zeros(0, PLACEMENT)], [np.zeros(0)]
    for gene, graph in enumerate(_graphs(counts, coverage, annotation, usual)):
        own = slice(*counts.bounds[gene : gene + 2])
        events = junction_events(graph)
        if counts.genes["is_table"][gene]:
            events += _table_events(counts, coverage, annotation, own)
        else:
            events += end_events(graph, events)
            isoforms = fit_isoforms(graph, events, counts.features[own], coverage, own, usual)
            events += isoform_pairs(isoforms, graph, coverage)
            has = isoforms.effective_lengths > 0
            placements.append(isoforms.placements[has])
            abundances.append(isoforms.abundance[has.nonzero()[0]])
        found.append(events)

    placed, abundance = np.concatenate(placements), np.concatenate(abundances)
    feature = placed["feature"]
    expected = abundance * placed_lengths(placed, usual)[:, 0]
    spliced = np.bincount(feature, expected, size)
    background = coverage.background[counts.owner] * coverage.full_length * ~counts.is_junction
    # Where no isoform lies, reads beyond the background have no known source.
    whole = (
        np.where(spliced > 0, spliced + background, np.maximum(background, coverage.reads)) + 1e-12
    )
    sources = sparse.csr_array(
        (expected / whole[feature], (feature, np.arange(len(feature)))), (size, len(feature))
    )
    unshortened = np.bincount(feature, abundance * placed_lengths(placed, usual, False)[:, 0], size)
    shortening = np.where(
        spliced > 0, (spliced + background) / (unshortened + background + 1e-12), 1
    )
    effective = coverage.full_length * shortening
    return Structure(
        found,
        placed,
        sources,
        background / whole,
        effective,
        annotation.has_stretches and not len(annotation.pairs),
    )


def _graphs(
    counts: Counts, coverage: Coverage, annotation: Annotation, usual: Geometry
) -> Iterator[Graph]:
    features = counts.features
    is_junction = counts.is_junction | (annotation.rows_are == "junctions") & (coverage.value > 0)
    columns = (
        features["start"] - 1,
        features["end"],
        coverage.value,
        np.arange(len(features)),
        features["kind"],
        features["masked"],
    )

    def by_gene(chosen: np.ndarray, key: np.ndarray) -> Iterator[list[Node]]:
        rows = np.flatnonzero(chosen)
        rows = rows[np.lexsort((key[rows], counts.owner[rows]))]
        nodes = list(map(Node, *(column[rows].tolist() for column in columns)))
        bounds = counts.owner[rows].searchsorted(np.arange(len(counts.genes) + 1)).tolist()
        return (nodes[first:last] for first, last in pairwise(bounds))

    exon_bounds = annotation.exons["gene"].searchsorted(counts.genes["number"][:, None] + [0, 1])
    margin = 0 if features["is_part"].any() else float(usual.read_length[0])
    pairs = zip(
        by_gene(counts.is_tile, features["start"]),
        by_gene(is_junction, -coverage.value),
        strict=True,
    )
    for gene, (tiles, junctions) in enumerate(pairs):
        exons = annotation.exons[["transcript", "start", "end"]][slice(*exon_bounds[gene])].tolist()
        yield Graph(
            tiles,
            junctions,
            [[(a - 1, b) for _, a, b in rows] for _, rows in groupby(exons, itemgetter(0))],
            int(counts.genes["strand"][gene]),
            float(coverage.level[gene]),
            float(coverage.background[gene]),
            margin,
            float(usual.fragment_length[0]),
        )


def _table_events(
    counts: Counts, coverage: Coverage, annotation: Annotation, own: slice
) -> list[Event]:
    if annotation.rows_are == "transcripts":
        return list(switches(range(own.start, own.stop), coverage.reads[own].tolist()))
    rows, pairs = counts.features["row"][own], annotation.pairs
    pairs = pairs[slice(*pairs[:, 0].searchsorted([rows[0], rows.max() + 1]))].copy()
    pairs[:, :2] += own.start - rows[0]
    return list(paired_events(pairs.tolist(), counts.features))
