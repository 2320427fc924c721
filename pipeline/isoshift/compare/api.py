"""The Python functions behind `isoshift compare`, `enrich` and `sweep`."""

from isoshift.lazy import exports

_FUNCTIONS = {
    "compare": "isoshift.compare.comparison:compare",
    "enrich": "isoshift.compare.pathways:enrich",
    "sweep": "isoshift.compare.layouts:sweep",
}

__getattr__ = exports(__name__, _FUNCTIONS)
