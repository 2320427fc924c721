"""What a spliced event does to the windows, and what the windows say of it in turn."""

import numpy as np

from isoshift.usage.events.event import Event, Span
from isoshift.usage.events.evidence import Evidence
from isoshift.usage.events.structure import Structure
from isoshift_schemas.cube import Kind

UNEVENNESS = 0.4
"""Of coverage along a transcript."""
SHORTEST_END, LONGEST_END = 50, 2000
ABOVE_BACKGROUND = 1.5


class Footprints:
    def __init__(self, gene: Structure, evidence: Evidence) -> None:
        self.evidence, self.count = evidence, gene.window_count
        self.starts, self.ends = np.array(gene.spans[: self.count]).T
        self.is_exon = np.array(gene.kinds[: self.count]) == Kind.EXON

    def of(self, event: Event) -> np.ndarray:
        """How each window changes as the event's usage goes from none to all."""
        footprint = self._covered(event.span)
        if event.displaces:
            footprint -= self._covered(event.displaces) * self.is_exon * (footprint == 0)
        return footprint

    def windows_of(self, event: Event) -> list[int]:
        if event.measure != "junctions":
            return list(event.part)
        return np.flatnonzero(self._covered(event.span)).tolist()

    def misfit(self, event: Event, shift: float, change: np.ndarray, noise: np.ndarray) -> float:
        """How badly a shift in the event's usage explains the windows' change."""
        change, noise = change[: self.count], noise[: self.count]
        variance = noise**2 + (UNEVENNESS * change) ** 2
        return ((change - shift * self.of(event)) ** 2 / variance).sum() - 2 * event.log_prior

    def measure_end(self, event: Event) -> Span:
        """A novel terminal exon's bounds: its reads over its junction's give its length."""
        evidence, outward = self.evidence, 1 if event.exact[0] else -1
        site = event.span[outward < 0]
        near, far = (outward * (bound - site) for bound in (self.starts, self.ends)[::outward])
        ahead = np.flatnonzero((far > 0) & (near < LONGEST_END))
        length, room = 0.0, event.span[1] - event.span[0]
        for window in ahead[np.argsort(near[ahead])]:
            level = evidence.level[window]
            if self.is_exon[window] or level < ABOVE_BACKGROUND * evidence.background:
                break
            reads = (level - evidence.background) * evidence.reach[window]
            # Reads that cross into a window were counted in the one before it too.
            length += reads / evidence.level[event.including[0]] - evidence.read_length * (
                length > 0
            )
            room = min(far[window], LONGEST_END)
        end = site + outward * int(min(max(length, SHORTEST_END), room) if length else room)
        return max(0, min(site, end)), max(site, end)

    def _covered(self, span: Span) -> np.ndarray:
        """The coverage that each window gets from a stretch with a coverage of one."""
        overlap = np.minimum(self.ends, span[1]) - np.maximum(self.starts, span[0])
        reach = self.evidence.reach[: self.count]
        return (overlap > 0) * (overlap + self.evidence.read_length) / reach
