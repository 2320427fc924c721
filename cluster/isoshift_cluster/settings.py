"""Dask's settings for the clusters that we start."""

SETTINGS = {
    # Tasks keep nothing in Dask, so pausing or spilling would free nothing.
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.target": False,
    "distributed.worker.profile.enabled": False,
    "distributed.worker.http.routes": [],
    "distributed.scheduler.http.routes": [],
    "distributed.admin.large-graph-warning-threshold": "1GB",
}
THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
ENVIRONMENT = dict.fromkeys([*THREAD_LIMITS, "VECLIB_MAXIMUM_THREADS"], "1")
ENVIRONMENT["PYTHONHASHSEED"] = "6640"
PRIVATE_PORT = "127.0.0.1:0"
"""Dask always opens an HTTP port. Ours serve no page, and are closed to the network."""


def worker_environment() -> dict[str, str]:
    """The same, for a worker that does not inherit this process's settings."""
    own = {key: value for key, value in SETTINGS.items() if ".worker." in key}
    as_variables = {"DASK_" + key.replace(".", "__").upper(): str(own[key]) for key in own}
    return {**ENVIRONMENT, **as_variables}
