"""Handing results on to other programs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import with_options
from isoshift.results.options import ExportOptions

if TYPE_CHECKING:
    from upath import UPath

    from isoshift_cluster.storage import Location


@with_options(ExportOptions)
def export(
    results: Location,
    out: Location | None = None,
    *,
    max_missing: float = ExportOptions.max_missing,
) -> UPath:
    """Write each sample's PSI as BED for tensorQTL and QTLtools.

    Give the folder of a run or test. The files are sorted, compressed and indexed.

    Returns:
        The folder of the files.

    Args:
        results: The folder of a run or test.
        out: The folder for the files.  [default: DIR/qtl]
    """
    from isoshift.results.phenotypes import write_phenotypes
    from isoshift_cluster.storage import locate

    folder = locate(results) / "qtl" if out is None else locate(out)
    write_phenotypes(locate(results), folder, ExportOptions(max_missing))
    return folder
