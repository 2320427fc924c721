"""Choosing the few events that explain a called gene, the clearest first."""

import numpy as np
from scipy.special import ndtri

from isoshift.usage.events.coverage import Coverage
from isoshift.usage.events.event import Event
from isoshift.usage.events.evidence import Evidence
from isoshift.usage.events.footprints import Footprints
from isoshift.usage.events.splicing import spliced_events
from isoshift.usage.events.structure import Structure
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind

FURTHER_EVENT_LEVEL = 0.005
"""The chance, in one gene, of an event beyond the first where nothing else differs."""
SPLICED_BONUS = 1.0
"""In rank: junctions offer fewer candidates than windows do, and each is likelier."""
SUPPORT, SUPPORT_FOR_UNNAMED = 2.0, 0.7
"""The strength at which junctions may name a change that windows have shown."""
EXPLAINED = 0.3
"""The share of the windows' change that the junctions must have too."""
NEARLY = 0.85
KNOCK_ON = 0.2
"""One event moves the coverage of other exons by up to about this, through transcript length."""


class Choice:
    """Rows of `found` are the coverage's seeds, and then the spliced events."""

    def __init__(
        self, gene: Structure, evidence: Evidence, features: np.ndarray, kept: np.ndarray
    ) -> None:
        self.gene, self.footprints = gene, Footprints(gene, evidence)
        self.coverage = Coverage(gene, evidence, features, kept)
        self.seeds, self.spliced = self.coverage.seeds(), spliced_events(gene)
        self.coverage.choose_steady(self._moved_by_splicing(evidence))
        parts = [self.coverage.mean_of(seed) for seed in self.seeds]
        wholes = [self.coverage.steady] * len(parts) + [event.whole for event in self.spliced]
        self.found = evidence.compare(parts + [event.part for event in self.spliced], wholes)
        self.taken: set[int] = set()
        self.chosen: list[Event] = []

    def events(self) -> list[Event]:
        strength, groups = self.found.strength, self.found.usage.shape[1]
        needed = -ndtri(FURTHER_EVENT_LEVEL / (len(strength) * groups * (groups - 1)))
        rank = strength.copy()
        rank[len(self.seeds) :] += SPLICED_BONUS
        for row in np.argsort(-rank, kind="stable").tolist():
            if self.chosen and rank[row] < needed:
                break
            if row >= len(self.seeds):
                if not self.chosen or strength[row] >= needed:
                    self._take_spliced(row)
            elif self.taken.isdisjoint(self.seeds[row]):
                self._take_windows(row)
        return self.chosen

    def _event(self, row: int) -> Event:
        return self.spliced[row - len(self.seeds)]

    def _moved_by_splicing(self, evidence: Evidence) -> np.ndarray:
        moved = np.zeros(self.gene.window_count, bool)
        for event in self.spliced:
            if evidence.spread_of_usage(event) > KNOCK_ON / 2:
                moved |= self.footprints.of(event) != 0
        return moved

    def _take_windows(self, row: int) -> None:
        change, strength = self.found.between(row), self.found.strength
        seed, noise = self.seeds[row], self.found.noise
        run = self.coverage.grow(seed, change.tolist(), noise.tolist(), self.taken)
        event, peak = self.coverage.event(run), max(run, key=strength.__getitem__)
        is_exonic = self.gene.kinds[peak] == Kind.EXON
        is_sure = event.kind in (EventKind.INTRON_RETENTION, EventKind.UTR_LENGTH)
        self.taken.update(run, seed)
        rows = range(len(self.seeds), len(strength))
        for other in sorted(rows, key=strength.__getitem__, reverse=True):
            if strength[other] < (SUPPORT if is_sure else SUPPORT_FOR_UNNAMED):
                break
            direction = np.sign(self.footprints.of(self._event(other))[peak])
            if direction * change[other] >= EXPLAINED * change[row] > 0:
                self._take_spliced(other)
                return
        if event.kind == EventKind.UTR_LENGTH:
            self._take_regions(run)
        if is_sure or not (self.chosen and is_exonic and change[row] < KNOCK_ON):
            self.chosen.append(event)

    def _take_regions(self, windows: list[int]) -> None:
        self.taken.update(*(self.coverage.regions[self.gene.regions[w]] for w in windows))

    def _take_spliced(self, row: int) -> None:
        if self._event(row).kind == EventKind.CASSETTE_EXON:
            row = self._widest_cassette(row)
        event, change = self._event(row), self.found.between(row)
        if any(_is_same(event, other) for other in self.chosen):
            return
        readings = [own for own in self.spliced if event.including and own.whole == event.whole]
        if len(readings) > 1:
            rows = {id(own): place for place, own in enumerate(self.spliced, len(self.seeds))}
            event = min(
                readings,
                key=lambda own: self.footprints.misfit(
                    own, change[rows[id(own)]], change, self.found.noise
                ),
            )
        if event.displaces and event.span not in self.gene.exons:
            event.span = self.footprints.measure_end(event)
        moved = np.flatnonzero(self.footprints.of(event)).tolist()
        self.taken.update(moved)
        self._take_regions([window for window in moved if self.gene.kinds[window] != Kind.EXON])
        self.chosen.append(event)

    def _widest_cassette(self, row: int) -> int:
        """Exons that are skipped together are one event, if that explains about as much."""
        start, end = self._event(row).span
        least = NEARLY * self.found.strength[row]
        widths = {
            other: event.span[1] - event.span[0]
            for other, event in enumerate(self.spliced, len(self.seeds))
            if event.kind == EventKind.CASSETTE_EXON
            and event.span[0] <= start < end <= event.span[1]
            and self.found.strength[other] >= least
        }
        return max(widths, key=widths.__getitem__, default=row)


def _is_same(event: Event, other: Event) -> bool:
    if event.kind == other.kind == EventKind.CASSETTE_EXON:
        return event.span[0] < other.span[1] and other.span[0] < event.span[1]
    return not event.junctions.isdisjoint(other.junctions)
