"""The RNA of a locus: which molecules there are, and how much of each a sample has."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import betaincinv, ndtr

from isoshift.simulate.cohort import Cohort
from isoshift.simulate.genome import Gene, Isoform, Locus
from isoshift.simulate.options import SimulationOptions

READ_THROUGH = 1200


@dataclass(frozen=True)
class Molecule:
    blocks: np.ndarray
    strand: str
    density: np.ndarray
    """Reads that start on a base, in each sample."""
    decay_a_base: np.ndarray | None = None
    """Set for mature transcripts."""


def molecules_of(
    locus: Locus, cohort: Cohort, options: SimulationOptions, random: Generator
) -> list[Molecule]:
    background = options.background / 1e6 * options.depth * cohort.library_size * cohort.background
    whole = np.array([[locus.start, locus.end]])
    molecules = [Molecule(whole, strand, background / 2) for strand in "+-"]
    for gene in locus.genes:
        molecules += _transcripts(gene, cohort, options, random)
    return molecules


def lognormal_noise(scale: np.ndarray, shape: tuple[int, ...], random: Generator) -> np.ndarray:
    """Factors with a mean of one, so that more spread in a group is not also a shift."""
    return np.exp(scale * random.standard_normal(shape, dtype=np.float32) - scale**2 / 2)


def _transcripts(
    gene: Gene, cohort: Cohort, options: SimulationOptions, random: Generator
) -> list[Molecule]:
    size = len(cohort.group)
    length = sum(end - start for start, end in gene.exons)
    change = 2 ** (gene.log2_expression_change * ((cohort.group == cohort.group.max()) - 0.5))
    density = gene.depth / length * cohort.library_size * change * random.lognormal(0, 0.3, size)
    decay = cohort.decay_a_base * random.lognormal(0, 0.3)
    decay = decay * lognormal_noise(0.1 * cohort.spread, (size,), random)

    molecules, rest = [], np.ones(size)
    for isoform in gene.isoforms:
        share = rest * _share(isoform, gene, cohort, options, random)
        rest = rest - share
        blocks = gene.on_contig(isoform.variant.exons)
        molecules.append(Molecule(blocks, gene.strand, density * share, decay))
    molecules.append(Molecule(gene.on_contig(gene.exons), gene.strand, density * rest, decay))

    unspliced = random.lognormal(np.log(0.015), 0.8) * density
    unspliced *= np.exp(cohort.log_pre_mrna * random.normal(1, 0.25))
    unspliced *= lognormal_noise(0.2 * cohort.spread, (size,), random)
    end = gene.exons[-1][1]
    for span, share in (((0, end), 1.0), ((-READ_THROUGH, end + READ_THROUGH), 0.25)):
        molecules.append(Molecule(gene.on_contig([span]), gene.strand, unspliced * share))
    return molecules


def _share(
    isoform: Isoform, gene: Gene, cohort: Cohort, options: SimulationOptions, random: Generator
) -> np.ndarray:
    """The isoform's share in each sample, of what the isoforms before it have left."""
    size = len(cohort.group)
    raised = cohort.group == gene.raised_group
    mean = isoform.share + isoform.shift * raised * (random.random(size) < options.affected)
    if random.random() < 0.25 and options.affected == 1:
        # A variant acts on the share, and a group is shifted by having more of its allele.
        effect = min(max(2 * isoform.shift, isoform.share), 1 - isoform.share / 2)
        frequency = np.minimum(1, (mean - isoform.share / 2) / effect)
        alleles = random.random((2, size))[:, cohort.subject] < frequency
        mean = isoform.share / 2 + effect * alleles.mean(axis=0)
    acts = random.random(cohort.covariates.shape[1:]) < 0.5
    lean = np.tanh(cohort.covariates @ (acts * random.normal(0, 1, len(acts))))
    mean = np.clip(mean + lean * min(isoform.share / 2, 1 - mean.max()), 1e-4, 1 - 1e-4)

    correlation = np.minimum(0.5, random.lognormal(np.log(0.01), 0.7) * cohort.spread**2)
    own, of_subject = random.normal(size=(2, size))
    quantile = ndtr(0.6 * own + 0.8 * of_subject[cohort.subject])
    concentration = 1 / correlation - 1
    return betaincinv(mean * concentration, (1 - mean) * concentration, quantile)
