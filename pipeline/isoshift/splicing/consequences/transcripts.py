"""A gene's annotated transcripts. A set of them is an integer, with a bit for each."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from isoshift.splicing.event import Span

Bases = Callable[[Span], str]
"""The sequence of a stretch, on the gene's strand."""

DECAY_DISTANCE = 50
"""A stop codon that is further than this before the last junction triggers decay."""
TO_STOP = re.compile(r"(?:[ACGT]{3})*?(?:(?P<stop>TAA|TAG|TGA)|.{0,2}\Z)")


@dataclass(frozen=True, slots=True)
class Transcript:
    name: str
    exons: list[Span]
    coding: Span | None = None
    """As offsets in the spliced transcript."""
    is_complete: bool = False
    """Whether the reference has shown that `coding` ends with its first stop codon."""

    @property
    def length(self) -> int:
        return sum(end - start for start, end in self.exons)

    @property
    def introns(self) -> list[Span]:
        return [(left[1], right[0]) for left, right in pairwise(self.exons)]

    @property
    def decays(self) -> bool:
        last_junction = self.length - (self.exons[-1][1] - self.exons[-1][0])
        return self.coding is not None and last_junction - self.coding[1] > DECAY_DISTANCE

    def offset(self, position: int) -> int | None:
        """Of a base in the spliced transcript, if that has it."""
        before = 0
        for start, end in self.exons:
            if start <= position < end:
                return before + position - start
            before += end - start
        return None

    def position(self, offset: int) -> int:
        for start, end in self.exons:
            if offset < end - start:
                break
            offset -= end - start
        return start + offset

    def stop_codon_end(self) -> float:
        return self.position(self.coding[1] - 1) if self.coding and self.is_complete else math.inf

    def coding_between(self, first: int, last: int) -> "Transcript":
        """With this coding sequence, if both bases are in exons and it holds a codon."""
        start, end = self.offset(first), self.offset(last)
        if start is None or end is None or end - start < 2:
            return self
        return Transcript(self.name, self.exons, (start, end + 1))

    def translated(self, start: int, bases: Bases) -> "Transcript | None":
        """Read from an offset to a stop codon or the end. None if unknown bases are in the way."""
        found = TO_STOP.match("".join(map(bases, self.exons)), start)
        return found and replace(self, coding=found.span(), is_complete=bool(found["stop"]))

    def confirmed(self, bases: Bases) -> "Transcript":
        """Annotations differ in whether the stop codon is part of the coding sequence."""
        if self.coding is not None:
            read = self.translated(self.coding[0], bases)
            if read and read.coding and read.coding[1] - self.coding[1] in (0, 3):
                return read
        return self


class Gene:
    def __init__(self, transcripts: list[Transcript]) -> None:
        self.transcripts = transcripts
        self.exons: dict[Span, int] = defaultdict(int)
        self.introns: dict[Span, int] = defaultdict(int)
        self.everything, self.coding, self.decaying = (1 << len(transcripts)) - 1, 0, 0
        self.codons: dict[int, tuple[int, ...]] = {}
        """By bit: the first and last base of the first codon, and then those of the last."""
        for number, transcript in enumerate(transcripts):
            bit = 1 << number
            for exon in transcript.exons:
                self.exons[exon] |= bit
            for intron in transcript.introns:
                self.introns[intron] |= bit
            if transcript.coding is not None:
                start, end = transcript.coding
                self.coding |= bit
                self.decaying |= bit * transcript.decays
                offsets = start, start + 2, end - 3, end - 1
                self.codons[bit] = tuple(map(transcript.position, offsets))

    def __getitem__(self, bit: int) -> Transcript:
        return self.transcripts[bit.bit_length() - 1]

    def with_exon_over(self, start: int, end: int) -> int:
        return _over(self.exons, start, end)

    def with_intron_over(self, start: int, end: int) -> int:
        return _over(self.introns, start, end)

    def with_intron(self, intron: Span) -> int:
        return self.introns.get(intron, 0)

    def where(self, holds: Callable[[Transcript], bool]) -> int:
        return sum(1 << number for number, own in enumerate(self.transcripts) if holds(own))

    def names(self, chosen: int) -> str:
        return ",".join([self.transcripts[bit.bit_length() - 1].name for bit in bits(chosen)])

    def exon_at(self, position: int, *preferred: int) -> Span | None:
        """That of the first `preferred` set that has one, and else the commonest."""
        found = [(own, exon) for exon, own in self.exons.items() if exon[0] <= position < exon[1]]
        for chosen in (*preferred, self.everything) if len(found) > 1 else ():
            count, exon = max([((own & chosen).bit_count(), exon) for own, exon in found])
            if count:
                return exon
        return found[0][1] if found else None


def bits(chosen: int) -> Iterator[int]:
    while chosen:
        yield (bit := chosen & -chosen)
        chosen ^= bit


def _over(stretches: dict[Span, int], start: int, end: int) -> int:
    chosen = 0
    for (first, last), own in stretches.items():
        if first <= start and end <= last:
            chosen |= own
    return chosen
