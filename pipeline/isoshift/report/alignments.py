"""Coverage base by base, from the BAM files that were counted."""

import logging
import os
from typing import Any

import numpy as np
import pysam

from isoshift.counting.contigs import match_contigs
from isoshift.counting.options import CountOptions
from isoshift.report.figure.coverage import Coverage
from isoshift.report.figure.subject import Gene
from isoshift.report.options import ALIGNMENTS, MOST_FILES_UNASKED
from isoshift.report.stored import StoredGenes
from isoshift.splicing.event import Span
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


class UnreadableError(Exception):
    """Why the alignments cannot give the coverage."""


def aligned_coverage(
    stored: StoredGenes, gene: Gene, groups: list[int], choice: str, span: Span
) -> Coverage | None:
    """None if the alignments cannot be read and `choice` does not insist on them."""
    try:
        depth = _group_depths(stored, gene, groups, choice, span)
    except UnreadableError as reason:
        if choice == ALIGNMENTS:
            raise IsoshiftError(f"{reason}; mend that, or give --coverage counts") from None
        if any(stored.index.get("alignments", ())):
            log.info("drawing the stored counts: %s", reason)
        return None
    edges, masked = np.arange(span[0], span[1] + 1), np.zeros(len(depth), bool)
    if (parts := gene.parts) is not None:
        for start, end in zip(parts.start[parts.masked] - 1, parts.end[parts.masked], strict=True):
            masked[max(0, start - span[0]) : max(0, end - span[0])] = True
    return Coverage(edges, depth, masked, "base by base")


def _group_depths(
    stored: StoredGenes, gene: Gene, groups: list[int], choice: str, span: Span
) -> np.ndarray:
    files, sample_groups = stored.index.get("alignments", []), stored.study.sample_groups
    if not any(files):
        raise UnreadableError(f"{stored.folder}: these results name no alignment files")
    samples = np.flatnonzero(np.isin(sample_groups, groups)).tolist()
    wanted = [(sample, *file) for sample in samples for file in files[sample]]
    if len(wanted) > MOST_FILES_UNASKED and choice != ALIGNMENTS:
        raise UnreadableError(f"{len(wanted)} files are read only with --coverage {ALIGNMENTS}")
    for _, path, size in wanted:
        if not os.path.isfile(path) or size not in (None, os.path.getsize(path)):
            raise UnreadableError(f"{path}: not a local file, or moved or changed since counting")
    options, sizes = CountOptions.of(stored.index["counting"]), np.bincount(sample_groups)
    depth = np.zeros((span[1] - span[0], len(groups)))
    for sample, path, _ in wanted:
        strandedness, group = stored.samples["strandedness"][sample], sample_groups[sample]
        is_known = strandedness != "unstranded" and gene.strand in ("+", "-")
        reverse = (gene.strand == "-") != (strandedness == "reverse") if is_known else None
        own = _depth(path, gene.chrom, span, options, reverse)
        depth[:, groups.index(group)] += own / sizes[group]
    return depth


def _depth(
    path: str, chrom: str, span: Span, options: CountOptions, reverse: bool | None
) -> np.ndarray:
    """Of the reads that counting takes. `reverse` is the strand of the gene's first mates."""
    with open(path, "rb") as raw:
        if raw.read(4) == b"CRAM":  # htslib might fetch its reference from the internet.
            raise UnreadableError(f"{path}: only BAM files are read for figures")
    blocks = []
    pysam.set_verbosity(0)
    try:
        with pysam.AlignmentFile(path, require_index=True) as file:
            names = match_contigs(list(file.references), [chrom])
            contig = file.references[names.index(chrom)]
            for read in file.fetch(contig, *span):
                is_sense = reverse in (None, read.is_reverse != read.is_read2)
                if is_sense and _passes(read, options):
                    blocks += _own_blocks(read)
    except (OSError, ValueError) as error:
        raise UnreadableError(f"{path}: not a sorted and indexed BAM file with {chrom}") from error
    start, end = (np.array(blocks, int).reshape(-1, 2).clip(*span) - span[0]).T
    length = span[1] - span[0]
    changes = np.bincount(start, minlength=length + 1) - np.bincount(end, minlength=length + 1)
    return changes.cumsum()[:length]


def _passes(read: Any, options: CountOptions) -> bool:
    quality = read.mapping_quality
    is_unique = read.get_tag("NH") <= 1 if read.has_tag("NH") else quality >= options.unique_mapq
    return (
        not read.is_unmapped
        and (options.secondary or not (read.is_secondary or read.is_supplementary))
        and (options.multimappers or is_unique)
        and (options.duplicates or not read.is_duplicate)
        and quality >= options.min_mapq
    )


def _own_blocks(read: Any) -> list[Span]:
    """Bases that both mates cover count once: the left mate stops where the right one starts."""
    mate, start = read.next_reference_start, read.reference_start
    has_mate = read.is_paired and not read.mate_is_unmapped
    is_left = start < mate or (start == mate and read.is_read1)
    if has_mate and is_left and read.next_reference_id == read.reference_id:
        return [(first, min(last, mate)) for first, last in read.get_blocks() if first < mate]
    return read.get_blocks()
