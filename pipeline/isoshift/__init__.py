"""Differential isoform usage, and paralog or isoform calls, from RNA-seq."""

from isoshift.lazy import exports
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

_FUNCTIONS = {
    "demo": "isoshift.cli.demonstration:demo",
    "run": "isoshift.cli.workflows:run",
    "test": "isoshift.cli.workflows:test",
    "windows": "isoshift.counting.api:windows",
    "count": "isoshift.counting.api:count",
    "import_": "isoshift.counting.api:import_",
    "report": "isoshift.report",
    "plot": "isoshift.report.api:plot",
    "compare": "isoshift.compare",
    "enrich": "isoshift.compare.api:enrich",
    "sweep": "isoshift.compare.api:sweep",
    "status": "isoshift.run_status:status",
    "simulate": "isoshift.simulate",
    "pairs": "isoshift.pairs",
}

__all__ = ["IsoshiftError", "__version__"]
__all__ += list(_FUNCTIONS)
__getattr__ = exports(__name__, _FUNCTIONS)


def __dir__() -> list[str]:
    return __all__
