"""Run independent tasks on Dask, skipping those that an earlier run finished."""

import errno
import logging
import socket
import uuid
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from typing import Any

import dask
import dask.bag
from distributed import Client, KilledWorker, LocalCluster, as_completed, futures_of

from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.progress import progress
from isoshift_cluster.runs import begin_step
from isoshift_cluster.storage import ask_guards, current_guards, guarded, storage_problem
from isoshift_cluster.threads import use_one_thread
from isoshift_cluster.versions import check_versions, require_same
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

MOST_STORAGE_FAILURES = 10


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
    if not tasks:
        return
    step = begin_step(label, len(tasks), skipped)
    if not pending:
        return
    is_foreign = not isinstance(client.cluster, LocalCluster)
    if is_foreign:
        check_versions(client)
    failures: list[Exception] = []
    outcomes = _outcomes(client, pending, _Job(function, shared, workspace), label)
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
        if is_foreign:
            with suppress(OSError, RuntimeError):
                check_versions(client)  # A worker that joined since may be the cause.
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
        self.version, self.guards = __version__, current_guards()


def _outcomes(
    client: Client, pending: list[_Task], job: _Job, label: str
) -> Generator[Exception | None, None, None]:
    """Each task's error or None, as the tasks end."""
    shared = dask.delayed(job, name=f"job-{uuid.uuid4().hex}")
    bag = dask.bag.from_sequence(pending, partition_size=1).map(_run, shared)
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


def _run(task: _Task, job: _Job) -> Exception | None:
    use_one_thread()
    try:
        require_same(f"a worker on {socket.gethostname()}", __version__, job.version)
        with guarded(*job.guards):
            ask_guards()
            job.workspace.save(task.key, job.function(task.payload, job.shared))
    # Returned, because a worker would log a traceback for an error that it saw raised.
    except IsoshiftError as error:
        return IsoshiftError(without_credentials(str(error)))
    except Exception as error:
        if (problem := storage_problem(error)) is None:
            raise
        return error if isinstance(error, OSError) and error.filename else OSError(problem)
    return None


def _explain_loss(outcome: Any, label: str) -> Exception:
    error = outcome[1] if isinstance(outcome, tuple) else outcome
    if isinstance(error, KilledWorker):
        return IsoshiftError(
            f"{label}: workers kept dying on one task, most often for lack of memory; "
            "run the same command with fewer --workers or more memory"
        )
    if isinstance(error, CancelledError):
        return ConnectionError(f"{label}: the Dask scheduler was lost; run the same command again")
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
