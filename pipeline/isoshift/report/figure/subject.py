"""What a figure shows. Stretches are 0-based and half-open."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from isoshift.splicing.event import Span
from isoshift.usage.events.profiles import PartDepths, Profile

Columns = dict[str, np.ndarray]
Event = dict[str, Any]
"""A row of `report.events.read_events`, with None where a value is missing."""


@dataclass(frozen=True)
class Study:
    groups: list[str]
    sample_groups: np.ndarray
    pairs: np.ndarray | None
    """(pair, group): a sample's number or -1, if no block has two samples of one group."""
    trait: str | None
    trait_values: np.ndarray | None
    rows_are: str
    read_length: float
    is_assembled: bool
    """Whether each gene lies on its own superTranscript, and not on a genome."""


@dataclass(frozen=True)
class View:
    """The user's choices."""

    groups: list[int]
    colours: list[str]
    """Of those groups."""
    width: float
    height: float | None = None
    region: Span | None = None
    whole_gene: bool = False
    diagnostics: bool = False
    caption: bool = False
    most_dots: int | None = None


class Junction(NamedTuple):
    start: int
    end: int
    reads: list[float]
    """In an average sample of each group."""


@dataclass(frozen=True)
class Transcript:
    name: str
    exons: list[Span]
    coding: Span | None
    """None where the annotation has no coding regions, and empty for a non-coding transcript."""

    @cached_property
    def introns(self) -> list[Span]:
        return [(left[1], right[0]) for left, right in pairwise(self.exons)]


@dataclass(frozen=True)
class Gene:
    row: dict[str, Any]
    """Of genes.tsv."""
    windows: Columns
    """Of windows.parquet, with `start` made 0-based; or the rows of an imported table."""
    counts: np.ndarray
    """(window, group): in an average sample."""
    junctions: list[Junction]
    transcripts: list[Transcript]
    profile: Profile
    parts: PartDepths | None

    @property
    def chrom(self) -> str:
        return self.windows["chrom"][0]

    @property
    def strand(self) -> str:
        return self.windows["strand"][0]

    @cached_property
    def span(self) -> Span | None:
        start, end = self.windows["start"], self.windows["end"]
        return (int(start.min()), int(end.max())) if (start >= 0).all() else None

    @cached_property
    def is_tiled(self) -> bool:
        """Whether its rows are stretches of the genome that do not overlap."""
        start, end = (np.sort(self.windows[name]) for name in ("start", "end"))
        return self.span is not None and bool((start[1:] >= end[:-1]).all())


@dataclass(frozen=True)
class Subject:
    gene: Gene
    event: Event | None
    psi: np.ndarray | None
    """Of the event in each sample. Results of version 0.1 have none."""

    @property
    def stretch(self) -> Span | None:
        event = self.event
        return (event["start"] - 1, event["end"]) if event and event["start"] else None


def overlap(one: Span, other: Span) -> int:
    return max(0, min(one[1], other[1]) - max(one[0], other[0]))


def within(spans: list[Span], bounds: Span) -> list[Span]:
    """The pieces of the spans that lie inside the bounds."""
    low, high = bounds
    return [(max(a, low), min(b, high)) for a, b in spans if a < high and low < b and low < high]
