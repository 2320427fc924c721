"""Differential isoform usage, and paralog or isoform calls, from RNA-seq."""

from typing import TYPE_CHECKING

# Three functions take the names of packages. Python names a package here only when it first
# loads, so each is loaded before its function is.
import isoshift.compare
import isoshift.report
import isoshift.simulate  # noqa: F401
from isoshift.api.comparing import compare, enrich, sweep
from isoshift.api.counting import count, import_, windows
from isoshift.api.denovo import denovo
from isoshift.api.exporting import export
from isoshift.api.results import gene_figure, plot, read_results, report, status
from isoshift.api.simulation import demo, simulate
from isoshift.api.usage import run, test
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from isoshift.api import pairs_functions as pairs
else:
    # A stage cannot import the API, so the functions are handed to it.
    from isoshift import pairs
    from isoshift.api import pairs_functions

    vars(pairs).update({name: getattr(pairs_functions, name) for name in pairs_functions.__all__})

__all__ = ["IsoshiftError", "__version__", "compare", "count", "demo", "denovo", "enrich", "export"]
__all__ += ["gene_figure", "import_", "pairs", "plot", "read_results", "report", "run", "simulate"]
__all__ += ["status", "sweep", "test", "windows"]
