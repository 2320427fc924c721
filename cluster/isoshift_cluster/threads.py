"""One BLAS and OpenMP thread a task, since Dask already gives each core a task."""

from functools import cache

from threadpoolctl import threadpool_limits

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
"""The environment for workers that we start."""


@cache
def use_one_thread() -> None:
    """Limit a worker that somebody else started."""
    threadpool_limits(1)
