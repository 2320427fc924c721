"""Genome to page, from the gene's 5' end to its 3' end, with introns compressed."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np

from isoshift.report.figure.scene import Frame
from isoshift.report.figure.subject import within
from isoshift.splicing.event import Span

EXON_ROOM = 0.52
EXON_POWER, INTRON_POWER = 0.6, 0.35
"""Width grows as these powers of length."""


class Axis:
    def __init__(
        self, span: Span, exons: list[Span], strand: str, frame: Frame, cuts: Iterable[int] = ()
    ) -> None:
        """`exons` are sorted and apart. The stretch between two `cuts` gets room of its own."""
        self.span, self.frame, self.is_reversed = span, frame, strand == "-"
        bounds = [bound for exon in exons for bound in exon]
        self.bases = sorted({*span, *(b for b in (*bounds, *cuts) if span[0] < b < span[1])})
        pieces = [(bisect_right(bounds, a) % 2, b - a) for a, b in pairwise(self.bases)]
        widths = [length ** (INTRON_POWER, EXON_POWER)[exonic] for exonic, length in pieces]
        totals = [0.0, 0.0]
        for (exonic, _), width in zip(pieces, widths, strict=True):
            totals[exonic] += width
        rooms = (1 - EXON_ROOM, EXON_ROOM) if all(totals) else (1, 1)
        start, end = frame[:: -1 if self.is_reversed else 1]
        sizes = (
            (end - start) * rooms[exonic] * width / totals[exonic]
            for (exonic, _), width in zip(pieces, widths, strict=True)
        )
        self.places = list(accumulate(sizes, initial=start))

    def __call__(self, base: int) -> float:
        piece = min(bisect_right(self.bases, base), len(self.bases) - 1)
        (first, last), (left, right) = (
            own[piece - 1 : piece + 1] for own in (self.bases, self.places)
        )
        return left + (right - left) * (base - first) / (last - first)

    def of(self, bases: np.ndarray) -> np.ndarray:
        return np.interp(bases, self.bases, self.places)

    def spans(self, spans: list[Span]) -> list[list[float]]:
        """Left and right on the page, of what is in view."""
        return [sorted((self(start), self(end))) for start, end in within(spans, self.span)]

    def ticks(self, spans: list[Span]) -> list[tuple[float, str]]:
        """At the first and last base of each span, in their order."""
        low, high = self.span
        marks = [mark for start, end in spans for mark in ((start, start + 1), (end, end))]
        return [(self(edge), f"{base:,}") for edge, base in marks if low <= edge <= high]
