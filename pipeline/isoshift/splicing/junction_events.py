"""The events that a gene's junctions show."""

from collections.abc import Iterator

from isoshift.splicing.event import FAR_LEFT, NOWHERE, Edit, Event, Measure, Members, Span, mirrored
from isoshift.splicing.graph import Graph, Node, all_of, alternatives, mean_coverage, total
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind, Tie

LONGEST_NOVEL_EXON = 600
"""Over 95% of internal exons are shorter. A longer one must show in the coverage."""
LONGEST_COVERED_EXON = 2400
"""How far an unannotated exon is followed through the coverage."""
SHORTEST_DETOUR = 80
"""Two sites that are closer leave no room for a gap and an exon between them."""
ALIKE = 4
"""Along one transcript, coverage varies by up to this factor through sequence bias alone."""

SITE_KINDS = {1: EventKind.ALT_DONOR, -1: EventKind.ALT_ACCEPTOR, 0: EventKind.OTHER}
END_KINDS = {1: EventKind.ALT_FIRST_EXON, -1: EventKind.ALT_LAST_EXON, 0: EventKind.OTHER}


def junction_events(graph: Graph) -> list[Event]:
    if not graph.junctions:
        return []
    events = [*_skipped_exons(graph), *_unspliced_introns(graph), *_rival_sites(graph)]
    if len(graph.leaving) < len(graph.junctions):
        events += mirrored(list(_rival_sites(graph.mirrored)))
    return events


def _internal_exons(graph: Graph) -> list[Span]:
    """Of overlapping forms the commonest stands for the exon; the others are moved splice sites."""

    def sides(span: Span) -> list[float]:
        return sorted([total(graph.entering[span[0]]), total(graph.leaving[span[1]])])

    def is_exon(start: int, end: int) -> bool:
        fewer, more = sides((start, end))
        if ALIKE * fewer < more or any(
            start < j.start and ALIKE * j.coverage > more for j in graph.entering_within(start, end)
        ):
            return False
        return end - start <= LONGEST_NOVEL_EXON or _is_covered(graph, (start, end), more)

    known = {e for e in graph.exons if e[0] in graph.entering and e[1] in graph.leaving}
    free_ends = graph.leaving.keys() - {end for _, end in known}
    novel = {
        (start, end)
        for start in graph.entering.keys() - {start for start, _ in known}
        for end in free_ends
        if 0 < end - start <= LONGEST_COVERED_EXON and is_exon(start, end)
    }
    exons: list[Span] = []
    for exon in sorted(known | novel, key=lambda span: (-sides(span)[0], span[1] - span[0], span)):
        if not any(exon[0] < other[1] and other[0] < exon[1] for other in exons):
            exons.append(exon)
    return sorted(exons)


def _is_covered(graph: Graph, span: Span, coverage: float) -> bool:
    """Whether transcripts with this coverage could run through all of a stretch."""
    filled = graph.filled(*span, coverage)
    return bool(filled) and ALIKE * min(filled) >= 1 and 2 * sum(filled) >= len(filled)


def _skipped_runs(graph: Graph) -> list[tuple[tuple[Span, ...], list[Node]]]:
    """Exons that are skipped together, and the junctions that pass over all of them."""
    runs: list[tuple[tuple[Span, ...], list[Node]]] = []
    skipping = [j for j in graph.junctions if graph.entering_within(j.start, j.end)]
    for exon in _internal_exons(graph) if skipping else ():
        over = [j for j in skipping if j.start < exon[0] and exon[1] < j.end]
        if runs and graph.entering[exon[0]][0].start == runs[-1][0][-1][1]:
            both = [junction for junction in over if junction in runs[-1][1]]
            if ALIKE * (total(over) + total(runs[-1][1]) - 2 * total(both)) < total(both):
                runs[-1] = ((*runs[-1][0], exon), both)
                continue
        if over:
            runs.append(((exon,), over))
    return runs


def _skipped_exons(graph: Graph) -> Iterator[Event]:
    runs = _skipped_runs(graph)
    while runs:
        exons, over = runs.pop(0)
        span, own = (exons[0][0], exons[-1][1]), _exon_members(graph, exons)
        sides = graph.entering[span[0]][0], graph.leaving[span[1]][0]
        if runs and _are_exclusive(graph, span, over, *runs[0]):
            others, _ = runs.pop(0)
            rival = others[0][0], others[-1][1]
            yield Event(
                EventKind.EXCLUSIVE_EXONS,
                span,
                own,
                _exon_members(graph, others),
                novel=graph.is_novel(*sides, over[0], graph.leaving[rival[1]][0]),
                rival=rival,
                edits=(Edit(rival, exons), Edit(span, others)),
            )
        else:
            novel, edits = graph.is_novel(*sides, over[0]), (Edit(span, exons), Edit(over[0][:2]))
            kind = EventKind.CASSETTE_EXON
            yield Event(kind, span, own, alternatives(over), novel=novel, edits=edits)


def _exon_members(graph: Graph, exons: tuple[Span, ...]) -> Members:
    members = alternatives(graph.entering[exons[0][0]])
    for start, end in exons:
        leaving = graph.leaving[end]
        members |= graph.stretch(start, end, total(leaving)) | alternatives(leaving)
    return members


def _are_exclusive(
    graph: Graph, span: Span, over: list[Node], others: tuple[Span, ...], over_others: list[Node]
) -> bool:
    """Whether nearly every transcript that skips one of them has the other, and few have both."""
    entering, leaving = graph.entering[others[0][0]], graph.leaving[span[1]]
    neither = total(junction for junction in over if junction in over_others)
    both = total(junction for junction in leaving if junction in entering)
    is_paired = over[0] in entering and over_others[0] in leaving
    return is_paired and ALIKE * (neither + both) < min(total(entering), total(leaving))


def _unspliced_introns(graph: Graph) -> Iterator[Event]:
    """Retained introns, and transcripts that begin or end inside an intron."""
    for junction in graph.junctions:
        span = junction[:2]
        if not graph.leaving[span[0]][0] == junction == graph.entering[span[1]][0]:
            continue
        # Beyond a rival splice site, coverage is that of the exon which the site belongs to.
        core = -_first_rival(graph.mirrored, junction.mirrored), _first_rival(graph, junction)
        tiles = [tile for tile in graph.within(*core) if not tile.masked]
        if core != span and not tiles:
            continue
        is_known = graph.in_one_exon(span[0] - 1, span[1] + 1)
        novel = graph.is_novel(junction) or (not is_known if graph.transcripts else None)
        kind = EventKind.CASSETTE_EXON if graph.is_supertranscript else EventKind.INTRON_RETENTION
        edits = Edit(span, (span,)), Edit(span)
        if not tiles:
            if exonic := _exon_around(graph, span):
                spliced, measure = all_of([junction]), Measure.REMAINDER
                yield Event(kind, span, exonic, spliced, measure, novel=novel, edits=edits)
        elif is_known or ALIKE * min(tile.coverage for tile in tiles) > mean_coverage(tiles):
            yield Event(kind, span, all_of(tiles), all_of([junction]), novel=novel, edits=edits)
        elif core == span and max(tiles[0].coverage, tiles[-1].coverage) > ALIKE * graph.background:
            yield from _start_in_intron(graph, junction)
            yield from mirrored(list(_start_in_intron(graph.mirrored, junction.mirrored)))


def _first_rival(graph: Graph, junction: Node) -> int:
    """Where the first exon starts that junctions enter inside this one's intron, or at its end."""
    inside = graph.entering_within(junction.start, junction.end)
    sites = (j.end for j in inside if ALIKE**2 * total(graph.entering[j.end]) > junction.coverage)
    return min(sites, default=junction.end)


def _exon_around(graph: Graph, intron: Span) -> Members:
    """What measures all transcripts at an intron that is too short to have a tile of its own."""
    holders = [tile for tile in graph.overlapping(*intron) if tile.kind == Kind.EXON]
    if not holders:
        return {}
    # The tiles that hold the intron lack the spliced transcripts' reads there.
    near = graph.overlapping(holders[0].start - 1, holders[-1].end + 1)
    beside = [tile for tile in near if tile.kind == Kind.EXON and tile not in holders]
    return all_of(beside) or all_of(holders)


def _start_in_intron(graph: Graph, junction: Node) -> Iterator[Event]:
    tiles = graph.within(junction.start, junction.end)
    own = _run_left(tiles, tiles[-1].coverage)
    if len(own) == len(tiles) or any(tile.masked for tile in own):
        return
    span, rest = (own[0].start, junction.end), mean_coverage(tiles[: -len(own)])
    is_spliced = any(span[0] <= site < span[1] for site in (*graph.leaving, *graph.entering))
    # A transcript that runs on from the exon is at its fullest beside it, and an island is not.
    is_attached = 2 * own[-1].coverage > max(tile.coverage for tile in own)
    if is_attached and not is_spliced and mean_coverage(own) > ALIKE * max(graph.background, rest):
        yield Event(
            END_KINDS[graph.strand],
            span,
            all_of(own),
            all_of([junction]),
            exact=(False, True),
            novel=not graph.in_one_exon(span[1] - 1, span[1] + 1) if graph.transcripts else None,
            tie=Tie.ADJACENT,
            rival=junction[:2],
            edits=(Edit((FAR_LEFT, span[1]), (span,)),),
        )


def _run_left(tiles: list[Node], coverage: float) -> list[Node]:
    """The last tiles, as far back as they could belong to transcripts with this coverage."""
    first = len(tiles)
    while first and coverage <= ALIKE * tiles[first - 1].coverage:
        first -= 1
    return tiles[first:]


def _rival_sites(graph: Graph) -> Iterator[Event]:
    """Junctions with one right end: a splice site has moved, or another terminal exon is used."""
    for major, *minors in graph.entering.values():
        for minor in minors:
            outer, inner = sorted((major, minor))
            span, novel = (outer.start, inner.start), graph.is_novel(outer, inner)
            if ALIKE * total(graph.entering_within(*span)) > inner.coverage:
                continue  # The inner site ends a cassette exon.
            is_covered = _is_covered(graph, span, inner.coverage)
            is_first = any(own[0][1] == inner.start for own in graph.transcripts)
            is_near = span[1] - span[0] < SHORTEST_DETOUR
            if is_near or graph.in_one_exon(span[0] - 1, span[1]) or (is_covered and not is_first):
                yield Event(
                    SITE_KINDS[graph.strand],
                    span,
                    all_of([inner]) | graph.stretch(*span, inner.coverage),
                    all_of([outer]),
                    novel=novel,
                    rival=outer[:2],
                    edits=(Edit(NOWHERE, (span,)), Edit(span)),
                )
            else:
                yield _terminal_exons(graph, outer, inner, novel)


def _terminal_exons(graph: Graph, outer: Node, inner: Node, novel: bool | None) -> Event:
    """It is named after the inner exon, unless only the outer one is novel."""
    forms = [
        (inner, *_exon_before(graph, inner, outer.start + 1)),
        (outer, *_exon_before(graph, outer, FAR_LEFT)),
    ]
    edits = tuple(Edit((FAR_LEFT, inner.end), (exon,)) for _, exon, _ in forms)
    if graph.is_novel(outer) and not graph.is_novel(inner):
        forms.reverse()
    (own, span, first), (rival, _, second) = forms
    first, second = all_of([own]) | first, all_of([rival]) | second
    kind, exact = END_KINDS[graph.strand], (False, True)
    return Event(kind, span, first, second, exact=exact, novel=novel, rival=rival[:2], edits=edits)


def _exon_before(graph: Graph, junction: Node, limit: int) -> tuple[Span, Members]:
    site, coverage = junction.start, junction.coverage
    starts = [start for start, end in graph.exons if end == site and start >= limit]
    exon = min(starts) if starts else _estimated_start(graph, junction, limit), site
    others = {t.feature for t in graph.overlapping(*exon) if t.coverage > ALIKE * coverage}
    members = graph.stretch(*exon, coverage)
    return exon, {feature: members[feature] for feature in members.keys() - others}


def _estimated_start(graph: Graph, junction: Node, limit: int) -> int:
    """An unannotated first exon is as long as the reads beside its junction can make it."""
    site, coverage = junction.start, junction.coverage
    tiles = graph.overlapping(max(limit, site - LONGEST_COVERED_EXON), site)
    if not tiles:
        return max(limit, site - SHORTEST_DETOUR)
    is_filled = _is_covered(graph, (tiles[-1].start, site), coverage)
    tiles = _run_left(tiles[:-1], coverage) * is_filled + tiles[-1:]
    reads = sum((t.coverage - graph.background) * (t.end - t.start + graph.margin) for t in tiles)
    length = reads / coverage - graph.margin
    # Coverage rises over a fragment's length from the start, so half of that goes unseen.
    unseen = min(length, graph.fragment_length / 2)
    length = min(length, site - tiles[0].start) + unseen
    return max(limit, site - int(max(length, SHORTEST_DETOUR)))
