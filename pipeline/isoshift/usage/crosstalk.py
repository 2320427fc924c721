"""How far reads that are not a gene's own could move its PSI.

A neighbour's RNA and the library's background do not follow the gene's expression. When either
changes between groups, the features that hold such reads change too, though no isoform did.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.inputs.intervals import overlaps
from isoshift.splicing.catalogue import Catalogue
from isoshift.splicing.coverage import Coverage
from isoshift.splicing.features import Counts, GeneBlock
from isoshift.splicing.neighbours import NEIGHBOUR, foreign_shares
from isoshift.splicing.psi import Measured
from isoshift_schemas.cube import Kind

NEIGHBOURS_OWN_CHANGE = 0.5
"""In log units: what a change in a neighbour's isoforms may do to its unannotated parts."""


@dataclass(frozen=True)
class Surroundings:
    """Of some genes."""

    neighbours: np.ndarray
    against_neighbour: np.ndarray
    """For each of those, the largest change in the log ratio of the two genes' expression."""
    against_library: np.ndarray
    """The same for each gene against the median gene."""
    first_gene: int
    background: float
    """The coverage that comes from no gene."""

    def within(self, block: GeneBlock) -> "Surroundings":
        first, last = block.first_gene, block.first_gene + len(block.genes)
        own = slice(*self.neighbours["gene"].searchsorted([first, last]))
        changes = self.against_neighbour[own], self.against_library[first:last]
        return Surroundings(self.neighbours[own], *changes, first, self.background)


def survey_surroundings(
    genes: GeneBlock,
    contigs: np.ndarray,
    level: np.ndarray,
    expression: np.ndarray,
    tested: np.ndarray,
    background: float,
    stranded: bool,
) -> Surroundings:
    """`expression` is (gene, comparison): differences in log depth."""
    features, starts, strand = genes.features, genes.bounds[:-1], genes.genes["strand"]
    is_exon = features["kind"] == Kind.EXON
    spans = pd.DataFrame(
        {
            "contig": contigs,
            "start": np.minimum.reduceat(features["start"], starts),
            "end": np.maximum.reduceat(features["end"], starts),
        }
    )
    located = ~genes.genes["is_table"]
    ours, theirs = np.flatnonzero(located & tested), np.flatnonzero(located & (level > 1e-8))
    pairs = overlaps(spans.iloc[ours], spans.iloc[theirs], ["contig"])
    gene, other = ours[pairs["ours"]], theirs[pairs["theirs"]]
    alike = (gene != other) & ((strand[gene] * strand[other] >= 0) | (not stranded))
    gene, other = gene[alike], other[alike]
    neighbours = np.zeros(len(gene), NEIGHBOUR)
    neighbours["gene"], neighbours["level"] = gene, level[other]
    neighbours["start"] = np.minimum.reduceat(np.where(is_exon, features["start"], 2**40), starts)[
        other
    ]
    neighbours["end"] = np.maximum.reduceat(features["end"] * is_exon, starts)[other]
    library = np.median(expression[tested], axis=0) if tested.any() else 0
    against_neighbour = np.abs(expression[gene] - expression[other]).max(axis=1)
    against_library = np.abs(expression - library).max(axis=1)
    return Surroundings(neighbours, against_neighbour, against_library, 0, background)


def library_background(counts: Counts, coverage: Coverage) -> float:
    """What weak genes have in their flanks, or in their introns if that is less."""
    is_weak = (coverage.level <= np.median(coverage.level))[counts.owner]
    usable = is_weak & counts.is_window & ~counts.features["masked"] & ~counts.in_table
    kinds = (counts.features["kind"] == kind for kind in (Kind.UPSTREAM, Kind.INTRON))
    return min(
        (float(np.median(coverage.value[usable & own])) for own in kinds if (usable & own).any()),
        default=0.0,
    )


def crosstalk_variance(
    counts: Counts,
    coverage: Coverage,
    catalogue: Catalogue,
    measured: Measured,
    surroundings: Surroundings,
) -> np.ndarray:
    """Of each entry's difference: the square of a bound on what others' reads could make."""
    feature, pair, shares = foreign_shares(counts, coverage, surroundings.neighbours)
    change, size = surroundings.against_neighbour[pair], len(counts.features)
    stray = np.minimum(1, surroundings.background / (coverage.value + 1e-9)) * ~(
        counts.is_junction | counts.in_table
    )
    even = stray * surroundings.against_library[counts.features["gene"] - surroundings.first_gene]
    even += np.bincount(feature, shares[:, 0] * change, size)
    patchy = np.bincount(feature, shares[:, 1] * np.hypot(change, NEIGHBOURS_OWN_CHANGE), size)
    sums = catalogue.sums(np.column_stack([even, patchy, np.ones(size)]) * coverage.reads[:, None])
    evenly, patchily = (sums[..., :2] / (sums[..., 2:] + 1e-9)).transpose(2, 0, 1)
    # What is spread evenly moves both sides together, and partly cancels.
    return measured.scale**2 * ((evenly[0] - evenly[1]) ** 2 + np.square(patchily).sum(axis=0))
