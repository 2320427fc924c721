"""Keeping as many workers as the work needs, and giving up aloud when none will come."""

import asyncio
import math
import threading
import time
from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from distributed import Client, Scheduler, SchedulerPlugin

from isoshift_cluster.versions import check_versions

LOOK_SECONDS = 1.0
TASKS_A_WORKER = 2
IDLE_SECONDS = 60.0
REPORT_SECONDS = 0.2
TOPIC = "isoshift-task-counts"


@dataclass(frozen=True)
class Demand:
    workers: int
    """How many the unfinished tasks could use, or could within the last minute."""
    has_tasks: bool
    present: frozenset[str]
    busy: frozenset[str]
    finished: int
    """How many tasks have succeeded. Computing a lost result again does not count."""


class Fleet(Protocol):
    def meet(self, demand: Demand) -> None:
        """Ask for workers or give them back. Raises if those that are needed cannot come."""


@contextmanager
def tended(client: Client, fleet: Fleet) -> Iterator[None]:
    """Tend the fleet in the background. Its failure ends whatever waits on the client."""
    ended, trouble = threading.Event(), []
    check_versions(client)  # The scheduler imports the plugin from its own isoshift.
    latest = deque([(0, 0)], maxlen=1)
    client.subscribe_topic(TOPIC, lambda event: latest.append(event[1]))
    client.register_plugin(TaskCounter())

    def tend() -> None:
        try:
            for demand in _demands(client, latest):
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


class TaskCounter(SchedulerPlugin):
    """Publishes the numbers of unfinished and of finished tasks, of any graph, as they change."""

    async def start(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.unfinished: set[Hashable] = set()
        self.succeeded: set[Hashable] = set()
        self.finished, self.is_report_due = 0, False

    def transition(self, key: Hashable, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if finish in ("waiting", "no-worker", "queued", "processing"):
            self.unfinished.add(key)
        else:
            self.unfinished.discard(key)
        if finish == "memory" and key not in self.succeeded:
            self.succeeded.add(key)
            self.finished += 1
        elif finish == "forgotten":
            self.succeeded.discard(key)
        if not self.is_report_due:
            self.is_report_due = True
            asyncio.get_running_loop().call_later(REPORT_SECONDS, self._report)

    def _report(self) -> None:
        self.is_report_due = False
        self.scheduler.log_event(TOPIC, (len(self.unfinished), self.finished))


def _demands(client: Client, latest: deque[tuple[int, int]]) -> Iterator[Demand]:
    recent: list[tuple[float, int]] = []
    names: dict[str, str] = {}
    while True:
        processing = client.processing()
        if processing.keys() != names.keys():  # Only then, as the answer is long.
            workers = client.scheduler_info(n_workers=-1)["workers"]
            names = {address: str(worker["name"]) for address, worker in workers.items()}
        now, (tasks, finished) = time.monotonic(), latest[0]
        # A stage's passes follow each other closely, and a worker given back is slow to return.
        recent = [each for each in recent if now - each[0] < IDLE_SECONDS] + [(now, tasks)]
        wanted = math.ceil(max(count for _, count in recent) / TASKS_A_WORKER)
        busy = frozenset(name for address, name in names.items() if processing.get(address))
        yield Demand(wanted, tasks > 0, frozenset(names.values()), busy, finished)
