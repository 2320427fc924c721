"""A cluster on this machine."""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import dask
from distributed import Client, LocalCluster, Security

from isoshift_cluster.settings import PRIVATE_PORT, SETTINGS
from isoshift_cluster.worker_server import worker_server
from isoshift_schemas.errors import IsoshiftError

_keys = cache(Security.temporary)


@contextmanager
def local_client(workers: int) -> Iterator[Client]:
    """The scheduler is in this process. Tasks may be submitted before the workers arrive."""
    with ExitStack() as stack:
        server = stack.enter_context(worker_server())
        stack.enter_context(dask.config.set(SETTINGS))
        # Other users of a shared node reach loopback too, and workers run what they are sent.
        security = _keys()
        cluster = LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            protocol="tls://",
            security=security,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": PRIVATE_PORT},
            silence_logs=logging.CRITICAL,
        )
        client = stack.enter_context(Client(stack.enter_context(cluster)))
        names = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")
        keys = {name: getattr(security, name) for name in names}
        order = {"address": cluster.scheduler_address, "workers": workers, "keys": keys}
        assert server.stdin is not None
        with suppress(BrokenPipeError):
            server.stdin.write(json.dumps(order).encode() + b"\n")

        def close_when_workers_are_gone() -> None:
            server.wait()
            client.close()

        watcher = threading.Thread(target=close_when_workers_are_gone, daemon=True)
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(server.terminate)
        try:
            yield client
        except Exception as error:
            if server.returncode is None:
                raise
            raise IsoshiftError(
                "the local workers ended; run the same command again, or with --workers 1"
            ) from error
