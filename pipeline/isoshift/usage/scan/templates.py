"""The shapes that a change of isoform leaves on a gene's features."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from isoshift.counting.runs import enumerate_runs, run_starts
from isoshift.usage.genes import READ_LENGTH, is_outside
from isoshift.usage.residuals import Residuals
from isoshift_schemas.cube import Kind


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
    [
        Shape.OUTSIDE_WINDOW,
        Shape.EXON_WINDOW,
        *[Shape.OUTSIDE_WINDOW] * 2,
        Shape.FEATURE,
        Shape.JUNCTION,
    ]
)
SHAPE_WEIGHT = np.array([1, 0.5, 3, 1, 1, 0.5, 2, 1, 0.5, 0.3, 0.5, 1, 6, 2, 1])
"""How much to expect of each shape before other genes have been seen."""

MAX_CUTS = 16

Entries = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Each template's shape and number of members; then each member's feature and change."""


@dataclass(frozen=True)
class Templates:
    """A sparse (template, feature) matrix of relative changes, for a stack of genes.

    Features are numbered through the stack. A gene's first templates are its features, alone.
    """

    gene: np.ndarray
    shape: np.ndarray
    template: np.ndarray
    feature: np.ndarray
    change: np.ndarray
    weight: np.ndarray
    """Of each member: its change over its expected variance."""

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each template's members begin, and where the last one's end."""
        return np.append(run_starts(self.template), len(self.template))

    @cached_property
    def of_genes(self) -> list[slice]:
        bounds = [*run_starts(self.gene).tolist(), len(self.gene)]
        return [slice(*pair) for pair in pairwise(bounds)]

    @cached_property
    def information(self) -> np.ndarray:
        return self.total(self.weight * self.change)

    def total(self, of_members: np.ndarray) -> np.ndarray:
        return np.bincount(self.template, of_members, len(self.shape))

    def at_members(self, of_features: np.ndarray) -> np.ndarray:
        return of_features.ravel()[self.feature]

    def times(self, rows: np.ndarray, matrices: np.ndarray) -> np.ndarray:
        """Each template's row, times its gene's matrix."""
        pairs = zip(self.of_genes, matrices, strict=True)
        return np.concatenate([rows[own] @ matrix for own, matrix in pairs])


def make_templates(features: np.ndarray, residuals: Residuals) -> Templates:
    """`features` is (gene, feature). Masked ones are padding, and get no template."""
    kind, coverage, width = features["kind"].ravel(), residuals.coverage.ravel(), features.shape[1]
    # An isoform adds the same coverage to each feature that it holds. Exons are taken as level.
    unit = np.where((kind == Kind.EXON) | (kind == Kind.FEATURE), 1, 1 / coverage)
    real = np.flatnonzero(~features["masked"])
    parts = [
        (SINGLE[kind[real]], np.ones(len(real), int), real, unit[real]),
        _runs(features, real[kind[real] != Kind.JUNCTION], unit),
        _swaps(features, coverage),
        _switches(features, real[kind[real] == Kind.JUNCTION], residuals.coverage),
    ]
    shape, size, feature, change = map(np.concatenate, zip(*parts, strict=True))
    firsts = np.cumsum(size) - size
    gene = feature[firsts] // width
    order = np.argsort(gene, kind="stable")
    template, step = enumerate_runs(size[order])
    members = firsts[order][template] + step
    feature, change = feature[members], change[members]
    weight = change / residuals.variance.ravel()[feature]
    return Templates(gene[order], shape[order], template, feature, change, weight)


def _runs(features: np.ndarray, windows: np.ndarray, unit: np.ndarray) -> Entries:
    """Two adjacent windows, a region, two adjacent exons, a few features, or the gene's head."""
    kinds, gene = features["kind"].ravel(), windows // features.shape[1]
    order = windows[np.argsort(2 * gene + (kinds[windows] != Kind.EXON), kind="stable")]
    start = run_starts(gene << 32 | features["region"].ravel()[order])
    size = np.diff(start, append=len(order))
    is_exon, is_feature = (kinds[order[start]] == kind for kind in (Kind.EXON, Kind.FEATURE))
    region, step = enumerate_runs(size)
    left = size[region] - step

    def sliding(shape: int, regions: np.ndarray, length: int) -> tuple[int, np.ndarray, int]:
        return shape, np.flatnonzero(regions[region] & (left >= length)), length

    def whole(shape: int, regions: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
        return shape, start[regions], size[regions]

    others, heads = ~is_exon & ~is_feature, np.searchsorted(gene, gene)
    later = np.flatnonzero(is_exon & (start > heads[start]))
    cuts = _thinned_cuts(np.flatnonzero(is_feature[region] | (is_exon[region] & (left == 1))), gene)
    runs: list[tuple[int, np.ndarray, np.ndarray | int]] = [
        sliding(Shape.FEATURE_PAIR, is_feature & (size > 3), 2),
        sliding(Shape.FEATURE_TRIPLE, is_feature & (size > 5), 3),
        sliding(Shape.EXON_PAIR, is_exon & (size > 2), 2),
        sliding(Shape.OUTSIDE_PAIR, others & (size > 2), 2),
        whole(Shape.EXON, is_exon & (size > 1)),
        whole(Shape.OUTSIDE_REGION, others & (size > 1)),
        (Shape.TWO_EXONS, start[later - 1], size[later - 1] + size[later]),
        # An inner promoter or an early end moves all before a cut against all behind it.
        (Shape.HEAD, heads[cuts], cuts + 1 - heads[cuts]),
    ]
    shape, first, length = np.hstack([np.broadcast_arrays(*own) for own in runs])
    template, step = enumerate_runs(length)
    members = order[first[template] + step]
    return shape, length, members, unit[members]


def _thinned_cuts(cuts: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """Evenly spaced in each gene, and away from its ends."""
    sizes = np.bincount(gene[cuts])
    owner, place = enumerate_runs(sizes)
    inner, place = np.maximum(sizes - 5, 0)[owner], place - 2
    return cuts[(place >= 0) & (place < inner) & (place % (inner // MAX_CUTS + 1) == 0)]


def _swaps(features: np.ndarray, coverage: np.ndarray) -> Entries:
    """One feature gains what the next one loses, as inclusion and skipping counts do."""
    is_feature = features["kind"] == Kind.FEATURE
    rows = np.flatnonzero(is_feature & (is_feature.sum(axis=1, keepdims=True) > 2))
    members = np.column_stack([rows[:-1], rows[1:]])[np.diff(rows // features.shape[1]) == 0]
    change, count = [1, -1] / coverage[members], len(members)
    return np.full(count, Shape.FEATURE_SWAP), np.full(count, 2), members.ravel(), change.ravel()


def _switches(features: np.ndarray, junctions: np.ndarray, coverage: np.ndarray) -> Entries:
    """Transcripts move to a minor junction from its rivals, or from a junction to its intron."""
    # From here on a row is a junction, and a column is a feature of its gene.
    gene, column = np.divmod(junctions, features.shape[1])
    itself = np.arange(len(gene)), column
    kind, start, end, reach = (features[name][gene] for name in ("kind", "start", "end", "reach"))
    outside, levels = is_outside(features)[gene], coverage[gene]
    first, last = start[itself][:, None], end[itself][:, None]
    shared = np.maximum(np.minimum(last, end) - np.maximum(first, start) + 1, 0)
    inside = shared / (end - start + 1)

    rivals = (shared > 0) & (kind == Kind.JUNCTION) & (levels > levels[itself][:, None])
    minor, strongest = rivals.any(axis=1), np.argmax(rivals * levels, axis=1)
    # The other junction of a cassette exon has the same rival, and does not cross this one.
    rival_of = np.full(features.shape, -1)
    rival_of[gene[minor], column[minor]] = strongest[minor]
    partners = (rival_of[gene] == strongest[:, None]) & (shared == 0)
    borders = ((start < first) & (end >= first - 40)) | ((end > last) & (start <= last + 40))
    gained = borders * outside * np.minimum(1, 2 * READ_LENGTH / reach)
    switch = gained + partners - rivals - inside * (kind == Kind.EXON)
    switch[itself] = 1

    retention = 1.0 * ((inside > 0.5) & outside)
    used = minor | retention.any(axis=1)
    retention[itself] = -1

    changes = np.where(minor[:, None], switch, retention) * used[:, None]
    rows, columns = np.nonzero(changes)
    shape = np.where(minor, Shape.JUNCTION_SWITCH, Shape.RETENTION)[used]
    members = gene[rows] * features.shape[1] + columns
    size = np.count_nonzero(changes, axis=1)[used]
    return shape, size, members, changes[rows, columns] / levels[rows, columns]
