import os
import random
import shutil
import socket
import sys
import uuid
from contextlib import ExitStack

import pytest
from upath import UPath

import isoshift
from isoshift import IsoshiftError
from isoshift.counting import regions
from isoshift.cube.store import read_counts
from isoshift_cluster import locks
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import locate
from tests.cluster.processes import (
    SERVERS,
    background,
    eventually,
    free_ports,
    thorough,
    threaded_client,
)
from tests.cluster.s3_proxy import HARMS, proxy
from tests.cluster.work import JOBS, results, steps, words

s3fs = pytest.importorskip("s3fs")
if not shutil.which("weed"):
    pytest.skip("needs SeaweedFS", allow_module_level=True)

KEY, SECRET = "dummy-access-key", "dummy-secret-key"


@pytest.fixture(scope="module", autouse=True)
def store(tmp_path_factory, inputs):
    """The proxy through which everything reaches the server. The inputs are in s3://study/in."""
    folder, ports = tmp_path_factory.mktemp("s3"), free_ports(8)
    with (
        pytest.MonkeyPatch.context() as patch,
        background([SERVERS / "s3.sh", folder, *ports], folder / "log"),
        proxy(ports[0]) as server,
    ):
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        s3fs.S3FileSystem.clear_instance_cache()
        eventually(lambda: listens(ports[0]))
        files = locate("s3://study").fs
        files.mkdir("study")
        files.put(f"{inputs}/", "study/in/", recursive=True)
        yield server


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def out(store):
    store.seen.clear()
    yield locate(f"s3://study/{uuid.uuid4().hex}")
    store.harm, store.harmed = lambda method, path: None, 0


def test_workers_that_share_only_s3(undisturbed, command, out, tmp_path):
    [port] = free_ports(1)
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", 1, "--no-nanny"]
    with ExitStack() as stack:
        for number, role in enumerate([["scheduler", "--port", port], worker, worker]):
            (home := tmp_path / str(number)).mkdir()
            own = {**os.environ, "HOME": str(home), "TMPDIR": str(home)}
            stack.enter_context(
                background([*dask, *role, *private], home / "log", cwd=home, env=own)
            )
        eventually(lambda: listens(port))
        for job in JOBS:
            command(*words(job, "s3://study/in", out / job), "--cluster", address)
            assert results(out / job) == undisturbed[job]
    stored = b"".join(out.fs.cat(out.fs.find(out.path)).values())
    logged = b"".join(log.read_bytes() for log in tmp_path.glob("*/log"))
    assert KEY.encode() not in stored + logged and SECRET.encode() not in stored + logged


@pytest.mark.parametrize("job", ["run", pytest.param("pairs", marks=thorough)])
def test_failing_requests_are_made_again(job, undisturbed, command, store, out):
    dice = random.Random(0)
    store.harm = lambda method, path: dice.choice(HARMS) if dice.random() < 0.03 else None
    command(*words(job, "s3://study/in", out), "--workers", 1)
    store.harm = lambda method, path: None
    assert store.harmed and results(out) == undisturbed[job]


@thorough
@pytest.mark.parametrize(
    ("job", "trigger", "kept"),
    [
        ("run", "/counts/c.0", "Counting files"),
        ("run", "/evaluate_block-", "surveying"),
        ("pairs", "/compare-", "Finding ORFs"),
    ],
)
def test_an_outage_costs_a_rerun(job, trigger, kept, undisturbed, command, store, out, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    store.harm = lambda method, path: "503" if store.harmed or trigger in path else None
    arguments = [*words(job, "s3://study/in", out), "--workers", 1]
    assert "object storage" in command(*arguments, fails=True)
    store.harm = lambda method, path: None
    command(*arguments)
    assert results(out) == undisturbed[job]
    assert steps(out)[kept]["skipped"] == steps(out)[kept]["tasks"]


def test_a_cube_grows_and_is_mended(inputs, store, out, tmp_path, monkeypatch):
    def count(folder, *names):
        rows = "".join(f"{name}\t{name}.bam\n" for name in names)
        (folder / "sheet.tsv").write_text("sample\tbam\n" + rows)
        store.seen.clear()
        isoshift.count(folder / "sheet.tsv", inputs / "genes.gtf", folder / "cube.zarr")
        step = steps(folder / "cube.zarr")["Counting files"]
        return step["tasks"] - step["skipped"]

    def place(name, bam):
        for folder in (out, UPath(tmp_path)):
            (folder / f"{name}.bam").write_bytes(bam.read_bytes())

    bams = sorted(inputs.glob("bam/*.bam"))
    monkeypatch.setattr(regions, "SMALLEST_REGION", bams[0].stat().st_size // 3)
    for name, bam in zip("abc", bams, strict=False):
        place(name, bam)
    with threaded_client():
        assert count(out, "a", "b") == 2
        ranges = [
            span for method, path, span, _ in store.seen if (method, path[-4:]) == ("GET", ".bam")
        ]
        assert all(ranges) and len({span.partition("-")[0] for span in ranges}) > 3
        assert count(out, "a", "b", "c") == 1
        place("b", bams[3])
        assert count(out, "a", "b", "c") == 1
        chunk = out / "cube.zarr" / "counts" / "c.0.0"
        for harm in (chunk.unlink, lambda: chunk.write_bytes(chunk.read_bytes()[:-9])):
            harm()
            with pytest.raises(IsoshiftError, match="missing or damaged"):
                read_counts(out / "cube.zarr", 0, 10)
            assert count(out, "a", "b", "c") == 0
        count(tmp_path, "a", "b", "c")
    assert results(out)["counts"] == results(tmp_path)["counts"]


def test_a_second_run_is_refused(out, command):
    with owning(out, "run"):
        assert "in use by another run" in command(*words("run", "s3://study/in", out), fails=True)
        assert "running" in command("status", out)
    assert not locks.claims(out)


def test_wrong_keys_get_one_line(out, command, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another-dummy")
    message = command(*words("run", "s3://study/in", out), fails=True)
    assert "keys" in message and "dummy" not in message
