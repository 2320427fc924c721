"""A gene's picture, for print."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from isoshift.report import MAKER
from isoshift.report.gene_figure import GeneFigure
from isoshift.usage.events.colours import colour_of

STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.solid_capstyle": "butt",
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "ytick.labelsize": 6.5,
    "xtick.labelsize": 6.5,
    # Text stays text, so that a figure can be edited.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "isoshift",
}
METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": MAKER},
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
}
INK, GREY, HIGHLIGHT = "#22272e", "#6b7480", "#fbf0c4"
WIDTH, LEFT, TRACK_WIDTH, SIDE_WIDTH, DOTS = 9.0, 1.25, 5.75, 1.3, 200
"""In inches, as are the heights."""
COVERAGE_HEIGHT, LEVEL_HEIGHT, IMPORTANCE_HEIGHT = 0.8, 0.18, 0.42
ROW_HEIGHT, LINE_HEIGHT = 0.14, 0.135
MOST_SENTENCES = 4


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain figure only once pyplot has been used."""
        return picture(self, "png")


def picture(figure: Figure, file_format: str) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=file_format, dpi=DOTS, metadata=METADATA[file_format])
    return buffer.getvalue()


@matplotlib.style.context(["default", STYLE])
def draw(gene: GeneFigure) -> Figure:
    caption = _caption(gene)
    levels = max((arc["level"] for arc in gene.arcs), default=0)
    arcs_height = LEVEL_HEIGHT * (levels + 0.8)
    model_height = ROW_HEIGHT * (len(gene.transcripts) + 2.6)
    heights = [COVERAGE_HEIGHT, arcs_height] * len(gene.groups) + [model_height]
    heights += [IMPORTANCE_HEIGHT + 0.1] * len(gene.importance)
    tops = 0.55 + np.cumsum([0, *heights])
    height = tops[-1] + 0.6 + LINE_HEIGHT * len(caption)
    figure = NotebookFigure(figsize=(WIDTH, height))

    def place(left: float, top: float, width: float, tall: float) -> Axes:
        return figure.add_axes(
            (left / WIDTH, 1 - (top + tall) / height, width / WIDTH, tall / height)
        )

    frame = place(LEFT, tops[0], TRACK_WIDTH, tops[-1] - tops[0])
    _frame(frame, gene)
    panels = [place(LEFT, top, TRACK_WIDTH, tall) for top, tall in zip(tops, heights, strict=False)]
    for panel in panels:
        panel.set(xlim=(0, 1), xticks=[], facecolor="none")
    for group in range(len(gene.groups)):
        _coverage(panels[2 * group], gene, group)
        _arcs(panels[2 * group + 1], gene, group, levels)
    model, *strips = panels[2 * len(gene.groups) :]
    _model(model, gene)
    for strip, name in zip(strips, gene.importance, strict=True):
        _importance(strip, gene, name)
    side_height = min(2.4, tops[-1] - tops[0] - 0.3)
    _samples(place(WIDTH - SIDE_WIDTH - 0.12, tops[0] + 0.12, SIDE_WIDTH, side_height), gene)

    corner: dict[str, Any] = {
        "xy": (0, 1),
        "xycoords": "figure fraction",
        "textcoords": "offset points",
    }
    title = frame.annotate(gene.title, xytext=(10, -20), size=12, weight="bold", **corner)
    frame.annotate(gene.subtitle, (1, 0), (10, 3), title, "offset points", color=GREY)
    figure.text(
        10 / 72 / WIDTH,
        0.08 / height,
        "\n".join(caption),
        size=7,
        linespacing=1.35,
        color=INK,
        va="bottom",
    )
    return figure


def _caption(gene: GeneFigure) -> list[str]:
    lines = [f"{n}. {e['sentence']}" for n, e in enumerate(gene.events[:MOST_SENTENCES], 1)]
    key = "Lines: group means, on a square-root scale; bands: one standard deviation."
    if gene.arcs:
        key += " Arcs: spliced reads a sample, dashed if unannotated."
    if gene.masked.any():
        key += " Grey windows hold another gene's exon."
    return [piece for line in (*lines, key) for piece in textwrap.wrap(line, 170)]


def _frame(axes: Axes, gene: GeneFigure) -> None:
    """What runs through all tracks: the events' stretches, masked windows and the axis."""
    axes.set(xlim=(0, 1), yticks=[], xlabel=gene.axis)
    axes.spines["left"].set_visible(False)
    axes.set_xticks([place for place, _ in gene.ticks], [label for _, label in gene.ticks])
    for window in np.flatnonzero(gene.masked):
        axes.axvspan(*gene.edges[window : window + 2], color="#ececec", linewidth=0)
    for event in gene.events:
        axes.axvspan(*event["span"], color=HIGHLIGHT, linewidth=0.5)


def _name(axes: Axes, text: str, colour: str, weight: str = "normal") -> None:
    lines = [line for part in text.split("\n") for line in textwrap.wrap(part, 12, max_lines=4)]
    style: dict[str, Any] = {"color": colour, "weight": weight, "ha": "right", "va": "center"}
    axes.annotate("\n".join(lines), (0, 0.5), (-27, 0), "axes fraction", "offset points", **style)


def _coverage(axes: Axes, gene: GeneFigure, group: int) -> None:
    colour, edges = colour_of(group), gene.edges
    mean, spread = np.nan_to_num(gene.mean), np.nan_to_num(gene.spread)
    top = (mean + spread)[:, (gene.masked == 0) | gene.masked.all()].max() or 1
    low, high = (np.sqrt((mean + sign * spread)[group].clip(0, top)) for sign in (-1, 1))
    line = np.sqrt(mean[group].clip(0, top))
    axes.stairs(line, edges, fill=True, color=colour, alpha=0.12, linewidth=0)
    axes.stairs(high, edges, baseline=low, fill=True, color=colour, alpha=0.35, linewidth=0)
    axes.stairs(line, edges, baseline=None, color=colour, linewidth=1)
    most = next(tick for tick in (1000, 100, 20, 4, 1, 0.4, 0.1, 0.01, 0) if tick <= top)
    ticks = sorted({0, most / 4, most})
    axes.set_yticks(np.sqrt(ticks), [f"{tick:g}" for tick in ticks])
    axes.set_ylim(0, np.sqrt(top) * 1.02)
    _name(axes, f"{gene.groups[group]}\nn = {(gene.sample_groups == group).sum()}", colour, "bold")
    if group == 0:
        axes.set_title(gene.measure, size=7.5, loc="left", pad=3)


def _arcs(axes: Axes, gene: GeneFigure, group: int, levels: int) -> None:
    axes.set_axis_off()
    axes.set_ylim(levels + 0.8, 0)
    most = max((max(arc["reads"]) for arc in gene.arcs), default=1)
    for arc in gene.arcs:
        (left, right), level, reads = arc["span"], arc["level"] - 0.25, arc["reads"][group]
        if not reads:
            continue
        corners = [(left, 0), (left, level * 4 / 3), (right, level * 4 / 3), (right, 0)]
        curve = Path(corners, [Path.MOVETO, *[Path.CURVE4] * 3])
        width, dashes = 0.4 + 1.3 * (reads / most) ** 0.5, (0, (3, 1.5)) if arc["novel"] else "-"
        axes.add_patch(PathPatch(curve, fill=False, color=colour_of(group), lw=width, ls=dashes))
        if arc["labelled"]:
            lit = any(e["span"][0] < (left + right) / 2 < e["span"][1] for e in gene.events)
            axes.text(
                (left + right) / 2,
                level + 0.42,
                f"{reads:.0f}"
                if reads >= 9.95
                else f"{reads:.1f}"
                if reads >= 0.1
                else f"{reads:g}",
                size=5.8,
                ha="center",
                va="center",
                weight="bold" if arc["in_event"] else "normal",
                bbox={
                    "boxstyle": "round,pad=0.08",
                    "facecolor": HIGHLIGHT if lit else "white",
                    "linewidth": 0,
                },
            )


def _model(axes: Axes, gene: GeneFigure) -> None:
    axes.set_axis_off()
    axes.set_ylim(len(gene.transcripts) + 1.9, -0.7)

    def label(row: int, text: str, colour: str) -> None:
        text = text if len(text) <= 20 else text[:19] + "…"
        axes.text(-0.012, row, text, size=6, ha="right", va="center", color=colour)

    def boxes(row: int, spans: list[list[float]], colour: str, tall: float) -> None:
        ranges = [(left, right - left) for left, right in spans]
        axes.broken_barh(ranges, (row - tall / 2, tall), facecolor=colour, linewidth=0)

    if gene.events:
        label(0, "Events", INK)
    for number, event in enumerate(gene.events, 1):
        left, right = event["span"]
        boxes(0, [[left, max(right, left + 0.002)]], "#E69F00", 0.45)
        axes.text(right + 0.004, 0, str(number), size=6.5, weight="bold", va="center_baseline")
    label(1, "Windows", INK)
    for kinds, colour, tall in (
        (("exon", "feature"), INK, 0.7),
        (("intron", "upstream", "downstream"), "#aab1ba", 0.25),
    ):
        own = np.flatnonzero(np.isin(gene.kinds, kinds))
        gap = min(0.0006, 0.15 / len(gene.kinds))
        boxes(1, [[gene.edges[w] + gap, gene.edges[w + 1] - gap] for w in own], colour, tall)
    for row, transcript in enumerate(gene.transcripts, 2):
        label(row, transcript["name"], GREY)
        if exons := transcript["exons"]:
            axes.plot([exons[0][0], exons[-1][1]], [row, row], color=GREY, linewidth=0.5)
            boxes(row, exons, GREY, 0.55)


def _importance(axes: Axes, gene: GeneFigure, model: str) -> None:
    values = np.nan_to_num(gene.importance[model])
    is_top = np.array(gene.labels) == gene.top_window
    for shown, colour in ((values, "#aab1ba"), (values * is_top, INK)):
        axes.stairs(shown, gene.edges, fill=True, color=colour, linewidth=0)
    most = float(f"{values.max():.2g}")
    axes.set(ylim=(0, most * 1.3), yticks=[most])
    axes.spines["left"].set_bounds(0, most)
    _name(axes, "scan\n-log10 p" if model == "scan" else f"{model}\nimportance", INK)


def _samples(axes: Axes, gene: GeneFigure) -> None:
    for group in range(len(gene.groups)):
        values = gene.top_values[(gene.sample_groups == group) & np.isfinite(gene.top_values)]
        if not len(values):
            continue
        # Steps of the golden ratio spread the points evenly, and alike in every drawing.
        offsets = ((np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5) * 0.55
        size, alpha = (12, 0.8) if len(values) < 40 else (4, 0.5)
        axes.scatter(group + offsets, values, size, colour_of(group), alpha=alpha, linewidths=0)
        low, median, high = np.quantile(values, [0.25, 0.5, 0.75])
        axes.plot([group - 0.36, group + 0.36], [median] * 2, color=INK, linewidth=1.1)
        axes.plot([group] * 2, [low, high], color=INK, linewidth=0.7)
    names = [name if len(name) <= 16 else name[:15] + "…" for name in gene.groups]
    crowded = len(names) * max(map(len, names)) > 20
    turned: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    )
    axes.set_xticks(range(len(names)), names, **turned)
    axes.set(xlim=(-0.6, len(names) - 0.4), ylabel=f"{gene.measure} by sample")
    axes.set_ylim(bottom=-0.02 * axes.get_ylim()[1])
    axes.set_title("Top window\n" + textwrap.fill(gene.top_window, 22, max_lines=2), size=7.5)
