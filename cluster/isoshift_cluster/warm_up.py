"""Importing this pays numba's start-up, in a process that would otherwise wait for work."""

from isoshift_cluster.kernels import kernel


@kernel()
def _nothing() -> None:
    pass


_nothing()
