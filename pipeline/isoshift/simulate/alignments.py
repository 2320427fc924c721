"""Sorted, indexed BAMs of a simulated study."""

import struct
import tempfile
from pathlib import Path

import numpy as np
import pysam
from numpy.random import Generator
from upath import UPath

from isoshift.simulate.reads import Stretches, contig_position
from isoshift.simulate.study import Study
from isoshift_cluster.storage import commit

MAX_BLOCKS = 8
"""More than a read of the longest length can have on the shortest exons."""
MATCH, SKIP, REVERSE = 0, 3, 16
RECORDS_AT_ONCE = 100_000

ALIGNMENT = np.dtype(
    [("contig", "<i4"), ("start", "<i4"), ("flag", "<u2"), ("cigar", "<u4", 2 * MAX_BLOCKS - 1)]
)


def write_bams(study: Study, samples: range, folder: UPath) -> None:
    lengths = {locus.chrom: locus.end for locus in study.loci}
    contigs = {chrom: number for number, chrom in enumerate(lengths)}
    randoms = [np.random.default_rng([study.seed, 4, sample]) for sample in samples]
    alignments: list[list[bytes]] = [[] for _ in samples]
    for locus, _, drawn in study.draw():
        for stretches in drawn:
            placed = _place(stretches, samples, randoms, study)
            placed["contig"] = contigs[locus.chrom]
            ends = np.cumsum(stretches.reads[:, samples].sum(axis=0))
            for own, piece in zip(alignments, np.split(placed, ends[:-1]), strict=True):
                own.append(piece.tobytes())
    for sample, pieces, random in zip(samples, alignments, randoms, strict=True):
        reads = np.frombuffer(b"".join(pieces), ALIGNMENT)
        reads = reads[np.lexsort((reads["start"], reads["contig"]))]
        name = study.cohort.sheet["sample"][sample] + ".bam"
        with tempfile.TemporaryDirectory() as scratch:
            path = str(Path(scratch, name))
            with pysam.BGZFile(path, "wb1", None) as file:  # type: ignore[arg-type]
                file.write(_header(lengths))
                for first in range(0, len(reads), RECORDS_AT_ONCE):
                    batch = reads[first : first + RECORDS_AT_ONCE]
                    file.write(_records(batch, first, study.options.read_length, random))
            pysam.index(path)
            for made in (name, name + ".bai"):
                commit(folder / made, Path(scratch, made).read_bytes())


def _place(
    stretches: Stretches, samples: range, randoms: list[Generator], study: Study
) -> np.ndarray:
    """The reads of these samples on one molecule, a sample after another."""
    reads, blocks = stretches.reads[:, samples].T, stretches.molecule.blocks
    stretch = np.repeat(np.tile(np.arange(reads.shape[1]), len(reads)), reads.ravel())
    draws = [random.random((n, 2)) for random, n in zip(randoms, reads.sum(axis=1), strict=True)]
    where, coin = np.concatenate(draws).T
    first = stretches.bounds[stretch] + (where * np.diff(stretches.bounds)[stretch]).astype(int)

    placed = np.zeros(len(first), ALIGNMENT)
    placed["start"] = contig_position(blocks, first)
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
    return placed


def _header(lengths: dict[str, int]) -> bytes:
    lines = [f"@SQ\tSN:{chrom}\tLN:{length}\n" for chrom, length in lengths.items()]
    text = "".join(["@HD\tVN:1.6\tSO:coordinate\n", *lines]).encode()
    header = b"BAM\1" + struct.pack("<i", len(text)) + text + struct.pack("<i", len(lengths))
    for chrom, length in lengths.items():
        name = chrom.encode() + b"\0"
        header += struct.pack("<i", len(name)) + name + struct.pack("<i", length)
    return header


def _records(reads: np.ndarray, first_number: int, length: int, random: Generator) -> bytes:
    """BAM records, laid out with room for the longest CIGAR and then squeezed."""
    fields = [("size", "<i4"), ("contig", "<i4"), ("start", "<i4"), ("name_size", "u1")]
    fields += [("mapq", "u1"), ("bin", "<u2"), ("operations", "<u2"), ("flag", "<u2")]
    fields += [("length", "<i4"), ("mate", "<3i4"), ("name", "10u1")]
    fields += [("cigar", f"<{2 * MAX_BLOCKS - 1}u4"), ("bases", f"{(length + 1) // 2}u1")]
    fields += [("qualities", f"{length}u1"), ("tag", "S4")]
    records = np.zeros(len(reads), fields)
    for name in ("contig", "start", "flag", "cigar"):
        records[name] = reads[name]
    unused = reads["cigar"] == 0
    records["operations"] = (~unused).sum(axis=1)
    records["size"] = records.itemsize - 4 - 4 * unused.sum(axis=1)
    records["name_size"], records["mapq"], records["length"] = 10, 255, length
    records["bin"] = _bins(reads["start"], reads["start"] + (reads["cigar"] >> 4).sum(axis=1))
    records["mate"], records["tag"] = (-1, -1, 0), b"NHC\1"
    numbers = first_number + np.arange(len(reads))
    records["name"][:, :9] = ord("0") + numbers[:, None] // 10 ** np.arange(8, -1, -1) % 10
    # Bases follow the position, so that overlapping reads compress as real ones do.
    pairs = (reads["start"][:, None] + 2 * np.arange((length + 1) // 2, dtype=np.int32)) % 2**16
    genome = (1 << np.random.default_rng(0).integers(0, 4, 2**16 + 1)).astype(np.uint8)
    records["bases"] = (genome[:-1] << 4 | genome[1:])[pairs]
    levels = np.array([37] * 14 + [25, 11], np.uint8)
    records["qualities"] = levels[random.integers(0, 16, (len(reads), length), dtype=np.uint8)]

    keep = np.ones((len(reads), records.itemsize), bool)
    cigar_at = records.dtype.fields["cigar"][1]  # type: ignore[index]
    keep[:, cigar_at : cigar_at + 4 * unused.shape[1]] = np.repeat(~unused, 4, axis=1)
    return records.view(np.uint8).reshape(keep.shape)[keep].tobytes()


def _bins(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The smallest index bin that holds each read (SAM specification, section 5.3)."""
    bins = np.zeros(len(start), int)
    for level in range(1, 6):
        shift = 29 - 3 * level
        fits = start >> shift == (end.astype(np.int64) - 1) >> shift
        bins[fits] = (8**level - 1) // 7 + (start[fits] >> shift)
    return bins
