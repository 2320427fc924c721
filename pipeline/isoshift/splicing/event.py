"""An event: the features that show each of its two forms. Stretches are 0-based and half-open."""

from dataclasses import dataclass
from typing import NamedTuple

from isoshift_schemas.event_tables import EventKind, Tie

Span = tuple[int, int]
Members = dict[int, float]
"""Features, each with the share of its effective length that the form has."""
NOWHERE, FAR_LEFT = (0, 0), -(2**40)


class Measure:
    """What PSI is, given the coverage of an event's `first` and `second` features."""

    SHARE, RATIO, REMAINDER = range(3)
    """first / (first + second), of inclusion and exclusion; first / second, of inclusion and all
    transcripts; 1 - second / first, of all transcripts and exclusion."""


class Edit(NamedTuple):
    """How to give a transcript one form of an event."""

    removed: Span
    added: tuple[Span, ...] = ()


@dataclass(slots=True)
class Event:
    kind: EventKind
    span: Span
    first: Members
    second: Members
    measure: int = Measure.SHARE
    exact: tuple[bool, bool] = (True, True)
    novel: bool | None = None
    tie: Tie = Tie.SPLICED_READS
    rival: Span = NOWHERE
    """The other form's own exon, or the intron that stands for it. It completes the id."""
    edits: tuple[Edit, ...] = ()
    places: int = 0
    """Set for what only adds to the evidence of other events, as a pair of isoforms does: at how
    many separate places the two forms differ."""
    psi: float = 0
    """Of a pair of isoforms: the first one's share. Their members are weights on the reads."""


def joined(spans: list[Span]) -> list[Span]:
    """Sorted, with those that touch or overlap made into one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif start < end:
            merged.append((start, end))
    return merged


def mirror(span: Span) -> Span:
    return -span[1], -span[0]


def mirrored(events: list[Event]) -> list[Event]:
    for event in events:
        event.span, event.rival = mirror(event.span), mirror(event.rival)
        event.exact = event.exact[::-1]
        event.edits = tuple(Edit(mirror(a), tuple(map(mirror, b))) for a, b in event.edits)
    return events
