import errno
import threading
import time

import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from distributed import Client, get_worker

import isoshift_schemas
from isoshift import IsoshiftError
from isoshift_cluster import tasks
from isoshift_cluster.runs import owning, read_record
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import locate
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
    Steps(client, workspace).run("squaring", function, numbers, bad or {})


@pytest.fixture(params=["cluster", "this process"])
def anywhere(request):
    return request.getfixturevalue("client") if request.param == "cluster" else None


def test_only_failures_are_run_again(anywhere, workspace):
    bad = {1: IsoshiftError("one is bad"), 3: IsoshiftError("three is bad")}
    folder = workspace.root.parent
    with pytest.raises(IsoshiftError, match=r"one is bad \(and 1 more"), owning(folder, "square"):
        run(anywhere, workspace, 5, bad)
    record = read_record(folder)
    [step] = record["steps"]
    assert (record["state"], step["done"], step["failed"]) == ("failed", 3, 2)
    assert sorted(step["problems"]) == ["one is bad", "three is bad"]
    calls.clear()
    run(anywhere, workspace, 5)
    assert sorted(calls) == [1, 3]
    assert [workspace.load(f"n{number}")["square"] for number in range(5)] == [0, 1, 4, 9, 16]


def doubled(frame):
    calls.append((int(frame["n"].iloc[0]), threading.current_thread().name))
    return frame * 2


def test_a_data_frame_resumes_from_its_saved_partitions(anywhere, workspace):
    steps, numbers = Steps(anywhere, workspace), pd.DataFrame({"n": range(6)})
    frame = dask.dataframe.from_pandas(numbers, 3).map_partitions(doubled, meta=numbers)
    keys = steps.checkpoint("doubling", frame, "inputs")
    assert {"Dask" in thread for _, thread in calls} == {anywhere is not None}
    path = workspace.root / f"{keys[1]}.parquet"
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(IsoshiftError, match="damaged or gone"):
        steps.collect(steps.restore(keys, numbers))
    calls.clear()
    steps.checkpoint("doubling", frame, "inputs")
    assert [first for first, _ in calls] == [2]
    assert steps.collect(steps.restore(keys, numbers)).equals(numbers * 2)


def test_a_fault_of_ours_is_not_dressed_as_the_users(client, workspace):
    with pytest.raises(ZeroDivisionError):
        run(client, workspace, 3, {0: IsoshiftError("bad"), 1: ZeroDivisionError()})


def fill(number, _):
    calls.append(number)
    time.sleep(0.05)
    raise OSError(errno.ENOSPC, "No space left on device", "part")


def test_a_full_disk_stops_the_rest(anywhere, workspace):
    with pytest.raises(OSError, match="No space"):
        run(anywhere, workspace, 100, function=fill)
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
    job = tasks.Job(square, ({},), workspace)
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
