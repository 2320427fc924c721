"""A gene's windows, junctions and annotation as stretches, readable from either end."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from isoshift.usage.events.event import Span
from isoshift.usage.genes import Gene
from isoshift_schemas.cube import Kind


@dataclass(frozen=True)
class Structure:
    spans: list[Span]
    """Of each feature; of a junction, its intron."""
    kinds: list[int]
    regions: list[int]
    reads: list[float]
    exons: frozenset[Span]
    introns: frozenset[Span]
    """Both as annotated, and empty without an annotation."""
    strand: int
    """1 if transcription runs towards higher coordinates, -1 if lower, 0 if unknown."""

    @classmethod
    def of(cls, gene: Gene, exon_rows: list[list[int]], strand: int) -> "Structure":
        """`exon_rows` are sorted (transcript, first base, last base)."""
        features = gene.features
        return cls(
            list(zip((features["start"] - 1).tolist(), features["end"].tolist(), strict=True)),
            features["kind"].tolist(),
            features["region"].tolist(),
            gene.counts.sum(axis=1).tolist(),
            frozenset((start - 1, end) for _, start, end in exon_rows),
            frozenset((a[2], b[1] - 1) for a, b in pairwise(exon_rows) if a[0] == b[0]),
            strand,
        )

    def mirrored(self) -> "Structure":
        """With coordinates negated, so that a rule for left ends serves right ends too."""
        exons, introns = (frozenset(map(mirror, own)) for own in (self.exons, self.introns))
        spans = [(-end, -start) for start, end in self.spans]
        return Structure(spans, self.kinds, self.regions, self.reads, exons, introns, -self.strand)

    @cached_property
    def window_count(self) -> int:
        """Windows come before junctions."""
        return len(self.kinds) - self.kinds.count(Kind.JUNCTION)

    @cached_property
    def junctions(self) -> list[int]:
        """The one with most reads first."""
        rows = range(self.window_count, len(self.kinds))
        return sorted(rows, key=self.reads.__getitem__, reverse=True)

    @cached_property
    def leaving(self) -> dict[int, list[int]]:
        """Junctions by the place where their intron starts."""
        return self._by_site(0)

    @cached_property
    def entering(self) -> dict[int, list[int]]:
        """Junctions by the place where their intron ends."""
        return self._by_site(1)

    def reads_of(self, features: list[int] | tuple[int, ...]) -> float:
        return sum(map(self.reads.__getitem__, features))

    def is_novel(self, *junctions: int) -> bool:
        return any(self.spans[junction] not in self.introns for junction in junctions)

    def exon_at(self, place: int) -> Span | None:
        """The merged annotated exon that holds or borders a place."""
        index = bisect_right(self._merged, place, key=lambda exon: exon[0]) - 1
        return self._merged[index] if index >= 0 and place <= self._merged[index][1] else None

    def reaches_gene(self, *junctions: int) -> bool:
        return any(self.exon_at(site) for junction in junctions for site in self.spans[junction])

    def entries_within(self, start: int, end: int) -> list[int]:
        """The places strictly between these at which an observed intron ends."""
        return self._entries[bisect_right(self._entries, start) : bisect_left(self._entries, end)]

    @cached_property
    def _entries(self) -> list[int]:
        return sorted(self.entering)

    @cached_property
    def _merged(self) -> list[Span]:
        merged: list[Span] = []
        for start, end in sorted(self.exons):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged

    def _by_site(self, side: int) -> dict[int, list[int]]:
        sites: dict[int, list[int]] = {}
        for junction in self.junctions:
            sites.setdefault(self.spans[junction][side], []).append(junction)
        return sites


def mirror(span: Span) -> Span:
    return -span[1], -span[0]
