"""A few isoforms that together explain a gene's coverage.

They need not be the true ones. They say how far each feature lies from the ends of the
transcripts that have it, and which events go together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from scipy.optimize import nnls

from isoshift.splicing.coverage import Coverage
from isoshift.splicing.event import NOWHERE, Edit, Event, Span, joined
from isoshift.splicing.geometry import PLACEMENT, Geometry, placed_lengths
from isoshift.splicing.graph import Graph
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind

MOST_CANDIDATES, MOST_COMPARED = 60, 4
FAINTEST = 0.02
"""Of the gene's transcripts."""


@dataclass(frozen=True)
class Isoforms:
    abundance: np.ndarray
    """Of each, in units of coverage. The commonest is first."""
    is_annotated: np.ndarray
    placements: np.ndarray
    """(isoform, feature)"""
    effective_lengths: np.ndarray
    """(isoform, feature)"""


def fit_isoforms(
    graph: Graph,
    events: list[Event],
    features: np.ndarray,
    coverage: Coverage,
    own: slice,
    usual: Geometry,
) -> Isoforms:
    """Non-negative least squares on the annotated transcripts and their novel variants."""
    reads, full_lengths = coverage.reads[own], coverage.full_length[own]
    observed = {junction[:2] for junction in graph.junctions}

    def support(exons: list[Span]) -> tuple[int, int]:
        """Introns that have reads less those that have none, and then length."""
        introns = (1 if (a[1], b[0]) in observed else -1 for a, b in pairwise(exons))
        return sum(introns), sum(end - start for start, end in exons)

    merged = joined([tile[:2] for tile in graph.tiles if tile.kind == Kind.EXON])
    candidates = sorted(graph.transcripts or [merged], key=support, reverse=True)
    for event in (event for event in events if event.novel is not False):
        rarer = min(max(coverage.value[f] for f in side) for side in (event.first, event.second))
        if rarer > FAINTEST * graph.level + graph.background:
            candidates += (_edited(candidates[0], edit) for edit in event.edits)
    distinct = list(dict.fromkeys(map(tuple, filter(None, candidates))))[:MOST_CANDIDATES]
    placements = _place(distinct, features, graph.strand < 0)
    placements["feature"] = np.arange(own.start, own.stop)
    lengths = placed_lengths(placements.ravel(), usual).reshape(placements.shape)
    is_junction = features["kind"] == Kind.JUNCTION
    excess = reads - graph.background * full_lengths * ~is_junction
    weight = ~features["masked"] / np.sqrt(reads + FAINTEST * graph.level * full_lengths)
    abundance = nnls((lengths * weight).T, excess * weight, maxiter=20 * len(distinct))[0]
    is_annotated = np.array([list(own) in graph.transcripts for own in distinct])
    order = np.argsort(-abundance, kind="stable")
    order = order[abundance[order] > FAINTEST * abundance.sum()]
    return Isoforms(abundance[order], is_annotated[order], placements[order], lengths[order])


def isoform_pairs(isoforms: Isoforms, graph: Graph, coverage: Coverage) -> Iterator[Event]:
    """All that tells two isoforms apart, as one event.

    Each feature weighs by how much its reads would rise if transcripts of the one were turned into
    the other. Of unannotated isoforms, only those that differ by splicing and at several places
    say more than the events do alone.
    """
    nodes = [*graph.tiles, *graph.junctions]
    if len(isoforms.abundance) < 2 or not nodes:
        return
    start, _, _, features, kind, masked = np.array(nodes).T.astype(int)
    is_junction = kind == Kind.JUNCTION
    lengths = isoforms.effective_lengths[:, features - isoforms.placements["feature"][0, 0]] * (
        1 - masked
    )
    unspliced = graph.background * coverage.full_length[features] * ~is_junction
    expected, order = (
        isoforms.abundance @ lengths + unspliced + 1e-9,
        np.argsort(start, kind="stable"),
    )
    for one, other in combinations(range(min(len(lengths), MOST_COMPARED)), 2):
        has = lengths[[one, other]][:, order] > 0
        differs = (has[0] != has[1])[has.any(axis=0)]
        places = int(np.count_nonzero(differs[1:] & ~differs[:-1]) + differs[:1].sum())
        novel = not (isoforms.is_annotated[one] and isoforms.is_annotated[other])
        if places < 1 + novel or (novel and not is_junction[order] @ (has[0] != has[1])):
            continue
        weights = (
            lengths[one] / lengths[one].sum() - lengths[other] / lengths[other].sum()
        ) / expected
        sides = []
        for side in (np.maximum(weights, 0), np.maximum(-weights, 0)):
            side *= side @ expected / (side**2 @ expected + 1e-30)
            sides.append(
                dict(zip(features[side > 0].tolist(), side[side > 0].tolist(), strict=True))
            )
        psi = 1 / (1 + isoforms.abundance[other] / isoforms.abundance[one])
        yield Event(
            EventKind.ISOFORM_SWITCH,
            NOWHERE,
            sides[0],
            sides[1],
            novel=novel,
            places=places,
            psi=psi,
        )


def _edited(exons: list[Span], edit: Edit) -> list[Span]:
    left, right = edit.removed
    pieces = [piece for a, b in exons for piece in ((a, min(b, left)), (max(a, right), b))]
    return joined([span for span in (*pieces, *edit.added) if span[0] < span[1]])


def _place(transcripts: list[tuple[Span, ...]], features: np.ndarray, is_minus: bool) -> np.ndarray:
    """(transcript, feature), with the transcripts laid end to end on one axis."""
    sizes = list(map(len, transcripts))
    origin = np.arange(len(transcripts))[:, None] << 33
    exons = np.array([exon for own in transcripts for exon in own]) + origin.repeat(sizes, axis=0)
    edges, after = exons.ravel(), np.cumsum(exons[:, 1] - exons[:, 0])
    passed = np.column_stack([after - exons[:, 1] + exons[:, 0], after]).ravel()
    start, end = origin + features["start"] - 1, origin + features["end"]
    left, right = np.interp(start, edges, passed), np.interp(end, edges, passed)
    bounds = np.concatenate([[0], after[np.cumsum(sizes) - 1]])[:, None]
    following = np.minimum(edges.searchsorted(start), len(edges) - 2)
    is_spliced = (edges[following] == start) & (edges[following + 1] == end) & (following % 2 == 1)
    placements = np.zeros(start.shape, PLACEMENT)
    placements["is_part"] = features["is_part"]
    placements["is_junction"] = is_spliced & (features["kind"] == Kind.JUNCTION)
    placements["length"] = (right - left) * (features["kind"] != Kind.JUNCTION)
    distances = left - bounds[:-1], bounds[1:] - right
    placements["to_five_prime"], placements["to_three_prime"] = distances[:: -1 if is_minus else 1]
    return placements
