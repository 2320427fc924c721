"""Gene models: transcripts with their coding regions, novel exons, and the whole gene."""

from isoshift.report.figure.axis import Axis
from isoshift.report.figure.locus import Locus
from isoshift.report.figure.scene import (
    ACCENT,
    GREY,
    INK,
    RULE,
    SMALL_TEXT,
    Frame,
    Scene,
    shortened,
)
from isoshift.report.figure.subject import Transcript, within
from isoshift.splicing.event import Span

ROW_HEIGHT, CODING, PLAIN, UNTRANSLATED = 18, 7.0, 5.5, 3.5
EXON = "#3d4550"


def draw_models(scene: Scene, top: float, axis: Axis, locus: Locus, stretch: Span | None) -> float:
    def name(text: str) -> None:
        text = shortened(text, axis.frame.right - axis.frame.left, SMALL_TEXT)
        scene.text(axis.frame.left, top + 4, text, size=SMALL_TEXT, colour=GREY)

    if locus.novel:
        name("Not in the annotation" if locus.transcripts else "Exons between junctions")
        _novel_row(scene, top + 12, axis, locus, stretch)
        top += ROW_HEIGHT
    for transcript in locus.transcripts:
        name(transcript.name)
        draw_transcript(scene, top + 12, axis, transcript, stretch)
        top += ROW_HEIGHT
    return top + 3


def draw_transcript(
    scene: Scene, y: float, axis: Axis, transcript: Transcript, stretch: Span | None = None
) -> None:
    exons, coding = transcript.exons, transcript.coding
    scene.lines([(a, y, b, y) for a, b in axis.spans([(exons[0][0], exons[-1][1])])], EXON)
    layers = (
        [(exons, PLAIN)]
        if coding is None
        else [(exons, UNTRANSLATED), (within(exons, coding), CODING)]
    )
    for spans, tall in layers:
        _boxes(scene, y, axis, spans, tall, stretch)


def _boxes(
    scene: Scene, y: float, axis: Axis, spans: list[Span], tall: float, stretch: Span | None
) -> None:
    scene.boxes(axis.spans(spans), y - tall / 2, y + tall / 2, EXON)
    if stretch:
        scene.boxes(axis.spans(within(spans, stretch)), y - tall / 2, y + tall / 2, ACCENT)


def _novel_row(scene: Scene, y: float, axis: Axis, locus: Locus, stretch: Span | None) -> None:
    """Each novel stretch, with the strongest junction that leads from either of its ends."""
    links = set()
    for start, end in locus.novel:
        links.update([j[:2] for j in locus.arcs if j.end == start][:1])
        links.update([j[:2] for j in locus.arcs if j.start == end][:1])
    if links:
        scene.lines([(a, y, b, y) for a, b in axis.spans(sorted(links))], EXON, dashed=True)
    _boxes(scene, y, axis, locus.novel, PLAIN, stretch)


def draw_overview(
    scene: Scene, top: float, frame: Frame, locus: Locus, strand: str, stretch: Span | None
) -> float:
    """The whole gene with the part in view boxed, unless that is all of it."""
    exons, (low, high) = locus.backbone, locus.span
    if not exons or (low <= exons[0][0] and exons[-1][1] <= high):
        return top
    span, y = (min(low, exons[0][0]), max(high, exons[-1][1])), top + 6
    axis = Axis(span, exons, strand, Frame(frame.left + 9, frame.right - 9))
    [[left, right]] = axis.spans([locus.span])
    scene.area((left, y + 5, right, y + 5, frame.right, y + 15, frame.left, y + 15), RULE, 0.6)
    scene.boxes([(left, right)], y - 5, y + 5, RULE)
    draw_transcript(scene, y, axis, Transcript("", exons, None), stretch)
    if strand in ("+", "-"):
        scene.text(frame.left, y, "5\N{PRIME}", size=SMALL_TEXT, colour=INK)
        scene.text(frame.right, y, "3\N{PRIME}", "end", SMALL_TEXT, INK)
    return y + 18
