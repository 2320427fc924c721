"""A folder's report, and a gene's picture."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyarrow import ArrowInvalid
from upath import UPath

from isoshift.report import MAKER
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


def draw_gene(folder: UPath, gene: str, region: str | None) -> "Figure":
    from isoshift.report.drawing import draw
    from isoshift.report.gene_figures import GeneFigures

    bounds = None if region is None else _bounds(region)
    with _reading(folder):
        figures = GeneFigures(Results(folder, "test"))
        [figure] = figures.of([figures.find(gene)], bounds)
    return draw(figure)


def write_plot(folder: UPath, gene: str, out: UPath | None, region: str | None) -> UPath:
    from isoshift.report.drawing import picture

    path = out or folder / "plots" / f"{file_stem(gene.strip())}.png"
    if (file_format := path.suffix.lower()[1:]) not in FORMATS:
        raise IsoshiftError(f"{out}: unknown kind of picture; end it in .png, .svg or .pdf")
    require_replaceable(path, MAKER.encode())
    commit(path, picture(draw_gene(folder, gene, region), file_format))
    return path


@contextmanager
def _reading(folder: UPath) -> Iterator[None]:
    try:
        yield
    except (ArrowInvalid, FileNotFoundError) as error:
        raise IsoshiftError(
            f"{folder}: a table is missing or damaged ({error}); make the results again"
        ) from error


def _bounds(region: str) -> tuple[int, int]:
    match = re.fullmatch(r"(?:.*:)?(\d+)-(\d+)", re.sub(r"[,\s]", "", region))
    if not match or int(match[1]) > int(match[2]):
        raise IsoshiftError(f"--region {region} is not understood; write it like 27040000-27050000")
    return int(match[1]), int(match[2])
