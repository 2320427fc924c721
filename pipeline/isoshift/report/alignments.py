"""Coverage base by base, from the BAM files that were counted."""

import logging
import os
from contextlib import ExitStack
from typing import Any

import numpy as np
import pysam

from isoshift.counting.contigs import match_contigs
from isoshift.counting.options import CountOptions
from isoshift.report.figure.coverage import Coverage
from isoshift.report.figure.subject import Gene
from isoshift.report.options import MOST_FILES_UNASKED
from isoshift.report.stored import StoredGenes
from isoshift.splicing.event import Span
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


class UnreadableError(Exception):
    """Why the alignments cannot give the coverage."""


class Alignments(ExitStack):
    """Of some groups. Files stay open until it is closed, since loading an index is slow."""

    def __init__(self, stored: StoredGenes, groups: list[int], insists: bool = False) -> None:
        super().__init__()
        self.stored, self.groups, self.insists = stored, groups, insists
        self._files: dict[str, pysam.AlignmentFile] = {}
        # Reads that were mapped to an assembly are not sorted.
        self._is_unreadable = stored.study.is_assembled and not insists

    def coverage(self, gene: Gene, span: Span) -> Coverage | None:
        """None if the alignments cannot be read, unless the user insists on them."""
        if self._is_unreadable:
            return None
        try:
            depth = self._group_depths(gene, span)
        except UnreadableError as reason:
            if self.insists:
                raise IsoshiftError(f"{reason}; mend that, or give --coverage counts") from None
            if any(self.stored.index.get("alignments", ())):
                log.info("coverage is drawn from the stored counts: %s", reason)
            self._is_unreadable = True
            return None
        edges, masked = np.arange(span[0], span[1] + 1), np.zeros(len(depth), bool)
        if (parts := gene.parts) is not None:
            starts, ends = parts.start[parts.masked] - 1, parts.end[parts.masked]
            for start, end in zip(starts, ends, strict=True):
                masked[max(0, start - span[0]) : max(0, end - span[0])] = True
        return Coverage(edges, depth, masked, "base by base")

    def _group_depths(self, gene: Gene, span: Span) -> np.ndarray:
        stored, sample_groups = self.stored, self.stored.study.sample_groups
        if not any(files := stored.index.get("alignments", [])):
            raise UnreadableError(f"{stored.folder}: these results name no alignment files")
        samples = np.flatnonzero(np.isin(sample_groups, self.groups)).tolist()
        wanted = [(sample, path, size) for sample in samples for path, size in files[sample]]
        if len(wanted) > MOST_FILES_UNASKED and not self.insists:
            raise UnreadableError(
                f"{len(wanted)} files are read only by isoshift plot --coverage alignments"
            )
        options, sizes = CountOptions.of(stored.index["counting"]), np.bincount(sample_groups)
        depth = np.zeros((span[1] - span[0], len(self.groups)))
        for sample, path, size in wanted:
            strandedness, group = stored.samples["strandedness"][sample], sample_groups[sample]
            is_known = strandedness != "unstranded" and gene.strand in ("+", "-")
            reverse = (gene.strand == "-") != (strandedness == "reverse") if is_known else None
            try:
                own = _depth(self._open(path, size), gene.chrom, span, options, reverse)
            except (OSError, ValueError) as error:
                raise UnreadableError(
                    f"{path}: not a sorted and indexed BAM file with {gene.chrom}"
                ) from error
            depth[:, self.groups.index(group)] += own / sizes[group]
        return depth

    def _open(self, path: str, size: int | None) -> pysam.AlignmentFile:
        if path in self._files:
            return self._files[path]
        if not os.path.isfile(path) or size not in (None, os.path.getsize(path)):
            raise UnreadableError(f"{path}: not a local file, or moved or changed since counting")
        with open(path, "rb") as raw:
            if raw.read(4) == b"CRAM":  # htslib might fetch its reference from the internet.
                raise UnreadableError(f"{path}: only BAM files are read for figures")
        if len(self._files) == MOST_FILES_UNASKED:
            self.close()
            self._files.clear()
        self.callback(pysam.set_verbosity, pysam.set_verbosity(0))
        self._files[path] = self.enter_context(pysam.AlignmentFile(path, require_index=True))
        return self._files[path]


def _depth(
    file: pysam.AlignmentFile, chrom: str, span: Span, options: CountOptions, reverse: bool | None
) -> np.ndarray:
    """Of the reads that counting takes. `reverse` is the strand of the gene's first mates."""
    names, blocks = match_contigs(list(file.references), [chrom]), []
    for read in file.fetch(file.references[names.index(chrom)], *span):
        if reverse in (None, read.is_reverse != read.is_read2) and _passes(read, options):
            blocks += _own_blocks(read)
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
