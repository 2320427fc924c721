"""What `--dry-run` reports. The rates are rough: good for choosing a job's size and no more."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

log = logging.getLogger("isoshift")

IDLE_BYTES = 0.3 * 2**30
"""A process that has loaded its libraries."""


@dataclass(frozen=True)
class StepEstimate:
    step: str
    tasks: int
    cpu_seconds: float
    worker_bytes: float
    client_bytes: float
    disk_bytes: float


def announce(steps: Iterable[StepEstimate]) -> pd.DataFrame:
    """Log the estimate, and return it with a row a step and a last one for the whole."""
    columns = ["step", "tasks", "cpu_hours", "worker_gib", "client_gib", "disk_gib"]
    rows = [
        (
            *(step.step, step.tasks, step.cpu_seconds / 3600),
            *((IDLE_BYTES + size) / 2**30 for size in (step.worker_bytes, step.client_bytes)),
            step.disk_bytes / 2**30,
        )
        for step in steps
    ]
    table = pd.DataFrame(rows, columns=columns)
    whole = table[["tasks", "cpu_hours", "disk_gib"]].sum().to_dict()
    whole |= table[["worker_gib", "client_gib"]].max().to_dict()
    table = pd.concat([table, pd.DataFrame([{"step": "all", **whole}])], ignore_index=True)
    table = table.astype({"tasks": int})
    log.info("%s", table.to_string(index=False, float_format=_rounded))
    log.info("The inputs pass their checks, and nothing was written. The figures are rough.")
    return table


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 else "<0.01" if 0 < value < 0.01 else f"{value:.2g}"
