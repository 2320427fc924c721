"""One gene's contigs, aligned so that each base has a column."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from isoshift.pairs.supertranscripts.matching_kernels import (
    BETWEEN,
    NOWHERE,
    chain,
    shared_stretches,
)

COMPLEMENT = np.array([3, 2, 1, 0, 4], np.uint8)


class Link(NamedTuple):
    """Fragments that leave two contigs towards each other: to the left, if `reverse`."""

    one: int
    one_reverse: bool
    other: int
    other_reverse: bool


@dataclass
class Alignment:
    """Contigs go by their number in the gene."""

    bases: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))
    """Of each column, as the first contig in it has it."""
    columns: dict[int, np.ndarray] = field(default_factory=dict)
    """Of each contig's bases, in rising order: from its last base if it is reversed."""
    is_reversed: dict[int, bool] = field(default_factory=dict)

    def add(self, contig: int, is_reversed: bool, bases: np.ndarray, columns: np.ndarray) -> None:
        """Bases that have no column get new ones, before the next base that has."""
        is_new = columns == NOWHERE
        known = np.flatnonzero(~is_new)
        after = np.append(columns[known], columns.max() + 1)[
            known.searchsorted(np.flatnonzero(is_new))
        ]
        old = np.arange(len(self.bases))
        moved = old + after.searchsorted(old, side="right")
        self.columns = {number: moved[own] for number, own in self.columns.items()}
        columns[known], columns[is_new] = moved[columns[known]], after + np.arange(len(after))
        self.bases = np.insert(self.bases, after, bases[is_new])
        self.columns[contig], self.is_reversed[contig] = columns, is_reversed

    def reversed(self) -> "Alignment":
        last = len(self.bases) - 1
        return Alignment(
            COMPLEMENT[self.bases[::-1]],
            {contig: last - own[::-1] for contig, own in self.columns.items()},
            {contig: not own for contig, own in self.is_reversed.items()},
        )

    def followed_by(self, other: "Alignment") -> "Alignment":
        moved = {contig: own + len(self.bases) for contig, own in other.columns.items()}
        bases = np.concatenate([self.bases, other.bases])
        return Alignment(bases, self.columns | moved, self.is_reversed | other.is_reversed)


def align_gene(contigs: Sequence[np.ndarray], links: Sequence[Link]) -> Alignment:
    """The first contig, and all that sequence or `links` (the strongest first) tie to it.

    A contig that nothing ties could be of a paralog, whose expression would pass for usage.
    """
    waiting, groups = list(range(len(contigs))), []
    while waiting:
        groups.append(_align_overlapping(contigs, waiting))
    whole, *others = groups
    both_ways = [own for link in links for own in (link, Link(*link[2:], *link[:2]))]
    while link := next((own for own in both_ways if _leaves(own, whole)), None):
        [other] = (group for group in others if link.other in group.columns)
        is_before = link.one_reverse != whole.is_reversed[link.one]
        if is_before == (link.other_reverse != other.is_reversed[link.other]):
            other = other.reversed()
        whole = other.followed_by(whole) if is_before else whole.followed_by(other)
    return whole


def _leaves(link: Link, alignment: Alignment) -> bool:
    return link.one in alignment.columns and link.other not in alignment.columns


def _align_overlapping(contigs: Sequence[np.ndarray], waiting: list[int]) -> Alignment:
    """Takes from `waiting` its first contig, and all that shared sequence connects with it."""
    alignment, first = Alignment(), waiting.pop(0)
    alignment.add(first, False, contigs[first], np.full(len(contigs[first]), NOWHERE))
    target, unmatched = np.append(contigs[first], np.uint8(BETWEEN)), 0
    while unmatched < len(waiting):
        contig = waiting.pop(0)
        strands = contigs[contig], COMPLEMENT[contigs[contig][::-1]]
        found = [shared_stretches(bases, target) for bases in strands]
        scores = [stretches[:, 0].max(initial=0) for stretches in found]
        if not any(scores):
            waiting.append(contig)
            unmatched += 1
            continue
        is_reversed, unmatched = bool(scores[1] > scores[0]), 0
        bases, columns = strands[is_reversed], np.full(len(contigs[contig]), NOWHERE)
        placed = np.concatenate([np.append(own, NOWHERE) for own in alignment.columns.values()])
        chain(found[is_reversed], placed, columns)
        alignment.add(contig, is_reversed, bases, columns)
        target = np.concatenate([target, bases, np.array([BETWEEN], np.uint8)])
    return alignment
