"""The cores and memory that this process may use."""

import os

BYTES_A_WORKER = 2**30


def granted_cores() -> int:
    """Dask's count honours affinity and cgroups; SLURM may grant fewer and enforce neither."""
    from dask.system import CPU_COUNT

    slurm = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return min(CPU_COUNT, int(slurm)) if slurm else CPU_COUNT


def granted_memory() -> int:
    from distributed.system import MEMORY_LIMIT

    megabytes = int(os.environ.get("SLURM_MEM_PER_NODE", 0))
    megabytes = megabytes or int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * granted_cores()
    return min(MEMORY_LIMIT, megabytes * 2**20) if megabytes else MEMORY_LIMIT


def default_workers() -> int:
    return max(1, min(granted_cores(), granted_memory() // BYTES_A_WORKER))
