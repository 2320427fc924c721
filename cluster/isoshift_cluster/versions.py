"""Refusing a cluster whose isoshift is not this one, since its results could differ."""

from typing import TYPE_CHECKING

from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from distributed import Client


def check_versions(client: "Client | None") -> None:
    if client is None:
        return
    from distributed import LocalCluster

    if isinstance(client.cluster, LocalCluster):
        return

    # Nested, so that it travels by value to a process that lacks this package.
    def installed() -> str | None:
        try:
            import isoshift_schemas
        except ImportError:
            return None
        return isoshift_schemas.__version__

    require_same("the scheduler", client.run_on_scheduler(installed), __version__)
    for address, version in client.run(installed, on_error="ignore").items():
        require_same(f"worker {address}", version, __version__)


def require_same(who: str, theirs: str | None, ours: str) -> None:
    if theirs != ours:
        found = f"isoshift {theirs}" if theirs else "no isoshift"
        raise IsoshiftError(f"{who} has {found}, but this is {ours}; install {ours} there")
