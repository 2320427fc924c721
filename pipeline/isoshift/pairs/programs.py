"""The installed programs that `pairs assemble` drives."""

import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from isoshift_schemas.errors import IsoshiftError

# Each program's package, and the names that its executable has in Debian and in Bioconda.
PROGRAMS = {
    "fastp": ("fastp", ["fastp"]),
    "rnaSPAdes": ("spades", ["rnaspades.py", "rnaspades"]),
    "salmon": ("salmon", ["salmon"]),
}
LOG_FILE = "isoshift.log"


def find_programs() -> dict[str, str]:
    found = {
        program: next(filter(None, map(shutil.which, names)), "")
        for program, (_, names) in PROGRAMS.items()
    }
    if missing := [program for program, path in found.items() if not path]:
        packages = " ".join(PROGRAMS[program][0] for program in missing)
        raise IsoshiftError(
            f"not found on PATH: {', '.join(missing)}; install with `apt install {packages}` "
            f"or `conda install -c bioconda {packages}`"
        )
    return found


def run_program(program: str, arguments: Sequence[Any], folder: Path) -> None:
    """Run in `folder`, where its messages go too."""
    log = folder / LOG_FILE
    words = [program, *map(str, arguments)]
    with (
        log.open("wb") as file,
        subprocess.Popen(
            words, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file, process_group=0
        ) as process,
    ):
        try:
            process.wait()
        except BaseException:
            # rnaSPAdes is a script, and would leave its own children running.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        lines = log.read_text(errors="replace").strip().splitlines() or ["no message"]
        reason = next((line for line in lines if "error" in line.lower().split()[:3]), lines[-1])
        raise IsoshiftError(f"{Path(program).name} failed ({reason.strip()[:200]}); see {log}")
