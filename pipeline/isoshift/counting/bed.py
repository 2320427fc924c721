"""An annotation's windows as BED."""

import logging

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from isoshift.counting.layout import make_windows
from isoshift.counting.options import WindowOptions
from isoshift.cube.labels import window_names
from isoshift.inputs.annotation import read_annotation
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.storage import Location, committing, locate

log = logging.getLogger("isoshift")

FIRST_LINE = rb"\A([^\t\n]*\t){3}[^\t\n]*_win\d+\t0\t.\n"


def write_windows(
    annotation: Location, out: Location | None, options: WindowOptions
) -> pd.DataFrame:
    if out is not None:
        require_replaceable(locate(out), FIRST_LINE, "exists and is not a file of windows")
    frame = make_windows(read_annotation(annotation), options.windows_per_region, options.flank)
    if out is not None:
        columns = [frame["chrom"], frame["start"] - 1, frame["end"], window_names(frame)]
        columns += [pa.repeat(0, len(frame)), frame["strand"]]
        bed = pa.table(columns, ["chrom", "start", "end", "name", "score", "strand"])
        plain = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
        with committing(locate(out)) as file:
            pyarrow.csv.write_csv(bed, file, plain)
    log.info("%s windows in %s genes", f"{len(frame):,}", f"{frame['gene_id'].nunique():,}")
    return frame
