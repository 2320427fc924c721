"""Starting servers and commands, and waiting on them."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster

from isoshift_cluster.settings import SETTINGS

SERVERS = Path(__file__).parent / "servers"
ISOSHIFT = [sys.executable, "-m", "isoshift"]
THOROUGH = bool(os.environ.get("ISOSHIFT_THOROUGH"))
thorough = pytest.mark.skipif(not THOROUGH, reason="ISOSHIFT_THOROUGH is not set")


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return value


@contextmanager
def background(words, log, **settings):
    """A process in a group of its own, all of which ends with the block."""
    with open(log, "w") as file:
        process = subprocess.Popen(
            list(map(str, words)),
            stdout=file,
            stderr=file,
            start_new_session=True,
            # A shell's background jobs ignore Ctrl-C, and hand that on to their children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **settings,
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def output_of(*words, **settings):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, **settings).stdout


@contextmanager
def threaded_client():
    """A real scheduler and one worker in this process, where patches reach the tasks."""
    private = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        dask.config.set(SETTINGS),
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            processes=False,
            host="127.0.0.1",
            protocol="tls://",
            security=True,
            **private,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client
