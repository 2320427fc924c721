"""Keeping as many workers as the work needs, and giving up aloud when none will come."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from distributed import Client

log = logging.getLogger("isoshift")

LOOK_SECONDS = 1.0
TASKS_A_WORKER = 2
IDLE_SECONDS = 60.0


@dataclass(frozen=True)
class Demand:
    workers: int
    """How many the unfinished tasks could use, or could within the last minute."""
    has_tasks: bool
    present: frozenset[str]
    busy: frozenset[str]
    finished: int
    """Grows whenever a task ends."""


class Fleet(Protocol):
    def meet(self, demand: Demand) -> None:
        """Ask for workers or give them back. Raises if those that are needed cannot come."""


@contextmanager
def tended(client: Client, fleet: Fleet) -> Iterator[None]:
    """Tend the fleet in the background. Its failure ends whatever waits on the client."""
    ended, trouble = threading.Event(), []

    def tend() -> None:
        try:
            for demand in _demands(client):
                fleet.meet(demand)
                if ended.wait(LOOK_SECONDS):
                    return
        except Exception as error:
            if not ended.is_set():
                trouble.append(error)
                client.close()

    thread = threading.Thread(target=tend, daemon=True)
    thread.start()
    try:
        yield
    except Exception:
        if trouble:
            raise trouble[0] from None
        raise
    finally:
        ended.set()
        thread.join()


def _demands(client: Client) -> Iterator[Demand]:
    recent: list[tuple[float, int]] = []
    finished = 0
    ended_before: dict[str, int] = {}
    while True:
        tasks, workers, ended = client.run_on_scheduler(_look)
        finished += ended != ended_before
        now, ended_before = time.monotonic(), ended
        # A stage's passes follow each other closely, and a worker given back is slow to return.
        recent = [each for each in recent if now - each[0] < IDLE_SECONDS] + [(now, tasks)]
        wanted = math.ceil(max(count for _, count in recent) / TASKS_A_WORKER)
        busy = frozenset(name for name, is_busy in workers.items() if is_busy)
        yield Demand(wanted, tasks > 0, frozenset(workers), busy, finished)


def _look(dask_scheduler: Any) -> tuple[int, dict[str, bool], dict[str, int]]:
    groups = dask_scheduler.task_groups.values()
    states = ("waiting", "no-worker", "queued", "processing")
    tasks = sum(group.states[state] for group in groups for state in states)
    workers = {str(each.name): bool(each.processing) for each in dask_scheduler.workers.values()}
    # Dask only ever adds to a kind's duration, when a task of that kind ends.
    ended = {
        name: round(1000 * kind.all_durations.get("compute", 0))
        for name, kind in dask_scheduler.task_prefixes.items()
        if name != "job"
    }
    return tasks, workers, {name: spent for name, spent in ended.items() if spent}
