import os
import shutil
import signal
import sys
import time

import psutil
import pytest
import yaml

from isoshift import IsoshiftError
from isoshift_cluster.client import connect
from tests.cluster import saboteur
from tests.cluster.processes import SERVERS, background, eventually, free_ports, output_of, thorough
from tests.cluster.work import JOBS, results, words

pytest.importorskip("dask_jobqueue")
if not shutil.which("slurmctld", path=f"{os.environ['PATH']}:/usr/sbin") or os.geteuid():
    pytest.skip("needs SLURM, and root to start it", allow_module_level=True)
if "127.0.0.1 " not in output_of("getent", "-s", "files", "ahostsv4", os.uname()[1].split(".")[0]):
    pytest.skip("SLURM stays on loopback only if the host's name does", allow_module_level=True)


@pytest.fixture(scope="module", autouse=True)
def slurm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slurm")
    with (
        pytest.MonkeyPatch.context() as patch,
        background([SERVERS / "slurm.sh", folder, *free_ports(2)], folder / "log"),
    ):
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        eventually((folder / "slurmctld.pid").exists)
        eventually(lambda: "idle" in output_of("sinfo", "--noheader"))
        yield
        output_of("scancel", "--user=root")


@pytest.fixture
def profile(tmp_path, monkeypatch):
    """Write a profile, and return the value of --cluster."""
    monkeypatch.chdir(tmp_path)

    def write(**settings):
        (tmp_path / "profile.yaml").write_text(yaml.safe_dump({"interface": "lo", **settings}))
        return "slurm:profile.yaml"

    yield write
    eventually(lambda: not queued(), 20)
    assert not list(tmp_path.glob(".isoshift-jobs-*"))


def queued():
    return output_of("squeue", "--noheader", "--format=%T").split()


@pytest.mark.parametrize("job", JOBS)
def test_same_tables(job, inputs, undisturbed, command, profile, tmp_path):
    cluster = profile(cores=2, maximum_jobs=1) if job == "run" else profile(maximum_jobs=1)
    command(*words(job, inputs, tmp_path / "out"), "--cluster", cluster)
    assert results(tmp_path / "out") == undisturbed[job]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"queue": "nowhere"}, "(?i)invalid partition"),
        ({"memory": "900GB"}, "node configuration is not available"),
        ({"walltime": "10:00:00"}, "PartitionTimeLimit|time limit"),
        ({"python": "/no/python"}, "keep ending.*/no/python: No such file"),
    ],
)
def test_a_job_that_cannot_work_is_reported(profile, settings, reason):
    with pytest.raises(IsoshiftError, match=reason), connect(profile(**settings), 1) as client:
        client.submit(abs, -1).result(timeout=90)


def test_a_held_job_is_replaced_whatever_the_users_filters(profile, monkeypatch):
    def jobs(state):
        words = ["squeue", "--noheader", "--format=%i", f"--states={state}"]
        return output_of(*words, env=unfiltered).split()

    unfiltered = dict(os.environ)
    with monkeypatch.context() as patch:
        patch.setenv("SQUEUE_PARTITION", "another")
        patch.setenv("SCANCEL_PARTITION", "another")
        # The node has memory for one job, so the second pends.
        with connect(profile(maximum_jobs=2, memory="9GB"), None) as client:
            futures = client.map(time.sleep, range(1000, 1004))
            client.wait_for_workers(1)
            [working], [held] = jobs("RUNNING"), jobs("PENDING")
            output_of("scontrol", "hold", held)
            eventually(lambda: jobs("PENDING") not in ([], [held]), 40)
            assert held in jobs("CANCELLED")
            assert (jobs("RUNNING"), len(jobs("PENDING"))) == ([working], 1)
            assert {future.status for future in futures} == {"pending"}


SCRIPT = """
import time
from isoshift_cluster.client import connect
with connect("slurm:profile.yaml", None) as client:
    futures = client.map(time.sleep, range(1000, 1020))
    client.wait_for_workers(1)
    print("ready", client.scheduler.address, *client.nthreads(), flush=True)
    client.gather(futures)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_a_script_scales_in_private_and_leaves_no_job(profile, tmp_path, ending):
    profile(maximum_jobs=3, memory="9GB")
    (tmp_path / "script.py").write_text(SCRIPT)
    with background([sys.executable, "script.py"], log := tmp_path / "log") as process:
        eventually(lambda: "ready" in log.read_text())
        assert sorted(queued()) == ["PENDING", "PENDING", "RUNNING"]
        addresses = log.read_text().partition("ready")[2].split()
        assert [address[:6] for address in addresses] == ["tls://"] * 2
        sockets = psutil.Process(process.pid).net_connections()
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        [keys] = tmp_path.glob(".isoshift-jobs-*")
        assert keys.stat().st_mode & 0o077 == 0
        os.killpg(process.pid, ending)
        assert process.wait(60) != 0


@thorough
@pytest.mark.parametrize(
    ("job", "harms", "retiring"), [("run", 2, False), ("pairs", 1, False), ("pairs", 1, True)]
)
def test_walltime(
    job, harms, retiring, inputs, undisturbed, command, profile, tmp_path, monkeypatch
):
    for name, value in saboteur.environment("stall", tmp_path).items():
        monkeypatch.setenv(name, value)
    staying = [] if retiring else ["--lifetime", "1h"]
    cluster = profile(
        walltime=2 if retiring else 1, worker_extra_args=staying, log_directory="logs"
    )
    command(*words(job, inputs, tmp_path / "out"), "--cluster", cluster, "--workers", 1)
    assert results(tmp_path / "out") == undisturbed[job]
    expired = sum("DUE TO TIME LIMIT" in log.read_text() for log in tmp_path.glob("logs/*"))
    assert (saboteur.harmed(tmp_path), expired) == (harms, 0 if retiring else harms)
