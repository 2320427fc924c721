"""The shapes that a change of isoform leaves on a gene's features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from isoshift.usage.genes import READ_LENGTH, Kind
from isoshift.usage.residuals import Residuals


class Shape:
    EXON_WINDOW = 0
    EXON_PAIR = 1
    EXON = 2
    TWO_EXONS = 3
    OUTSIDE_WINDOW = 4
    OUTSIDE_PAIR = 5
    OUTSIDE_REGION = 6
    FEATURE = 7
    FEATURE_PAIR = 8
    FEATURE_TRIPLE = 9
    FEATURE_SWAP = 10
    JUNCTION = 11
    JUNCTION_SWITCH = 12
    RETENTION = 13
    HEAD = 14


SINGLE = np.array(
    [Shape.EXON_WINDOW, Shape.OUTSIDE_WINDOW, Shape.OUTSIDE_WINDOW, Shape.FEATURE, Shape.JUNCTION]
)
SHAPE_WEIGHT = np.array([1, 0.5, 3, 1, 1, 0.5, 2, 1, 0.5, 0.3, 0.5, 1, 6, 2, 1])
"""How much to expect of each shape before other genes have been seen."""

MAX_CUTS = 16

Entries = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Each template's shape; then, for each of their members, template, feature and change."""


@dataclass(frozen=True)
class Templates:
    """A sparse (template, feature) matrix of relative changes. The features come first, alone."""

    shape: np.ndarray
    template: np.ndarray
    feature: np.ndarray
    change: np.ndarray
    weight: np.ndarray
    """Of each member: its change over its expected variance."""

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each template's members begin, and where the last one's end."""
        return np.searchsorted(self.template, np.arange(len(self.shape) + 1))

    @cached_property
    def information(self) -> np.ndarray:
        return self.total(self.weight * self.change)

    def total(self, of_members: np.ndarray) -> np.ndarray:
        return np.bincount(self.template, of_members, len(self.shape))


def make_templates(features: np.ndarray, residuals: Residuals) -> Templates:
    kind = features["kind"]
    # An isoform adds the same coverage to each feature that it holds. Exons are taken as level.
    unit = np.where((kind == Kind.EXON) | (kind == Kind.FEATURE), 1, 1 / residuals.coverage)
    everything = np.arange(len(kind))
    parts: list[Entries] = [(SINGLE[kind], everything, everything, unit)]
    parts.append(_runs(features, unit))
    if (kind == Kind.FEATURE).sum() > 2:
        parts.append(_swaps(np.flatnonzero(kind == Kind.FEATURE), residuals.coverage))
    if kind[-1] == Kind.JUNCTION:
        parts.append(_switches(features, residuals.coverage))
    offsets = np.cumsum([0] + [len(part[0]) for part in parts])
    shapes, templates, members, changes = zip(*parts, strict=True)
    numbered = [own + offset for own, offset in zip(templates, offsets[:-1], strict=True)]
    shape, template, feature, change = map(np.concatenate, (shapes, numbered, members, changes))
    return Templates(shape, template, feature, change, change / residuals.variance[feature])


def _runs(features: np.ndarray, unit: np.ndarray) -> Entries:
    """Two adjacent windows, a region, two adjacent exons, a few features, or the gene's head."""
    windows = np.flatnonzero(features["kind"] != Kind.JUNCTION)
    order = windows[np.argsort(features["kind"][windows] != Kind.EXON, kind="stable")]
    kind, region = features["kind"][order].tolist(), features["region"][order].tolist()
    runs = []
    start = previous_start = 0
    cuts: list[int] = []
    for end in range(1, len(order) + 1):
        if end < len(order) and region[end] == region[start]:
            continue
        size, is_exon = end - start, kind[start] == Kind.EXON
        if kind[start] == Kind.FEATURE:
            runs += [(Shape.FEATURE_PAIR, i, 2) for i in range(start, end - 1) if size > 3]
            runs += [(Shape.FEATURE_TRIPLE, i, 3) for i in range(start, end - 2) if size > 5]
        elif size > 1:
            pair = Shape.EXON_PAIR if is_exon else Shape.OUTSIDE_PAIR
            runs += [(pair, i, 2) for i in range(start, end - 1) if size > 2]
            runs.append((Shape.EXON if is_exon else Shape.OUTSIDE_REGION, start, size))
        if is_exon and start:
            runs.append((Shape.TWO_EXONS, previous_start, end - previous_start))
        cuts += (
            [end] if is_exon else range(start + 1, end + 1) if kind[start] == Kind.FEATURE else []
        )
        previous_start, start = start, end
    # An inner promoter or an early end moves all on one side of a cut against all on the other.
    cuts = cuts[2:-3]
    runs += [(Shape.HEAD, 0, cut) for cut in cuts[:: len(cuts) // MAX_CUTS + 1]]
    shape, first, length = np.array(runs, int).reshape(-1, 3).T
    template = np.repeat(np.arange(len(shape)), length)
    members = order[np.arange(len(template)) + (first - np.cumsum(length) + length)[template]]
    return shape, template, members, unit[members]


def _swaps(rows: np.ndarray, coverage: np.ndarray) -> Entries:
    """One feature gains what the next one loses, as inclusion and skipping counts do."""
    members = np.column_stack([rows[:-1], rows[1:]])
    change = [1, -1] / coverage[members]
    template = np.repeat(np.arange(len(members)), 2)
    return np.full(len(members), Shape.FEATURE_SWAP), template, members.ravel(), change.ravel()


def _switches(features: np.ndarray, coverage: np.ndarray) -> Entries:
    """Transcripts move to a minor junction from its rivals, or from a junction to its intron."""
    kind, start, end = features["kind"], features["start"], features["end"]
    is_junction = kind == Kind.JUNCTION
    junctions = np.flatnonzero(is_junction)
    outside = (kind == Kind.INTRON) | (kind == Kind.FLANK)
    first, last = start[junctions, None], end[junctions, None]
    shared = (np.minimum(last, end) - np.maximum(first, start) + 1).clip(0)
    inside = shared / (end - start + 1)

    rivals = (shared > 0) & is_junction & (coverage > coverage[junctions, None])
    minor = rivals.any(axis=1)
    strongest = np.argmax(rivals * coverage, axis=1) - junctions[0]
    # The other junction of a cassette exon has the same rival, and does not cross this one.
    partners = np.zeros_like(rivals)
    partners[:, junctions] = (strongest == strongest[:, None]) & minor
    partners &= shared == 0
    borders = ((start < first) & (end >= first - 40)) | ((end > last) & (start <= last + 40))
    gained = borders * outside * np.minimum(1, 2 * READ_LENGTH / features["reach"])
    switch = gained + partners - rivals - inside * (kind == Kind.EXON)
    switch[np.arange(len(junctions)), junctions] = 1

    retention = 1.0 * ((inside > 0.5) & outside)
    retained = ~minor & retention.any(axis=1)
    retention[np.arange(len(junctions)), junctions] = -1

    changes = np.vstack([switch[minor], retention[retained]])
    shape = np.repeat([Shape.JUNCTION_SWITCH, Shape.RETENTION], [minor.sum(), retained.sum()])
    template, members = np.nonzero(changes)
    return shape, template, members, changes[template, members] / coverage[members]
