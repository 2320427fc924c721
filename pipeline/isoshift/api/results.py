"""Reading and showing what a command left."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import Names, with_options
from isoshift.report.options import FigureOptions

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame
    from upath import UPath

    from isoshift.results.reading import Results
    from isoshift_cluster.storage import Location


def read_results(results: Location) -> Results:
    """Open a folder of finished results.

    Returns:
        A mapping of every table's name to its data frame, such as `genes`, `events`, `windows`
        or `clusters`. The names are attributes too, and `record` is the provenance.

    Args:
        results: The `out` folder of any command.
    """
    from isoshift.results.reading import Results
    from isoshift_cluster.storage import locate

    return Results(locate(results))


def report(results: Location) -> UPath:
    """Write report.html again, for a run, a test or Pairs.

    Returns:
        The report's path.

    Args:
        results: The folder of the results.
    """
    from isoshift.report.writing import write_report
    from isoshift_cluster.storage import locate

    return write_report(locate(results))


@with_options(FigureOptions)
def gene_figure(
    results: Location,
    gene: str,
    region: str | None = None,
    *,
    event: str | int | None = FigureOptions.event,
    whole_gene: bool = FigureOptions.whole_gene,
    groups: Names = FigureOptions.groups,
    colours: Names = FigureOptions.colours,
    width: float = FigureOptions.width,
    height: float | None = FigureOptions.height,
    coverage: str = FigureOptions.coverage,
    diagnostics: bool = FigureOptions.diagnostics,
    caption: bool = FigureOptions.caption,
) -> Figure:
    """Draw a gene as `plot` does, but write nothing.

    Returns:
        The matplotlib figure, to show in a notebook or to change.

    Args:
        results: The folder of a run or test.
        gene: The gene's id or name, or the id of one of its transcripts.
        region: Draw only this part of the gene, such as 27,040,000-27,050,000.
    """
    options = FigureOptions.of(locals())
    from isoshift.report.writing import draw_gene
    from isoshift_cluster.storage import locate

    return draw_gene(locate(results), gene, region, options)


@with_options(FigureOptions)
def plot(
    results: Location,
    gene: str,
    out: Location | None = None,
    region: str | None = None,
    *,
    event: str | int | None = FigureOptions.event,
    whole_gene: bool = FigureOptions.whole_gene,
    groups: Names = FigureOptions.groups,
    colours: Names = FigureOptions.colours,
    width: float = FigureOptions.width,
    height: float | None = FigureOptions.height,
    coverage: str = FigureOptions.coverage,
    diagnostics: bool = FigureOptions.diagnostics,
    caption: bool = FigureOptions.caption,
) -> UPath:
    """Draw a gene's event: coverage, junctions, transcripts and each sample's PSI.

    Give the folder of a run or test, and the gene's id or name.

    Returns:
        The picture's path.

    Args:
        results: The folder of a run or test.
        gene: The gene's id or name, or the id of one of its transcripts.
        out: A .png, .svg or .pdf file.  [default: DIR/plots/GENE.png]
        region: Draw only this part of the gene, such as 27,040,000-27,050,000.
    """
    options = FigureOptions.of(locals())
    from isoshift.report.writing import write_plot
    from isoshift_cluster.storage import locate

    return write_plot(locate(results), gene, None if out is None else locate(out), region, options)


def status(out: Location) -> DataFrame:
    """Show what the run on a folder or cube has done, has left, and failed at.

    Returns:
        A row for each step that the run began. `attrs` says how the run stands.

    Args:
        out: The run's `out`.
    """
    import pandas as pd

    from isoshift_cluster.runs import read_record, step_rows
    from isoshift_cluster.storage import locate

    record = read_record(locate(out))
    header, *rows = step_rows(record)
    frame = pd.DataFrame(rows, columns=header)
    frame["problems"] = [step["problems"] for step in record["steps"]]
    frame.attrs = {name: record[name] for name in ("command", "state", "error")}
    return frame
