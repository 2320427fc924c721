"""Sorted, indexed BAMs of a simulated study."""

import shutil
import tempfile
from collections.abc import Iterable
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pysam
from numpy.random import Generator
from upath import UPath

from isoshift.counting import bgzf
from isoshift.simulate.bam_records import ALIGNMENT, MAX_BLOCKS, header, records
from isoshift.simulate.genome import LOCI_A_CONTIG
from isoshift.simulate.reads import Stretches, contig_position
from isoshift.simulate.study import Study
from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Part

MATCH, SKIP, REVERSE = 0, 3, 16
READS_AT_ONCE, RECORDS_AT_ONCE = 1_000_000, 20_000


def write_bams(study: Study, stretches: Iterable[Part], folder: UPath) -> None:
    """Join the `bam_stretches` of consecutive parts of the study."""
    start = bgzf.compress(header({locus.chrom: locus.end for locus in study.loci}))
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{sample}.bam") for sample in study.cohort.sheet["sample"]]
        middles: Iterable[Any] = (
            np.split(part["records"], part["ends"][:-1]) for part in stretches
        )
        for pieces in chain([[start] * len(paths)], middles, [[bgzf.END_OF_FILE] * len(paths)]):
            for path, piece in zip(paths, pieces, strict=True):
                with path.open("ab") as file:
                    file.write(piece)
        for path in paths:
            pysam.index(str(path))
            for made in (path, path.with_suffix(".bam.bai")):
                with made.open("rb") as source, committing(folder / made.name) as target:
                    shutil.copyfileobj(source, target)
                made.unlink()


def bam_stretches(part: Study) -> Part:
    """Each sample's compressed records on a run of loci."""
    random = np.random.default_rng([part.seed, 4, part.loci[0].number])
    drawn = [(locus.number // LOCI_A_CONTIG, own) for locus, _, each in part.draw() for own in each]
    totals = sum(own.reads.sum(axis=0) for _, own in drawn)
    bounds = np.flatnonzero(np.diff(np.cumsum(totals) // READS_AT_ONCE, prepend=-1, append=-1))
    pieces = []
    for samples in (range(*pair) for pair in pairwise(bounds)):
        placed = [_place(own, contig, samples, random, part) for contig, own in drawn]
        owner = np.concatenate([owners for owners, _ in placed])
        reads = np.frombuffer(b"".join(own.data for _, own in placed), ALIGNMENT)
        order = np.lexsort((reads["start"], reads["contig"], owner))
        for own in np.split(order, np.cumsum(np.take(totals, samples))[:-1]):
            batches = np.split(own, range(RECORDS_AT_ONCE, len(own), RECORDS_AT_ONCE))
            content = (
                records(reads.take(rows), part.options.read_length, random) for rows in batches
            )
            pieces.append(b"".join(map(bgzf.compress, content)))
    ends = np.cumsum(list(map(len, pieces)))
    return {"records": np.frombuffer(b"".join(pieces), np.uint8), "ends": ends}


def _place(
    stretches: Stretches, contig: int, samples: range, random: Generator, study: Study
) -> tuple[np.ndarray, np.ndarray]:
    """The reads of these samples on one molecule: each one's sample, and its alignment."""
    reads, blocks = stretches.reads[:, samples].T, stretches.molecule.blocks
    owner, stretch = np.divmod(np.repeat(np.arange(reads.size), reads.ravel()), reads.shape[1] or 1)
    where, coin = random.random((2, len(owner)))
    first = stretches.bounds[stretch] + (where * np.diff(stretches.bounds)[stretch]).astype(int)

    placed = np.zeros(len(first), ALIGNMENT)
    placed["contig"], placed["start"] = contig, contig_position(blocks, first)
    reverse = stretches.molecule.strand == "+" if study.options.stranded else coin < 0.5
    placed["flag"] = REVERSE * reverse
    ends = np.cumsum(blocks[:, 1] - blocks[:, 0])
    block, last = np.searchsorted(ends, first, side="right"), first + study.options.read_length
    going = np.arange(len(first))
    for operation in range(0, 2 * MAX_BLOCKS - 1, 2):
        reached = np.minimum(ends[block], last[going])
        placed["cigar"][going, operation] = (reached - first) << 4 | MATCH
        more = reached < last[going]
        if not more.any():
            break
        going, block, first = going[more], block[more] + 1, reached[more]
        placed["cigar"][going, operation + 1] = (
            blocks[block, 0] - blocks[block - 1, 1]
        ) << 4 | SKIP
    return owner, placed
