import errno
import time

import numpy as np
import pytest
from distributed import Client, get_worker

import isoshift_schemas
from isoshift import IsoshiftError
from isoshift_cluster import tasks
from isoshift_cluster.runs import owning, read_record
from isoshift_cluster.storage import locate
from isoshift_cluster.tasks import run_tasks
from isoshift_cluster.workspace import Workspace

calls = []


@pytest.fixture
def workspace(tmp_path):
    calls.clear()
    return Workspace(locate(tmp_path / "work"))


def square(number, bad):
    calls.append(number)
    if number in bad:
        raise bad[number]
    return {"square": np.array(number**2)}


def run(client, workspace, count, bad=None, function=square):
    numbers = {f"n{number}": number for number in range(count)}
    run_tasks(client, function, numbers, workspace, label="squaring", shared=bad or {})


def test_only_failures_are_run_again(client, workspace):
    bad = {1: IsoshiftError("one is bad"), 3: IsoshiftError("three is bad")}
    folder = workspace.root.parent
    with pytest.raises(IsoshiftError, match=r"one is bad \(and 1 more"), owning(folder, "square"):
        run(client, workspace, 5, bad)
    record = read_record(folder)
    [step] = record["steps"]
    assert (record["state"], step["done"], step["failed"]) == ("failed", 3, 2)
    assert sorted(step["problems"]) == ["one is bad", "three is bad"]
    calls.clear()
    run(client, workspace, 5)
    assert sorted(calls) == [1, 3]
    assert [workspace.load(f"n{number}")["square"] for number in range(5)] == [0, 1, 4, 9, 16]


def test_a_fault_of_ours_is_not_dressed_as_the_users(client, workspace):
    with pytest.raises(ZeroDivisionError):
        run(client, workspace, 3, {0: IsoshiftError("bad"), 1: ZeroDivisionError()})


def fill(number, _):
    calls.append(number)
    time.sleep(0.05)
    raise OSError(errno.ENOSPC, "No space left on device", "part")


def test_a_full_disk_stops_the_rest(client, workspace):
    with pytest.raises(OSError, match="No space"):
        run(client, workspace, 100, function=fill)
    assert 0 < len(calls) < 50


def count_held(number, _):
    time.sleep(0.02)
    calls.append(len(get_worker().data))
    return {}


def test_finished_tasks_are_let_go(client, workspace):
    """Or Dask would repeat them all when their worker died."""
    run(client, workspace, 40, function=count_held)
    assert max(calls) < 30


def test_a_worker_of_another_version_is_refused(client, workspace, monkeypatch):
    with (
        monkeypatch.context() as patch,
        Client(client.scheduler.address, security=client.security, set_as_default=False) as foreign,
    ):
        patch.setattr(isoshift_schemas, "__version__", "9.9")
        with pytest.raises(IsoshiftError, match=r"has isoshift 9\.9, but this is"):
            run(foreign, workspace, 2)
    # One that joins later meets the check in each task.
    job = tasks._Job(square, {}, workspace)
    monkeypatch.setattr(tasks, "__version__", "9.9")
    assert "has isoshift 9.9" in str(tasks._run(tasks._Task("n1", 1), job))
    assert not calls


@pytest.mark.parametrize("kept", [0, 10, -1, None])
def test_a_cut_or_lost_part_is_refused_and_redone(workspace, kept):
    workspace.save("key", {"values": np.arange(100)})
    path = workspace.root / "key.npz"
    path.unlink() if kept is None else path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(IsoshiftError, match="damaged or gone"):
        workspace.load("key")
    assert workspace.finished() == set()


def test_a_changed_byte_is_refused(workspace):
    workspace.save("key", {"values": np.zeros(1000)})
    path = workspace.root / "key.npz"
    content = path.read_bytes()
    path.write_bytes(content[:4000] + b"\1" + content[4001:])
    with pytest.raises(IsoshiftError, match="damaged or gone"):
        workspace.load("key")
