"""What an output was made from: versions, options, seed and input fingerprints."""

import dataclasses
import json
import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib import metadata
from typing import Any

from isoshift.options import Options
from isoshift_cluster.credentials import without_credentials
from isoshift_schemas import __version__

LIBRARIES = ["numpy", "scipy", "pandas", "numba", "dask", "zarr", "pysam", "scikit-learn"]
LIBRARIES += ["xgboost", "xgboost-cpu", "lightgbm"]


def provenance(command: str, inputs: Mapping[str, str], *options: Options) -> dict[str, Any]:
    """The record kept with an output. `inputs` maps each input's path to its fingerprint."""
    settings = {name: value for own in options for name, value in dataclasses.asdict(own).items()}
    record = {
        "command": command,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": {"isoshift": __version__, "python": platform.python_version(), **_versions()},
        "options": settings,
        "inputs": dict(inputs),
    }
    return json.loads(without_credentials(json.dumps(record, default=str)))


@cache
def _versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in LIBRARIES}
    return {name: library.version for name, library in found.items() if library is not None}
