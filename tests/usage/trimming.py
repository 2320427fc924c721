"""Real alignments, cut as if the sequencer had stopped early."""

import numpy as np
import pandas as pd
import pysam

ON_READ = pysam.CMATCH, pysam.CINS, pysam.CSOFT_CLIP


def first_bases(cigar, length):
    kept = []
    for kind, size in cigar:
        if length > 0:
            kept.append((kind, min(size, length) if kind in ON_READ else size))
            length -= size * (kind in ON_READ)
    return kept


def trim(source, target, length):
    unsorted = f"{target}.unsorted"
    with (
        pysam.AlignmentFile(str(source)) as bam,
        pysam.AlignmentFile(unsorted, "wb0", template=bam) as out,
    ):
        for read in bam:
            if read.is_unmapped:
                continue
            step, end = -1 if read.is_reverse else 1, read.reference_end
            read.query_sequence = None
            read.cigartuples = first_bases(read.cigartuples[::step], length)[::step]
            if read.is_reverse:
                read.reference_start = end - read.reference_length
            out.write(read)
    pysam.sort("-l", "0", "-o", str(target), unsorted)


def half_trimmed(study, folder, length, seed):
    """A sheet in which a random half of each real group is `short`, and the rest `whole`."""
    sheet = pd.read_csv(study / "samples.tsv", sep="\t")
    sheet = sheet.sample(frac=1, random_state=seed).sort_values("group", kind="stable")
    is_short = np.arange(len(sheet)) % 2 == 1
    bams = [study / name for name in sheet["bam"]]
    for place in np.flatnonzero(is_short):
        source, bams[place] = bams[place], folder / bams[place].name
        if not bams[place].exists():
            trim(source, bams[place], length)
    return sheet[["sample"]].assign(group=np.where(is_short, "short", "whole"), bam=bams)
