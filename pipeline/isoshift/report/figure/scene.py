"""A figure as a list of marks. `painting.py` and `assets/scene.js` paint it and decide nothing.

Callers give points from the top left. Marks hold whole tenths of a point, which keeps pages small.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

UNITS_A_POINT = 10
INK, GREY, PALE, RULE = "#22272e", "#5f6874", "#aab1ba", "#e6e9ed"
HIGHLIGHT, ACCENT, WHITE = "#fdf3d0", "#E69F00", "#ffffff"
TEXT, SMALL_TEXT = 7.0, 6.0

Numbers = Sequence[float] | np.ndarray


class Frame(NamedTuple):
    """The part of the page that a stack of tracks spans."""

    left: float
    right: float


@dataclass
class Scene:
    width: float
    height: float = 0
    marks: list[list[Any]] = field(default_factory=list)

    def boxes(
        self,
        spans: Iterable[Sequence[float]],
        top: float,
        bottom: float,
        fill: str,
        behind: bool = False,
    ) -> None:
        """None is narrower than a hairline, so that a few bases still show."""
        sides = [side for left, right in spans for side in (left, max(right, left + 0.5))]
        if sides:
            mark = ["boxes", fill, *_whole([top, bottom]), _whole(sides)]
            self.marks.insert(0 if behind else len(self.marks), mark)

    def area(self, points: Numbers, fill: str, opacity: float = 1) -> None:
        """`points` are x, y, x, y and so on, as in the other marks."""
        self.marks.append(["area", fill, opacity, _whole(points)])

    def lines(
        self, lines: Iterable[Numbers], colour: str, width: float = 0.5, dashed: bool = False
    ) -> None:
        self.marks.append(["lines", colour, round(width, 2), dashed, list(map(_whole, lines))])

    def curve(self, points: Numbers, colour: str, width: float, dashed: bool) -> None:
        """A cubic Bézier curve."""
        self.marks.append(["curve", colour, round(width, 2), dashed, _whole(points)])

    def dots(self, points: np.ndarray, colour: str, radius: float, samples: np.ndarray) -> None:
        """`points` is (dot, 2), and `samples` says whose each dot is."""
        self.marks.append(["dots", colour, radius, *map(_whole, points.T), samples.tolist()])

    def text(
        self,
        x: float,
        y: float,
        text: str,
        anchor: str = "start",
        size: float = TEXT,
        colour: str = INK,
        bold: bool = False,
        angle: int = 0,
    ) -> None:
        """`y` is the middle of the letters. `anchor` is start, middle or end."""
        drop, turn = 0.36 * size, math.radians(angle)
        baseline = _whole([x + drop * math.sin(turn), y + drop * math.cos(turn)])
        self.marks.append(["text", colour, size, bold, anchor, angle, *baseline, text])

    def y_axis(self, x: float, top: float, bottom: float, ticks: list[tuple[float, str]]) -> None:
        self.lines([(x, top, x, bottom), *((x - 2, y, x, y) for y, _ in ticks)], INK)
        for y, label in ticks:
            self.text(x - 3.5, y, label, "end", SMALL_TEXT)

    def x_axis(self, frame: Frame, y: float, ticks: list[tuple[float, str]], title: str) -> float:
        """Earlier ticks win where labels would touch. Returns the lower edge."""
        room = Room(1, min(self.width - 1, frame.right + 12), gap=6)
        ticks = [(x, label) for x, label in ticks if room.take(x, text_width(label, SMALL_TEXT))]
        self.lines([(frame.left, y, frame.right, y), *((x, y, x, y + 2) for x, _ in ticks)], INK)
        for x, label in ticks:
            self.text(x, y + 7, label, "middle", SMALL_TEXT)
        lines = wrapped(title, frame.right - frame.left + 20)
        for number, line in enumerate(lines):
            self.text(sum(frame) / 2, y + 17 + 9 * number, line, "middle")
        return y + 13 + 9 * len(lines)


@dataclass
class Room:
    """A line of the page, on which labels take their places in order of priority."""

    left: float
    right: float
    gap: float = 1.5
    taken: list[tuple[float, float]] = field(default_factory=list)

    def take(self, middle: float, width: float) -> bool:
        left, right = middle - width / 2, middle + width / 2
        is_free = self.left <= left and right <= self.right
        if is_free := is_free and all(
            right + self.gap <= a or b + self.gap <= left for a, b in self.taken
        ):
            self.taken.append((left, right))
        return is_free


def _whole(values: Numbers) -> list[int]:
    if isinstance(values, np.ndarray):
        return np.rint(values.ravel() * UNITS_A_POINT).astype(int).tolist()
    return [int(value * UNITS_A_POINT + 0.5) for value in values]


LETTER_WIDTHS = {
    **dict.fromkeys(map(chr, range(32, 127)), 0.64),
    **dict.fromkeys("ABCDGHKNOQRUVXZ&w#+<=>^~", 0.82),
    **dict.fromkeys("mMW%@", 1.0),
    **dict.fromkeys("fIjrt()[]-/\\|!;:", 0.41),
    **dict.fromkeys("il.,' ", 0.32),
}
"""In ems, and enough for DejaVu Sans: the widest of the fonts that a painter may find."""


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = TEXT, bold: bool = False) -> float:
    return sum(LETTER_WIDTHS.get(letter, 1.0) for letter in text) * size * (1.15 if bold else 1)


def shortened(text: str, width: float, size: float = TEXT, bold: bool = False) -> str:
    """The middle goes, since names often differ only at their ends."""
    kept, short = min(len(text), int(4 * width / size)), text
    while kept > 2 and text_width(short, size, bold) > width:
        kept -= 1
        short = text[: kept - kept // 2] + "…" + text[-(kept // 2) :]
    return short


def wrapped(text: str, width: float, size: float = TEXT) -> list[str]:
    lines: list[str] = []
    left = 0.0
    for word in text.split():
        word = shortened(word, width, size)
        if lines and (needed := text_width(" " + word, size)) <= left:
            lines[-1], left = f"{lines[-1]} {word}", left - needed
        else:
            lines.append(word)
            left = width - text_width(word, size)
    return lines


def round_numbers(low: float, high: float, count: float = 4) -> list[float]:
    """About `count` evenly spaced round numbers, from at most `low` to at least `high`."""
    rough = (high - low) / count or abs(high) / count or 1 / count
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(factor for factor in (1, 2, 5, 10) if factor * power >= 0.8 * rough)
    first = math.floor(low / step + 1e-9)
    return [n * step for n in range(first, max(first + 1, math.ceil(high / step - 1e-9)) + 1)]


def steps(edges: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(point, 2): the outline of a histogram."""
    return np.column_stack([np.repeat(edges, 2)[1:-1], np.repeat(heights, 2)])
