"""Getting a Dask client."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from distributed import Client, default_client

from isoshift_cluster.local import local_client
from isoshift_schemas.errors import IsoshiftError

KINDS = {"local": local_client}


def connect(cluster: str | None, workers: int | None) -> AbstractContextManager[Client]:
    """The cluster that was named, else the caller's own client, else a local cluster.

    The client is Dask's default one while it is open, so nested stages share it.
    """
    if workers is not None and workers < 1:
        raise IsoshiftError(f"--workers is {workers}; give 1 or more")
    if cluster is None:
        try:
            return nullcontext(default_client())
        except ValueError:
            return local_client(workers)
    if cluster in KINDS:
        return KINDS[cluster](workers)
    if ":" not in cluster:
        raise IsoshiftError(
            f"--cluster {cluster} is unknown; give {', '.join(KINDS)} "
            "or a scheduler's address such as tcp://host:8786"
        )
    return _scheduler_client(cluster)


@contextmanager
def _scheduler_client(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise IsoshiftError(
            f"{address}: no Dask scheduler answers there; start one or correct --cluster"
        ) from error
    with client:
        yield client
