"""Genes whose transcripts are written out by hand, and BAMs of reads drawn from them."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
import pysam

import isoshift
from isoshift.results.tables import read_output
from isoshift.simulate import bam_records
from isoshift_cluster.storage import locate
from isoshift_schemas.event_tables import CATALOGUE, EVENTS
from isoshift_schemas.usage_tables import GENES
from tests.counting.studies import exon_table, write_gtf

CONTIG = 25_000
A, B, C, D, E = (5001, 5500), (7001, 7150), (9001, 9120), (12001, 12200), (15001, 16500)
USUAL = (A, B, C, D, E)


@dataclass
class Gene:
    """Exons run from 5' to 3', and are mirrored on the minus strand."""

    name: str
    isoforms: dict
    """By its exons, each transcript's abundance in each group."""
    annotated: tuple = (USUAL,)
    strand: str = "+"
    depth: float = 1
    """Reads that start on a base, at an abundance of one."""
    contig: str = ""

    def __post_init__(self):
        self.contig = self.contig or self.name

    def placed(self, *spans):
        if self.strand != "-":
            return spans
        return tuple((CONTIG - end, CONTIG - start) for start, end in reversed(spans))


def shifting(name, exons, shares=(0.2, 0.6), **settings):
    return Gene(name, {USUAL: 1 - np.array(shares), exons: shares}, **settings)


@cache
def alignments(exons, length):
    """Of the read that starts on each base of a transcript."""
    bases = np.concatenate([np.arange(start - 1, end) for start, end in exons])
    reads = np.zeros(len(bases) - length + 1, bam_records.ALIGNMENT)
    reads["start"], reads["cigar"][:, 0] = bases[: len(reads)], length << 4
    gaps = np.diff(bases) - 1
    for first in np.flatnonzero(bases[length - 1 :] - reads["start"] >= length):
        cuts = np.flatnonzero(gaps[first : first + length - 1])
        cigar = reads["cigar"][first, : 2 * len(cuts) + 1]
        cigar[::2] = np.diff([0, *cuts + 1, length]) << 4
        cigar[1::2] = gaps[first + cuts] << 4 | 3
    return reads


def draw_reads(exons, depth, length, random):
    """Unstranded single reads, each from one end of a fragment."""
    possible = alignments(exons, length)
    first = random.integers(len(possible), size=random.poisson(depth * len(possible)))
    last = first + np.maximum(0, random.normal(220 - length, 50, len(first))).astype(int)
    is_reverse = random.integers(2, size=len(first))
    fits = last < len(possible)
    reads = possible[np.where(is_reverse, last, first)[fits]]
    reads["flag"] = 16 * is_reverse[fits]
    return reads


def write_study(folder, genes, length=100, size=4, seed=0):
    """`length` is that of all reads, or of each group's."""
    random, contigs = np.random.default_rng(seed), list(dict.fromkeys(g.contig for g in genes))
    transcripts = [
        (gene.name, gene.contig, gene.strand, gene.placed(*exons))
        for gene in genes
        for exons in gene.annotated
    ]
    write_gtf(folder / "genes.gtf", exon_table(*transcripts))
    samples = [(f"{name}{n}", name, f"{name}{n}.bam") for name in "ab" for n in range(size)]
    for _, group, file in samples:
        drawn, bases = [], int(np.broadcast_to(length, 2)["ab".index(group)])
        for gene in genes:
            for exons, abundance in gene.isoforms.items():
                depth = gene.depth * abundance["ab".index(group)]
                drawn.append(draw_reads(gene.placed(*exons), depth, bases, random))
                drawn[-1]["contig"] = contigs.index(gene.contig)
        reads = np.concatenate(drawn)
        reads = reads[np.lexsort((reads["start"], reads["contig"]))]
        with pysam.BGZFile(str(folder / file), "wb0") as bam:
            bam.write(bam_records.header(dict.fromkeys(contigs, CONTIG)))
            bam.write(bytes(bam_records.records(reads, bases, random)))
    sheet = pd.DataFrame(samples, columns=["sample", "group", "bam"])
    sheet.to_csv(folder / "samples.tsv", sep="\t", index=False)


class Results:
    def __init__(self, folder):
        self.folder = folder
        self.genes, self.events, self.catalogue = (
            read_output(table, locate(folder)) for table in (GENES, EVENTS, CATALOGUE)
        )

    def of(self, name):
        return self.events[self.events["gene_id"] == name].to_dict("records")


def analyse(folder, genes, **settings):
    """Here most genes change, and alike, which must not be taken for a library's effect."""
    folder.mkdir(exist_ok=True)
    write_study(folder, genes, **settings)
    isoshift.count(folder / "samples.tsv", folder / "genes.gtf", folder / "cube.zarr")
    return results_of(
        folder / "cube.zarr", folder / "samples.tsv", folder / "out", remove_artefacts=False
    )


def results_of(cube, samples, out, **options):
    isoshift.test(cube, samples, out, models="scan", **options)
    return Results(out)
