import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from isoshift import IsoshiftError
from isoshift_cluster import locks, runs
from isoshift_cluster.runs import owning, read_record
from isoshift_cluster.storage import commit, locate


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "SILENT_SECONDS", 1.5)
    monkeypatch.setattr(locks, "GRACE_SECONDS", 0.3)
    monkeypatch.setattr(locks, "TRUSTED_SECONDS", -1)
    monkeypatch.setattr(runs, "PULSE_SECONDS", 0.05)
    return locate(tmp_path / "new" / "out")


def enter(folder):
    with owning(folder, "second"):
        return True


def test_of_runs_that_start_together_one_works_at_a_time(folder):
    start, inside, most = threading.Barrier(6), [], []

    def run(_):
        start.wait()
        try:
            with owning(folder, "run"):
                inside.append(1)
                time.sleep(0.2)
                most.append(len(inside))
                inside.pop()
        except IsoshiftError as error:
            assert "run" in str(error)

    list(ThreadPoolExecutor(6).map(run, range(6)))
    assert set(most) == {1} and not locks.claims(folder)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_live_run_is_not_displaced(folder, monkeypatch, elsewhere):
    if elsewhere:
        monkeypatch.setattr(locks, "is_alive", lambda process: None)
    with owning(folder, "first"):
        with pytest.raises(IsoshiftError, match="in use by another run"):
            ThreadPoolExecutor(1).submit(enter, folder).result()
        assert enter(folder)  # A stage of the same run may.
    assert read_record(folder)["command"] == "first"


@pytest.mark.parametrize("holder", [{"pid": 2**22 + 1}, {"host": "elsewhere"}, {"born": 1.0}])
def test_a_dead_run_does_not_block(folder, holder):
    commit(folder / f"{locks.PREFIX}old", json.dumps(locks.this_process() | holder).encode())
    assert enter(folder) and not locks.claims(folder)


def test_a_displaced_run_writes_nothing_more(folder):
    with pytest.raises(IsoshiftError, match="taken it over"), owning(folder, "suspended"):
        locks.claims(folder)[0].unlink()
        commit(folder / "genes.tsv", b"late")
    assert not (folder / "genes.tsv").exists()


def test_a_refused_command_leaves_no_folder(folder, tmp_path):
    with pytest.raises(IsoshiftError, match="bad input"), owning(folder, "run"):
        raise IsoshiftError("bad input")
    assert tmp_path.exists() and not list(tmp_path.iterdir())
