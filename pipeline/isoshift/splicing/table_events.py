"""Events among the rows of an imported table."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from isoshift.splicing.event import Event
from isoshift.splicing.isoforms import MOST_COMPARED
from isoshift_schemas.event_tables import EventKind, Tie

PAIRED_LABEL = r"^(?P<event>(?P<kind>[A-Z35]+)?.*)_(?P<form>inclusion|skipping)$"
PAIRED_KINDS = {
    "SE": (EventKind.CASSETTE_EXON, 2),
    "RI": (EventKind.INTRON_RETENTION, 2),
    "MXE": (EventKind.EXCLUSIVE_EXONS, 1),
    "A5SS": (EventKind.ALT_DONOR, 1),
    "A3SS": (EventKind.ALT_ACCEPTOR, 1),
    "": (EventKind.OTHER, 1),
}
"""By rMATS's name: the kind, and how many junctions show inclusion for each that shows skipping."""


def paired_rows(windows: pd.DataFrame) -> np.ndarray:
    """(inclusion row, skipping row, position in `PAIRED_KINDS`) of events that have a row a form."""
    labels = windows["feature_id"][windows["kind"] == "feature"].astype(str)
    parts = labels[labels.str.endswith(("_inclusion", "_skipping"))].str.extract(PAIRED_LABEL)
    parts = parts.assign(gene=windows["gene_id"][parts.index].astype(str), row=parts.index)
    one, other = (parts[parts["form"] == form] for form in ("inclusion", "skipping"))
    pairs = one.merge(other, on=["gene", "event"]).sort_values("row_x")
    kind = pd.Index(PAIRED_KINDS).get_indexer(pairs["kind_x"]) % len(PAIRED_KINDS)
    return np.column_stack([pairs["row_x"], pairs["row_y"], kind]).astype(np.int64)


def paired_events(pairs: list[list[int]], features: np.ndarray) -> Iterator[Event]:
    kinds = list(PAIRED_KINDS.values())
    for inclusion, skipping, code in pairs:
        kind, junctions = kinds[code]
        span = max(0, int(features["start"][inclusion]) - 1), int(features["end"][inclusion])
        yield Event(kind, span, {inclusion: junctions}, {skipping: 1})


def switches(rows: range, reads: list[float]) -> Iterator[Event]:
    """Between each two of a gene's commonest transcripts."""
    ranked = sorted(zip(reads, rows, strict=True), reverse=True)[:MOST_COMPARED]
    for one, other in combinations(sorted(row for mean, row in ranked if mean > 0), 2):
        yield Event(EventKind.ISOFORM_SWITCH, (0, 0), {one: 1}, {other: 1}, tie=Tie.ANNOTATION)
