"""Running the outside programs."""

import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def shell(command: str, folder: Path | None = None) -> None:
    """Run a pipeline, and show what it printed only if it fails."""
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", command], cwd=folder, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command}\n{done.stdout[-2000:]}{done.stderr[-2000:]}")


def for_each(work: Callable[[str], None], items: Iterable[str], workers: int) -> None:
    with ProcessPoolExecutor(workers) as pool:
        list(pool.map(work, items))
