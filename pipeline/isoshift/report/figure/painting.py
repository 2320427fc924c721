"""A scene in matplotlib, and from there in a file."""

import io
import warnings
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import PathPatch, Polygon
from matplotlib.path import Path

from isoshift.report import MAKER
from isoshift.report.figure.scene import UNITS_A_POINT, Scene

STYLE = {
    # Text stays text, so that a figure can be edited.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "isoshift",
    "path.snap": False,
    "text.hinting": "no_hinting",
}
METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": MAKER},
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
}
JOURNAL_FONTS = ("Arial", "Liberation Sans")
DOTS_AN_INCH, DOT_OPACITY, DASHES = 300, 0.75, (2.5, 1.5)
ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


class NotebookFigure(Figure):
    def _repr_png_(self) -> bytes:
        """Jupyter shows a plain figure only once pyplot has been used."""
        return picture(self, "png", DOTS_AN_INCH // 2)


def picture(figure: Figure, file_format: str, dots: int = DOTS_AN_INCH) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=file_format, dpi=dots, metadata=METADATA[file_format])
    return buffer.getvalue()


@matplotlib.style.context(["default", STYLE])
def paint(scene: Scene) -> Figure:
    figure = NotebookFigure(figsize=(scene.width / 72, scene.height / 72))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.set(xlim=(0, scene.width * UNITS_A_POINT), ylim=(scene.height * UNITS_A_POINT, 0))
    painter = _Painter(axes)
    for order, (kind, *details) in enumerate(scene.marks):
        getattr(painter, kind)(*details).set_zorder(order)
    return figure


class _Painter:
    """A method for each kind of mark."""

    def __init__(self, axes: Axes) -> None:
        installed = set(fontManager.get_font_names())
        self.axes = axes
        self.fonts = [*(name for name in JOURNAL_FONTS if name in installed), "sans-serif"]

    def boxes(self, fill: str, top: int, bottom: int, sides: list[int]) -> Any:
        ranges = [(left, right - left) for left, right in _points(sides)]
        return self.axes.broken_barh(ranges, (top, bottom - top), facecolor=fill, linewidth=0)

    def area(self, fill: str, opacity: float, points: list[int]) -> Any:
        return self.axes.add_artist(Polygon(_points(points), facecolor=fill, alpha=opacity, lw=0))

    def lines(self, colour: str, width: float, dashed: bool, lines: list[list[int]]) -> Any:
        path = Path.make_compound_path(*(Path(_points(line)) for line in lines))
        return self._stroke(path, colour, width, dashed)

    def curve(self, colour: str, width: float, dashed: bool, points: list[int]) -> Any:
        path = Path(_points(points), [Path.MOVETO, *[Path.CURVE4] * 3])
        return self._stroke(path, colour, width, dashed)

    def dots(self, colour: str, radius: float, x: list[int], y: list[int], _: list[int]) -> Any:
        return self.axes.scatter(x, y, (2 * radius) ** 2, colour, alpha=DOT_OPACITY, linewidths=0)

    def text(
        self,
        colour: str,
        size: float,
        bold: bool,
        anchor: str,
        angle: int,
        x: int,
        y: int,
        text: str,
    ) -> Any:
        font: dict[str, Any] = {"family": self.fonts, "size": size, "color": colour}
        font |= {"weight": "bold" if bold else "normal", "ha": ALIGNMENTS[anchor]}
        return self.axes.text(
            x, y, text, rotation=angle, rotation_mode="anchor", parse_math=False, **font
        )

    def _stroke(self, path: Path, colour: str, width: float, dashed: bool) -> Any:
        # Matplotlib measures dashes in widths of the line.
        style: Any = (0, [dash / width for dash in DASHES]) if dashed else "-"
        return self.axes.add_artist(PathPatch(path, fill=False, ec=colour, lw=width, ls=style))


def _points(values: list[int]) -> np.ndarray:
    return np.reshape(values, (-1, 2))
