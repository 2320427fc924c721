"""Run independent tasks on Dask, skipping those that an earlier run finished."""

import logging
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import dask
import dask.bag
from distributed import Client, KilledWorker, as_completed, futures_of

from isoshift_cluster.progress import progress
from isoshift_cluster.threads import use_one_thread
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


def run_tasks(
    client: Client,
    function: Callable[[Any, Any], Part],
    tasks: Mapping[str, Any],
    workspace: Workspace,
    *,
    label: str,
    shared: Any = None,
) -> None:
    """Save `function(task, shared)` in the workspace under each task's key.

    `shared` travels to each worker once. A failed task does not stop the others, so that a
    second run has only the failures left; the first failure is raised at the end.
    """
    finished = workspace.finished()
    pending = [_Task(key, task) for key, task in tasks.items() if key not in finished]
    skipped = len(tasks) - len(pending)
    if skipped:
        log.info("%s: %d of %d tasks are already done", label, skipped, len(tasks))
    if not pending:
        return
    job = dask.delayed(_Job(function, shared, workspace), name=f"job-{uuid.uuid4().hex}")
    bag = dask.bag.from_sequence(pending, partition_size=1).map(_run, job)
    futures = futures_of(client.persist(bag))
    failures: list[Exception] = []
    try:
        with progress(label, len(tasks), skipped) as advance:
            for future, outcome in as_completed(futures, with_results=True, raise_errors=False):
                if future.status != "finished":
                    failures.append(_explain_loss(future, label))
                elif outcome[0] is not None:
                    failures.append(outcome[0])
                advance()
    finally:
        client.cancel(futures)
    if failures:
        raise _summarise(failures)


class _Task:
    """Opaque to Dask, which would otherwise search tuples and dataclasses for graph keys."""

    def __init__(self, key: str, payload: Any) -> None:
        self.key, self.payload = key, payload

    def __dask_tokenize__(self) -> str:
        return self.key


class _Job:
    def __init__(
        self, function: Callable[[Any, Any], Part], shared: Any, workspace: Workspace
    ) -> None:
        self.function, self.shared, self.workspace = function, shared, workspace


def _run(task: _Task, job: _Job) -> Exception | None:
    use_one_thread()
    try:
        job.workspace.save(task.key, job.function(task.payload, job.shared))
    except (IsoshiftError, OSError) as error:
        # Returned, because a worker would log a traceback for an error that it saw raised.
        return error
    return None


def _explain_loss(future: Any, label: str) -> Exception:
    error = future.exception()
    if isinstance(error, KilledWorker):
        return IsoshiftError(
            f"{label}: workers kept dying on one task, most often for lack of memory; "
            "run the same command with fewer --workers or more memory"
        )
    return error


def _summarise(failures: list[Exception]) -> Exception:
    unexpected = [error for error in failures if not isinstance(error, IsoshiftError)]
    if unexpected:
        return unexpected[0]
    first, *others = sorted({str(error) for error in failures})
    return IsoshiftError(f"{first} (and {len(others)} more problems)" if others else first)
