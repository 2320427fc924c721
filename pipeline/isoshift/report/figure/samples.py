"""A dot for each sample: by group with pairs joined, or against the trait."""

from dataclasses import dataclass

import numpy as np

from isoshift.report.figure.scene import (
    INK,
    PALE,
    Frame,
    Scene,
    round_numbers,
    shortened,
    text_width,
    wrapped,
)
from isoshift.report.figure.subject import Study, View

AXIS_WIDTH, LONGEST_NAME = 33, 75
GOLDEN_RATIO = 0.618
"""Steps of it spread the dots evenly, and alike in every drawing."""


@dataclass(frozen=True)
class SampleValues:
    title: list[str]
    measure: str
    values: np.ndarray
    """NaN where a sample has too few reads."""
    centres: list[float | None]
    """Of each group."""
    is_share: bool
    key: str


def panel_width(study: Study, view: View) -> float:
    """Wide enough for level names, unless that would crowd the tracks."""
    count, widest = len(view.groups), max(text_width(study.groups[g]) for g in view.groups)
    usual, level = 70 + 25 * count, AXIS_WIDTH + (widest + 3) * count
    return max(usual, level) if level <= 0.3 * view.width else usual


def drawn_samples(study: Study, view: View) -> np.ndarray:
    """Whether each sample gets a dot. Only the largest groups lose any."""
    is_drawn = np.ones(len(study.sample_groups), bool)
    if view.most_dots and len(is_drawn) > view.most_dots:
        for group in range(len(study.groups)):
            own = np.flatnonzero(study.sample_groups == group)
            step = -(-len(own) * len(study.groups) // view.most_dots)
            is_drawn[own] = np.arange(len(own)) % step == 0
    return is_drawn


def draw_samples(
    scene: Scene,
    top: float,
    tall: float,
    outer: Frame,
    shown: SampleValues,
    study: Study,
    view: View,
) -> float:
    """`tall` is the height of the plotting area."""
    frame = Frame(outer.left + AXIS_WIDTH, outer.right)
    room = outer.right - outer.left
    for line in (own for text in shown.title for own in _title_lines(text, room)):
        scene.text(outer.right, top + 4, line, "end")
        top += 9
    top, values = top + 6, shown.values
    bottom, is_known = top + tall, np.isfinite(values) & np.isin(study.sample_groups, view.groups)
    centres = {g: centre for g in view.groups if (centre := shown.centres[g]) is not None}
    ticks = _ticks(np.append(values[is_known], list(centres.values())), shown.is_share, tall)

    def y(values: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(values, [ticks[0], ticks[-1]], [bottom - 4, top]))

    scene.y_axis(frame.left, top, bottom, [(float(y(tick)), f"{tick:.6g}") for tick in ticks])
    measure = shortened(shown.measure, tall + 28)
    scene.text(outer.left + 4, (top + bottom) / 2, measure, "middle", angle=90)
    if study.trait_values is None:
        x, middles, lower_edge = _by_group(scene, frame, bottom, study, view)
    else:
        x, middles, lower_edge = _by_trait(scene, frame, bottom, study, view)
    points = np.column_stack([x, y(values)])
    if study.pairs is not None:
        pairs = study.pairs[:, view.groups]
        joins = [points[own[(own >= 0) & is_known[own]]] for own in pairs]
        if joins := [line for line in joins if len(line) > 1]:
            scene.lines(joins, PALE, 0.5 if len(joins) < 40 else 0.25)
    radius = 2.0 if is_known.sum() <= 30 else 1.5 if is_known.sum() <= 120 else 1.0
    for group, colour in zip(view.groups, view.colours, strict=True):
        own = np.flatnonzero(is_known & (study.sample_groups == group))
        scene.dots(points[own], colour, radius, own)
    fitted = sorted((middles[group], float(y(centre))) for group, centre in centres.items())
    half = min(14, 0.36 * (frame.right - frame.left) / len(view.groups))
    if study.trait_values is not None and len(fitted) > 1:
        scene.lines([np.array(fitted)], INK, 1)
    elif fitted:
        scene.lines([(middle - half, own, middle + half, own) for middle, own in fitted], INK, 1)
    return lower_edge


def _title_lines(text: str, room: float) -> list[str]:
    """A number stays on the line of its name."""
    clauses = [text] if text_width(text) <= room else text.split(", ")
    return [line for clause in clauses for line in wrapped(clause, room)]


def _ticks(values: np.ndarray, is_share: bool, tall: float) -> list[float]:
    """A share's axis is whole if its values span much of it, and starts at 0 if they come near."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    if is_share and high - low > 0.4:
        low, high = 0, 1
    elif low <= high / 2 or low == high:
        low = 0
    return round_numbers(low, high, min(5, tall / 16))


def _by_group(
    scene: Scene, frame: Frame, bottom: float, study: Study, view: View
) -> tuple[np.ndarray, dict[int, float], float]:
    """Each sample's place, each group's, and the lower edge."""
    slot = (frame.right - frame.left) / len(view.groups)
    middles = {group: frame.left + slot * (n + 0.5) for n, group in enumerate(view.groups)}
    x = np.zeros(len(study.sample_groups))
    for group, middle in middles.items():
        own = np.flatnonzero(study.sample_groups == group)
        offsets = (np.arange(len(own)) * GOLDEN_RATIO + 0.5) % 1 - 0.5
        x[own] = middle + offsets * min(24, 0.6 * slot) * (study.pairs is None)
    names = [study.groups[group] for group in view.groups]
    marks = [(middle, bottom, middle, bottom + 2) for middle in middles.values()]
    scene.lines([(frame.left, bottom, frame.right, bottom), *marks], INK)
    if max(map(text_width, names)) <= slot - 2:
        for name, middle in zip(names, middles.values(), strict=True):
            scene.text(middle, bottom + 8, name, "middle")
        return x, middles, bottom + 13
    size, angle = min(7, slot), 45 if slot >= 12 else 90
    names = [shortened(name, LONGEST_NAME, size) for name in names]
    for name, middle in zip(names, middles.values(), strict=True):
        scene.text(middle, bottom + 5, name, "end", size, angle=angle)
    drop = max(text_width(name, size) for name in names) * np.sin(np.radians(angle))
    return x, middles, bottom + 9 + float(drop)


def _by_trait(
    scene: Scene, frame: Frame, bottom: float, study: Study, view: View
) -> tuple[np.ndarray, dict[int, float], float]:
    trait = study.trait_values
    assert trait is not None and study.trait is not None
    limits, room = (trait.min(), trait.max()), (frame.left + 5, frame.right - 5)
    x = np.interp(trait, limits, room)
    ticks = [
        (float(np.interp(tick, limits, room)), f"{tick:.6g}")
        for tick in round_numbers(*limits)
        if limits[0] <= tick <= limits[1]
    ]
    middles = {group: float(x[study.sample_groups == group].mean()) for group in view.groups}
    return x, middles, scene.x_axis(frame, bottom, ticks, study.trait)
