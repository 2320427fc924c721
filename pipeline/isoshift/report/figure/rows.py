"""Genes of imported tables: exon bins as steps in their order, and other rows as bars."""

from itertools import pairwise

import numpy as np

from isoshift.report.figure.axis import Axis
from isoshift.report.figure.models import draw_transcript
from isoshift.report.figure.scene import (
    HIGHLIGHT,
    INK,
    RULE,
    SMALL_TEXT,
    Frame,
    Scene,
    round_numbers,
    shortened,
    steps,
    text_width,
)
from isoshift.report.figure.subject import Gene, Study, Subject, View
from isoshift.splicing.event import joined

STEPS_HEIGHT, MOST_DECADES, NEIGHBOURS = 110, 4, 12
BAR_HEIGHT, MOST_BARS = 6, 6


def event_rows(subject: Subject) -> list[int]:
    """The rows that the event names, or else the gene's top window."""
    labels, event = subject.gene.windows["feature_id"].tolist(), subject.event or {}
    named = event.get("windows") or subject.gene.row["top_window"]
    ends = [
        row
        for row, label in enumerate(labels)
        if named == label or named.startswith(f"{label}..") or named.endswith(f"..{label}")
    ]
    run = list(range(ends[0], ends[-1] + 1)) if ends else []
    return run + [row for row, label in enumerate(labels) if label == event.get("against")]


def measure_of(gene: Gene) -> tuple[str, float]:
    """What a gene's profile holds, and the factor by which it is shown."""
    is_table = "feature" in gene.windows["kind"]
    return ("% of the gene's counts", 100) if is_table else ("Relative coverage", 1)


def draw_legend(scene: Scene, top: float, frame: Frame, study: Study, view: View) -> float:
    x = frame.left
    for group, colour in zip(view.groups, view.colours, strict=True):
        name = shortened(study.groups[group], frame.right - frame.left - 50)
        text = f"{name} (n = {(study.sample_groups == group).sum()})"
        if x > frame.left and x + 9 + text_width(text) > frame.right:
            x, top = frame.left, top + 10
        scene.boxes([(x, x + 6)], top + 1, top + 7, colour)
        scene.text(x + 9, top + 4, text)
        x += text_width(text) + 16
    return top + 16


def shown_rows(subject: Subject, view: View) -> np.ndarray:
    windows, own = subject.gene.windows, event_rows(subject)
    rows = np.arange(len(windows["kind"]))
    if view.region:
        return rows[(windows["start"] < view.region[1]) & (windows["end"] > view.region[0])]
    if view.whole_gene or view.diagnostics or not own:
        return rows
    return rows[max(0, min(own) - NEIGHBOURS) : max(own) + NEIGHBOURS + 1]


def draw_steps(
    scene: Scene,
    top: float,
    edges: np.ndarray,
    rows: np.ndarray,
    gene: Gene,
    view: View,
    stretch: float,
) -> float:
    """On a log scale, since a short bin has a small share however much it changes."""
    (title, factor), bottom = measure_of(gene), top + STEPS_HEIGHT * max(stretch, 0.8)
    mean, spread = (
        np.nan_to_num(own[rows][:, view.groups]) * factor
        for own in (gene.profile.mean, gene.profile.spread)
    )
    high = np.log10((mean + spread).max() or 1) + 0.1
    low = np.floor(max(np.log10(mean[mean > 0].min(initial=10**high) / 1.5), high - MOST_DECADES))

    def y(values: np.ndarray) -> np.ndarray:
        logs = np.log10(np.maximum(values, 10**low))
        return bottom - (bottom - top) * (logs - low) / (high - low)

    ticks = np.outer(10 ** np.arange(low, high), [1, 3] if high - low < 2.5 else [1]).ravel()
    ticks = ticks[ticks <= 10**high]
    scene.lines([(edges[0], own, edges[-1], own) for own in y(ticks)], RULE, 0.4)
    for own, deviation, colour in zip(mean.T, spread.T, view.colours, strict=True):
        upper, lower = steps(edges, y(own + deviation)), steps(edges, y(own - deviation))
        scene.area(np.vstack([upper, lower[::-1]]), colour, 0.2)
    for own, colour in zip(mean.T, view.colours, strict=True):
        scene.lines([steps(edges, y(own))], colour, 1.1)
    labels = [f"{tick:g}" for tick in ticks]
    scene.y_axis(edges[0] - 3, top, bottom, list(zip(y(ticks), labels, strict=True)))
    scene.text(7, (top + bottom) / 2, title, "middle", angle=90)
    return bottom + 4


def row_ticks(edges: np.ndarray, rows: np.ndarray, subject: Subject) -> list[tuple[float, str]]:
    """The event's rows come first."""
    labels, own = subject.gene.windows["feature_id"], set(event_rows(subject))
    marks = [
        (row not in own, (left + right) / 2, shortened(labels[row], 70, SMALL_TEXT))
        for row, (left, right) in zip(rows.tolist(), pairwise(edges.tolist()), strict=True)
    ]
    return [mark[1:] for mark in sorted(marks)]


def draw_bars(
    scene: Scene, top: float, frame: Frame, subject: Subject, view: View, stretch: float
) -> float:
    """The event's rows and the most used ones, beside their exons where those are known."""
    gene, own = subject.gene, event_rows(subject)[:MOST_BARS]
    title, factor = measure_of(gene)
    mean, spread = (
        np.nan_to_num(values[:, view.groups]) * factor
        for values in (gene.profile.mean, gene.profile.spread)
    )
    ranked = np.argsort(-mean.max(axis=1), kind="stable").tolist()
    rows = list(dict.fromkeys([*own, *ranked]))[: None if view.whole_gene else MOST_BARS]
    labels = gene.windows["feature_id"][rows].tolist()
    models = {each.name: each for each in gene.transcripts if each.name in labels}
    names_width = max(text_width(label, SMALL_TEXT) for label in labels) + 10
    split = frame.left + min(0.55 * (frame.right - frame.left), np.inf if models else names_width)
    if models:
        exons = joined([exon for each in models.values() for exon in each.exons])
        axis = Axis(
            (exons[0][0], exons[-1][1]), exons, gene.strand, Frame(frame.left + 2, split - 8)
        )
    ticks = round_numbers(0, min(factor if factor > 1 else np.inf, (mean + spread)[rows].max()))
    scale, bar = (frame.right - split) / ticks[-1], BAR_HEIGHT * stretch
    tall, first = max(22 if models else 12, bar * len(view.groups) + 7), top
    for row, label in zip(rows, labels, strict=True):
        middle = top + tall / 2
        if row in own:
            scene.boxes([frame], top + 0.5, top + tall - 0.5, HIGHLIGHT, behind=True)
        name = shortened(label, split - frame.left - 6, SMALL_TEXT)
        scene.text(frame.left + 2, middle - 5 * bool(models), name, size=SMALL_TEXT)
        if label in models:
            draw_transcript(scene, middle + 4, axis, models[label])
        whiskers = []
        for place, colour in enumerate(view.colours):
            y, end = middle + bar * (place - len(view.groups) / 2), split + scale * mean[row, place]
            scene.boxes([(split, end)], y, y + 0.9 * bar, colour)
            far = min(frame.right, end + scale * spread[row, place])
            whiskers.append((end, y + 0.45 * bar, far, y + 0.45 * bar))
        scene.lines(whiskers, INK)
        top += tall
    scene.lines([(split, first, split, top + 2)], INK)
    marks = [(split + scale * tick, f"{tick:g}") for tick in ticks]
    title += f" ({len(rows)} of {len(mean)} shown)" * (len(rows) < len(mean))
    return scene.x_axis(Frame(split, frame.right), top + 2, marks, title)
