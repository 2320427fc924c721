"""Which genes a splice junction belongs to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.counting.coordinates import LENGTH_BITS, GenomeAxis, pack, unpack
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.runs import is_in_sorted

ANNOTATED = 2
"""The kinship of an annotated intron. One that shares a splice site has 1, and any other 0."""
FIRM_READS = 5
"""That a junction needs in one file to say anything about the genome build."""
FEW_GENES = 10
VOTES_A_GENE, VOTES_AMONG_FEW_GENES = 2, 10
"""The junctions of a gene that count towards the genome build, so that no noisy locus decides.

Only where few genes have reads can one of them be enough to judge by.
"""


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

    def fit(
        self, private_keys: np.ndarray, is_firm: np.ndarray, index: GeneIndex, expressed: int
    ) -> tuple[int, int]:
        """How many junctions say something of the genome build, and how many of those fit it.

        They are firm, or are annotated introns, which chance does not give. One fits if it has an
        annotated splice site. `expressed` is the number of genes with reads.
        """
        start, length = unpack(private_keys)
        bounds, kinship = index.private_starts, self.of_own_gene.kinship(start, length)
        has_introns = np.diff(np.searchsorted(self.of_own_gene.starts, bounds)) > 0
        gene = np.searchsorted(bounds, start, side="right") - 1
        tells = has_introns[gene] & (is_firm | (kinship == ANNOTATED))
        votes = VOTES_A_GENE if expressed >= FEW_GENES else VOTES_AMONG_FEW_GENES
        telling, fitting = (
            int(np.minimum(np.bincount(gene[chosen]), votes).sum())
            for chosen in (tells, tells & (kinship > 0))
        )
        return telling, fitting


def _distinct(values: np.ndarray) -> np.ndarray:
    # Sorting is several times quicker than the hashing in np.unique.
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) != 0]
