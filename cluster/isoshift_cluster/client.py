"""Deciding where tasks run."""

from __future__ import annotations

import logging
import math
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import TYPE_CHECKING

from threadpoolctl import threadpool_limits

from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.resources import default_workers
from isoshift_cluster.signals import unwinding_on_termination
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from distributed import Client

log = logging.getLogger("isoshift")

BRIEF_SECONDS = 3
"""Less work is done in this process before others could have loaded their libraries."""

_outer: ContextVar[Client | None] = ContextVar("outer", default=None)


@contextmanager
def connect(
    cluster: str | None, workers: int | None, cpu_seconds: float = math.inf
) -> Iterator[Client | None]:
    """The client of an outer block, the cluster named, the caller's client, or a local cluster.

    None stands for a local cluster of one, which is this process. `cpu_seconds` is a guess at
    the work, if the caller has one.
    """
    if cluster is None and workers is None and cpu_seconds < BRIEF_SECONDS:
        workers = 1
    with unwinding_on_termination(), _choose(cluster, workers) as client, threadpool_limits(1):
        token = _outer.set(client)
        try:
            yield client
        finally:
            _outer.reset(token)


def _choose(cluster: str | None, workers: int | None) -> AbstractContextManager[Client | None]:
    if _outer.get() is not None:
        return nullcontext(_outer.get())
    if cluster is None and "distributed" in sys.modules:
        from distributed import default_client

        with suppress(ValueError):
            return nullcontext(default_client())
    kind, _, profile = (cluster or "local").partition(":")
    if kind == "slurm":
        from isoshift_cluster.slurm import slurm_client

        return slurm_client(workers, profile or None)
    if kind == "kubernetes":
        from isoshift_cluster.kubernetes import kubernetes_client

        return kubernetes_client(workers, profile or None)
    if (kind == "local") == bool(profile):
        raise IsoshiftError(
            f"--cluster {cluster} is unknown; give local, slurm, kubernetes "
            "or a scheduler's address such as tcp://host:8786"
        )
    if profile:
        return _scheduler_client(f"{kind}:{profile}")
    if (workers := workers or default_workers()) == 1:
        return nullcontext()
    from isoshift_cluster.local import local_client

    return local_client(workers)


@contextmanager
def _scheduler_client(address: str) -> Iterator[Client]:
    from distributed import Client

    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise IsoshiftError(
            f"{without_credentials(address)}: no Dask scheduler answers there; "
            "start one or correct --cluster"
        ) from error
    with client:
        if not client.nthreads():
            log.info("%s has no workers yet; waiting for some", address)
        yield client
