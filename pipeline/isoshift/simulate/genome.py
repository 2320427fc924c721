"""A made-up genome: genes, their unannotated isoforms, and their neighbours."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.splicing import KINDS, MIN_EXONS, Exons, Variant

LOCI_A_CONTIG = 2000
MARGIN = 3000
"""Bases around a locus, which keep its windows and reads apart from the next one's."""


@dataclass(frozen=True)
class Isoform:
    kind: str
    variant: Variant
    share: float
    shift: float
    """What the raised group adds to the share."""


@dataclass(frozen=True)
class Gene:
    gene_id: str
    strand: str
    origin: int
    """Where the 5' end lies on the contig."""
    exons: Exons
    isoforms: list[Isoform]
    depth: float
    raised_group: int
    log2_expression_change: float

    @property
    def changed(self) -> bool:
        return any(isoform.shift for isoform in self.isoforms)

    def on_contig(self, exons: Exons) -> np.ndarray:
        """Ascending, 0-based, half-open blocks."""
        blocks = np.array(exons)
        return self.origin + blocks if self.strand == "+" else self.origin - blocks[::-1, ::-1]


@dataclass(frozen=True)
class Locus:
    number: int
    chrom: str
    start: int
    end: int
    genes: list[Gene]


def make_genome(options: SimulationOptions, seed: int) -> list[Locus]:
    random = np.random.default_rng([seed, 1])
    changed = random.permutation(options.genes) < round(options.changed * options.genes)
    genes = [
        _make_gene(f"G{number + 1:06d}", changed[number], options, random)
        for number in range(options.genes)
    ][::-1]
    loci: list[Locus] = []
    while genes:
        members = [genes.pop()]
        if genes and random.random() < options.overlapping:
            members.append(_beside(members[0], genes.pop(), random))
        contig, place = divmod(len(loci), LOCI_A_CONTIG)
        start = loci[-1].end if place else 0
        bounds = np.concatenate([gene.on_contig(gene.exons) for gene in members])
        offset = start + MARGIN - int(bounds.min())
        members = [replace(gene, origin=gene.origin + offset) for gene in members]
        end = int(bounds.max()) + offset + MARGIN
        loci.append(Locus(len(loci), f"chr{contig + 1}", start, end, members))
    return loci


def annotation_of(loci: list[Locus]) -> pd.DataFrame:
    """The exons that an analysis is told of: one transcript a gene."""
    rows = [
        (gene.gene_id, gene.gene_id, f"{gene.gene_id}.1", locus.chrom, start + 1, end, gene.strand)
        for locus in loci
        for gene in locus.genes
        for start, end in gene.on_contig(gene.exons).tolist()
    ]
    names = ["gene_id", "gene_name", "transcript_id", "chrom", "start", "end", "strand"]
    return pd.DataFrame(rows, columns=names)


def truth_of(loci: list[Locus], group_names: list[str]) -> pd.DataFrame:
    rows = []
    for locus in loci:
        for gene in locus.genes:
            row = {
                "gene_id": gene.gene_id,
                "changed": gene.changed,
                "depth": gene.depth,
                "log2_expression_change": gene.log2_expression_change,
                "has_neighbour": len(locus.genes) > 1,
            }
            if gene.changed:
                isoform = gene.isoforms[0]
                start, end = gene.on_contig([(isoform.variant.start, isoform.variant.end)])[0]
                row |= {"kind": isoform.kind, "event": isoform.variant.event, "chrom": locus.chrom}
                row |= {"start": start + 1, "end": end, "share": isoform.share}
                row |= {"shift": isoform.shift, "raised_group": group_names[gene.raised_group]}
            rows.append(row)
    return pd.DataFrame(rows)


def _make_gene(gene_id: str, changed: bool, options: SimulationOptions, random: Generator) -> Gene:
    count = int(np.clip(random.lognormal(1.7, 0.55), MIN_EXONS if changed else 1, 60))
    lengths = np.clip(random.lognormal(4.85, 0.4, count), 45, 600).astype(int)
    lengths[0], lengths[-1] = random.lognormal([5.4, 6.6], 0.5).clip(100, 4000)
    introns = np.clip(random.lognormal(7.1, 0.9, count), 200, 20_000).astype(int)
    starts = np.cumsum(lengths + introns) - lengths - introns
    exons = list(zip(starts.tolist(), (starts + lengths).tolist(), strict=True))
    # Unchanged genes have varying minor isoforms too, or having one would give the truth away.
    minor = min(3, random.poisson(1.2)) if count >= MIN_EXONS else 0
    shift = np.exp(random.uniform(*np.log([options.min_shift, options.max_shift])))
    shifts = [float(shift)] + [0.0] * max(0, minor - 1) if changed else [0.0] * minor
    isoforms = []
    for own_shift in shifts:
        kind = str(random.choice(list(KINDS)))
        share = min(float(np.exp(random.uniform(np.log(0.005), np.log(0.25)))), 1 - own_shift)
        isoforms.append(Isoform(kind, KINDS[kind](exons, random), share, own_shift))
    expression_differs = random.random() < options.expression_changed
    return Gene(
        gene_id,
        strand="+-"[random.integers(2)],
        origin=0,
        exons=exons,
        isoforms=isoforms,
        depth=options.depth * 10 ** (options.depth_range * (random.beta(2, 2) - 0.5)),
        raised_group=int(random.integers(len(options.groups))),
        log2_expression_change=expression_differs * random.choice([-1, 1]) * random.uniform(0.5, 3),
    )


def _beside(host: Gene, guest: Gene, random: Generator) -> Gene:
    """The guest moved into one of the host's introns, or against one of its ends."""
    host_blocks, guest_blocks = host.on_contig(host.exons), guest.on_contig(guest.exons)
    if len(host_blocks) > 1 and random.random() < 0.5:
        widest = np.argmax(host_blocks[1:, 0] - host_blocks[:-1, 1])
        start = host_blocks[widest, 1] + 50
    else:
        start = host_blocks.max() + random.integers(-100, 1200)
    return replace(guest, origin=int(start - guest_blocks.min()))
