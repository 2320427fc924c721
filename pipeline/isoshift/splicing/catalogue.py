"""All that can be tested in some genes: events, pairs of isoforms, and lone features."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.entries import ENTRY, EVENT_KINDS, TIES, Family
from isoshift.splicing.event import Event, Measure, Members
from isoshift.splicing.features import Counts
from isoshift.splicing.lone_features import lone_features
from isoshift_schemas.event_tables import EventKind


@dataclass(frozen=True)
class Catalogue:
    entries: np.ndarray
    """In the order of their genes."""
    sides: tuple[sparse.csr_array, ...]
    """The first and the second: (entry, feature or total) shares of effective length."""
    totals: sparse.csr_array
    """(total, feature): each gene's exon windows, and then all that measures each gene's depth."""

    def only(self, chosen: np.ndarray) -> "Catalogue":
        sides = tuple(side[chosen] for side in self.sides)
        return Catalogue(self.entries[chosen], sides, self.totals)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """(side, entry, ...): the features' values, added up for each side."""
        extended = self.with_totals(values)
        is_pair = (self.entries["psi"] > 0)[:, None].astype(np.float32)
        weighted = (side * is_pair + side.sign() * (1 - is_pair) for side in self.sides)
        return np.stack([side @ extended for side in weighted])

    def with_totals(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, self.totals @ values])

    def members(self, entry: int, side: int) -> np.ndarray:
        """The features that one side lists by name, which a gene's total is not."""
        matrix = self.sides[side]
        own = slice(*matrix.indptr[entry : entry + 2])
        return matrix.indices[own][
            (matrix.indices[own] < self.totals.shape[1]) & (matrix.data[own] > 0)
        ]


def make_catalogue(counts: Counts, by_gene: list[list[Event]], annotation: Annotation) -> Catalogue:
    genes = zip(counts.genes["number"].tolist(), by_gene, strict=True)
    entries = np.array([_entry(gene, event) for gene, own in genes for event in own], ENTRY)
    events = [event for own in by_gene for event in own]
    width = len(counts.features) + 2 * len(counts.genes)
    sides = [_matrix([e.first for e in events], width), _matrix([e.second for e in events], width)]
    in_events = np.zeros(width, bool)
    in_events[(sides[0] + sides[1])[entries["family"] != Family.ISOFORMS].indices] = True
    lone, lone_sides = lone_features(counts, entries, in_events, annotation)
    entries = np.concatenate([entries, lone])
    stacked = (sparse.vstack(pair, format="csr") for pair in zip(sides, lone_sides, strict=True))
    totals = map(counts.by_gene, (counts.is_window & counts.is_mature, counts.measures_depth))
    catalogue = Catalogue(entries, tuple(stacked), sparse.vstack(list(totals), format="csr"))
    return catalogue.only(np.argsort(entries["gene"], kind="stable"))


def _entry(gene: int, event: Event) -> tuple[object, ...]:
    family = Family.SPLICING if event.measure == Measure.SHARE else Family.END
    if event.kind == EventKind.INTRON_RETENTION:
        family = Family.RETENTION
    elif event.places:
        family = Family.ISOFORMS
    kind, tie = EVENT_KINDS.index(event.kind), TIES.index(event.tie)
    novel = -1 if event.novel is None else event.novel
    place = event.span, event.rival, event.exact
    return (
        gene,
        family,
        kind,
        *place,
        novel,
        tie,
        max(1, event.places),
        event.psi,
        event.measure,
        -1,
        False,
    )


def _matrix(rows: list[Members], width: int) -> sparse.csr_array:
    shares = np.array([share for row in rows for share in row.values()], np.float32)
    columns = np.array([feature for row in rows for feature in row], np.int32)
    return sparse.csr_array((shares, columns, np.cumsum([0, *map(len, rows)])), (len(rows), width))
