"""The ways in which an isoform departs from its gene's annotated transcript.

Exons are half-open (start, end) pairs that run 5' to 3', whatever the gene's strand.
"""

from collections.abc import Callable
from dataclasses import dataclass

from numpy.random import Generator

Exons = list[tuple[int, int]]

MIN_EXONS = 4
"""Enough for every kind of event."""


@dataclass(frozen=True)
class Variant:
    exons: Exons
    event: str
    """What a correct analysis calls it."""
    start: int
    end: int


def exon_skipping(exons: Exons, random: Generator) -> Variant:
    """Either the annotation has the exon, or it has only the form that skips it."""
    index = int(random.integers(1, len(exons) - 1))
    if random.random() < 0.5:
        return Variant(exons[:index] + exons[index + 1 :], "cassette_exon", *exons[index])
    novel = _exon_between(exons[index - 1][1], exons[index][0], random)
    return Variant([*exons[:index], novel, *exons[index:]], "cassette_exon", *novel)


def multiple_exon_skipping(exons: Exons, random: Generator) -> Variant:
    index = int(random.integers(1, len(exons) - 2))
    kept = exons[:index] + exons[index + 2 :]
    return Variant(kept, "cassette_exon", exons[index][0], exons[index + 1][1])


def intron_retention(exons: Exons, random: Generator) -> Variant:
    # Retained introns tend to be short ones.
    choices = random.integers(0, len(exons) - 1, 2)
    index = int(min(choices, key=lambda i: exons[i + 1][0] - exons[i][1]))
    left, right = exons[index], exons[index + 1]
    joined = [*exons[:index], (left[0], right[1]), *exons[index + 2 :]]
    return Variant(joined, "intron_retention", left[1], right[0])


def alt_donor(exons: Exons, random: Generator) -> Variant:
    index = int(random.integers(0, len(exons) - 1))
    start, end = exons[index]
    moved = end + _move(end - start, exons[index + 1][0] - end, random)
    return Variant(_swap(exons, index, (start, moved)), "alt_donor", *sorted((end, moved)))


def alt_acceptor(exons: Exons, random: Generator) -> Variant:
    index = int(random.integers(1, len(exons)))
    start, end = exons[index]
    moved = start - _move(end - start, start - exons[index - 1][1], random)
    return Variant(_swap(exons, index, (moved, end)), "alt_acceptor", *sorted((start, moved)))


def mutually_exclusive_exons(exons: Exons, random: Generator) -> Variant:
    index = int(random.integers(1, len(exons) - 1))
    novel = _exon_between(exons[index][1], exons[index + 1][0], random)
    return Variant(_swap(exons, index, novel), "mutually_exclusive_exons", *novel)


def alt_first_exon(exons: Exons, random: Generator) -> Variant:
    upstream, intron = (exons[0][0] - 1400, exons[0][0]), (exons[0][1], exons[1][0])
    novel = _exon_between(*(upstream if random.random() < 0.5 else intron), random)
    return Variant([novel, *exons[1:]], "alt_first_exon", *novel)


def alt_last_exon(exons: Exons, random: Generator) -> Variant:
    downstream, intron = (exons[-1][1], exons[-1][1] + 1400), (exons[-2][1], exons[-1][0])
    novel = _exon_between(*(downstream if random.random() < 0.5 else intron), random, 600)
    return Variant([*exons[:-1], novel], "alt_last_exon", *novel)


def combination(exons: Exons, random: Generator) -> Variant:
    """An exon skipped in the first half of the gene, and a splice site moved in the second."""
    tail = (alt_donor, alt_acceptor)[random.integers(2)](exons[2:], random)
    return Variant([exons[0], *tail.exons], f"cassette_exon,{tail.event}", exons[1][0], tail.end)


def utr_length(exons: Exons, random: Generator) -> Variant:
    start, end = exons[-1]
    longer = random.random() < 0.5
    moved = end + int(random.integers(200, 1200)) if longer else (start + end) // 2
    return Variant([*exons[:-1], (start, moved)], "utr_length", *sorted((end, moved)))


KINDS: dict[str, Callable[[Exons, Generator], Variant]] = {
    kind.__name__: kind
    for kind in (
        exon_skipping,
        multiple_exon_skipping,
        intron_retention,
        alt_donor,
        alt_acceptor,
        mutually_exclusive_exons,
        alt_first_exon,
        alt_last_exon,
        combination,
        utr_length,
    )
}


def _swap(exons: Exons, index: int, exon: tuple[int, int]) -> Exons:
    return [*exons[:index], exon, *exons[index + 1 :]]


def _exon_between(start: int, end: int, random: Generator, longest: int = 200) -> tuple[int, int]:
    room = end - start - 2 * 60
    length = min(room, int(random.integers(longest // 3, longest)))
    first = start + 60 + int(random.integers(0, room - length + 1))
    return first, first + length


def _move(exon_length: int, intron_length: int, random: Generator) -> int:
    """Bases that an exon gains, or loses if negative."""
    size = int(random.integers(20, 150))
    return min(size, intron_length - 70) if random.random() < 0.6 else -min(size, exon_length // 2)
