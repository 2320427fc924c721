"""What is counted in a gene: windows, parts and junctions, or the rows of an imported table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from isoshift_schemas.cube import KINDS, Kind

FEATURE = np.dtype(
    [
        ("gene", "i4"),  # its number in the cube
        ("kind", "i1"),
        ("is_part", "?"),
        ("masked", "?"),
        ("row", "i4"),  # in the cube's windows, or -1
        ("start", "i8"),
        ("end", "i8"),
    ]
)
GENE = np.dtype(
    [
        ("number", "i4"),
        ("strand", "i1"),  # 1, -1, or 0 if unknown
        ("is_table", "?"),  # its rows do not tile a stretch of genome
    ]
)


@dataclass(frozen=True)
class GeneBlock:
    """Adjacent genes of a cube, and their windows."""

    gene_ids: list[str]
    genes: np.ndarray
    features: np.ndarray

    @classmethod
    def of(cls, windows: pd.DataFrame) -> "GeneBlock":
        gene, gene_ids = pd.factorize(windows["gene_id"])
        features = np.zeros(len(windows), FEATURE)
        features["gene"], features["row"] = gene, np.arange(len(windows))
        features["kind"] = pd.Categorical(windows["kind"], KINDS).codes
        for name in ("masked", "start", "end"):
            features[name] = windows[name]
        genes = np.zeros(len(gene_ids), GENE)
        genes["number"] = np.arange(len(genes))
        strand = windows["strand"].iloc[np.searchsorted(gene, genes["number"])].to_numpy(object)
        genes["strand"] = (strand == "+").astype(int) - (strand == "-")
        genes["is_table"][gene[(features["kind"] == Kind.FEATURE) | (features["start"] == 0)]] = 1
        return cls(list(gene_ids), genes, features)

    @property
    def first_gene(self) -> int:
        return int(self.genes["number"][0])

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each gene starts in `features`, and where the last one ends."""
        return self.features["gene"].searchsorted(self.first_gene + np.arange(len(self.genes) + 1))

    @property
    def span(self) -> tuple[int, int]:
        """Of its windows in the cube."""
        return int(self.features["row"][0]), int(self.features["row"][-1]) + 1

    def part(self, first: int, last: int) -> "GeneBlock":
        features = self.features[self.bounds[first] : self.bounds[last]]
        return GeneBlock(self.gene_ids[first:last], self.genes[first:last], features)

    def split(self, windows_a_block: int) -> list["GeneBlock"]:
        firsts = np.flatnonzero(np.diff(self.bounds[:-1] // windows_a_block, prepend=-1)).tolist()
        return list(map(self.part, firsts, [*firsts[1:], len(self.genes)]))


@dataclass(frozen=True)
class Counts:
    """Some genes' reads. Each gene's windows come first, then its parts, then its junctions."""

    genes: np.ndarray
    features: np.ndarray
    reads: np.ndarray
    """(feature, sample). A part's aligned bases are in units of the sample's read length."""

    @cached_property
    def owner(self) -> np.ndarray:
        """Each feature's position in `genes`."""
        return self.genes["number"].searchsorted(self.features["gene"])

    @cached_property
    def bounds(self) -> np.ndarray:
        return self.owner.searchsorted(np.arange(len(self.genes) + 1))

    @cached_property
    def in_table(self) -> np.ndarray:
        return self.genes["is_table"][self.owner]

    @cached_property
    def is_junction(self) -> np.ndarray:
        return self.features["kind"] == Kind.JUNCTION

    @cached_property
    def is_window(self) -> np.ndarray:
        return self.features["row"] >= 0

    @cached_property
    def is_tile(self) -> np.ndarray:
        """The finest features that cover each gene once: parts if the cube has them."""
        is_part = self.features["is_part"]
        return is_part if is_part.any() else self.is_window & ~self.in_table

    @cached_property
    def is_mature(self) -> np.ndarray:
        """The features whose reads come from the gene's own spliced transcripts."""
        is_exonic = np.isin(self.features["kind"], [Kind.EXON, Kind.FEATURE, Kind.JUNCTION])
        return is_exonic & ~self.features["masked"]

    @cached_property
    def measures_depth(self) -> np.ndarray:
        return self.is_mature & (self.is_tile | self.is_junction | self.in_table)

    @cached_property
    def depth(self) -> np.ndarray:
        """(gene, sample): about the gene's number of reads."""
        return self.by_gene(self.measures_depth) @ self.reads

    def by_gene(self, weights: np.ndarray) -> sparse.csr_array:
        """The (gene, feature) matrix that sums each gene's features with these weights."""
        rows = np.flatnonzero(weights)
        members = weights[rows].astype(np.float32), rows, rows.searchsorted(self.bounds)
        return sparse.csr_array(members, (len(self.genes), len(weights)))

    def of_genes(self, chosen: np.ndarray) -> "Counts":
        rows = chosen[self.owner]
        return Counts(self.genes[chosen], self.features[rows], self.reads[rows])
