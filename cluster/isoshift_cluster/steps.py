"""A stage's steps. Each is a set of tasks whose results are saved, and skipped by a second run."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from isoshift_cluster.digests import digest
from isoshift_cluster.tasks import Job, run_tasks
from isoshift_cluster.workspace import Part, Partitions, Workspace
from isoshift_schemas import __version__

if TYPE_CHECKING:
    from dask.dataframe import DataFrame
    from distributed import Client


@dataclass(frozen=True)
class Steps:
    client: Client | None
    """None runs the tasks in this process."""
    workspace: Workspace
    key: str = ""
    """A digest of all that named tasks depend on, unless their names say it."""

    def run(
        self,
        label: str,
        function: Callable[..., Part],
        tasks: Mapping[str, Any] | Sequence[Any],
        *shared: Any,
    ) -> tuple[str, ...]:
        """Save each `function(task, *shared)`, and return the keys in the workspace.

        Tasks that have no names are named after their content and that of `shared`.
        """
        key = self.key
        if not isinstance(tasks, Mapping):
            key, tasks = digest(__version__, key, shared), {digest(task): task for task in tasks}
        prefix = f"{function.__name__.strip('_')}-{key}-" if key else ""
        keyed = {prefix + name: task for name, task in tasks.items()}
        run_tasks(self.client, label, keyed, Job(function, shared, self.workspace))
        return tuple(keyed)

    def gather(self, *arguments: Any) -> dict[str, np.ndarray]:
        """`run`, and join the tasks' arrays end to end."""
        return self.workspace.join(self.run(*arguments))

    def keep(self, name: str, part: Part) -> str:
        """Put arrays where the workers can read them, under a key made from their content."""
        key = f"{name}-{digest(dict(part))}"
        if key not in self.workspace.finished():
            self.workspace.save(key, part)
        return key

    def checkpoint(self, label: str, frame: DataFrame, *depends_on: Any) -> tuple[str, ...]:
        """Compute each partition as a task, and save it as Parquet."""
        name = f"partition-{digest(__version__, label, depends_on)}"
        tasks = {f"{name}-{number}": part for number, part in enumerate(frame.to_delayed())}
        run_tasks(self.client, label, tasks, Job(None, (), Partitions(self.workspace.root)))
        return tuple(tasks)

    def restore(self, keys: Sequence[str], meta: pd.DataFrame) -> DataFrame:
        """The columns of `meta` in a checkpoint."""
        import dask.dataframe

        read = partial(Partitions(self.workspace.root).read, names=list(meta))
        return dask.dataframe.from_map(read, keys, meta=meta, enforce_metadata=False)

    def collect(self, frame: DataFrame) -> pd.DataFrame:
        """Joined here, so that no worker holds all of it."""
        import dask

        parts = dask.compute(*frame.to_delayed(), scheduler=self.client or "synchronous")
        return pd.concat(parts, ignore_index=True)

    def release(self) -> None:
        """Let the workers drop what they have `loaded`."""
        _release() if self.client is None else self.client.run(_release, on_error="ignore")


@lru_cache(maxsize=3)
def loaded(workspace: Workspace, *keys: str) -> dict[str, np.ndarray]:
    """These parts end to end, read once by each worker."""
    return workspace.join(keys)


def _release() -> None:
    loaded.cache_clear()
