"""Run independent tasks on Dask, skipping those that an earlier run finished."""

from __future__ import annotations

import errno
import logging
import socket
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.progress import progress
from isoshift_cluster.runs import begin_step
from isoshift_cluster.storage import ask_guards, current_guards, guarded, storage_problem
from isoshift_cluster.versions import check_versions, require_same
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger("isoshift")

MOST_STORAGE_FAILURES = 10


class Job:
    """What a step's tasks share. It travels to each worker once.

    Without a function, the tasks are delayed values of Dask, to be saved as they come.
    """

    def __init__(
        self, function: Callable[..., Part] | None, shared: tuple[Any, ...], workspace: Workspace
    ) -> None:
        self.function, self.shared, self.workspace = function, shared, workspace
        self.version, self.guards = __version__, current_guards()


def run_tasks(client: Client | None, label: str, tasks: Mapping[str, Any], job: Job) -> None:
    """Save each task's result in the job's workspace, under the task's key.

    A failed task does not stop the others, so that a second run has only the failures left; the
    first failure is raised at the end.
    """
    finished = job.workspace.finished()
    pending = [_Task(key, task) for key, task in tasks.items() if key not in finished]
    skipped = len(tasks) - len(pending)
    if skipped:
        log.info("%s: %d of %d tasks are already done", label, skipped, len(tasks))
    if not tasks:
        return
    step = begin_step(label, len(tasks), skipped)
    if not pending:
        return
    check_versions(client)
    failures: list[Exception] = []
    outcomes = _on_cluster(client, pending, job, label) if client else _here(pending, job)
    with closing(outcomes), progress(label, len(tasks), skipped) as advance:
        for error in outcomes:
            advance()
            if error is None:
                step.done += 1
                continue
            failures.append(error)
            step.fail(storage_problem(error) or str(error))
            if _is_hopeless(failures):
                break
    if failures:
        with suppress(OSError, RuntimeError):
            check_versions(client)  # A worker that joined since may be the cause.
        raise _summarise(failures)


class _Task:
    """Opaque to Dask, which would otherwise search tuples and dataclasses for graph keys."""

    def __init__(self, key: str, payload: Any) -> None:
        self.key, self.payload = key, payload

    def __dask_tokenize__(self) -> str:
        return self.key


def _here(pending: list[_Task], job: Job) -> Generator[Exception | None, None, None]:
    for task in pending:
        if job.function is None:
            task = _Task(task.key, task.payload.compute(scheduler="synchronous"))
        yield _run(task, job)


def _on_cluster(
    client: Client, pending: list[_Task], job: Job, label: str
) -> Generator[Exception | None, None, None]:
    """Each task's error or None, as the tasks end."""
    import dask.bag
    from distributed import as_completed, futures_of

    shared = dask.delayed(job, name=f"job-{uuid.uuid4().hex}")
    if job.function is None:
        tasks = [dask.delayed(_Task)(task.key, task.payload) for task in pending]
        futures = set(client.compute([dask.delayed(_run_all)([task], shared) for task in tasks]))
    else:
        bag = dask.bag.from_sequence(pending, partition_size=1).map_partitions(_run_all, shared)
        futures = set(futures_of(client.persist(bag)))
    ended: Iterator[Any] = as_completed(futures, with_results=True, raise_errors=False)
    try:
        for future, outcome in ended:
            # Dask would run a task again if its worker died while we held its future.
            futures.discard(future)
            future.release()
            yield outcome[0] if isinstance(outcome, list) else _explain_loss(outcome, label)
    finally:
        if futures and client.status == "running":
            client.cancel(list(futures))


@cache
def _use_one_thread() -> None:
    """Dask gives each core a task already. Somebody else may have started this worker."""
    threadpool_limits(1)


def _run_all(tasks: Iterable[_Task], job: Job) -> list[Exception | None]:
    _use_one_thread()
    return [_run(task, job) for task in tasks]


def _run(task: _Task, job: Job) -> Exception | None:
    try:
        require_same(f"a worker on {socket.gethostname()}", __version__, job.version)
        with guarded(*job.guards):
            ask_guards()
            part = job.function(task.payload, *job.shared) if job.function else task.payload
            job.workspace.save(task.key, part)
    # Returned, because a worker would log a traceback for an error that it saw raised.
    except IsoshiftError as error:
        return IsoshiftError(without_credentials(str(error)))
    except Exception as error:
        if (problem := storage_problem(error)) is None:
            raise
        return error if isinstance(error, OSError) and error.filename else OSError(problem)
    return None


def _explain_loss(outcome: Any, label: str) -> Exception:
    from distributed import KilledWorker

    error = outcome[1] if isinstance(outcome, tuple) else outcome
    if isinstance(error, KilledWorker):
        return IsoshiftError(
            f"{label}: workers kept dying on one task, most often for lack of memory; "
            "run the same command with fewer --workers or more memory"
        )
    if isinstance(error, CancelledError):
        return ConnectionError(f"{label}: the Dask cluster was lost; run the same command again")
    return error


def _is_hopeless(failures: list[Exception]) -> bool:
    """Whether the tasks that are left would only burn time, as on a full disk."""
    last = failures[-1]
    return isinstance(last, OSError) and (
        last.errno in (errno.ENOSPC, errno.EDQUOT)
        or sum(isinstance(error, OSError) for error in failures) >= MOST_STORAGE_FAILURES
    )


def _summarise(failures: list[Exception]) -> Exception:
    unexpected = [error for error in failures if not isinstance(error, IsoshiftError)]
    if unexpected:
        return unexpected[0]
    first, *others = sorted({str(error) for error in failures})
    more = f" (and {len(others)} more problems, which `isoshift status` lists)"
    return IsoshiftError(first + more if others else first)
