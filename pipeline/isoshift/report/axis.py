"""Genome to page. Places run from 0 at the gene's 5' end to 1 at its 3' end."""

import numpy as np

from isoshift.splicing.junction_events import LONGEST_NOVEL_EXON
from isoshift_schemas.event_tables import EventKind

Columns = dict[str, np.ndarray]

EXON_ROOM = 0.54
EXON_POWER, INTRON_POWER = 0.6, 0.35
"""Width grows as these powers of length."""
TICK_ROOM = 0.14
EXON_EVENTS = (EventKind.CASSETTE_EXON, EventKind.ALT_FIRST_EXON, EventKind.ALT_LAST_EXON)


class Axis:
    """Introns and flanks are compressed, but a novel exon in them gets an exon's room."""

    def __init__(self, windows: Columns, events: Columns | None) -> None:
        self.windows, self.reversed = windows, windows["strand"][0] == "-"
        step = -1 if self.reversed else 1
        start, end = windows["start"][::step] - 1, windows["end"][::step]
        is_exon = windows["kind"][::step] == "exon"
        self.is_genomic = "feature" not in windows["kind"] and bool(
            (start[1:] >= end[:-1]).all() and start[0] >= 0
        )
        if not self.is_genomic:
            self.edges = _places(np.ones(len(start)), windows["kind"] == "exon")
            return
        novel = _novel_exons(events, start[0], end[-1])
        self.bases = np.unique(np.concatenate([start, end, novel.ravel()]))
        pieces = self.bases[:-1]
        exonic = is_exon[start.searchsorted(pieces, side="right") - 1]
        exonic |= ((novel[:, :1] <= pieces) & (pieces < novel[:, 1:])).any(axis=0)
        widths = np.diff(self.bases) ** np.where(exonic, EXON_POWER, INTRON_POWER)
        self.places = _places(widths[::step], exonic[::step])[::step]
        self.edges = np.interp(np.append(start, end[-1]), self.bases, self.places)[::step]

    @property
    def title(self) -> str:
        if self.is_genomic:
            return f"Position on {self.windows['chrom'][0]}, from 5' to 3', with introns compressed"
        return "Features in the table's order"

    def spans(self, first: np.ndarray, last: np.ndarray) -> list[list[float]]:
        """Of stretches given by their first and last bases."""
        places = np.interp(np.column_stack([first - 1, last]), self.bases, self.places)
        return np.sort(places, axis=1).round(4).tolist()

    def ticks(self) -> list[tuple[float, str]]:
        """At the 5' edges of exons, or on features where there are no coordinates."""
        kinds, edges = self.windows["kind"], self.edges.round(4).tolist()
        if self.is_genomic:
            opens = np.diff((kinds == "exon").astype(int), prepend=0) > 0
            bases = self.windows["end" if self.reversed else "start"]
            marks = [(edges[i], f"{bases[i]:,.0f}") for i in np.flatnonzero(opens).tolist() or [0]]
        else:
            names = self.windows["feature_id"].tolist()
            marks = [((edges[i] + edges[i + 1]) / 2, name[:16]) for i, name in enumerate(names)]
        ticks: list[tuple[float, str]] = []
        for mark in marks:
            if not ticks or mark[0] - ticks[-1][0] >= TICK_ROOM:
                ticks.append(mark)
        return ticks


def _novel_exons(events: Columns | None, low: float, high: float) -> np.ndarray:
    """(exon, 2): half-open. A run of skipped exons holds introns, and is left out by its length."""
    rows = (
        zip(*(events[n] for n in ("event", "novel", "start", "end")), strict=True) if events else ()
    )
    spans = [
        (start - 1, end)
        for kind, novel, start, end in rows
        if novel == 1 and kind in EXON_EVENTS and end - start < LONGEST_NOVEL_EXON
    ]
    return np.array(spans, float).reshape(-1, 2).clip(low, high)


def _places(widths: np.ndarray, exonic: np.ndarray) -> np.ndarray:
    if exonic.any() and not exonic.all():
        totals = np.where(exonic, widths[exonic].sum(), widths[~exonic].sum())
        widths = widths / totals * np.where(exonic, EXON_ROOM, 1 - EXON_ROOM)
    return np.concatenate([[0], np.cumsum(widths)]) / widths.sum()
