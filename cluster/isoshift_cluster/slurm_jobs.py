"""Submitting, watching and cancelling one run's SLURM jobs.

dask-jobqueue never asks SLURM about a job that it has submitted, so by itself it would wait for
ever on one that cannot start.
"""

import logging
import math
import re
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from isoshift_cluster.fleets import Demand
from isoshift_cluster.slurm_commands import Job, Status, sbatch, scancel, selection, squeue
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

WALLTIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")
SUBMISSIONS_A_LOOK = 10
SLOWEST_LOOK_SECONDS = 30
FRUITLESS_ROUNDS = 2
PAUSE_SECONDS = 300
"""Between submissions, once several rounds of jobs could not start while others still may."""
BACKFILL_SECONDS = 60


def walltime_seconds(walltime: Any) -> int | None:
    """None for no limit. The forms are those of `sbatch --time`."""
    if str(walltime).upper() in ("NONE", "UNLIMITED", "INFINITE"):
        return None
    if not (match := WALLTIME.fullmatch(str(walltime))):
        raise IsoshiftError(f"the cluster's walltime is {walltime!r}; write it like '02:00:00'")
    days, *clock = match.groups()
    units = (3600, 60, 1) if days or clock[2] else (60, 1, 0)
    seconds = sum(int(part or 0) * unit for part, unit in zip(clock, units, strict=True))
    return 60 * math.ceil((seconds + 86400 * int(days or 0)) / 60) or None


class SlurmJobs:
    def __init__(self, script: Callable[[str], str], cores: int, most: int, logs: Path) -> None:
        self.script, self.cores, self.most, self.logs = script, cores, most, logs
        # One name for all, so that even a job whose id we never learnt is cancelled.
        self.name = f"isoshift-{uuid.uuid4().hex[:8]}"
        self.jobs: dict[Job, str] = {}
        """The prefix of each live job's log and of its workers' names."""
        self.clusters: set[str] = set()
        self.invalid_since: dict[Job, float] = {}
        self.present: frozenset[str] = frozenset()
        self.submitted = self.fruitless = self.finished = self.stuck_rounds = 0
        self.changed = self.next_look = self.last_stuck = time.monotonic()
        self.reasons: set[str] = set()

    def check(self) -> None:
        """Ask whether a job would be accepted, before any work is planned."""
        self.logs.mkdir(parents=True, exist_ok=True)
        self._sbatch("trial", "--test-only")

    def cancel_all(self) -> None:
        if not self.submitted:
            return
        for cluster in sorted(self.clusters) or [""]:
            try:
                scancel(cluster, self.name)
            except IsoshiftError as error:
                options = " ".join(selection(cluster, self.name))
                log.warning("jobs may be left (%s); run scancel %s", error, options)

    def meet(self, demand: Demand) -> None:
        if demand.finished != self.finished:
            self.finished, self.fruitless = demand.finished, 0
        if demand.present - self.present:
            self.stuck_rounds = 0
        if self.present - demand.present:
            self.changed = self.next_look = time.monotonic()
        self.present = demand.present
        if self.jobs and time.monotonic() >= self.next_look:
            self._look(demand)
        wanted = min(self.most, math.ceil(demand.workers / self.cores))
        if demand.has_tasks and wanted > len(self.jobs) and not self._is_pausing():
            self._grow(min(wanted - len(self.jobs), SUBMISSIONS_A_LOOK))
        self._shrink(len(self.jobs) - max(1, wanted), demand)

    def _look(self, demand: Demand) -> None:
        # Seldom while nothing changes, because everyone shares the controller.
        now = time.monotonic()
        self.next_look = now + min(SLOWEST_LOOK_SECONDS, (now - self.changed) / 4)
        stuck = {}
        for job, status in self._statuses().items():
            if status.reason != "InvalidAccount":
                self.invalid_since.pop(job, None)
            if status.is_held or (status.is_impossible and not self._awaits_backfill(job, status)):
                stuck[job] = status
            elif status.state in ("ENDED", "COMPLETING"):
                self._note_end(job, demand)
            elif status.state == "PENDING" and not demand.present and status.reason != "None":
                self._tell(f"waiting for SLURM to start a job: {status.reason}")
        if stuck:
            self._drop_stuck(stuck, demand)

    def _statuses(self) -> dict[Job, Status]:
        """Of the jobs whose cluster answers."""
        statuses: dict[Job, Status] = {}
        for cluster in _clusters(self.jobs):
            with self._tolerating_silence():
                queue = squeue(cluster, self.name)
                ours = (job for job in self.jobs if job.cluster == cluster)
                statuses |= {job: queue.get(job, Status("ENDED", "")) for job in ours}
        return statuses

    def _awaits_backfill(self, job: Job, status: Status) -> bool:
        """SLURM 23.11 without accounting says InvalidAccount until its backfill starts the job."""
        if status.reason != "InvalidAccount":
            return False
        now = time.monotonic()
        return now - self.invalid_since.setdefault(job, now) < BACKFILL_SECONDS

    def _drop_stuck(self, stuck: dict[Job, Status], demand: Demand) -> None:
        """Cancel jobs that will not start, to make room for others. Raises if none can run."""
        self.stuck_rounds += 1
        self.last_stuck = time.monotonic()
        if demand.has_tasks and len(stuck) == len(self.jobs):
            job, status = next(iter(stuck.items()))
            if all(each.is_impossible for each in stuck.values()):
                raise IsoshiftError(
                    f"SLURM will not start job {job}: {status.reason}; mend the profile"
                )
            if self.stuck_rounds > FRUITLESS_ROUNDS:
                raise IsoshiftError(
                    f"SLURM keeps holding this run's jobs, such as {job}: {status.reason}; "
                    "ask the cluster's administrators why"
                )
        for status in stuck.values():
            self._tell(f"replacing a job that SLURM will not start: {status.reason}")
        self._cancel(stuck)

    def _is_pausing(self) -> bool:
        is_recent = time.monotonic() - self.last_stuck < PAUSE_SECONDS
        return bool(self.jobs) and self.stuck_rounds > FRUITLESS_ROUNDS and is_recent

    def _note_end(self, job: Job, demand: Demand) -> None:
        self.fruitless += demand.has_tasks
        if self.fruitless > FRUITLESS_ROUNDS * min(self.most, max(len(self.jobs), demand.workers)):
            raise IsoshiftError(
                f"SLURM jobs keep ending before any task does; job {job} last said: "
                f"{self._last_words(job)}; check the profile's walltime, memory and interface"
            )
        del self.jobs[job]

    def _grow(self, count: int) -> None:
        self.changed = self.next_look = time.monotonic()
        for _ in range(count):
            self.submitted += 1
            prefix = f"{self.name}-{self.submitted}"
            try:
                job = self._sbatch(prefix)
            except IsoshiftError as error:
                if not self.jobs:
                    raise
                self.most = len(self.jobs)  # Most often a limit on one user's jobs.
                log.warning("going on with %d jobs, as %s", self.most, error)
                return
            self.jobs[job] = prefix
            self.clusters.add(job.cluster)

    def _shrink(self, count: int, demand: Demand) -> None:
        if count <= 0:
            return

        def has(names: frozenset[str], job: Job) -> bool:
            return any(f"{name}-".startswith(f"{self.jobs[job]}-") for name in names)

        idle = [job for job in self.jobs if not has(demand.busy, job)]
        self._cancel(sorted(idle, key=lambda job: has(demand.present, job))[:count])

    def _cancel(self, jobs: Collection[Job]) -> None:
        for cluster in _clusters(jobs):
            there = [job for job in jobs if job.cluster == cluster]
            with self._tolerating_silence():
                scancel(cluster, self.name, *(job.id for job in there))
                for job in there:
                    del self.jobs[job]

    def _sbatch(self, prefix: str, *options: str) -> Job:
        output = f"{self.logs}/{prefix}-%j.log"
        ours = [f"--job-name={self.name}", f"--output={output}", f"--error={output}"]
        return sbatch(self.script(prefix), *options, *ours)

    def _last_words(self, job: Job) -> str:
        path = self.logs / f"{self.jobs[job]}-{job.id}.log"
        try:
            lines = path.read_text(errors="replace").splitlines()
        except OSError:
            return f"nothing (compute nodes must be able to write in {self.logs})"
        telling = [line for line in lines if re.search("(?i)error|lifetime|kill|not found", line)]
        return (telling or lines or ["nothing"])[-1].strip()[:300]

    @contextmanager
    def _tolerating_silence(self) -> Iterator[None]:
        try:
            yield
        except IsoshiftError as error:
            self._tell(f"SLURM does not answer: {error}")

    def _tell(self, message: str) -> None:
        if message not in self.reasons:
            self.reasons.add(message)
            log.info("%s", message)


def _clusters(jobs: Collection[Job]) -> list[str]:
    return sorted({job.cluster for job in jobs})
