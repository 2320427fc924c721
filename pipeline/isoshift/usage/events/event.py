"""An event, before and after it is measured. Stretches are 0-based and half-open."""

from dataclasses import dataclass

from isoshift_schemas.event_tables import EventKind, Tie

Span = tuple[int, int]
Weights = dict[int, float]
"""By feature of the gene: a sum of coverages."""


@dataclass(slots=True)
class Event:
    kind: EventKind
    span: Span
    exact: tuple[bool, bool]
    novel: bool | None
    tie: Tie
    part: Weights
    whole: Weights
    """Usage is `part` over `whole`."""
    measure: str = "junctions"
    including: tuple[int, ...] = ()
    excluding: tuple[int, ...] = ()
    """Junctions, the one with most reads first."""
    displaces: Span | None = None
    """Where the transcripts that have the stretch lack the gene's exons."""
    log_prior: float = 0.0
    """Against another reading of the same junctions."""

    @property
    def junctions(self) -> frozenset[int]:
        return frozenset(self.including + self.excluding)
