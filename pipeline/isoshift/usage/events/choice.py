"""Choosing the few events that explain a called gene, the clearest first."""

import numpy as np
from scipy.special import ndtri

from isoshift.usage.events.coverage import Coverage
from isoshift.usage.events.event import Event, Span
from isoshift.usage.events.evidence import Evidence
from isoshift.usage.events.splicing import cassette, spliced_events
from isoshift.usage.events.structure import Structure
from isoshift.usage.genes import Kind
from isoshift_schemas.event_tables import EventKind

FURTHER_EVENT_LEVEL = 0.005
"""The chance, in one gene, of an event beyond the first where nothing else differs."""
SUPPORT = 2.0
"""The strength at which junctions may name a change that windows have shown."""
EXPLAINED = 0.3
"""The share of the windows' change that the junctions must have too."""
UNEVENNESS = 0.4
"""Of coverage along a transcript."""
SHORTEST_END, LONGEST_END = 50, 2000


class Choice:
    def __init__(self, gene: Structure, evidence: Evidence, coverage: Coverage) -> None:
        self.gene, self.evidence, self.coverage = gene, evidence, coverage
        self.seeds, self.spliced = coverage.seeds(), spliced_events(gene)
        parts = [coverage.mean_of(seed) for seed in self.seeds] + [e.part for e in self.spliced]
        wholes = [coverage.steady] * len(self.seeds) + [event.whole for event in self.spliced]
        self.found = evidence.compare(parts, wholes)
        self.starts, self.ends = np.array(gene.spans[: gene.window_count]).T
        self.is_exon = np.array(gene.kinds[: gene.window_count]) == Kind.EXON
        self.taken: set[int] = set()
        self.chosen: list[Event] = []

    def events(self) -> list[Event]:
        strength, groups = self.found.strength, self.found.usage.shape[1]
        needed = -ndtri(FURTHER_EVENT_LEVEL / (len(strength) * groups * (groups - 1)))
        for row in np.argsort(-strength, kind="stable").tolist():
            if self.chosen and strength[row] < needed:
                break
            if row >= len(self.seeds):
                self._take_spliced(row)
            elif self.taken.isdisjoint(self.seeds[row]):
                self._take_windows(row)
        return self.chosen

    def windows_of(self, event: Event) -> list[int]:
        if event.measure != "junctions":
            return list(event.part)
        return np.flatnonzero(self._share_covered(event.span)).tolist()

    def _event(self, row: int) -> Event:
        return self.spliced[row - len(self.seeds)]

    def _take_windows(self, row: int) -> None:
        change, strength = self.found.between(row), self.found.strength
        run = self.coverage.grow(
            self.seeds[row], change.tolist(), self.found.noise.tolist(), self.taken
        )
        peak = max(run, key=strength.__getitem__)
        rows = range(len(self.seeds), len(strength))
        for other in sorted(rows, key=strength.__getitem__, reverse=True):
            if strength[other] < SUPPORT:
                break
            direction = np.sign(self._footprint(self._event(other))[peak])
            if direction * change[other] >= EXPLAINED * change[row] > 0:
                self._take_spliced(other)
                self.taken.update(run)
                return
        event = self.coverage.event(run)
        self.taken.update(run, self.seeds[row])
        if event.kind == EventKind.UTR_LENGTH:
            self.taken.update(*(self.coverage.regions[self.gene.regions[w]] for w in run))
        self.chosen.append(event)

    def _take_spliced(self, row: int) -> None:
        change, junctions = self.found.between(row), self._event(row).junctions
        readings = [event for event in self.spliced if event.junctions == junctions]
        event = self._event(row)
        if len(readings) > 1 and event.kind != EventKind.CASSETTE_EXON:
            event = min(readings, key=lambda reading: self._misfit(reading, change))
        if event.displaces and event.span not in self.gene.exons:
            self._measure_end(event)
        if any(self._is_same(event, other) for other in self.chosen):
            return
        self.taken.update(np.flatnonzero(self._footprint(event)).tolist())
        if not self._join_cassette(event):
            self.chosen.append(event)

    def _is_same(self, event: Event, other: Event) -> bool:
        if event.kind == other.kind == EventKind.CASSETTE_EXON:
            return event.span[0] < other.span[1] and other.span[0] < event.span[1]
        return not event.junctions.isdisjoint(other.junctions)

    def _join_cassette(self, event: Event) -> bool:
        """Exons that one junction skips together are one event."""
        for index, other in enumerate(self.chosen):
            both = event.kind == other.kind == EventKind.CASSETTE_EXON
            if both and event.excluding[0] == other.excluding[0]:
                span = min(event.span + other.span), max(event.span + other.span)
                linked = not set(event.including).isdisjoint(other.including)
                inside = self.gene.entries_within(*span)
                if (linked or len(inside) > 1) and (joined := cassette(self.gene, span)):
                    joined.novel = event.novel or other.novel
                    self.chosen[index] = joined
                    return True
        return False

    def _share_covered(self, span: Span) -> np.ndarray:
        """The coverage that each window gets from a stretch with a coverage of one."""
        overlap = np.minimum(self.ends, span[1]) - np.maximum(self.starts, span[0])
        reach = self.evidence.reach[: len(overlap)]
        return (overlap > 0) * (overlap + self.evidence.read_length) / reach

    def _footprint(self, event: Event) -> np.ndarray:
        """How each window changes as the event's usage goes from none to all."""
        footprint = self._share_covered(event.span)
        if event.displaces:
            footprint -= self._share_covered(event.displaces) * self.is_exon * (footprint == 0)
        return footprint

    def _misfit(self, event: Event, change: np.ndarray) -> float:
        windows = self.gene.window_count
        row = len(self.seeds) + next(i for i, own in enumerate(self.spliced) if own is event)
        expected, seen = self._footprint(event) * change[row], change[:windows]
        variance = self.found.noise[:windows] ** 2 + (UNEVENNESS * seen) ** 2
        return float(((seen - expected) ** 2 / variance).sum()) - 2 * event.log_prior

    def _measure_end(self, event: Event) -> None:
        """A novel terminal exon's length, from its reads and those of its junction."""
        evidence, outward = self.evidence, 1 if event.exact[0] else -1
        site = event.span[outward < 0]
        near = self._share_covered(
            (min(site, site + outward * LONGEST_END), max(site, site + outward * LONGEST_END))
        )
        reads = 0.0
        for window in sorted(np.flatnonzero(near), key=lambda w: outward * self.starts[w]):
            if self.is_exon[window] or evidence.level[window] < 1.5 * evidence.background:
                break
            reads += (evidence.level[window] - evidence.background) * evidence.reach[window]
        if reads:
            length = np.clip(reads / evidence.level[event.including[0]], SHORTEST_END, LONGEST_END)
            end = site + outward * int(length)
            event.span = min(site, end), max(site, end)
        event.span = max(0, event.span[0]), event.span[1]
