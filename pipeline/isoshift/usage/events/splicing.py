"""The events that a gene's junctions allow, whatever the labels."""

import math
from collections.abc import Iterator

from isoshift.usage.events.event import Event, Span
from isoshift.usage.events.structure import Structure, mirror
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind, Tie

LONGEST_NOVEL_EXON = 600
BALANCE = 5
"""How many times more reads one side of an exon may have than the other."""
USUAL_FIRST_EXON, USUAL_LAST_EXON = 150, 400
SHORTEST_DETOUR = 80
"""Two sites that are closer leave no room for a gap and an exon between them."""
LONGEST_USUAL_MOVE = 200

SITE_KINDS = {1: EventKind.ALT_DONOR, -1: EventKind.ALT_ACCEPTOR, 0: EventKind.OTHER}
END_KINDS = {1: EventKind.ALT_FIRST_EXON, -1: EventKind.ALT_LAST_EXON, 0: EventKind.OTHER}


def spliced_events(gene: Structure) -> list[Event]:
    if not gene.junctions:
        return []
    events = [*_cassettes(gene), *_introns_in_exons(gene), *_rival_starts(gene)]
    ends_differ = len(gene.leaving) < len(gene.junctions)
    for event in _rival_starts(gene.mirrored()) if ends_differ else ():
        event.span, event.exact = mirror(event.span), event.exact[::-1]
        event.displaces = event.displaces and mirror(event.displaces)
        events.append(event)
    for event in events:
        if not gene.reaches_gene(*event.junctions):
            event.kind, event.tie = EventKind.OTHER, Tie.NONE
    return events


def _cassette(gene: Structure, span: Span) -> Event | None:
    """One exon, or a run of them, against the junctions that pass over it."""
    start, end = span
    over = [j for j in gene.junctions if gene.spans[j][0] < start and gene.spans[j][1] > end]
    if not over:
        return None
    entering, leaving = gene.entering[start], gene.leaving[end]
    part = dict.fromkeys(entering + leaving, 0.5)
    novel = gene.is_novel(entering[0], leaving[0], over[0])
    whole = part | dict.fromkeys(over, 1.0)
    kind, tie = EventKind.CASSETTE_EXON, Tie.SPLICED_READS
    return Event(
        kind, span, (True, True), novel, tie, part, whole, "junctions", tuple(part), tuple(over)
    )


def _cassettes(gene: Structure) -> Iterator[Event]:
    def reads(span: Span) -> tuple[float, float]:
        return gene.reads_of(gene.entering[span[0]]), gene.reads_of(gene.leaving[span[1]])

    def imbalance(span: Span) -> float:
        return max(reads(span)) / min(reads(span))

    exons = sorted(e for e in gene.exons if e[0] in gene.entering and e[1] in gene.leaving)
    free_ends = sorted(gene.leaving.keys() - {end for _, end in exons})
    for start in sorted(gene.entering.keys() - {start for start, _ in exons}):
        near = [(start, end) for end in free_ends if 0 < end - start <= LONGEST_NOVEL_EXON]
        if near and imbalance(best := min(near, key=imbalance)) <= BALANCE:
            exons.append(best)
    strongest: list[Span] = []
    # Of overlapping forms the commonest stands for the exon; the others are moved splice sites.
    for exon in sorted(exons, key=lambda span: -min(reads(span))):
        if not any(exon[0] == other[0] or exon[1] == other[1] for other in strongest):
            strongest.append(exon)
    spans = strongest + sorted(_runs_of_exons(gene, strongest))
    return filter(None, (_cassette(gene, span) for span in spans))


def _runs_of_exons(gene: Structure, exons: list[Span]) -> set[Span]:
    """From the first to the last of the exons that a junction passes over, if they are several."""
    end_of, start_of = dict(exons), {end: start for start, end in exons}
    runs = set()
    for junction in gene.junctions:
        left, right = gene.spans[junction]
        starts = [s for j in gene.leaving[left] if (s := gene.spans[j][1]) < right and s in end_of]
        ends = [e for j in gene.entering[right] if (e := gene.spans[j][0]) > left and e in start_of]
        if starts and ends and end_of[starts[0]] < start_of[ends[0]]:
            runs.add((starts[0], ends[0]))
    return runs


def _introns_in_exons(gene: Structure) -> Iterator[Event]:
    """Merging hides an intron that some annotated transcript retains, so it has no windows."""
    for junction in gene.junctions:
        start, end = span = gene.spans[junction]
        exon = gene.exon_at(start)
        if exon is None or end > exon[1] or gene.entries_within(start, end):
            continue
        if gene.leaving[start][0] != junction or gene.entering[end][0] != junction:
            continue
        windows = [
            window
            for window, (first, last) in enumerate(gene.spans[: gene.window_count])
            if exon[0] <= first and last <= exon[1] and gene.kinds[window] == Kind.EXON
        ]
        if not windows or any(start < site < end for site in gene.leaving):
            continue
        within = [w for w in windows if start <= gene.spans[w][0] and gene.spans[w][1] <= end]
        if within:
            part = dict.fromkeys(within, 1 / len(within))
            whole = part | {junction: 1.0}
        else:
            whole = {max(windows, key=gene.reads.__getitem__): 1.0}
            part = whole | {junction: -1.0}
        novel = gene.is_novel(junction) or not any(a < start and end < b for a, b in gene.exons)
        kind, tie = EventKind.INTRON_RETENTION, Tie.SPLICED_READS
        yield Event(kind, span, (True, True), novel, tie, part, whole, excluding=(junction,))


def _rival_starts(gene: Structure) -> Iterator[Event]:
    """Junctions with one right end: a splice site has moved, or another terminal exon is used."""
    for major, *minors in gene.entering.values():
        for minor in minors:
            outer, inner = sorted((major, minor), key=gene.spans.__getitem__)
            far, near = gene.spans[outer][0], gene.spans[inner][0]
            entries = gene.entries_within(far, near)
            if BALANCE * sum(gene.reads_of(gene.entering[e]) for e in entries) > gene.reads[inner]:
                continue  # The inner site ends a cassette exon.
            own, other = gene.exon_at(near), gene.exon_at(far)
            one_exon = any(start < far and near <= end for start, end in gene.exons)
            if one_exon or near - far < SHORTEST_DETOUR:
                yield _moved_site(gene, outer, inner)
                continue
            yield _terminal_exon(gene, outer, inner)
            if own is None or own == other:
                moved = _moved_site(gene, outer, inner)
                moved.log_prior = 3 * math.log(LONGEST_USUAL_MOVE / (near - far))
                yield moved


def _moved_site(gene: Structure, outer: int, inner: int) -> Event:
    span = gene.spans[outer][0], gene.spans[inner][0]
    return _contest(gene, SITE_KINDS[gene.strand], span, (True, True), inner, outer)


def _terminal_exon(gene: Structure, outer: int, inner: int) -> Event:
    """Of the two rivals, the one that the annotation lacks, or else the rarer."""
    own, rival = sorted((outer, inner), key=lambda j: (not gene.is_novel(j), gene.reads[j]))
    if _is_entered(gene, own):
        own, rival = inner, outer
    span, far = _exon_before(gene, own), gene.spans[outer][0]
    if own == inner:
        span = max(span[0], far + 1), span[1]
    event = _contest(gene, END_KINDS[gene.strand], span, (False, True), own, rival)
    event.displaces = (min(gene.spans)[0], far) if own == inner else (far, gene.spans[inner][0])
    return event


def _is_entered(gene: Structure, junction: int) -> bool:
    """Whether the exon before a junction is spliced into, and so is not terminal."""
    entering = gene.entering.get(_exon_before(gene, junction)[0], [])
    return BALANCE * gene.reads_of(entering) > gene.reads[junction]


def _exon_before(gene: Structure, junction: int) -> Span:
    site = gene.spans[junction][0]
    usual = USUAL_LAST_EXON if gene.strand < 0 else USUAL_FIRST_EXON
    annotated = [exon for exon in gene.exons if exon[1] == site]
    return min(annotated, default=(site - usual, site))


def _contest(
    gene: Structure, kind: EventKind, span: Span, exact: tuple[bool, bool], own: int, rival: int
) -> Event:
    part, whole, novel = {own: 1.0}, {own: 1.0, rival: 1.0}, gene.is_novel(own, rival)
    return Event(
        kind, span, exact, novel, Tie.SPLICED_READS, part, whole, "junctions", (own,), (rival,)
    )
