"""Submitting, watching and cancelling one run's SLURM jobs.

dask-jobqueue never asks SLURM about a job that it has submitted, so by itself it would wait for
ever on one that cannot start.
"""

import logging
import math
import os
import re
import subprocess
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from isoshift_cluster.fleets import Demand
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

HOPELESS = re.compile(
    r"Partition(Config|NodeLimit|TimeLimit|Inactive)|BadConstraints|Invalid(Account|QOS)"
    r"|NotAllowed|PerJob|QOSMin|Max\w*PerNode|MaxMemPerLimit|NeverSatisfied|JobHeldAdmin|held"
)
"""Reasons for pending that waiting does not cure."""
WALLTIME = re.compile(r"(?:(\d+)-)?(\d+)(?::(\d+))?(?::(\d+))?")
SUBMISSIONS_A_LOOK = 10
SLOWEST_LOOK_SECONDS = 30
FRUITLESS_ROUNDS = 2
COMMAND_SECONDS = 120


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
        self.ours = [f"--name={self.name}", f"--user={os.getuid()}"]
        self.jobs: dict[str, str] = {}
        """The prefix of each job's workers' names, by its id."""
        self.submitted = self.fruitless = self.finished = self.present = 0
        self.changed = self.next_look = time.monotonic()
        self.reasons: set[str] = set()

    def check(self) -> None:
        """Ask whether a job would be accepted, before any work is planned."""
        self.logs.mkdir(parents=True, exist_ok=True)
        self._sbatch("trial", "--test-only")

    def cancel_all(self) -> None:
        if self.submitted:
            try:
                _call("scancel", *self.ours)
            except IsoshiftError as error:
                log.warning("jobs may be left (%s); run scancel --name=%s", error, self.name)

    def meet(self, demand: Demand) -> None:
        if demand.finished != self.finished:
            self.finished, self.fruitless = demand.finished, 0
        if len(demand.present) < self.present:
            self.changed = self.next_look = time.monotonic()
        self.present = len(demand.present)
        if self.jobs and time.monotonic() >= self.next_look:
            self._look(demand)
        wanted = min(self.most, math.ceil(demand.workers / self.cores))
        if demand.has_tasks and wanted > len(self.jobs):
            self._grow(min(wanted - len(self.jobs), SUBMISSIONS_A_LOOK))
        self._shrink(len(self.jobs) - max(1, wanted), demand)

    def _look(self, demand: Demand) -> None:
        # Seldom while nothing changes, because everyone shares the controller.
        now = time.monotonic()
        self.next_look = now + min(SLOWEST_LOOK_SECONDS, (now - self.changed) / 4)
        try:
            listing = _call("squeue", *self.ours, "--all", "--noheader", "--format=%i|%T|%r")
        except IsoshiftError as error:
            self._tell(f"SLURM does not answer: {error}")
            return
        queue = {job: rest for job, *rest in (line.split("|", 2) for line in listing.splitlines())}
        for job in list(self.jobs):
            state, reason = queue.get(job, ("ENDED", ""))
            if state == "PENDING" and HOPELESS.search(reason):
                raise IsoshiftError(f"SLURM will not start job {job}: {reason}; mend the profile")
            if state == "PENDING" and not demand.present and reason != "None":
                self._tell(f"waiting for SLURM to start a job: {reason}")
            if state in ("ENDED", "COMPLETING"):
                self._note_end(job, demand)

    def _note_end(self, job: str, demand: Demand) -> None:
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
                self.jobs[self._sbatch(prefix, "--parsable").strip().partition(";")[0]] = prefix
            except IsoshiftError as error:
                if not self.jobs:
                    raise
                self.most = len(self.jobs)  # Most often a limit on one user's jobs.
                log.warning("going on with %d jobs, as %s", self.most, error)
                return

    def _shrink(self, count: int, demand: Demand) -> None:
        if count <= 0:
            return

        def has(names: frozenset[str], job: str) -> bool:
            return any(f"{name}-".startswith(f"{self.jobs[job]}-") for name in names)

        idle = [job for job in self.jobs if not has(demand.busy, job)]
        spare = sorted(idle, key=lambda job: has(demand.present, job))[:count]
        try:
            if spare:
                _call("scancel", "--quiet", *spare)
        except IsoshiftError as error:
            self._tell(f"SLURM does not answer: {error}")
            return
        self.jobs = {job: prefix for job, prefix in self.jobs.items() if job not in spare}

    def _sbatch(self, prefix: str, mode: str) -> str:
        output = f"{self.logs}/{self.name}-%j.log"
        words = [mode, f"--job-name={self.name}", f"--output={output}", f"--error={output}"]
        try:
            return _call("sbatch", *words, script=self.script(prefix))
        except IsoshiftError as error:
            raise IsoshiftError(f"SLURM refused the job: {error}; mend the profile") from error

    def _last_words(self, job: str) -> str:
        try:
            lines = (self.logs / f"{self.name}-{job}.log").read_text(errors="replace").splitlines()
        except OSError:
            return f"nothing (compute nodes must be able to write in {self.logs})"
        telling = [line for line in lines if re.search("(?i)error|lifetime|kill|not found", line)]
        return (telling or lines or ["nothing"])[-1].strip()[:300]

    def _tell(self, message: str) -> None:
        if message not in self.reasons:
            self.reasons.add(message)
            log.info("%s", message)


def _call(*command: str, script: str = "") -> str:
    try:
        # In a session of its own, so that Ctrl-C does not stop a submission or a cancellation.
        done = subprocess.run(
            command,
            input=script,
            capture_output=True,
            text=True,
            timeout=COMMAND_SECONDS,
            start_new_session=True,
        )
    except FileNotFoundError as error:
        raise IsoshiftError(f"{command[0]} is not on the PATH, as it is on a login node") from error
    except subprocess.TimeoutExpired as error:
        raise IsoshiftError(f"{command[0]} gave no answer in {COMMAND_SECONDS} s") from error
    if done.returncode:
        lines = [line.removeprefix(f"{command[0]}: error: ") for line in done.stderr.splitlines()]
        raise IsoshiftError("; ".join(lines))
    return done.stdout
