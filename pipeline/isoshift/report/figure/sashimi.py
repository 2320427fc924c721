"""Each group's coverage, with an arc for each junction."""

from dataclasses import dataclass

import numpy as np

from isoshift.report.figure.axis import Axis
from isoshift.report.figure.coverage import Coverage
from isoshift.report.figure.locus import Locus
from isoshift.report.figure.scene import (
    GREY,
    INK,
    PALE,
    SMALL_TEXT,
    WHITE,
    Room,
    Scene,
    shortened,
    steps,
    text_width,
)
from isoshift.report.figure.subject import Junction, Study, View

NAME_HEIGHT, HEADROOM, COVERAGE_HEIGHT, LEVEL_HEIGHT, ARC_RISE = 8, 14, 40, 10, 8
MOST_LEVELS, LABEL_REACH = 4, 8
BINS_A_POINT = 3


@dataclass
class Arc:
    junction: Junction
    left: float
    right: float
    is_novel: bool
    level: int = 0
    """0 is above the coverage, and the others are below it."""
    is_labelled: bool = False


def draw_tracks(
    scene: Scene,
    top: float,
    axis: Axis,
    locus: Locus,
    coverage: Coverage | None,
    study: Study,
    view: View,
    stretch: float,
) -> float:
    """Returns the lower edge, as do the other tracks. `stretch` scales the coverage's height."""
    arcs, first = _arrange(locus, axis), top
    below = LEVEL_HEIGHT * max((arc.level for arc in arcs), default=0) + 7
    tall = COVERAGE_HEIGHT * stretch if coverage else 10 * stretch
    bins = _binned(coverage, axis) if coverage else None
    for place, (group, colour) in enumerate(zip(view.groups, view.colours, strict=True)):
        size = f"n = {(study.sample_groups == group).sum()}"
        room = axis.frame.right - axis.frame.left - text_width(size) - 8
        name = shortened(study.groups[group], room, bold=True)
        scene.text(axis.frame.left, top + 4, name, colour=colour, bold=True)
        scene.text(axis.frame.right, top + 4, size, "end", colour=GREY)
        base = top + NAME_HEIGHT + (HEADROOM if arcs else 5) + tall
        feet = np.full((len(arcs), 3), base)
        if bins:
            edges, depth, masked = bins
            heights = _coverage(
                scene, axis, (base - tall, base), edges, depth[:, place], masked, colour
            )
            feet = _feet(arcs, edges, heights)
        scene.lines([(axis.frame.left, base, axis.frame.right, base)], colour, 0.4)
        _arcs(scene, arcs, feet.tolist(), base, place, colour)
        top = base + below
    if coverage:
        scene.text(7, (first + top) / 2, "Read depth", "middle", angle=90)
    return top


def _feet(arcs: list[Arc], edges: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(arc, 3): the coverage's top at the exons' last bases, and its highest under the label."""
    places = [
        (arc.left - 0.2, arc.right + 0.2, middle - LABEL_REACH, middle + LABEL_REACH)
        for arc in arcs
        for middle in [(arc.left + arc.right) / 2]
    ]
    pieces = (edges.searchsorted(np.reshape(places, (-1, 4))) - 1).clip(0, len(heights) - 1)
    peaks = [heights[first : last + 1].min() for first, last in pieces[:, 2:].tolist()]
    return np.column_stack([heights[pieces[:, :2]], peaks])


def _binned(coverage: Coverage, axis: Axis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From left to right on the page, with pieces too narrow to see averaged."""
    places, lengths = axis.of(coverage.edges), np.diff(coverage.edges)[:, None]
    is_first = np.diff((places[:-1] * BINS_A_POINT).astype(int), prepend=-1) != 0
    firsts = np.flatnonzero(is_first | np.isin(coverage.edges[:-1], axis.bases))
    depth = np.add.reduceat(coverage.depth * lengths, firsts) / np.add.reduceat(lengths, firsts)
    order = slice(None, None, -1 if axis.is_reversed else 1)
    return (
        np.append(places[firsts], places[-1])[order],
        depth[order],
        coverage.masked[firsts][order],
    )


def _coverage(
    scene: Scene,
    axis: Axis,
    extent: tuple[float, float],
    edges: np.ndarray,
    depth: np.ndarray,
    masked: np.ndarray,
    colour: str,
) -> np.ndarray:
    """Another gene's exons are grey, and do not set the scale. Returns each piece's top."""
    top, base = extent
    most = depth[~masked | masked.all()].max() or 1
    heights = base - (base - top) * np.minimum(1, depth / most)
    for fill, chosen in ((PALE, masked), (colour, ~masked)):
        if chosen.any():
            outline = steps(edges, np.where(chosen, heights, base)).ravel()
            scene.area(np.append(outline, [edges[-1], base, edges[0], base]), fill, 0.8)
    power = 10.0 ** np.floor(np.log10(most))
    tick = most // power * power
    label = f"{tick / 1000:g}k" if tick >= 10_000 else f"{tick:.4g}"
    ticks = [(base, "0"), (base - (base - top) * tick / most, label)]
    scene.y_axis(axis.frame.left - 3, top, base, ticks)
    return heights


def _arrange(locus: Locus, axis: Axis) -> list[Arc]:
    """Junctions between neighbouring exons go above, and the others nest below."""
    arcs = []
    for junction in locus.arcs:
        [[left, right]] = axis.spans([junction[:2]])
        is_novel = locus.annotated is not None and junction[:2] not in locus.annotated
        arcs.append(Arc(junction, left, right, is_novel))

    def met(arc: Arc, others: list[Arc]) -> list[int]:
        return [own.level for own in others if own.left < arc.right and arc.left < own.right]

    above: list[Arc] = []
    below: list[Arc] = []
    for arc in arcs:
        skips = any(arc.junction.start < a and b < arc.junction.end for a, b in locus.exons)
        (below if skips or met(arc, above) else above).append(arc)
    below.sort(key=lambda arc: arc.right - arc.left)
    for number, arc in enumerate(below):
        arc.level = min(MOST_LEVELS, 1 + max(met(arc, below[:number]), default=0))
    rooms = [Room(axis.frame.left - 1, axis.frame.right + 6) for _ in range(MOST_LEVELS + 1)]
    for arc in arcs:
        width = max(text_width(_count(reads), SMALL_TEXT) for reads in arc.junction.reads)
        arc.is_labelled = rooms[arc.level].take((arc.left + arc.right) / 2, width)
    return arcs


def _arcs(
    scene: Scene, arcs: list[Arc], feet: list[list[float]], base: float, group: int, colour: str
) -> None:
    most, labels = max((arc.junction.reads[group] for arc in arcs), default=0), []
    for arc, (one, other, peak) in zip(arcs, feet, strict=True):
        if not (reads := arc.junction.reads[group]):
            continue
        middle = min(one - ARC_RISE, other - ARC_RISE, peak - 4)
        if arc.level:
            one, other, middle = base, base, base + LEVEL_HEIGHT * arc.level
        # These controls put the curve's midpoint at `middle`.
        control, lean = (middle - (one + other) / 8) / 0.75, (arc.right - arc.left) / 6
        points = (
            arc.left,
            one,
            arc.left + lean,
            control,
            arc.right - lean,
            control,
            arc.right,
            other,
        )
        scene.curve(points, colour, 0.35 + 1.25 * reads / most, arc.is_novel)
        labels += [((arc.left + arc.right) / 2, middle, _count(reads))] * arc.is_labelled
    for x, y, text in labels:
        half = text_width(text, SMALL_TEXT) / 2 + 0.6
        scene.boxes([(x - half, x + half)], y - 3.2, y + 3.2, WHITE)
        scene.text(x, y, text, "middle", SMALL_TEXT, INK)


def _count(reads: float) -> str:
    return f"{reads:,.0f}" if reads >= 9.95 else f"{reads:.1f}" if reads >= 0.05 else "<0.1"
