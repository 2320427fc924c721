"""The commands that make windows and cubes."""

from typing import Any

import click

from isoshift.cli.parameters import options_of, path_option, warming_workers
from isoshift.counting.options import CountOptions, ImportOptions, WindowOptions
from isoshift.options import ComputeOptions, DryRunOptions

COUNTING_MODULES = ("isoshift.counting.tallies", "isoshift.warm_numba")

annotation_option = path_option("--annotation", "GTF", "Genes, as GTF or GFF3, gzipped or not.")
cube_option = path_option("--out", "CUBE", "The cube to write, such as cube.zarr.")


@click.command()
@annotation_option
@path_option("--out", "BED", "The BED6 file to write.")
@options_of(WindowOptions, ComputeOptions)
def windows(annotation: str, out: str, **options: Any) -> None:
    """Cut genes into windows, and write them as BED."""
    from isoshift.counting import api

    api.windows(annotation, out, **options)


@click.command()
@path_option("--samples", "SHEET", "Sample sheet with the columns sample and bam.")
@annotation_option
@cube_option
@options_of(WindowOptions, CountOptions, ComputeOptions, DryRunOptions)
@warming_workers(*COUNTING_MODULES)
def count(samples: str, annotation: str, out: str, dry_run: bool, **options: Any) -> None:
    """Count reads in windows and on splice junctions.

    Takes BAM, CRAM or SAM, in any order and with or without an index. Run it again to go on
    after an interruption, or after adding samples: only new and changed files are read.
    """
    from isoshift.counting import api

    if dry_run:
        api.count(samples, annotation, out, dry_run, **options)
    else:
        api.count_cube(samples, annotation, out, **options)


@click.command("import")
@click.argument("tables", metavar="FILE...", nargs=-1, required=True)
@path_option(
    "--annotation",
    "GTF",
    "Gives junctions and transcripts their genes, and DEXSeq's bins their coordinates.",
    required=False,
)
@path_option("--gene-map", "TX2GENE", "A table of transcripts and their genes.", required=False)
@cube_option
@options_of(ImportOptions, ComputeOptions)
def import_(tables: tuple[str, ...], out: str, **options: Any) -> None:
    """Make a cube from other tools' counts. The format of each FILE is recognised.

    \b
    Exons:        featureCounts -f, DEXSeq, HTSeq, QoRTs
    Junctions:    STAR SJ.out.tab, regtools or TopHat BED, LeafCutter, .jcounts
    Events:       rMATS
    Transcripts:  salmon, kallisto, RSEM, or a matrix of counts such as Trinity's
    Anything:     a table of gene_id, feature_id and a column for each sample
    """
    from isoshift.counting import api

    api.import_cube(tables, out, **options)
