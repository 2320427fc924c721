"""A folder's report, and a gene's picture."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyarrow import ArrowInvalid
from upath import UPath

from isoshift.report import MAKER
from isoshift.report.options import FigureOptions
from isoshift.results.folder import REPORT_FILE
from isoshift.results.reading import Results
from isoshift.results.tables import file_stem
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.storage import commit
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger("isoshift")

FORMATS = ("png", "svg", "pdf")


def write_report(folder: UPath) -> UPath:
    results, path = Results(folder, "test", "pairs classify"), folder / REPORT_FILE
    require_replaceable(path, MAKER.encode())
    if results.command == "test":
        from isoshift.report.usage_page import page
    else:
        from isoshift.report.pairs_page import page
    with _reading(folder):
        commit(path, page(results).encode())
    log.info("the report is %s", path)
    return path


def draw_gene(folder: UPath, gene: str, region: str | None, options: FigureOptions) -> "Figure":
    from isoshift.report.figure.painting import paint
    from isoshift.report.plotting import gene_layout
    from isoshift.report.stored import StoredGenes

    with _reading(folder):
        layout = gene_layout(StoredGenes(Results(folder, "test")), gene, region, options)
    return paint(layout.scene())


def write_plot(
    folder: UPath, gene: str, out: UPath | None, region: str | None, options: FigureOptions
) -> UPath:
    from isoshift.report.figure.painting import picture

    name = gene.strip() if options.event is None else f"{gene.strip()}_{options.event}"
    path = out or folder / "plots" / f"{file_stem(name)}.png"
    if (file_format := path.suffix.lower()[1:]) not in FORMATS:
        raise IsoshiftError(f"{out}: unknown kind of picture; end it in .png, .svg or .pdf")
    require_replaceable(path, MAKER.encode())
    commit(path, picture(draw_gene(folder, gene, region, options), file_format))
    return path


@contextmanager
def _reading(folder: UPath) -> Iterator[None]:
    try:
        yield
    except (ArrowInvalid, FileNotFoundError) as error:
        raise IsoshiftError(
            f"{folder}: a table is missing or damaged ({error}); make the results again"
        ) from error
