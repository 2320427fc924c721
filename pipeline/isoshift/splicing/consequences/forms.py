"""The two forms of an event, as pieces of transcripts, and who has each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from typing import NamedTuple

from isoshift.splicing.consequences.transcripts import Gene, Transcript, bits
from isoshift.splicing.event import FAR_LEFT, Span, joined
from isoshift_schemas.event_tables import EventKind

Support = dict[Span, float]
"""Introns, each with its reads, or else with the number of transcripts that have it."""

RAREST_MATCH = 0.25
"""Forms are given the same flanks, unless the junctions to those are rarer than this."""
UNANNOTATED_FLANK = 30
"""Bases beside a splice site that stand for an exon whose other end is unknown."""
STEP_ERROR = 200
"""How far a step in coverage may be from the transcript end that makes it."""


class Outline(NamedTuple):
    """What the catalogue says of an event. Tables of events or exons give no junctions."""

    kind: EventKind
    span: Span
    rival: Span
    exact: tuple[bool, bool]
    included: Support
    excluded: Support
    listed: tuple[list[Span], ...] = ()
    """The exons of each form, if a table gives them."""


@dataclass(frozen=True, slots=True)
class Form:
    extent: Span
    """Where a flanking exon follows, this takes in one base of it."""
    introns: list[Span]
    transcripts: int
    listed: Sequence[Span] = ()

    @property
    def exons(self) -> list[Span]:
        bounds = [self.extent[0], *(site for own in self.introns for site in own), self.extent[1]]
        return list(zip(bounds[::2], bounds[1::2], strict=True))

    def with_flanks(self, gene: Gene) -> int:
        """Those of its transcripts that join it to the same flanking exons."""
        return reduce(and_, map(gene.with_intron, self.introns), self.transcripts)

    def within(self, transcript: Transcript) -> Transcript:
        """The transcript with this form in place of whatever it has there."""
        left, right = self.extent
        before = [(start, min(end, left)) for start, end in transcript.exons if start < left]
        after = [(max(start, right), end) for start, end in transcript.exons if end > right]
        return Transcript(transcript.name, joined([*before, *self.exons, *after]))


@dataclass(frozen=True, slots=True)
class Change:
    span: Span
    """Where the forms differ."""
    forms: tuple[Form, ...]
    """Inclusion, and then exclusion if it has a sequence of its own."""
    flanks: tuple[bool, bool]
    """Whether the forms go on into an exon on the 5' side, and on the 3' side."""

    @property
    def is_internal(self) -> bool:
        """Whether both forms are known to the base, and either could replace the other."""
        return len(self.forms) == 2 and all(self.flanks)


def change_of(event: Outline, gene: Gene) -> Change:
    """Goes by an event's shape, since a gene without a strand has events without a kind."""
    span, rival, has_rival = event.span, event.rival, event.rival[0] < event.rival[1]
    change = None
    if event.listed:
        change = _as_listed(event, gene)
    elif span in event.included:
        change = Change(span, (_spliced([span], gene.with_intron(span)),), (True, True))
    elif not all(event.exact):
        if has_rival:
            change = _terminal_exons(event, gene) if any(event.exact) else _step(event, gene)
    elif event.kind == EventKind.INTRON_RETENTION or span in event.excluded:
        change = _retention(span, gene)
    elif has_rival and event.kind == EventKind.EXCLUSIVE_EXONS:
        change = _exclusive_exons(event, gene)
    elif has_rival:
        change = _moved_site(span, rival, gene)
    elif event.kind == EventKind.CASSETTE_EXON or span in gene.exons:
        change = _cassette(event, gene)
    middle = sum(span) // 2
    return change or Change(
        span, (Form(span, [], gene.with_exon_over(middle, middle + 1)),), (False, False)
    )


def flanking_exon(gene: Gene, form: Form, side: int, template: int = 0) -> Span | None:
    """The known exon that a form goes on into, up to where the form takes over."""
    base = form.extent[side] - side
    listed = [exon for exon in form.listed if exon[0] <= base < exon[1]]
    exon = (
        listed[0]
        if listed
        else gene.exon_at(base, template & form.transcripts, form.transcripts, template)
    )
    return exon and ((base, exon[1]) if side else (exon[0], base + 1))


def with_flank(gene: Gene, form: Form, side: int, template: int = 0) -> Form:
    base = form.extent[side] - side
    guess = (base, base + UNANNOTATED_FLANK) if side else (base + 1 - UNANNOTATED_FLANK, base + 1)
    flank = flanking_exon(gene, form, side, template) or guess
    return replace(form, extent=_hull(form.extent, flank))


def _hull(one: Span, other: Span) -> Span:
    return min(one[0], other[0]), max(one[1], other[1])


def _spliced(introns: list[Span], transcripts: int) -> Form:
    return Form((introns[0][0] - 1, introns[-1][1] + 1), introns, transcripts)


def _internal(span: Span, inclusion: Form, exclusion: Form) -> Change:
    """Forms that reach different flanks differ in all that lies between those."""
    (left, right), (other_left, other_right) = inclusion.extent, exclusion.extent
    start = span[0] if left == other_left else min(left, other_left) + 1
    end = span[1] if right == other_right else max(right, other_right) - 1
    return Change((start, end), (inclusion, exclusion), (True, True))


def _strongest(introns: Support) -> Span:
    return max(introns, key=introns.__getitem__)


def _annotated(gene: Gene) -> Support:
    return {intron: own.bit_count() for intron, own in gene.introns.items()}


def _sides(span: Span, introns: Support) -> tuple[Support, Support]:
    """Those that lead into a stretch, and those that lead out of it."""
    return (
        {own: reads for own, reads in introns.items() if own[1] == span[0]},
        {own: reads for own, reads in introns.items() if own[0] == span[1]},
    )


def _exon_run(span: Span, left: Span, right: Span, introns: Support, gene: Gene) -> Form:
    """One exon, or several that the strongest junctions join. Any flanks will do for a holder."""
    inner: list[Span] = []
    for start, end in sorted(introns, key=introns.__getitem__, reverse=True):
        if span[0] < start and end < span[1] and all(end < a or b < start for a, b in inner):
            inner.append((start, end))
    holders = reduce(and_, map(gene.with_intron, inner), gene.everything)
    for start, end in (span[0] - 1, span[0]), (span[1], span[1] + 1):
        holders &= gene.with_intron_over(start, end)
    holders &= gene.with_exon_over(span[0], span[0] + 1) & gene.with_exon_over(span[1] - 1, span[1])
    if inner and holders:
        # The commonest form of each exon may add up to a run that no transcript has.
        runs = (gene[bit].introns for bit in bits(holders))
        inner = min(([(a, b) for a, b in own if span[0] < a < span[1]] for own in runs), key=len)
    inner.sort()
    for exon in Form(span, inner, 0).exons:
        holders &= gene.exons.get(exon, 0)
    return _spliced([left, *inner, right], holders)


def _cassette(event: Outline, gene: Gene) -> Change | None:
    span = event.span
    lefts, rights = _sides(span, event.included or _annotated(gene))
    skips = event.excluded or _annotated(gene)
    skips = {own: reads for own, reads in skips.items() if own[0] < span[0] and span[1] < own[1]}
    matches = {
        own: min(reads, lefts.get((own[0], span[0]), 0), rights.get((span[1], own[1]), 0))
        for own, reads in skips.items()
    }
    if not skips and not (lefts and rights):
        return None
    if any(matches.values()) or not (lefts and rights):
        skip = _strongest(matches if any(matches.values()) else skips)
    else:
        skip = _strongest(lefts)[0], _strongest(rights)[1]
    left, right = (skip[0], span[0]), (span[1], skip[1])
    if event.excluded and lefts and rights:
        best = min(max(own.values()) for own in (lefts, rights, skips))
        if matches.get(skip, 0) < RAREST_MATCH * best:
            left, right, skip = map(_strongest, (lefts, rights, skips))
    inclusion = _exon_run(span, left, right, event.included, gene)
    return _internal(span, inclusion, _spliced([skip], gene.with_intron_over(*span)))


def _exclusive_exons(event: Outline, gene: Gene) -> Change:
    spans, supports = (event.span, event.rival), (event.included, event.excluded)
    sides = list(map(_sides, spans, supports))
    flanks = [_to_one_flank(sides[0][side], sides[1][side], side) for side in (0, 1)]
    forms = []
    for span, other, introns, left, right in zip(
        spans, spans[::-1], supports, *flanks, strict=True
    ):
        form = _exon_run(span, left, right, introns, gene)
        forms.append(replace(form, transcripts=form.transcripts & gene.with_intron_over(*other)))
    return _internal(_hull(*spans), *forms)


def _to_one_flank(ours: Support, theirs: Support, side: int) -> tuple[Span, Span]:
    """An intron of each, with a shared outer end if that is common enough."""
    pairs = {(a, b): min(ours[a], theirs[b]) for a in ours for b in theirs}
    return max(
        pairs, key=lambda own: pairs[own] * (1 if own[0][side] == own[1][side] else RAREST_MATCH)
    )


def _retention(span: Span, gene: Gene) -> Change:
    spliced = _spliced([span], gene.with_intron(span))
    return _internal(span, Form(spliced.extent, [], gene.with_exon_over(*spliced.extent)), spliced)


def _moved_site(span: Span, longer: Span, gene: Gene) -> Change:
    is_donor = span[0] == longer[0]
    shorter = (span[1], longer[1]) if is_donor else (longer[0], span[0])
    exclusion = _spliced([longer], gene.with_intron(longer))
    runs_on = gene.with_exon_over(span[0] - is_donor, span[1] + (not is_donor))
    return _internal(
        span, Form(exclusion.extent, [shorter], gene.with_intron(shorter) & runs_on), exclusion
    )


def _as_listed(event: Outline, gene: Gene) -> Change:
    """A table's exons give the introns that reads would have given."""
    one, other = event.listed
    included, excluded = (dict.fromkeys(Transcript("", own).introns, 1.0) for own in event.listed)
    event = event._replace(included=included, excluded=excluded, listed=())
    if len(one) == len(other) == 3:
        event = event._replace(span=one[1], rival=other[1])
    elif len(one) == len(other):
        event = event._replace(rival=_strongest(excluded))
    change = change_of(event, gene)
    forms = (
        replace(form, transcripts=form.with_flanks(gene), listed=own)
        for form, own in zip(change.forms, (one, other), strict=False)
    )
    return replace(change, forms=tuple(forms))


def _terminal(site: int, outer: int, inclusion: Form, exclusion: Form) -> Change:
    """The forms differ in everything beyond the `site`, on the `outer` side."""
    span = (site, -FAR_LEFT) if outer else (FAR_LEFT, site)
    return Change(span, (inclusion, exclusion), (bool(outer), not outer))


def _terminal_exons(event: Outline, gene: Gene) -> Change:
    span, rival, outer = event.span, event.rival, int(event.exact[0])
    site, own_site = rival[1 - outer], span[1 - outer]
    extent = _hull(span, (site - outer, site - outer + 1))
    if own_site != site:
        intron = min(site, own_site), max(site, own_site)
        inclusion = Form(extent, [intron], gene.with_intron(intron))
    else:
        ends_inside = gene.where(lambda own: rival[0] < own.exons[-outer][outer] < rival[1])
        inclusion = Form(extent, [], gene.with_exon_over(site - 1, site + 1) & ends_inside)
    exclusion = with_flank(gene, _spliced([rival], gene.with_intron(rival)), outer)
    return _terminal(site, outer, inclusion, exclusion)


def _step(event: Outline, gene: Gene) -> Change:
    """`rival` is the first base on the inner side of a step in coverage."""
    span, inside, outer = event.span, event.rival, int(event.rival[0] < event.span[0])
    site, outward, extent = inside[outer], 2 * outer - 1, _hull(event.span, event.rival)
    reach = [outward * (own.exons[-outer][outer] - site) for own in gene.transcripts]
    half = (span[1] - span[0]) / 2
    longer = sum(1 << number for number, own in enumerate(reach) if own > half)
    longer &= gene.with_exon_over(*inside)
    shorter = sum(
        1 << number
        for number, own in enumerate(reach)
        if -STEP_ERROR <= own <= min(half, STEP_ERROR)
    )
    model = next(bits(longer or gene.with_exon_over(*inside)), 0)
    introns = (
        [(a, b) for a, b in gene[model].introns if extent[0] < a and b < extent[1]] if model else []
    )
    return _terminal(site, outer, Form(extent, introns, longer), Form(inside, [], shorter))
