"""The Python functions behind `isoshift windows`, `count` and `import`."""

import logging
from typing import TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv
from upath import UPath

from isoshift.counting.layout import make_windows
from isoshift.counting.options import CountOptions, ImportOptions, WindowOptions
from isoshift.cube.store import Cube
from isoshift.cube.writer import window_names
from isoshift.inputs.annotation import read_annotation
from isoshift.inputs.sample_sheet import SheetSource
from isoshift.options import ComputeOptions, split_options
from isoshift_cluster.storage import Location, Locations, committing, locate, locate_all
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    import xarray

log = logging.getLogger("isoshift")


def windows(annotation: Location, out: Location | None = None, **options: Any) -> pd.DataFrame:
    """Cut each gene of a GTF or GFF3 file into windows, and write them to `out` as BED6.

    `masked` is as for unstranded libraries. Options: `WindowOptions`.
    """
    layout, _ = split_options(options, WindowOptions, ComputeOptions)
    if out is not None:
        _refuse_foreign_file(locate(out))
    frame = make_windows(read_annotation(annotation), layout.windows_per_region, layout.flank)
    if out is not None:
        _write_bed(frame, locate(out))
    log.info("%s windows in %s genes", f"{len(frame):,}", f"{frame['gene_id'].nunique():,}")
    return frame


def count(
    samples: SheetSource, annotation: Location, out: Location, dry_run: bool = False, **options: Any
) -> "xarray.Dataset | pd.DataFrame":
    """Count each sample's reads in windows and on splice junctions, into the cube at `out`.

    Finished work is skipped. Options: `WindowOptions`, `CountOptions`, `ComputeOptions`.
    With `dry_run`, nothing is written, and an estimate of the work is returned.
    """
    if dry_run:
        from isoshift.estimates.counting import counting_steps
        from isoshift.estimates.steps import announce

        layout, counting, _ = split_options(options, WindowOptions, CountOptions, ComputeOptions)
        return announce(counting_steps(samples, annotation, out, layout, counting)[0])
    return count_cube(samples, annotation, out, **options).to_xarray()


def import_(
    tables: Locations,
    out: Location,
    annotation: Location | None = None,
    gene_map: Location | None = None,
    **options: Any,
) -> "xarray.Dataset":
    """Make a cube from other tools' counts of exons, junctions, events or transcripts.

    `annotation`, a GTF or GFF3 file, gives junctions and transcripts their genes, and DEXSeq's
    bins their places. `gene_map` is a table of transcripts and genes. Options: `ImportOptions`.
    """
    return import_cube(tables, out, annotation, gene_map, **options).to_xarray()


def count_cube(samples: SheetSource, annotation: Location, out: Location, **options: Any) -> Cube:
    """`count`, without the time that xarray takes to load and to index the windows."""
    from isoshift.counting.execution import count_layouts

    layout, counting, compute = split_options(options, WindowOptions, CountOptions, ComputeOptions)
    return count_layouts(samples, annotation, {out: layout}, counting, compute)[0]


def import_cube(
    tables: Locations,
    out: Location,
    annotation: Location | None = None,
    gene_map: Location | None = None,
    **options: Any,
) -> Cube:
    """`import_`, without the time that xarray takes to load and to index the windows."""
    from isoshift.counting.importing import import_tables

    importing, _ = split_options(options, ImportOptions, ComputeOptions)
    gtf, tx2gene = (None if each is None else locate(each) for each in (annotation, gene_map))
    return import_tables(locate_all(tables), locate(out), gtf, tx2gene, importing)


def _refuse_foreign_file(path: UPath) -> None:
    if path.is_file():
        with path.open("rb") as file:
            line = file.readline(2**16)
        if not line or (line.count(b"\t") == 5 and b"_win" in line):
            return
    if path.exists():
        raise IsoshiftError(f"{path}: exists and is not a file of windows; give another --out")


def _write_bed(frame: pd.DataFrame, path: UPath) -> None:
    bed = pa.table(
        {
            "chrom": frame["chrom"],
            "start": frame["start"] - 1,
            "end": frame["end"],
            "name": window_names(frame),
            "score": pa.repeat(0, len(frame)),
            "strand": frame["strand"],
        }
    )
    plain = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with committing(path) as file:
        pyarrow.csv.write_csv(bed, file, plain)
