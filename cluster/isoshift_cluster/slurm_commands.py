"""SLURM's commands, and what their answers mean. A cluster of "" is the default one."""

import os
import re
import subprocess
from typing import NamedTuple

from isoshift_schemas.errors import IsoshiftError

COMMAND_SECONDS = 120

# The codes are those of https://slurm.schedmd.com/job_reason_codes.html. Any other can pass: limits
# on what a user or a group has in use, and nodes or partitions that are down (PartitionNodeLimit,
# PartitionInactive). Whoever set JobHeldUser can release the job.
HELD_STATES = ("REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD")
HELD_REASONS = re.compile(r"JobHeldAdmin|JobHoldMaxRequeue|.*requeued.*\bheld\b.*")
IMPOSSIBLE_REASONS = re.compile(
    r"Partition(Config|TimeLimit)|BadConstraints|Invalid(Account|QOS)|(Account|QOS)NotAllowed"
    r"|(Assoc|QOS)Max\w+Per(Job|JobLimit|Node)|QOSMin\w+|MaxMemPerLimit"
    r"|DependencyNeverSatisfied|ReservationDeleted"
)


class Job(NamedTuple):
    """Each cluster numbers its own jobs."""

    id: str
    cluster: str

    def __str__(self) -> str:
        return f"{self.id} on {self.cluster}" if self.cluster else self.id


class Status(NamedTuple):
    state: str
    reason: str

    @property
    def is_held(self) -> bool:
        """This job will not start by itself, but another like it may."""
        return self.state in HELD_STATES or self._pends_for(HELD_REASONS)

    @property
    def is_impossible(self) -> bool:
        """The job asks for what its cluster does not allow."""
        return self._pends_for(IMPOSSIBLE_REASONS)

    def _pends_for(self, reasons: re.Pattern[str]) -> bool:
        return self.state == "PENDING" and bool(reasons.fullmatch(self.reason))


def sbatch(script: str, *options: str) -> Job:
    """The job has no id under --test-only."""
    try:
        answer = _call("sbatch", "--parsable", *options, script=script)
    except IsoshiftError as error:
        raise IsoshiftError(f"SLURM refused the job: {error}; mend the profile") from error
    number, _, cluster = answer.strip().partition(";")
    return Job(number, cluster)


def squeue(cluster: str, name: str) -> dict[Job, Status]:
    options = [*selection(cluster, name), "--all", "--noheader", "--format=%i|%T|%r"]
    # Some versions print a line `CLUSTER: name` in spite of --noheader.
    rows = [line.split("|", 2) for line in _call("squeue", *options).splitlines()]
    return {Job(row[0], cluster): Status(*row[1:]) for row in rows if len(row) == 3}


def scancel(cluster: str, name: str, *ids: str) -> None:
    """Cancel these jobs, or without ids all of that name."""
    _call("scancel", "--quiet", *selection(cluster, name), *ids)


def selection(cluster: str, name: str) -> list[str]:
    """One cluster at a time, because scancel takes no list of them."""
    where = [f"--clusters={cluster}"] if cluster else []
    return [*where, f"--name={name}", f"--user={os.getuid()}"]


def _call(*command: str, script: str = "") -> str:
    # A user's defaults, such as SQUEUE_PARTITION, would hide our jobs from these commands.
    filters = ("SQUEUE_", "SCANCEL_")
    variables = {name: value for name, value in os.environ.items() if not name.startswith(filters)}
    try:
        # In a session of its own, so that Ctrl-C does not stop a submission or a cancellation.
        done = subprocess.run(
            command,
            input=script,
            capture_output=True,
            text=True,
            env=variables,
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
