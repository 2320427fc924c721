"""Local workers come from one server, which leaves no trace."""

import os
import sys
from pathlib import Path

import psutil
import pytest
from threadpoolctl import threadpool_info

from isoshift import IsoshiftError
from isoshift_cluster.local import local_client
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import locate
from isoshift_cluster.worker_server import expecting_workers
from isoshift_cluster.workspace import Workspace
from tests.cluster.processes import eventually
from tests.cluster.work import results, words

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers fork only on Linux")


def test_workers_start_with_the_modules_and_one_thread(tmp_path, monkeypatch):
    (tmp_path / "wave.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path)
    (library := tmp_path / "lib").mkdir()
    (library / "loaded.py").write_text("open('lib/done', 'w')")
    monkeypatch.setattr(sys, "path", [*filter(None, sys.path), str(library)])
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "7")
    with expecting_workers(["wave", "numpy", "loaded"], start=True):
        eventually((tmp_path / "lib/done").exists)
        assert os.environ["OPENBLAS_NUM_THREADS"] == "7"
        with local_client(2) as client:
            client.wait_for_workers(2)
            found = client.run(
                lambda: ("wave" in sys.modules, threadpool_info()[0]["num_threads"], os.getppid())
            )
    [(loaded, threads, server)] = set(found.values())
    assert (loaded, threads) == (True, 1)
    assert not psutil.pid_exists(server)
    assert not Path("imported").exists()


def test_a_long_temporary_folder(inputs, undisturbed, command, tmp_path, monkeypatch):
    (folder := tmp_path / ("long" * 40)).mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    command(*words("run", inputs, tmp_path / "out"), "--workers", 2)
    assert results(tmp_path / "out") == undisturbed["run"]


def test_workers_that_cannot_start_end_the_run(tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__WORKER__PRELOAD", "['no_such_module']")
    with pytest.raises(IsoshiftError, match="local workers ended"), local_client(2) as client:
        Steps(client, Workspace(locate(tmp_path))).run("waiting", dict, [()])
