"""Events among the rows of an imported table."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from isoshift.splicing.event import Event
from isoshift.splicing.geometry import READ_LENGTHS
from isoshift.splicing.isoforms import MOST_COMPARED
from isoshift_schemas.event_tables import EventKind, Tie

PAIRED_LABEL = r"^(?P<event>(?P<kind>[A-Z35]+)?.*)_(?P<form>inclusion|skipping)$"
PAIRED_KINDS = {
    "SE": (EventKind.CASSETTE_EXON, True),
    "RI": (EventKind.INTRON_RETENTION, True),
    "MXE": (EventKind.EXCLUSIVE_EXONS, False),
    "A5SS": (EventKind.ALT_DONOR, True),
    "A3SS": (EventKind.ALT_ACCEPTOR, True),
    "": (EventKind.OTHER, False),
}
"""By rMATS's name: the kind, and whether reads show inclusion at both ends of the stretch."""


def paired_rows(windows: pd.DataFrame) -> np.ndarray:
    """(inclusion row, skipping row, position in `PAIRED_KINDS`) of events with a row a form."""
    labels = windows["feature_id"][windows["kind"] == "feature"].astype(str)
    parts = labels[labels.str.endswith(("_inclusion", "_skipping"))].str.extract(PAIRED_LABEL)
    parts = parts.assign(gene=windows["gene_id"][parts.index].astype(str), row=parts.index)
    one, other = (parts[parts["form"] == form] for form in ("inclusion", "skipping"))
    pairs = one.merge(other, on=["gene", "event"]).sort_values("row_x")
    kind = pd.Index(PAIRED_KINDS).get_indexer(pairs["kind_x"]) % len(PAIRED_KINDS)
    return np.column_stack([pairs["row_x"], pairs["row_y"], kind]).astype(np.int64)


def paired_events(pairs: list[list[int]], features: np.ndarray) -> Iterator[Event]:
    kinds, read_length = list(PAIRED_KINDS.values()), float(np.median(READ_LENGTHS))
    for inclusion, skipping, code in pairs:
        kind, has_two_ends = kinds[code]
        span = max(0, int(features["start"][inclusion]) - 1), int(features["end"][inclusion])
        # A read that crosses both ends of a short stretch is counted once.
        length = 1 + has_two_ends * min(1, (span[1] - span[0]) / read_length)
        yield Event(kind, span, {inclusion: length}, {skipping: 1})


def switches(rows: range, reads: list[float]) -> Iterator[Event]:
    """Between each two of a gene's commonest transcripts."""
    ranked = sorted(zip(reads, rows, strict=True), reverse=True)[:MOST_COMPARED]
    for one, other in combinations(sorted(row for mean, row in ranked if mean > 0), 2):
        yield Event(EventKind.ISOFORM_SWITCH, (0, 0), {one: 1}, {other: 1}, tie=Tie.ANNOTATION)
