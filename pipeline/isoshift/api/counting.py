"""Making windows and cubes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from isoshift.api.parameters import COUNTING, warming, with_options
from isoshift.counting.options import CountOptions, ImportOptions, WindowOptions
from isoshift.options import ComputeOptions, DryRunOptions

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import Dataset

    from isoshift.cube.store import Cube
    from isoshift_cluster.storage import Location, Locations


@with_options(WindowOptions, ComputeOptions)
def windows(
    annotation: Location,
    out: Location | None = None,
    *,
    windows_per_region: int = WindowOptions.windows_per_region,
    flank: int = WindowOptions.flank,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Cut genes into windows, and write them as BED.

    Returns:
        A row for each window. `masked` is as for unstranded libraries.

    Args:
        annotation: Genes, as GTF or GFF3, gzipped or not.
        out: The BED6 file to write.
    """
    from isoshift.counting.bed import write_windows

    return write_windows(annotation, out, WindowOptions.of(locals()))


@with_options(WindowOptions, CountOptions, ComputeOptions, DryRunOptions)
def count(
    samples: Location | DataFrame,
    annotation: Location,
    out: Location,
    *,
    windows_per_region: int = WindowOptions.windows_per_region,
    flank: int = WindowOptions.flank,
    strandedness: str = CountOptions.strandedness,
    multimappers: bool = CountOptions.multimappers,
    unique_mapq: int = CountOptions.unique_mapq,
    min_mapq: int = CountOptions.min_mapq,
    secondary: bool = CountOptions.secondary,
    duplicates: bool = CountOptions.duplicates,
    whole_span: bool = CountOptions.whole_span,
    reference: str | None = CountOptions.reference,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
    dry_run: bool = DryRunOptions.dry_run,
) -> Dataset | DataFrame:
    """Count reads in windows and on splice junctions.

    Takes BAM, CRAM or SAM, in any order and with or without an index. Run it again to go on
    after an interruption, or after adding samples: only new and changed files are read.

    Returns:
        The cube; or, of a dry run, the estimate.

    Args:
        samples: Sample sheet with the columns sample and bam.
        annotation: Genes, as GTF or GFF3, gzipped or not.
        out: The cube to write, such as cube.zarr.
    """
    counted = count_cube(**locals())
    return counted if dry_run else counted.to_xarray()


def count_cube(samples: Any, annotation: Location, out: Location, **given: Any) -> Cube | DataFrame:
    """`count`, without the time that xarray takes to load and to index the windows."""
    layout, counting = WindowOptions.of(given), CountOptions.of(given)
    with warming(given, *COUNTING):
        from isoshift.counting.estimate import counting_steps
        from isoshift.counting.execution import count_layouts
        from isoshift_cluster.estimates import announce

        if given.get("dry_run"):
            return announce(counting_steps(samples, annotation, out, layout, counting)[0])
        cubes = {out: layout}
        return count_layouts(samples, annotation, cubes, counting, ComputeOptions.of(given))[0]


@with_options(ImportOptions, ComputeOptions)
def import_(
    tables: Locations | DataFrame,
    out: Location,
    annotation: Location | None = None,
    gene_map: Location | None = None,
    *,
    stranded: bool = ImportOptions.stranded,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> Dataset:
    """Make a cube from other tools' counts. The format of each file is recognised.

    It reads exon counts (featureCounts -f, DEXSeq, HTSeq, QoRTs), junctions (STAR, regtools,
    LeafCutter), events (rMATS), transcripts (salmon, kallisto, RSEM, Trinity), or a table of
    gene_id, feature_id and a column for each sample.

    Returns:
        The cube.

    Args:
        tables: The files, or one table as a data frame.
        out: The cube to write, such as cube.zarr.
        annotation: Gives junctions and transcripts their genes, and DEXSeq's bins their places.
        gene_map: A table of transcripts and their genes.
    """
    return import_cube(**locals()).to_xarray()


def import_cube(tables: Any, out: Location, **given: Any) -> Cube:
    """`import_`, without the time that xarray takes to load and to index the windows."""
    from isoshift.counting.importing import import_tables
    from isoshift.inputs.files import as_files
    from isoshift_cluster.storage import locate

    gtf, gene_map = (given[name] and locate(given[name]) for name in ("annotation", "gene_map"))
    with as_files(tables) as paths:
        return import_tables(paths, locate(out), gtf, gene_map, ImportOptions.of(given))
