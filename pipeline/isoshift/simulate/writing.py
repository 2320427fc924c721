"""Writing a simulated study: annotation, sheet and truth, with BAMs or a cube."""

import logging
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from isoshift.cube.store import write_cube
from isoshift.options import ComputeOptions
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform, write_table
from isoshift.simulate.alignments import bam_stretches, write_bams
from isoshift.simulate.counts import as_block, count_study
from isoshift.simulate.genome import annotation_of
from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.study import Study, make_study
from isoshift_cluster.digests import digest
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import Location, commit, locate
from isoshift_cluster.workspace import Part
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.usage_tables import TRUTH

log = logging.getLogger("isoshift")

FILES = ("samples.tsv", "genes.gtf", "bam", "cube.zarr", TRUTH.file_name)

READS_A_TASK = 500_000
MOST_READS_A_SAMPLE = 20_000_000
CELLS_A_TASK = 100_000
"""Loci times samples."""
SECONDS_A_GENE, SECONDS_A_CELL, SECONDS_A_READ = 4e-3, 2e-5, 3e-6


def write_study(
    out: Location, settings: SimulationOptions, compute: ComputeOptions
) -> pd.DataFrame:
    """Returns the truth."""
    folder = ResultsFolder(path := locate(out), "simulate", FILES)
    folder.check()
    study = make_study(settings, compute.seed)
    reads = sum(gene.depth for locus in study.loci for gene in locus.genes)
    if reads > MOST_READS_A_SAMPLE and not settings.cube:
        raise IsoshiftError(
            f"{reads:,.0f} reads a sample are over the limit of {MOST_READS_A_SAMPLE:,} for "
            "simulated BAMs; lower --genes or --depth, or add --cube"
        )
    record = provenance("simulate", {}, settings, compute)
    exons, sheet, truth = annotation_of(study.loci), study.cohort.sheet, conform(study.truth, TRUTH)
    seconds = settings.genes * SECONDS_A_GENE + len(sheet) * (
        settings.genes * SECONDS_A_CELL + reads * SECONDS_A_READ * (not settings.cube)
    )
    key = digest(record["versions"], settings, compute.seed)
    with folder.working(compute, seconds, key) as steps, folder.writing(record):
        if settings.cube:
            strandedness = "reverse" if settings.stranded else "unstranded"
            samples = sheet[["sample"]].assign(
                strandedness=strandedness, read_length=settings.read_length
            )
            blocks = map(as_block, _in_parts(count_study, study, CELLS_A_TASK / len(sheet), steps))
            write_cube(path / "cube.zarr", study.windows, samples, blocks, record, exons)
        else:
            step = READS_A_TASK * len(study.loci) / (reads * len(sheet))
            write_bams(study, _in_parts(bam_stretches, study, step, steps), path / "bam")
            sheet = sheet.assign(bam="bam/" + sheet["sample"] + ".bam")
        commit(path / "genes.gtf", _gtf(exons))
        commit(path / "samples.tsv", sheet.to_csv(sep="\t", index=False).encode())
        write_table(truth, TRUTH, path)
    log.info("simulated %d genes in %d samples in %s", len(truth), len(sheet), path)
    return truth


def _in_parts(
    function: Callable[[Study], Part], study: Study, loci_a_part: float, steps: Steps
) -> Iterator[Part]:
    size = int(np.clip(loci_a_part, 1, 250))
    parts = {str(at): study.part(at, at + size) for at in range(0, len(study.loci), size)}
    return map(steps.workspace.load, steps.run("simulating", function, parts))


def _gtf(exons: pd.DataFrame) -> bytes:
    lines = [
        f"{exon.chrom}\tisoshift\texon\t{exon.start}\t{exon.end}\t.\t{exon.strand}\t.\t"
        f'gene_id "{exon.gene_id}"; transcript_id "{exon.transcript_id}";\n'
        for exon in exons.itertuples()
    ]
    return "".join(lines).encode()
