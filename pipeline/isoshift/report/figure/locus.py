"""Which stretch of a gene to show, and which of its junctions and transcripts."""

from dataclasses import dataclass
from itertools import pairwise

from isoshift.report.figure.subject import Junction, Subject, Transcript, View, overlap, within
from isoshift.splicing.event import Span, joined
from isoshift.splicing.junction_events import LONGEST_NOVEL_EXON
from isoshift_schemas.event_tables import EventKind

FAINTEST_ARC, FAINTEST_FLANK = 0.03, 0.1
"""Of a group's strongest junction: in view, and among those that reach the event."""
MOST_ARCS, MOST_TRANSCRIPTS = 60, 4
MARGIN = 40
"""Bases beyond the outer exons."""


@dataclass(frozen=True)
class Locus:
    span: Span
    arcs: list[Junction]
    """Those of the event first, and then by their reads."""
    annotated: set[Span] | None
    """The gene's introns, or None without an annotation."""
    transcripts: list[Transcript]
    novel: list[Span]
    """Stretches that are transcribed and in no annotated exon."""
    exons: list[Span]
    """All of the above, merged."""
    backbone: list[Span]
    """The same with the rest of the gene's best supported transcript."""


def find_locus(subject: Subject, view: View) -> Locus:
    gene, stretch = subject.gene, subject.stretch
    junctions = [j._replace(reads=[j.reads[g] for g in view.groups]) for j in gene.junctions]
    reads = {(j.start, j.end): sum(j.reads) for j in junctions}
    transcripts = gene.transcripts or _from_windows(subject)
    known = joined([exon for own in transcripts for exon in own.exons])
    support = {own.name: sum(reads.get(i, 0) for i in own.introns) for own in transcripts}
    ranked = sorted(transcripts, key=lambda own: (-support[own.name], -_coding_length(own)))
    main = ranked[0].exons if ranked else []

    if view.region:
        span = view.region
    elif stretch is None or view.whole_gene or view.diagnostics:
        assert gene.span is not None
        span = gene.span
    else:
        span = _around(stretch, junctions, main, transcripts, known)
    inside = [j for j in junctions if span[0] <= j.start and j.end <= span[1]]
    own = _strong([j for j in inside if stretch and _reaches(j, stretch)], FAINTEST_ARC)
    arcs = [*own, *(j for j in _strong(inside, FAINTEST_ARC) if j not in own)][:MOST_ARCS]
    novel = _novel_exons(arcs, known)
    shown = _transcripts(subject, ranked, span, arcs, reads)
    exons = joined([*novel, *(exon for each in shown for exon in each.exons)])
    if stretch and _is_novel_stretch(subject, [*known, *novel], arcs):
        novel.append(stretch)
        if subject.event and subject.event["event"] != EventKind.INTRON_RETENTION:
            exons = joined([*exons, stretch])
    annotated = {intron for each in gene.transcripts for intron in each.introns}
    exons = within(exons, span)
    return Locus(
        span,
        arcs,
        annotated if gene.transcripts else None,
        shown,
        novel,
        exons,
        joined(main + exons),
    )


def _from_windows(subject: Subject) -> list[Transcript]:
    """Without an annotation, the exon windows or bins stand for the gene."""
    windows = subject.gene.windows
    rows = zip(*(windows[name].tolist() for name in ("kind", "start", "end")), strict=True)
    exons = joined([(int(a), int(b)) for kind, a, b in rows if kind in ("exon", "feature")])
    is_junctions = bool(subject.gene.junctions) and "feature" in windows["kind"]
    return [] if is_junctions or not exons else [Transcript("Counted exons", exons, None)]


def _coding_length(transcript: Transcript) -> int:
    return transcript.coding[1] - transcript.coding[0] if transcript.coding else 0


def _reaches(junction: Junction, stretch: Span) -> bool:
    return junction.start <= stretch[1] and stretch[0] <= junction.end


def _strong(junctions: list[Junction], share: float) -> list[Junction]:
    """Groups are judged apart, since one may express the gene far more. The strongest first."""
    floors = [share * max(reads) for reads in zip(*(j.reads for j in junctions), strict=True)]
    kept = [j for j in junctions if any(r > f for r, f in zip(j.reads, floors, strict=True))]
    return sorted(kept, key=lambda junction: -sum(junction.reads))


def _around(
    stretch: Span,
    junctions: list[Junction],
    main: list[Span],
    transcripts: list[Transcript],
    known: list[Span],
) -> Span:
    """The event, its junctions, and the exon on each side."""
    own = _strong([j for j in junctions if _reaches(j, stretch)], FAINTEST_FLANK)
    low, high = min([stretch[0], *(j.start for j in own)]), max([stretch[1], *(j.end for j in own)])
    annotated = [exon for transcript in transcripts for exon in transcript.exons]
    before = max((exon for exon in annotated if exon[1] == low), default=(0, 0))
    after = min((exon for exon in annotated if exon[0] == high), default=(0, 0))
    exons = joined([*main, before, after, *_novel_exons(_strong(junctions, FAINTEST_ARC), known)])
    for _ in range(2):
        low = max((start for start, _ in exons if start < low), default=low)
        high = min((end for _, end in exons if end > high), default=high)
        if len(within(exons, (low, high))) > 1:
            break
    return max(0, low - MARGIN), high + MARGIN


def _novel_exons(junctions: list[Junction], known: list[Span]) -> list[Span]:
    """Where spliced reads arrive, and leave again soon after, outside the annotated exons."""
    sites = sorted({site for j in junctions for site in ((j.start, False), (j.end, True))})
    spans = [(a, b) for (a, opens), (b, again) in pairwise(sites) if opens and not again]
    return [s for s in spans if s[1] - s[0] <= LONGEST_NOVEL_EXON and not within(known, s)]


def _is_novel_stretch(subject: Subject, exons: list[Span], arcs: list[Junction]) -> bool:
    event, stretch = subject.event, subject.stretch
    assert event and stretch
    holds_intron = any(stretch[0] < j.start and j.end < stretch[1] for j in arcs)
    is_named = event["novel"] and event["event"] != EventKind.OTHER
    return bool(is_named and not holds_intron and not within(exons, stretch))


def _transcripts(
    subject: Subject,
    ranked: list[Transcript],
    span: Span,
    arcs: list[Junction],
    reads: dict[Span, float],
) -> list[Transcript]:
    """One with each form of the event, and then those that explain most of the other arcs."""

    def misfit(transcript: Transcript) -> tuple[int, float]:
        own = [reads.get(i, 0) for i in transcript.introns if span[0] <= i[0] and i[1] <= span[1]]
        return own.count(0) if reads else 0, -sum(own)

    left = sorted((own for own in ranked if within(own.exons, span)), key=misfit)
    event, stretch, shown = subject.event, subject.stretch, []
    if event and stretch:
        for form, has in (("inclusion", True), ("exclusion", False)):
            if names := event[f"{form}_transcripts"]:
                shown += [own for own in left if own.name in names.split(",")][:1]
            elif not event["novel"]:
                having = ((own, any(overlap(e, stretch) for e in own.exons)) for own in left)
                shown += [own for own, flag in having if flag == has][:1]
    shown = shown or left[:1]
    while left and len(shown) < MOST_TRANSCRIPTS:
        unexplained = {(j.start, j.end) for j in arcs}.difference(*(own.introns for own in shown))
        gains = [sum(reads[i] for i in unexplained.intersection(own.introns)) for own in left]
        if not max(gains):
            break
        shown.append(left[gains.index(max(gains))])
    return list({own.name: own for own in shown}.values())
