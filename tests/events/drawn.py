"""Genes whose transcripts are written out by hand, and counts that follow from them."""

from itertools import pairwise

import numpy as np
import pandas as pd

from isoshift.counting.layout import make_windows
from isoshift.usage.artefacts import Libraries
from isoshift.usage.design import Design, centre_within
from isoshift.usage.events.naming import events_of
from isoshift.usage.genes import FEATURE, Gene, whole_cube
from isoshift_schemas.cube import Kind

READ, CONTIG = 75, 50_000
A, B, C, D, E = (5001, 5300), (7001, 7150), (9001, 9120), (12001, 12200), (15001, 16500)
USUAL = [A, B, C, D, E]


def on_strand(exons, strand):
    if strand != "-":
        return list(exons)
    return [(CONTIG - end, CONTIG - start) for start, end in reversed(exons)]


def introns_of(exons):
    return [(left[1] + 1, right[0] - 1) for left, right in pairwise(exons)]


def design_of(sizes, block=None, covariate=None):
    group = np.repeat(np.arange(len(sizes)), sizes)
    block = np.zeros(len(group), int) if block is None else block
    terms = np.zeros((len(group), 0))
    if covariate is not None:
        terms = centre_within(covariate[:, None], block)
        terms /= np.linalg.norm(terms)
    names = [f"g{number}" for number in range(len(sizes))]
    return Design([f"s{number}" for number in range(len(group))], names, group, block, terms)


def events_in(isoforms, design, strand="+", annotated=(USUAL,), spliced=True, depth=3, seed=0):
    """`isoforms` pairs exons with their abundance in each sample. `depth` is in reads a base."""
    rows = [
        (number, start, end)
        for number, exons in enumerate(annotated)
        for start, end in on_strand(exons, strand)
    ]
    table = pd.DataFrame(rows, columns=["transcript_id", "start", "end"])
    windows = make_windows(table.assign(gene_id="G", gene_name="G", chrom="1", strand=strand))
    features = whole_cube(windows).features
    expected = np.outer(0.01 * features["reach"], np.ones(len(design.group)))
    junctions = {}
    for exons, abundance in isoforms:
        exons = on_strand(exons, strand)
        for start, end in exons:
            overlap = np.minimum(features["end"], end) - np.maximum(features["start"], start) + 1
            # No read runs past the end of its transcript.
            first = (start == exons[0][0]) & (features["start"] <= start)
            last = (end == exons[-1][1]) & (features["end"] >= end)
            reads = (overlap > 0) * np.maximum(1, overlap + READ * (1 - first - last))
            expected += np.outer(reads, abundance)
        for intron in introns_of(exons) if spliced else ():
            junctions[intron] = junctions.get(intron, 0) + READ * abundance
    more = np.zeros(len(junctions), FEATURE)
    more["kind"], more["reach"] = Kind.JUNCTION, READ
    more["start"], more["end"] = np.reshape(list(junctions), (-1, 2)).T
    expected = np.vstack([expected, *junctions.values()])
    counts = np.random.default_rng(seed).poisson(depth * expected).astype(np.float32)
    gene = Gene(np.concatenate([features, more]), counts, 0, "G")
    plain = np.zeros((len(design.group), 3))
    libraries = Libraries(plain, plain, np.ones(len(design.group)))
    exon_rows = [list(row) for row in rows] if spliced else []
    return events_of(gene, exon_rows, {"+": 1, "-": -1, ".": 0}[strand], design, libraries, READ)
