"""Held jobs and several clusters, against stand-ins for SLURM's commands."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from isoshift_cluster import slurm_jobs
from isoshift_cluster.fleets import Demand
from isoshift_cluster.slurm_commands import Status
from isoshift_schemas.errors import IsoshiftError

STAND_IN = Path(__file__).with_name("stand_in_slurm.py")
RUNNING = ("", "RUNNING", "None")
HELD = ("", "PENDING", "launch failed requeued held")


class Site:
    """Each submission meets the next fate (cluster, state, reason), and the last one repeats."""

    def __init__(self, folder, clock, most, fates):
        self.file, self.clock, self.finished = folder / "queue.json", clock, 0
        self.file.write_text(json.dumps({"fates": fates, "jobs": [], "down": []}))
        self.fleet = slurm_jobs.SlurmJobs(lambda prefix: prefix, 1, most, folder)

    def read(self):
        return json.loads(self.file.read_text())

    def change(self, **changes):
        self.file.write_text(json.dumps(self.read() | changes))

    def states(self):
        return [job["state"] for job in self.read()["jobs"]]

    def tend(self, times, workers=50, busy=slice(None)):
        for _ in range(times):
            self.clock.now += 10
            running = [job["worker"] for job in self.read()["jobs"] if job["state"] == "RUNNING"]
            self.finished += len(running)
            names = frozenset(running), frozenset(running[busy])
            self.fleet.meet(Demand(workers, True, *names, self.finished))


@pytest.fixture
def site(tmp_path, monkeypatch):
    for command in ("sbatch", "squeue", "scancel"):
        (script := tmp_path / command).write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -IS "{STAND_IN}" "{tmp_path}" {command} "$@"\n'
        )
        script.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(slurm_jobs, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return lambda most, *fates: Site(tmp_path, clock, most, fates)


@pytest.mark.parametrize(
    "stuck",
    [
        HELD,
        ("", "PENDING", "user env retrieval failed requeued held"),
        ("", "PENDING", "JobHeldAdmin"),
        ("", "PENDING", "JobHoldMaxRequeue"),
        ("", "SPECIAL_EXIT", "job requeued in special exit state"),
        ("", "PENDING", "BadConstraints"),
    ],
)
def test_a_stuck_job_is_replaced_while_another_works(site, stuck):
    slurm = site(2, RUNNING, stuck, RUNNING)
    slurm.tend(3)
    assert slurm.states() == ["RUNNING", "CANCELLED", "RUNNING"]


def test_an_only_job_is_replaced_too(site):
    slurm = site(1, HELD, HELD, RUNNING)
    slurm.tend(4)
    assert slurm.states() == ["CANCELLED", "CANCELLED", "RUNNING"]


def test_the_run_ends_when_every_job_is_held(site):
    slurm = site(2, HELD)
    with pytest.raises(IsoshiftError, match=r"keeps holding.*launch failed requeued held"):
        slurm.tend(5)
    slurm.fleet.cancel_all()
    assert slurm.states() == ["CANCELLED"] * 6


@pytest.mark.parametrize("other", [RUNNING, ("", "PENDING", "Priority")])
def test_endless_holds_neither_end_the_run_nor_flood_the_queue(site, other):
    slurm = site(2, other, HELD)
    slurm.tend(20)
    assert slurm.states() == [other[1]] + ["CANCELLED"] * 3
    slurm.change(fates=[RUNNING])
    slurm.tend(20)
    assert slurm.states()[4:] == ["RUNNING"]


def test_an_impossible_request_is_not_made_again(site):
    slurm = site(2, ("", "PENDING", "QOSMaxWallDurationPerJobLimit"))
    with pytest.raises(IsoshiftError, match="job 1: QOSMaxWallDurationPerJobLimit; mend"):
        slurm.tend(2)
    assert len(slurm.states()) == 2


def test_an_invalid_account_is_believed_only_after_a_backfill(site):
    slurm = site(1, ("", "PENDING", "InvalidAccount"))
    slurm.tend(5)
    with pytest.raises(IsoshiftError, match="InvalidAccount"):
        slurm.tend(5)


@pytest.mark.parametrize(
    "reason",
    [
        *("PartitionNodeLimit", "PartitionInactive", "PartitionDown", "JobHeldUser", "Constraints"),
        *("QOSMaxJobsPerUserLimit", "QOSMaxNodePerUserLimit", "AssocMaxJobsLimit", "Dependency"),
        *("MaxNodePerAccount", "AssocGrpCPUMinutesLimit"),
        "ReqNodeNotAvail, UnavailableNodes:sheldon[1-4]",
    ],
)
def test_a_reason_that_can_pass_is_waited_out(site, reason):
    slurm = site(1, ("", "PENDING", reason))
    slurm.tend(2)
    assert slurm.states() == ["PENDING"]
    assert f"waiting for SLURM to start a job: {reason}" in slurm.fleet.reasons


@pytest.mark.parametrize(
    "reason",
    [
        *("PartitionConfig", "PartitionTimeLimit", "InvalidQOS", "AccountNotAllowed"),
        *("QOSNotAllowed", "AssocMaxCpuPerJobLimit", "AssocMaxMemPerNode", "QOSMaxGRESPerJob"),
        *("QOSMinCpuNotSatisfied", "MaxMemPerLimit", "DependencyNeverSatisfied"),
        "ReservationDeleted",
    ],
)
def test_a_reason_that_cannot_pass(reason):
    assert Status("PENDING", reason).is_impossible
    assert not Status("RUNNING", reason).is_impossible


EAST, WEST = ("east", "RUNNING", "None"), ("west", "RUNNING", "None")


def test_jobs_with_equal_ids_on_two_clusters_are_counted_and_cancelled(site):
    slurm = site(3, EAST, WEST)
    slurm.tend(4)
    assert slurm.states() == ["RUNNING"] * 3
    slurm.tend(1, workers=2, busy=slice(None, None, 2))
    assert slurm.states() == ["RUNNING", "CANCELLED", "RUNNING"]
    slurm.fleet.cancel_all()
    assert slurm.states() == ["CANCELLED"] * 3


def test_a_hold_on_one_cluster_spares_the_same_id_on_another(site):
    slurm = site(2, EAST, ("west", *HELD[1:]), WEST)
    slurm.tend(3)
    assert slurm.states() == ["RUNNING", "CANCELLED", "RUNNING"]


def test_a_silent_cluster_keeps_its_jobs_and_stops_no_other_cancellation(site, monkeypatch):
    warnings = []
    monkeypatch.setattr(
        slurm_jobs.log, "warning", lambda text, *parts: warnings.append(text % parts)
    )
    slurm = site(2, EAST, WEST)
    slurm.tend(1)
    slurm.change(down=["east"])
    slurm.tend(3)
    slurm.fleet.cancel_all()
    assert slurm.states() == ["RUNNING", "CANCELLED"]
    assert f"run scancel --clusters=east --name={slurm.fleet.name}" in warnings[0]


def test_the_last_words_are_from_the_jobs_own_cluster(site):
    ended = [(cluster, "CANCELLED", "None") for cluster in ("east", "west") * 3]
    with pytest.raises(IsoshiftError, match="job 3 on east last said: error in east"):
        site(2, *ended).tend(5)
