"""A gene's splice graph, readable from either end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from isoshift.splicing.event import Members, Span, joined, mirror
from isoshift_schemas.cube import Kind

MOSTLY = 0.7
"""Of a tile's reads, for a stretch inside it to claim them."""


class Node(NamedTuple):
    """A tile, or a junction's intron."""

    start: int
    end: int
    coverage: float
    feature: int
    kind: int
    masked: bool

    @property
    def mirrored(self) -> "Node":
        return Node(-self.end, -self.start, *self[2:])


@dataclass(frozen=True)
class Graph:
    tiles: list[Node]
    """From left to right."""
    junctions: list[Node]
    """The strongest first."""
    transcripts: list[list[Span]]
    """As annotated, if they are."""
    strand: int
    level: float
    background: float
    margin: float
    """What a tile's effective length has beyond its length."""
    fragment_length: float

    @cached_property
    def mirrored(self) -> "Graph":
        """With coordinates negated, so that a rule for left ends serves right ends too."""
        tiles = [tile.mirrored for tile in self.tiles[::-1]]
        junctions = [junction.mirrored for junction in self.junctions]
        transcripts = [list(map(mirror, own[::-1])) for own in self.transcripts]
        return replace(
            self, tiles=tiles, junctions=junctions, transcripts=transcripts, strand=-self.strand
        )

    @cached_property
    def exons(self) -> set[Span]:
        """Older cubes keep exons that touch apart."""
        return {exon for own in self.transcripts for exon in joined(own)}

    @cached_property
    def introns(self) -> set[Span]:
        return {(a[1], b[0]) for own in self.transcripts for a, b in pairwise(own)}

    @cached_property
    def leaving(self) -> dict[int, list[Node]]:
        """Junctions by the place where their intron starts."""
        return self._by_site(0)

    @cached_property
    def entering(self) -> dict[int, list[Node]]:
        """Junctions by the place where their intron ends."""
        return self._by_site(1)

    def entering_within(self, start: int, end: int) -> list[Node]:
        sites = self._entries[bisect_right(self._entries, start) : bisect_left(self._entries, end)]
        return [junction for site in sites for junction in self.entering[site]]

    def overlapping(self, start: int, end: int) -> list[Node]:
        first = max(0, bisect_right(self._starts, start) - 1)
        return [t for t in self.tiles[first : bisect_left(self._starts, end)] if t.end > start]

    def within(self, start: int, end: int) -> list[Node]:
        return [t for t in self.overlapping(start, end) if start <= t.start and t.end <= end]

    def stretch(self, start: int, end: int, coverage: float) -> Members:
        """The tiles that measure a stretch, which should have about this coverage."""
        members = {}
        for tile in self.overlapping(start, end):
            share = self._share(tile, start, end)
            is_own = tile.kind != Kind.EXON and coverage * share >= MOSTLY * tile.coverage
            if not tile.masked and (share == 1 or is_own):
                members[tile.feature] = share
        return members

    def filled(self, start: int, end: int, coverage: float) -> list[float]:
        """For each tile: its reads over those that a stretch with this coverage would give it."""
        return [
            (tile.coverage - self.background) / (coverage * self._share(tile, start, end))
            for tile in self.overlapping(start, end)
        ]

    def is_novel(self, *junctions: Node) -> bool | None:
        if not self.transcripts:
            return None
        return any(junction[:2] not in self.introns for junction in junctions)

    def in_one_exon(self, start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, last in self.exons)

    @cached_property
    def is_supertranscript(self) -> bool:
        """Whether the gene is one run of exons from the first base of its contig."""
        kinds = {tile.kind for tile in self.tiles if tile.start == 0 or tile.kind == Kind.INTRON}
        return kinds == {Kind.EXON}

    def _share(self, tile: Node, start: int, end: int) -> float:
        inside = min(end, tile.end) - max(start, tile.start)
        return (inside + self.margin) / (tile.end - tile.start + self.margin)

    @cached_property
    def _starts(self) -> list[int]:
        return [tile.start for tile in self.tiles]

    @cached_property
    def _entries(self) -> list[int]:
        return sorted(self.entering)

    def _by_site(self, side: int) -> dict[int, list[Node]]:
        sites: dict[int, list[Node]] = {}
        for junction in self.junctions:
            sites.setdefault(junction.end if side else junction.start, []).append(junction)
        return sites


def total(nodes: Iterable[Node]) -> float:
    return sum(node.coverage for node in nodes)


def mean_coverage(tiles: list[Node]) -> float:
    bases = sum(tile.end - tile.start for tile in tiles)
    return sum(tile.coverage * (tile.end - tile.start) for tile in tiles) / bases


def all_of(nodes: Iterable[Node]) -> Members:
    return {node.feature: 1.0 for node in nodes if not node.masked}


def alternatives(junctions: list[Node]) -> Members:
    """Junctions of which a transcript has only one, so that they share one effective length."""
    return {junction.feature: 1 / len(junctions) for junction in junctions}
