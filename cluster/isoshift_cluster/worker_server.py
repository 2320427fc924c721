"""The process that loads the workers' libraries once, forks them and replaces those that die.

It can start before the caller has loaded its own libraries, or knows whether it needs a cluster.
Being a program of its own, it never runs the caller's script again, as multiprocessing would.
"""

import asyncio
import gc
import importlib
import json
import logging
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

from isoshift_cluster.settings import PRIVATE_PORT, worker_environment

Server = subprocess.Popen[bytes]
_expected: ContextVar[tuple[Sequence[str], Server | None]] = ContextVar(
    "expected", default=((), None)
)


@contextmanager
def expecting_workers(modules: Sequence[str], start: bool) -> Iterator[None]:
    """Name the modules that any local workers will need, and perhaps `start` loading them."""
    with _running(modules) if start else nullcontext() as server:
        token = _expected.set((modules, server))
        try:
            yield
        finally:
            _expected.reset(token)


def worker_server() -> AbstractContextManager[Server]:
    """A server that waits for its order: the one that was started early, if it is free."""
    modules, early = _expected.get()
    return nullcontext(early) if early and early.returncode is None else _running(modules)


@contextmanager
def _running(modules: Sequence[str]) -> Iterator[Server]:
    # It is to find what this process finds, and nothing else in the working directory.
    environment = os.environ | worker_environment() | {"PYTHONPATH": os.pathsep.join(sys.path)}
    words = [sys.executable, "-P", "-m", __name__, *modules]
    # In a session of its own, since Ctrl-C would make each worker print a traceback.
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, bufsize=0, env=environment, start_new_session=True
    ) as server:
        try:
            yield server
        finally:
            server.terminate()


def _serve(modules: Sequence[str]) -> None:
    for name in ("distributed", *modules):
        importlib.import_module(name)
        if multiprocessing.connection.wait([sys.stdin.fileno()], timeout=0):
            break  # The order has come, and the workers may never need the rest.
    gc.freeze()
    order = json.loads(sys.stdin.readline() or sys.exit())
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    # On macOS, forking is not safe once system libraries have loaded.
    context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    with tempfile.TemporaryDirectory(prefix="isoshift-") as scratch:
        workers: list[Any] = []
        try:
            # A worker that was killed, as for its memory, is replaced. One that gave up is not.
            while all((worker.exitcode or 0) < 0 or worker.is_alive() for worker in workers):
                workers = [worker for worker in workers if worker.is_alive()]
                while len(workers) < order["workers"]:
                    worker = context.Process(target=_work, args=(order, scratch))
                    worker.start()
                    workers.append(worker)
                watched = [sys.stdin.fileno(), *(worker.sentinel for worker in workers)]
                ready = multiprocessing.connection.wait(watched)
                if watched[0] in ready:
                    return  # The caller was killed.
                next(worker for worker in workers if worker.sentinel in ready).join()
        finally:
            for worker in workers:
                worker.kill()
                worker.join()


def _work(order: dict[str, Any], scratch: str) -> None:
    from distributed import Security, Worker

    async def run() -> None:
        async with Worker(
            order["address"],
            nthreads=1,
            host="127.0.0.1",
            security=Security(require_encryption=True, **order["keys"]),
            memory_limit=0,
            dashboard_address=PRIVATE_PORT,
            death_timeout=60,
        ) as worker:
            await worker.finished()

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    logging.disable()
    tempfile.tempdir = scratch
    asyncio.run(run())


if __name__ == "__main__":
    _serve(sys.argv[1:])
    os._exit(0)  # Unloading the libraries would keep the caller waiting.
