"""An entry of the catalogue: two sets of features, whose reads are set against each other."""

import numpy as np

from isoshift_schemas.event_tables import EventKind, Tie

EVENT_KINDS, TIES = list(EventKind), list(Tie)


class Family:
    """Entries that vary alike. The first three are events, and the next three lone features."""

    SPLICING, RETENTION, END, EXONIC, OUTSIDE, JUNCTION = range(6)
    ISOFORMS, NEARBY_EXONIC, NEARBY_OUTSIDE = range(6, 9)
    """These add to a gene's evidence, but are not reported: pairs of isoforms, and windows against
    their like nearby."""
    COUNT = 9


ENTRY = np.dtype(
    [
        ("gene", "i4"),
        ("family", "i1"),
        ("kind", "i1"),  # in EVENT_KINDS
        ("span", "i8", 2),  # 0-based and half-open
        ("rival", "i8", 2),
        ("exact", "?", 2),
        ("novel", "i1"),  # -1 if unknown
        ("tie", "i1"),  # in TIES
        ("places", "i2"),
        ("psi", "f4"),  # of a pair of isoforms, or else 0
        ("measure", "i1"),
        ("feature", "i4"),  # of a single one against its gene, or else -1
        ("explained", "?"),  # an event covers it
    ]
)


def is_event(entries: np.ndarray) -> np.ndarray:
    return (entries["family"] <= Family.END) | (
        (entries["family"] == Family.OUTSIDE)
        & (entries["kind"] != EVENT_KINDS.index(EventKind.OTHER))
    )


def is_reportable(entries: np.ndarray) -> np.ndarray:
    return (entries["family"] <= Family.JUNCTION) & ~entries["explained"]
