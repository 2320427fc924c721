"""A gene's counts with what the tests need to know about each feature."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from isoshift_schemas.cube import KINDS, Kind

READ_LENGTH = 75
"""Nominal. It only weighs windows of different lengths against each other."""


USUAL_LENGTH = np.array([500, 60, 800, 500, 100, 0])
"""Of each kind, for tables without coordinates."""

FEATURE = np.dtype(
    [
        ("kind", "i1"),
        ("masked", "?"),
        ("row", "i4"),  # in the cube's windows, or in the block's junctions
        ("region", "i4"),  # the same for the windows of one exon, intron or flank
        ("start", "i8"),
        ("end", "i8"),
        ("reach", "f4"),  # bases on which a read can start and touch the feature
        ("position", "f4"),  # kilobases of mature transcript to its 3' end, negated
        ("doubt", "f4"),  # relative group difference that others' reads could cause
    ]
)


@dataclass(frozen=True)
class Counted:
    """One gene's features or, with a further first axis, those of a stack of genes."""

    features: np.ndarray
    counts: np.ndarray
    """(feature, sample)"""

    @cached_property
    def mature(self) -> np.ndarray:
        """The features whose reads measure the gene's expression."""
        return is_mature(self.features)

    @cached_property
    def depth(self) -> np.ndarray:
        return np.vecmat(self.mature.astype(np.float32), self.counts)


@dataclass(frozen=True)
class Gene(Counted):
    number: int
    gene_id: str

    def only(self, keep: np.ndarray) -> "Gene":
        features, counts = self.features.compress(keep), self.counts.compress(keep, axis=0)
        return Gene(features, counts, self.number, self.gene_id)


@dataclass(frozen=True)
class GeneBlock:
    """Adjacent genes: the work of one task."""

    first_gene: int
    gene_ids: list[str]
    bounds: np.ndarray
    """Where each gene starts in `features`, and where the last one ends."""
    features: np.ndarray

    @property
    def span(self) -> tuple[int, int]:
        """Of its windows in the cube."""
        return int(self.features["row"][0]), int(self.features["row"][-1]) + 1


def is_outside(features: np.ndarray) -> np.ndarray:
    return (features["kind"] == Kind.INTRON) | is_flank(features["kind"])


def is_flank(kind: Any) -> Any:
    return (kind == Kind.UPSTREAM) | (kind == Kind.DOWNSTREAM)


def is_mature(features: np.ndarray) -> np.ndarray:
    kind = features["kind"]
    return ((kind == Kind.EXON) | (kind == Kind.FEATURE)) & ~features["masked"]


def whole_cube(windows: pd.DataFrame) -> GeneBlock:
    gene, gene_ids = pd.factorize(windows["gene_id"])
    bounds = np.flatnonzero(np.diff(gene, prepend=-1, append=-1))
    features = np.zeros(len(windows), FEATURE)
    kind = features["kind"] = pd.Categorical(windows["kind"], KINDS).codes
    for name in ("masked", "start", "end"):
        features[name] = windows[name]
    features["row"] = np.arange(len(windows))
    label, labels = pd.factorize(windows["feature_id"])
    region = pd.factorize(labels.astype(str).str.replace(r"_win\d+$", "", regex=True))[0][label]
    features["region"] = np.cumsum(np.diff(region, prepend=-1) != 0) * (kind != Kind.FEATURE)
    located = features["start"] > 0
    length = np.where(located, features["end"] - features["start"] + 1, USUAL_LENGTH[kind])
    features["reach"] = length + READ_LENGTH
    spliced = length * (kind == Kind.EXON)
    passed = np.cumsum(spliced)
    features["position"] = (
        -np.minimum(passed[bounds[1:] - 1][gene] - passed + spliced / 2, 5000) / 1000
    )
    return GeneBlock(0, list(gene_ids), bounds, features)


def split_block(block: GeneBlock, windows_a_block: int) -> list[GeneBlock]:
    firsts = np.flatnonzero(np.diff(block.bounds[:-1] // windows_a_block, prepend=-1)).tolist()
    return [
        part_of(block, first, last)
        for first, last in zip(firsts, [*firsts[1:], len(block.gene_ids)], strict=True)
    ]


def part_of(block: GeneBlock, first: int, last: int) -> GeneBlock:
    bounds = block.bounds[first : last + 1]
    features = block.features[bounds[0] : bounds[-1]]
    return GeneBlock(
        block.first_gene + first, block.gene_ids[first:last], bounds - bounds[0], features
    )
