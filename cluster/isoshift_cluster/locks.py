"""One run at a time on an output, on any storage that lists what was just written.

A run writes a claim under a name of its own, and holds the folder if it then sees no other
claim. That needs no rename, no conditional write and no lock service.
"""

import json
import os
import random
import socket
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil
from upath import UPath

from isoshift_cluster.storage import commit, list_names
from isoshift_schemas.errors import IsoshiftError

PREFIX = ".isoshift-lock-"
ATTEMPTS = 10
SILENT_SECONDS = 20.0
"""A run on another machine that shows no sign of life for this long has been killed."""
GRACE_SECONDS = 1.0
"""Time for a rival that started at the same moment to step back."""
TRUSTED_SECONDS = 0.5


class Lock:
    """A claim on a folder. As a guard of writes, it stops a run that has lost the folder."""

    def __init__(self, folder: UPath) -> None:
        self.folder = folder
        self.claim = folder / f"{PREFIX}{uuid.uuid4().hex[:12]}"
        self._seen = 0.0

    def acquire(self, pulse: Callable[[], float | None]) -> None:
        """`pulse` gives the time of the holder's last sign of life."""
        for attempt in range(ATTEMPTS):
            for claim in claims(self.folder):
                _outlast(claim, pulse)
            commit(self.claim, json.dumps(this_process()).encode())
            if [claim.name for claim in claims(self.folder)] == [self.claim.name]:
                return
            self.release()
            time.sleep(random.SystemRandom().uniform(0, 0.1 * (attempt + 1)))
        raise IsoshiftError(f"{self.folder}: other runs keep claiming it; start only one")

    def release(self) -> None:
        _remove(self.claim)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_seen": 0.0}  # A worker must see the claim for itself.

    def __call__(self) -> None:
        if abs(time.time() - self._seen) > TRUSTED_SECONDS:
            if not self.claim.exists():
                raise IsoshiftError(
                    f"{self.folder}: another run has taken it over, or {socket.gethostname()} "
                    "cannot see it; run one command at a time, on storage that all workers share"
                )
            self._seen = time.time()


def claims(folder: UPath) -> list[UPath]:
    return [folder / name for name in list_names(folder) if name.startswith(PREFIX)]


def this_process() -> dict[str, Any]:
    return {
        "host": socket.gethostname(),
        "process_space": _process_space(),
        "pid": os.getpid(),
        "born": psutil.Process().create_time(),
    }


def is_alive(process: dict[str, Any]) -> bool | None:
    """None if this machine cannot tell."""
    here = (socket.gethostname(), _process_space())
    if (process.get("host"), process.get("process_space")) != here:
        return None
    if not psutil.pid_exists(process["pid"]):
        return False
    with suppress(psutil.Error):
        found = psutil.Process(process["pid"])
        if abs(found.create_time() - process["born"]) < 1:
            return found.status() != psutil.STATUS_ZOMBIE
    return None


def _process_space() -> str:
    """Containers may share a host's name and not its process ids."""
    try:
        return os.readlink("/proc/self/ns/pid")
    except OSError:
        return ""


def _outlast(claim: UPath, pulse: Callable[[], float | None]) -> None:
    """Remove a dead run's claim, and refuse a live one's."""
    try:
        holder = json.loads(claim.read_bytes())
    except FileNotFoundError:
        return
    except ValueError:
        holder = {}
    alive, before, started = is_alive(holder), pulse(), time.monotonic()
    # The clocks of two machines may differ, so within minutes only a change in the pulse counts.
    if alive is None and before and time.time() - max(before, holder.get("born", 0)) > 600:
        alive = False
    while alive is not False and claim.exists():
        waited = time.monotonic() - started
        if waited > GRACE_SECONDS and (alive or pulse() != before):
            raise IsoshiftError(
                f"{claim.parent}: in use by another run (process {holder.get('pid')} on "
                f"{holder.get('host')}); wait for it to end, or give another --out"
            )
        if waited > SILENT_SECONDS:
            break
        time.sleep(0.25)
    _remove(claim)


def _remove(claim: UPath) -> None:
    with suppress(FileNotFoundError):
        claim.fs.rm_file(claim.path)
