"""The installed programs that assemble and map reads."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from isoshift_schemas.errors import IsoshiftError

# Each program's package in Debian and in Bioconda, and the names that its executable has there.
PROGRAMS = {
    "fastp": ("fastp", "fastp", ["fastp"]),
    "rnaSPAdes": ("spades", "spades", ["rnaspades.py", "rnaspades"]),
    "Trinity": ("trinityrnaseq", "trinity", ["Trinity"]),
    "minimap2": ("minimap2", "minimap2", ["minimap2"]),
}
LOG_FILE = "isoshift.log"
_ERROR = re.compile(r"(?i)\W*error\b")


def find_programs(*programs: str) -> dict[str, str]:
    found = {
        program: next(filter(None, map(shutil.which, PROGRAMS[program][2])), "")
        for program in programs
    }
    if missing := [program for program, path in found.items() if not path]:
        debian = " ".join(PROGRAMS[name][0] for name in missing)
        bioconda = " ".join(PROGRAMS[name][1] for name in missing)
        raise IsoshiftError(
            f"not found on PATH: {', '.join(missing)}; install with `apt install {debian}` "
            f"or `conda install -c bioconda {bioconda}`"
        )
    return found


def run_program(program: str, arguments: Sequence[Any], folder: Path, kept: bool = True) -> None:
    """Run in `folder`, where its messages go too. A failure points there if it is `kept`."""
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
            # The assemblers are scripts, and would leave their own children running.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode == -signal.SIGKILL:
        raise IsoshiftError(
            f"{Path(program).name} was killed, most often for lack of memory; "
            "run the same command with fewer --workers or more memory"
        )
    if process.returncode:
        lines = log.read_text(errors="replace").strip().splitlines() or ["no message"]
        reason = next(filter(_ERROR.match, lines), lines[-1])
        remedy = f"see {log}" if kept else "check it and the room in TMPDIR, and run again"
        raise IsoshiftError(f"{Path(program).name} failed ({reason.strip()[:200]}); {remedy}")
