"""A gene's counts with what the tests need to know about each feature, read block by block."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.cube.store import read_counts, read_junctions

READ_LENGTH = 75
"""Nominal. It only weighs windows of different lengths against each other."""
MAX_JUNCTIONS_A_GENE = 2000


class Kind:
    """Plain numbers, because numpy takes microseconds to convert a member of an enum."""

    EXON = 0
    INTRON = 1
    FLANK = 2
    FEATURE = 3
    JUNCTION = 4


KIND_OF = {
    "exon": Kind.EXON,
    "intron": Kind.INTRON,
    "upstream": Kind.FLANK,
    "downstream": Kind.FLANK,
    "feature": Kind.FEATURE,
}
USUAL_LENGTH = np.array([60, 800, 500, 100, 0])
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
class Gene:
    number: int
    gene_id: str
    features: np.ndarray
    counts: np.ndarray
    """(feature, sample)"""

    @cached_property
    def mature(self) -> np.ndarray:
        """The features whose reads measure the gene's expression."""
        return is_mature(self.features)

    @cached_property
    def depth(self) -> np.ndarray:
        return self.mature.astype(np.float32) @ self.counts

    def only(self, keep: np.ndarray) -> "Gene":
        return replace(self, features=self.features[keep], counts=self.counts[keep])


@dataclass(frozen=True)
class GeneBlock:
    """Adjacent genes: the work of one task."""

    first_gene: int
    gene_ids: list[str]
    bounds: np.ndarray
    """Where each gene starts in `features`, and where the last one ends."""
    features: np.ndarray


@dataclass(frozen=True)
class Source:
    cube: UPath
    rows: np.ndarray
    """The cube's row for each sample of the design."""
    has_junctions: bool


def is_mature(features: np.ndarray) -> np.ndarray:
    kind = features["kind"]
    return ((kind == Kind.EXON) | (kind == Kind.FEATURE)) & ~features["masked"]


def whole_cube(windows: pd.DataFrame) -> GeneBlock:
    gene, gene_ids = pd.factorize(windows["gene_id"])
    bounds = np.flatnonzero(np.diff(gene, prepend=-1, append=-1))
    features = np.zeros(len(windows), FEATURE)
    kind = features["kind"] = windows["kind"].map(KIND_OF).to_numpy(np.int8)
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


def read_genes(block: GeneBlock, source: Source) -> Iterator[Gene]:
    """Each gene with its windows, and then those of its junctions that are more than noise."""
    start, stop = int(block.features["row"][0]), int(block.features["row"][-1]) + 1
    counts = read_counts(source.cube, start, stop)[source.rows]
    junctions = JunctionFeatures(source, start, stop) if source.has_junctions else None
    for index, gene_id in enumerate(block.gene_ids):
        own = slice(*block.bounds[index : index + 2])
        own_counts = np.ascontiguousarray(counts[:, own].T, np.float32)
        gene = Gene(block.first_gene + index, gene_id, block.features[own], own_counts)
        yield junctions.add_to(gene) if junctions else gene


class JunctionFeatures:
    def __init__(self, source: Source, start: int, stop: int) -> None:
        frame, counts = read_junctions(source.cube, start, stop)
        self.counts = counts.T.tocsr()[:, source.rows]
        self.totals = self.counts.sum(axis=1)
        self.rows = frame.groupby("gene_id", observed=True).indices
        self.bounds = frame[["start", "end"]].to_numpy()
        samples_with_reads = np.diff(self.counts.indptr)
        self.recurs = (self.totals >= 4) & (samples_with_reads >= max(2, len(source.rows) / 50))

    def add_to(self, gene: Gene) -> Gene:
        rows = self.rows.get(gene.gene_id)
        if rows is None:
            return gene
        rows = rows[self.recurs[rows] & (self.totals[rows] >= self.totals[rows].max() / 1000)]
        rows = np.sort(rows[np.argsort(-self.totals[rows], kind="stable")[:MAX_JUNCTIONS_A_GENE]])
        features = np.zeros(len(rows), FEATURE)
        features["kind"], features["reach"], features["row"] = Kind.JUNCTION, READ_LENGTH, rows
        features["start"], features["end"] = self.bounds[rows].T
        windows = gene.features[np.argsort(gene.features["start"])]
        # An annotated donor has the position of the intron behind it.
        holder = np.searchsorted(windows["start"], features["start"], side="right") - 1
        features["position"] = windows["position"][holder.clip(0)]
        features["doubt"] = gene.features["doubt"].min()
        return replace(
            gene,
            features=np.concatenate([gene.features, features]),
            counts=np.vstack([gene.counts, self.counts[rows].toarray()], dtype=np.float32),
        )
