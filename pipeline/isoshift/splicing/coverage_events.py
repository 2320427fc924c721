"""Transcript ends, which show only as steps in coverage."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from isoshift.splicing.event import FAR_LEFT, NOWHERE, Edit, Event, Measure, Span, mirror, mirrored
from isoshift.splicing.graph import Graph, Node, all_of
from isoshift.splicing.junction_events import ALIKE, END_KINDS
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind, Tie

STEPS_A_SIDE = 2
LEAST_STEP = 0.2
"""Of the coverage. Smaller steps are everywhere in real libraries."""
NEARBY = 1500
"""Bases on the inner side of a step that measure all the transcripts that reach it."""
FAINTEST_END = 0.03
"""Of the gene's level. Flanks with less coverage hold no transcript worth the name."""


def end_events(graph: Graph, spliced: list[Event]) -> list[Event]:
    """Among the tiles whose coverage none of the `spliced` events moves."""
    taken = _moved_by(graph, spliced)
    tiles = [tile for tile in _transcribed(graph) if tile.feature not in taken]
    left, right = (
        [_fork(event) for event in spliced if event.exact == exact]
        for exact in ((False, True), (True, False))
    )
    from_right = _left_ends(
        graph.mirrored, [tile.mirrored for tile in tiles[::-1]], list(map(mirror, right))
    )
    return [*_left_ends(graph, tiles, left), *mirrored(list(from_right))]


def _moved_by(graph: Graph, spliced: list[Event]) -> set[int]:
    coverage = {junction.feature: junction.coverage for junction in graph.junctions}
    taken: set[int] = set()
    for event in spliced:
        first, second = (
            sum(coverage.get(f, 0) for f in own) for own in (event.first, event.second)
        )
        if not all(event.exact):
            # The commoner of two terminal exons may have several ends of its own.
            taken.update(event.second if first > second else event.first)
        elif second > FAINTEST_END * graph.level:
            spans = [event.span, event.rival][: 1 + (event.kind == EventKind.EXCLUSIVE_EXONS)]
            taken.update(tile.feature for span in spans for tile in graph.overlapping(*span))
    return taken


def _fork(event: Event) -> Span:
    """The longer intron of an event of terminal exons."""
    sites = *event.rival, event.span[event.exact[1]]
    return min(sites), max(sites)


def _transcribed(graph: Graph) -> list[Node]:
    """The exons, and as much of the flanks as runs on from them."""
    tiles, least = graph.tiles, max(FAINTEST_END * graph.level, graph.background)

    def runs_on(tile: Node, inner: Node) -> bool:
        return not tile.masked and least < tile.coverage < ALIKE * inner.coverage

    exonic = [index for index, tile in enumerate(tiles) if tile.kind == Kind.EXON]
    first, last = min(exonic, default=0), max(exonic, default=-1)
    while first > 0 and runs_on(tiles[first - 1], tiles[first]):
        first -= 1
    while 0 < last + 1 < len(tiles) and runs_on(tiles[last + 1], tiles[last]):
        last += 1
    return [
        tile for tile in tiles[first : last + 1] if tile.kind != Kind.INTRON and not tile.masked
    ]


def _left_ends(graph: Graph, tiles: list[Node], forks: list[Span]) -> Iterator[Event]:
    """The clearest step up, and then the clearest on its outer side."""
    bases = [0, *accumulate(tile.end - tile.start for tile in tiles)]
    reads = [0, *accumulate(tile.coverage * (tile.end - tile.start) for tile in tiles)]
    annotated = {own[0][0] for own in graph.transcripts}

    def covered(count: int) -> float:
        """Coverage rises over a fragment's length from any start, which is no step."""
        rising = min(bases[count], graph.fragment_length)
        return bases[count] - rising + rising**2 / (2 * graph.fragment_length)

    def clarity(cut: int, last: int) -> float:
        """The likelihood ratio of a step in a Poisson rate, to second order."""
        outer, inner = covered(cut), covered(last) - covered(cut)
        low, high = reads[cut] / outer, (reads[last] - reads[cut]) / inner
        is_step = 0 < low < (1 - LEAST_STEP) * high
        prior = 1 + (tiles[cut].start in annotated)
        return is_step * prior * (high**0.5 - low**0.5) ** 2 / (1 / outer + 1 / inner)

    stop = len(tiles)
    for _ in range(STEPS_A_SIDE):
        ends = ((cut, min(stop, bisect_left(bases, bases[cut] + NEARBY))) for cut in range(1, stop))
        score, cut, last = max(((clarity(*own), *own) for own in ends), default=(0, 0, 0))
        if not score:
            return
        span, stop = (tiles[0].start, tiles[cut - 1].end), cut
        is_spliced = any(span[0] < j.start < j.end <= tiles[cut].start for j in graph.junctions)
        flank = [tile[:2] for tile in tiles[:cut] if tile.kind != Kind.EXON]
        is_known = any(tiles[cut - 1].start < start < tiles[cut].end for start in annotated)
        # Where junctions show two terminal exons, the step between exons is that event again.
        is_repeat = any(start < tiles[cut].start <= end for start, end in forks)
        yield Event(
            END_KINDS[graph.strand] if is_spliced else EventKind.UTR_LENGTH,
            span,
            all_of(tiles[:cut]),
            all_of(tiles[cut:last]),
            Measure.RATIO,
            (False, False),
            (bool(flank) or not is_known) if annotated else None,
            Tie.ADJACENT if flank else Tie.ANNOTATION,
            rival=(tiles[cut].start, tiles[cut].start + 1),
            edits=(Edit(NOWHERE, tuple(flank)), Edit((FAR_LEFT, tiles[cut].start))),
            places=int(is_repeat and span[1] < tiles[cut].start),
        )
