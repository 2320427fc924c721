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
from isoshift.splicing.event import NOWHERE, Edit, Event, Measure, Span, joined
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
    is_annotated: list[bool]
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
    order = np.argsort(-abundance, kind="stable")
    order = order[abundance[order] > FAINTEST * abundance.sum()]
    is_annotated = [list(distinct[index]) in graph.transcripts for index in order]
    return Isoforms(abundance[order], is_annotated, placements[order], lengths[order])


def isoform_pairs(isoforms: Isoforms, graph: Graph, reads: np.ndarray) -> Iterator[Event]:
    """All that tells two isoforms apart, as one event.

    Of unannotated ones, only those that differ by splicing and at several places say more than
    the events do alone.
    """
    if len(isoforms.abundance) < 2:
        return
    nodes = sorted(node for node in (*graph.tiles, *graph.junctions) if not node.masked)
    features = np.array([node.feature for node in nodes], int)
    is_junction = np.array([node.kind == Kind.JUNCTION for node in nodes], bool)
    has = (
        isoforms.effective_lengths[:MOST_COMPARED, features - isoforms.placements["feature"][0, 0]]
        > 0
    )
    reads = reads[features]
    for one, other in combinations(range(len(has)), 2):
        own, others, shared = has[one] & ~has[other], has[other] & ~has[one], has[one] & has[other]
        differs = (own | others)[has[one] | has[other]]
        places = int(np.count_nonzero(differs[1:] & ~differs[:-1]) + differs[:1].sum())
        novel = not (isoforms.is_annotated[one] and isoforms.is_annotated[other])
        if places < 1 + novel or (novel and not is_junction @ (own | others)):
            continue
        # Where one isoform has little of its own, the shared reads measure it better.
        psi = 1 / (1 + isoforms.abundance[other] / isoforms.abundance[one])
        choices = [
            (own, others, psi * (1 - psi), Measure.SHARE),
            (own, others | shared, psi, Measure.RATIO),
            (others, own | shared, 1 - psi, Measure.RATIO),
        ]
        first, second, _, measure = min(
            choices,
            key=lambda c: c[2] ** 2 * (1 / (reads @ c[0] + 1e-9) + 1 / (reads @ c[1] + 1e-9)),
        )
        sides = [dict.fromkeys(features[side].tolist(), 1.0) for side in (first, second)]
        yield Event(
            EventKind.ISOFORM_SWITCH,
            NOWHERE,
            sides[0],
            sides[1],
            measure,
            novel=novel,
            places=places,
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
