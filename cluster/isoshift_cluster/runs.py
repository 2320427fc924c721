"""A run's hold on its output folder, and its record of what is done, left and failed."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from typing import Any

from upath import UPath

from isoshift_cluster import locks
from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.signals import unwinding_on_termination
from isoshift_cluster.storage import (
    commit,
    guarded,
    is_local,
    read_json,
    remove_partial_files,
    storage_problem,
)
from isoshift_schemas.errors import IsoshiftError

RECORD = ".isoshift-status.json"
FORMAT_VERSION = 1
PULSE_SECONDS = 3.0
MOST_PROBLEMS = 1000


@dataclass
class Step:
    label: str
    tasks: int
    done: int
    skipped: int
    """Done by an earlier run."""
    failed: int = 0
    problems: list[str] = field(default_factory=list)

    def fail(self, problem: str) -> None:
        self.failed += 1
        if len(self.problems) < MOST_PROBLEMS and problem not in self.problems:
            self.problems.append(problem)


@dataclass
class _Run:
    lock: locks.Lock
    command: str
    started: float = field(default_factory=time.time)
    steps: list[Step] = field(default_factory=list)

    def save(self, state: str, error: str | None = None) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "command": self.command,
            "state": state,
            "error": error,
            "process": locks.this_process(),
            "started": self.started,
            "updated": time.time(),
            "steps": [asdict(step) for step in self.steps],
        }
        # A full disk or a failing store is for the work itself to report.
        with suppress(Exception), guarded(self.lock):
            commit(self.lock.folder / RECORD, without_credentials(json.dumps(record)).encode())

    @contextmanager
    def pulsing(self) -> Iterator[None]:
        def pulse() -> None:
            while not ended.wait(PULSE_SECONDS):
                self.save("running")

        ended, thread = threading.Event(), threading.Thread(target=pulse, daemon=True)
        self.save("running")
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


_runs: ContextVar[tuple[_Run, ...]] = ContextVar("runs", default=())


@contextmanager
def owning(folder: UPath, command: str) -> Iterator[None]:
    """Keep other runs out of the folder, and record this one's progress there."""
    if any(str(run.lock.folder) == str(folder) for run in _runs.get()):
        yield
        return
    if is_local(folder) and folder.is_file():
        raise IsoshiftError(f"{folder}: is a file; give --out a folder")
    made = [path for path in (folder, *folder.parents) if is_local(path) and not path.exists()]
    run = _Run(locks.Lock(folder), command)
    with ExitStack() as stack:
        stack.enter_context(unwinding_on_termination())
        stack.callback(_leave, run.lock, made)
        run.lock.acquire(lambda: read_json(folder / RECORD).get("updated"))
        stack.callback(_runs.reset, _runs.set((*_runs.get(), run)))
        before = read_json(folder / RECORD)
        try:
            with run.pulsing(), guarded(run.lock):
                yield
        except BaseException as error:
            if not before and not run.steps:
                # Refused before any work, so it leaves nothing behind.
                with suppress(Exception):
                    (folder / RECORD).unlink()
            elif isinstance(error, Exception):
                run.save("failed", storage_problem(error) or str(error) or repr(error))
            else:
                run.save("interrupted")
            raise
        _sweep(folder, is_rerun=before.get("state", "finished") != "finished")
        run.save("finished")


def _sweep(folder: UPath, is_rerun: bool) -> None:
    remove_partial_files(folder)
    if is_rerun and is_local(folder):
        for inner in folder.iterdir():
            with suppress(OSError):
                if inner.is_dir() and not locks.claims(inner):
                    remove_partial_files(inner)


def _leave(lock: locks.Lock, made: list[UPath]) -> None:
    with suppress(Exception):  # The next run removes a claim that a failing store kept.
        lock.release()
        for folder in made:
            folder.fs.rmdir(folder.path)  # Only while they are empty.


def begin_step(label: str, tasks: int, skipped: int) -> Step:
    """A step in the record of each folder that this run owns, for the caller to keep current."""
    step = Step(label, tasks, skipped, skipped)
    for run in _runs.get():
        run.steps.append(step)
    return step


def step_rows(record: dict[str, Any]) -> list[list[Any]]:
    """A header, and a row for each step."""
    rows = [["step", "tasks", "done", "left", "failed"]]
    for step in record["steps"]:
        tasks, done, failed = step["tasks"], step["done"], step["failed"]
        rows.append([step["label"].lower(), tasks, done, tasks - done - failed, failed])
    return rows


def read_record(folder: UPath) -> dict[str, Any]:
    """The last run's record. Its state is running, finished, failed, interrupted or killed."""
    record = read_json(folder / RECORD)
    if not record:
        raise IsoshiftError(f"{folder}: no run has worked here; give the --out of one")
    if record.get("format_version") != FORMAT_VERSION:
        raise IsoshiftError(f"{folder / RECORD}: in another format; use the isoshift that made it")
    if record["state"] == "running":
        alive = locks.is_alive(record["process"])
        if alive is None:
            alive = time.time() - record["updated"] < 3 * locks.SILENT_SECONDS
        if not alive or not locks.claims(folder):
            record = read_json(folder / RECORD) or record  # It may have ended just now.
            record["state"] = record["state"].replace("running", "killed")
    return record
