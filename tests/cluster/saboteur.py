"""A Dask preload: each time a file of a new kind is about to be committed, harm the worker.

SABOTAGE is `kill` or `stall`, then a folder that remembers which kinds have had their turn.
"""

import os
import signal
import time
from pathlib import Path

KINDS = ("/tallies/", "/evaluate_block-", "/partition-")


def dask_setup(worker):
    harm, _, memory = os.environ["SABOTAGE"].partition(":")
    real = os.replace

    def replace(source, target):
        for kind in KINDS:
            if kind in str(target):
                try:
                    Path(memory, kind.strip("/-") + ".harmed").touch(exist_ok=False)
                except FileExistsError:
                    continue
                os.kill(os.getpid(), signal.SIGKILL) if harm == "kill" else time.sleep(3600)
        real(source, target)

    os.replace = replace


def environment(harm, memory):
    return {"SABOTAGE": f"{harm}:{memory}", "DASK_DISTRIBUTED__WORKER__PRELOAD": repr([__file__])}


def harmed(memory):
    return len(list(memory.glob("*.harmed")))


if __name__ == "__main__":  # A command with one worker is that worker.
    from isoshift.cli.main import main

    dask_setup(None)
    main()
