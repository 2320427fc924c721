"""A gene's picture as plain numbers, which matplotlib and the report's script both draw."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from isoshift.report.axis import Axis, Columns
from isoshift.report.wording import EVENT_NAMES
from isoshift.usage.events.profiles import Profile
from isoshift_schemas.errors import IsoshiftError

MOST_TRANSCRIPTS, MOST_ARCS, ARC_LEVELS = 6, 80, 4
FAINTEST_ARC = 0.01
"""Of the gene's strongest junction. An event's junctions are always drawn."""
LABEL_ROOM = 0.03


@dataclass(frozen=True)
class GeneFigure:
    gene_id: str
    title: str
    subtitle: str
    groups: list[str]
    sample_groups: np.ndarray
    labels: list[str]
    kinds: list[str]
    masked: np.ndarray
    edges: np.ndarray
    """Of the windows."""
    mean: np.ndarray
    spread: np.ndarray
    """(group, window)"""
    measure: str
    importance: dict[str, np.ndarray]
    arcs: list[dict[str, Any]]
    transcripts: list[dict[str, Any]]
    events: list[dict[str, Any]]
    ticks: list[tuple[float, str]]
    axis: str
    top_window: str
    top_values: np.ndarray


def make_figure(
    gene: dict[str, Any],
    features: Columns | None,
    exons: Columns | None,
    events: Columns | None,
    profile: Profile,
    groups: list[str],
    sample_groups: np.ndarray,
    region: tuple[int, int] | None,
) -> GeneFigure:
    if features is None:
        raise IsoshiftError(f"windows.parquet lacks {gene['gene_id']}; run isoshift test again")
    is_junction = features["kind"] == "junction"
    windows = _only(features, ~is_junction)
    shown = np.ones(len(windows["kind"]), bool)
    if region is not None:
        shown = (windows["end"] >= region[0]) & (windows["start"] <= region[1])
        if not shown.any():
            raise IsoshiftError(
                f"--region holds no window of {gene['gene_name']} ({_locus(windows)}); change it"
            )
    windows = _only(windows, shown)
    axis = Axis(windows, events)
    labels = windows["feature_id"].tolist()
    names = dict.fromkeys([gene["gene_name"], gene["gene_id"]])
    verdict = "not tested" if math.isnan(gene["q_value"]) else f"q = {gene['q_value']:.2g}"
    models = [name for name in windows if name.startswith("importance_")]
    return GeneFigure(
        gene_id=gene["gene_id"],
        title=gene["gene_name"],
        subtitle=" · ".join([*list(names)[1:], _locus(windows), verdict]),
        groups=groups,
        sample_groups=sample_groups,
        labels=labels,
        kinds=windows["kind"].tolist(),
        masked=windows["masked"].astype(int),
        edges=axis.edges,
        mean=profile.mean[shown].T,
        spread=profile.spread[shown].T,
        measure="Share of counts" if "feature" in windows["kind"] else "Relative coverage",
        importance={m.partition("_")[2]: windows[m] for m in models if (windows[m] > 0).any()},
        arcs=_arcs(_only(features, is_junction), exons, events, axis, groups),
        transcripts=_transcripts(exons, axis) if exons and axis.is_genomic else [],
        events=_events(events, axis, labels) if events else [],
        ticks=axis.ticks(),
        axis=axis.title,
        top_window=gene["top_window"],
        top_values=profile.top_values,
    )


def _only(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def _locus(windows: Columns) -> str:
    if not (windows["start"] > 0).all():
        return "no coordinates"
    strand = f" ({windows['strand'][0]})" if windows["strand"][0] else ""
    return (
        f"{windows['chrom'][0]}:{windows['start'].min():,.0f}-{windows['end'].max():,.0f}{strand}"
    )


def _exons_by_transcript(exons: Columns) -> dict[str, list[tuple[float, float]]]:
    transcripts: dict[str, list[tuple[float, float]]] = {}
    for name, start, end in zip(
        *(exons[c].tolist() for c in ("transcript_id", "start", "end")), strict=True
    ):
        transcripts.setdefault(name, []).append((start, end))
    return {name: sorted(own) for name, own in transcripts.items()}


def _transcripts(exons: Columns, axis: Axis) -> list[dict[str, Any]]:
    """The fullest transcript, and then those that add most exons to what is shown."""
    low, high = axis.bases[0], axis.bases[-1]
    left = {
        name: own
        for name, own in _exons_by_transcript(exons).items()
        if own[0][0] <= high and own[-1][1] > low
    }
    total = len(left)
    rows: list[dict[str, Any]] = []
    seen: set[tuple[float, float]] = set()
    while left and len(rows) < MOST_TRANSCRIPTS:
        name = max(left, key=lambda name: (len(set(left[name]) - seen), len(left[name])))
        seen.update(own := left.pop(name))
        rows.append({"name": name, "exons": sorted(axis.spans(*np.array(own).T))})
    if total > len(rows):
        rows.append({"name": f"and {total - len(rows)} more", "exons": []})
    return rows


def _arcs(
    junctions: Columns, exons: Columns | None, events: Columns | None, axis: Axis, groups: list[str]
) -> list[dict[str, Any]]:
    start, end = junctions["start"], junctions["end"]
    if not axis.is_genomic or not len(start):
        return []
    transcripts = _exons_by_transcript(exons).values() if exons else ()
    annotated = {(a[1] + 1, b[0] - 1) for own in transcripts for a, b in pairwise(own)}
    in_events = set(",".join(events["junctions"]).split(",")) if events else set()
    reads = np.column_stack([junctions[f"mean_{group}"] for group in groups])
    most = reads.max(axis=1) * ((start > axis.bases[0]) & (end <= axis.bases[-1]))
    arcs = [
        {
            "name": (name := f"{first:.0f}-{last:.0f}"),
            "span": span,
            "reads": own,
            "novel": (first, last) not in annotated,
            "in_event": name in in_events,
        }
        for first, last, span, own in zip(
            start.tolist(),
            end.tolist(),
            axis.spans(start, end),
            reads.round(2).tolist(),
            strict=True,
        )
    ]
    faintest = FAINTEST_ARC * most.max()
    arcs = [
        arc
        for arc, own in zip(arcs, most, strict=True)
        if own > (0 if arc["in_event"] else faintest)
    ]
    arcs = sorted(arcs, key=lambda arc: (not arc["in_event"], -max(arc["reads"])))[:MOST_ARCS]
    _stack(arcs)
    return arcs


def _stack(arcs: list[dict[str, Any]]) -> None:
    """Give each arc a level below the narrower ones that it meets, and a label if one fits."""
    placed: list[tuple[float, float, int]] = []
    for arc in sorted(arcs, key=lambda arc: arc["span"][1] - arc["span"][0]):
        left, right = arc["span"]
        met = [level for first, last, level in placed if first < right and left < last]
        arc["level"] = min(ARC_LEVELS, 1 + max(met, default=0))
        placed.append((left, right, arc["level"]))
    labels: list[tuple[float, int]] = []
    for arc in arcs:
        middle = sum(arc["span"]) / 2
        crowded = {level for other, level in labels if abs(middle - other) < LABEL_ROOM}
        # An event's counts matter enough to move its arc for them.
        while arc["in_event"] and arc["level"] in crowded and arc["level"] <= ARC_LEVELS:
            arc["level"] += 1
        arc["labelled"] = arc["level"] not in crowded
        labels += [(middle, arc["level"])] * arc["labelled"]


def _events(events: Columns, axis: Axis, labels: list[str]) -> list[dict[str, Any]]:
    spans = axis.spans(events["start"], events["end"]) if axis.is_genomic else []
    if not axis.is_genomic:
        for windows in events["windows"]:
            own = [
                place
                for place, label in enumerate(labels)
                if windows == label
                or windows.startswith(f"{label}..")
                or windows.endswith(f"..{label}")
            ]
            spans.append([axis.edges[own[0]], axis.edges[own[-1] + 1]] if own else [0, 0])
    return [
        {"span": span, "name": EVENT_NAMES[kind], "sentence": sentence}
        for span, kind, sentence in zip(spans, events["event"], events["sentence"], strict=True)
        if span[1] > span[0]
    ]
