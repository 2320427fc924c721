"""Which genes a splice junction belongs to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.coordinates import LENGTH_BITS, GenomeAxis, pack, unpack
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.runs import is_in_sorted

ANNOTATED = 2
"""The kinship of an annotated intron. One that shares a splice site has 1, and any other 0."""


def introns_of(exons: pd.DataFrame) -> pd.DataFrame:
    """Each transcript's introns: gene_id, chrom, strand, and first and last base."""
    gene, transcript = (pd.factorize(exons[name])[0] for name in ("gene_id", "transcript_id"))
    start, end = exons["start"].to_numpy(np.int64), exons["end"].to_numpy(np.int64)
    owner = pd.factorize(gene * len(exons) + transcript)[0]
    order = np.argsort(owner << 32 | start, kind="stable")
    before, after = order[:-1], order[1:]
    spliced = (owner[before] == owner[after]) & (start[after] > end[before] + 1)
    before, after = before[spliced], after[spliced]
    introns = exons[["gene_id", "chrom", "strand"]].iloc[before].reset_index(drop=True)
    return introns.assign(start=end[before] + 1, end=start[after] - 1)


@dataclass(frozen=True)
class KnownIntrons:
    """Annotated introns on some axis, sorted for searching."""

    keys: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def build(cls, start: np.ndarray, length: np.ndarray) -> "KnownIntrons":
        keys = pack(start, length)[length < 1 << LENGTH_BITS]
        return cls(*(_distinct(values) for values in (keys, start, start + length)))

    def kinship(self, start: np.ndarray, length: np.ndarray) -> np.ndarray:
        shares = is_in_sorted(start, self.starts) | is_in_sorted(start + length, self.ends)
        return np.where(is_in_sorted(pack(start, length), self.keys), ANNOTATED, shares)


@dataclass(frozen=True)
class JunctionOwners:
    of_any_gene: KnownIntrons
    of_own_gene: KnownIntrons
    """On the genes' private axis."""

    @classmethod
    def build(
        cls, introns: pd.DataFrame, gene: np.ndarray, index: GeneIndex, axis: GenomeAxis
    ) -> "JunctionOwners":
        start = axis.origins(introns["chrom"]) + introns["start"].to_numpy() - 1
        length = (introns["end"] - introns["start"] + 1).to_numpy()
        offset = start - index.gene_starts[gene]
        # An intron past the end of a circular contig would fall into the next gene or contig.
        inside = offset + length <= index.gene_lengths[gene]
        axes = start, offset + index.private_starts[gene]
        return cls(*(KnownIntrons.build(starts[inside], length[inside]) for starts in axes))

    def assign(
        self, keys: np.ndarray, index: GeneIndex
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each pair of a junction and an owner: its index, the gene, and its private key.

        The owners are the genes that span the junction and are its closest kin in the whole
        annotation. Otherwise a nested gene's expression would pass for its host's splicing.
        """
        start, length = unpack(keys)
        closest = self.of_any_gene.kinship(start, length)
        junction, gene = index.genes_at(start)
        offset, length = start[junction] - index.gene_starts[gene], length[junction]
        private = index.private_starts[gene] + offset
        owns = offset + length <= index.gene_lengths[gene]
        owns &= self.of_own_gene.kinship(private, length) == closest[junction]
        return junction[owns], gene[owns], pack(private, length)[owns]

    def fit_by_gene(
        self, private_keys: np.ndarray, is_firm: np.ndarray, index: GeneIndex
    ) -> tuple[np.ndarray, np.ndarray]:
        """For each gene with introns: its telling junctions, and those on annotated splice sites.

        A junction tells if it is firm, or is an annotated intron, which chance does not give.
        """
        gene, kinship = self._judged(private_keys, index)
        tells = (gene >= 0) & (is_firm | (kinship == ANNOTATED))
        telling, fitting = (
            np.bincount(gene[chosen], minlength=len(index.gene_starts))
            for chosen in (tells, tells & (kinship > 0))
        )
        return telling, fitting

    def share_sites(self, private_keys: np.ndarray, index: GeneIndex) -> np.ndarray:
        """For the junctions of genes with introns: whether each has an annotated splice site."""
        gene, kinship = self._judged(private_keys, index)
        return kinship[gene >= 0] > 0

    def _judged(self, private_keys: np.ndarray, index: GeneIndex) -> tuple[np.ndarray, np.ndarray]:
        """Each junction's gene, or -1 if that has no introns, and its kinship with the gene."""
        start, length = unpack(private_keys)
        bounds = index.private_starts
        has_introns = np.diff(np.searchsorted(self.of_own_gene.starts, bounds)) > 0
        gene = np.searchsorted(bounds, start, side="right") - 1
        return np.where(has_introns[gene], gene, -1), self.of_own_gene.kinship(start, length)


def _distinct(values: np.ndarray) -> np.ndarray:
    # Sorting is several times quicker than the hashing in np.unique.
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]
