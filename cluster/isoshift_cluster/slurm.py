"""Workers in SLURM jobs. dask-jobqueue gives the scheduler and each job's script."""

import logging
import os
import shlex
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import dask
from dask.utils import parse_bytes
from distributed import Client, Security

from isoshift_cluster.fleets import tended
from isoshift_cluster.profiles import configured, require_extra, whole_number
from isoshift_cluster.settings import PRIVATE_PORT, SETTINGS, worker_environment
from isoshift_cluster.slurm_jobs import SlurmJobs, walltime_seconds
from isoshift_schemas.errors import IsoshiftError

DEFAULT_MOST_JOBS = 32
DEFAULT_GIB_A_CORE = 3
LEAST_BYTES_A_CORE = 2**28


@contextmanager
def slurm_client(workers: int | None, profile: str | None = None) -> Iterator[Client]:
    require_extra("dask_jobqueue", "slurm")
    from dask_jobqueue import SLURMCluster

    with ExitStack() as stack:
        settings = stack.enter_context(configured("jobqueue.slurm", profile, ["maximum-jobs"]))
        stack.enter_context(dask.config.set(SETTINGS))
        shared = os.path.expandvars(settings.get("shared-temp-directory") or ".")
        private = stack.enter_context(
            tempfile.TemporaryDirectory(prefix=".isoshift-jobs-", dir=Path(shared).expanduser())
        )
        options = cluster_options(settings, workers)
        options["security"] = _keys_in(Path(private))
        most_jobs = whole_number(settings, "maximum-jobs", workers or DEFAULT_MOST_JOBS)
        if workers:
            most_jobs = min(most_jobs, workers // options["cores"])
        try:
            with warnings.catch_warnings(action="ignore", category=FutureWarning):
                cluster = stack.enter_context(SLURMCluster(**options))
        except (ValueError, TypeError, RuntimeError) as error:
            raise IsoshiftError(f"the SLURM profile is unusable: {error}") from error
        client = stack.enter_context(Client(cluster))

        def script(name: str) -> str:
            address = cluster.scheduler.contact_address or cluster.scheduler_address
            return cluster.job_cls(address, name=name, **cluster.new_spec["options"]).job_script()

        logs = Path(settings.get("log-directory") or private).expanduser().absolute()
        jobs = SlurmJobs(script, options["cores"], most_jobs, logs)
        jobs.check()
        stack.callback(jobs.cancel_all)
        stack.enter_context(tended(client, jobs))
        yield client


def cluster_options(settings: dict[str, Any], workers: int | None) -> dict[str, Any]:
    """What we settle ourselves. dask-jobqueue takes the rest from its configuration."""
    asked = whole_number(settings, "cores", 1)
    cores = min(asked, workers or asked)
    memory = _bytes(settings.get("memory") or f"{DEFAULT_GIB_A_CORE * asked}GiB") * cores // asked
    if memory < cores * LEAST_BYTES_A_CORE:
        raise IsoshiftError(
            f"the cluster's memory is {settings['memory']!r}, for {asked} cores; "
            "give a whole job's memory with its unit, such as 16GiB"
        )
    arguments = ["--no-dashboard", "--dashboard-address", PRIVATE_PORT]
    if seconds := walltime_seconds(settings["walltime"]):
        # The lifetime counts from when Python has loaded, and a busy worker takes 30 s to close.
        margin = min(300, max(60, seconds // 10), seconds // 2)
        arguments += ["--lifetime", f"{seconds - margin}s", "--lifetime-stagger", "0s"]
    exports = [
        f"export {name}={shlex.quote(value)}" for name, value in worker_environment().items()
    ]
    return {
        "cores": cores,
        "processes": cores,
        "memory": str(memory),
        "scheduler_options": {
            "dashboard": False,
            "dashboard_address": PRIVATE_PORT,
            **(settings.get("scheduler-options") or {}),
        },
        "silence_logs": logging.CRITICAL,
        "job_script_prologue": [*_lines(settings, "job-script-prologue"), *exports],
        "job_extra_directives": _lines(settings, "job-extra-directives"),
        "worker_extra_args": [*arguments, *_lines(settings, "worker-extra-args")],
    }


def _keys_in(folder: Path) -> Security:
    """Other users reach a login node's ports, and workers run what they are sent."""
    made = Security.temporary()
    key, certificate = folder.absolute() / "key.pem", folder.absolute() / "certificate.pem"
    key.touch(0o600)
    key.write_text(made.tls_worker_key)
    certificate.write_text(made.tls_worker_cert)
    files = {"tls_ca_file": str(certificate)}
    for role in ("client", "scheduler", "worker"):
        files |= {f"tls_{role}_key": str(key), f"tls_{role}_cert": str(certificate)}
    return Security(require_encryption=True, **files)


def _lines(settings: dict[str, Any], key: str) -> list[str]:
    value = settings.get(key) or []
    return [value] if isinstance(value, str) else list(map(str, value))


def _bytes(memory: Any) -> int:
    try:
        return parse_bytes(memory)
    except ValueError as error:
        raise IsoshiftError(f"the cluster's memory is {memory!r}; write it like 16GiB") from error
