"""The `isoshift` command, and the boundary that turns expected errors into one line."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Any, NoReturn

import click

from isoshift.api import (
    assembling,
    comparing,
    counting,
    denovo,
    exporting,
    pairs,
    results,
    simulation,
    usage,
)
from isoshift.cli.commands import FunctionCommand
from isoshift.cli.status import status
from isoshift_cluster.credentials import without_credentials
from isoshift_schemas import __version__
from isoshift_schemas.errors import IsoshiftError


def _sweep_text(table: Any) -> str:
    shown = table.drop(columns="results")
    return shown.to_string(index=False, na_rep="", float_format="{:.3g}".format)


PAIRS_COMMANDS = [
    *map(FunctionCommand, (pairs.classify, assembling.assemble, pairs.label)),
    FunctionCommand(pairs.train, "labelled", out="FILE"),
    FunctionCommand(
        pairs.evaluate, "labelled", show=lambda t: t.to_string(index=False, float_format="%.4f")
    ),
]
COMMANDS = [
    FunctionCommand(simulation.demo, show=lambda demo: demo.narrate()),
    FunctionCommand(usage.run),
    FunctionCommand(denovo.denovo),
    FunctionCommand(counting.windows, needs=["out"], out="BED"),
    FunctionCommand(counting.count, call=counting.count_cube, out="CUBE"),
    FunctionCommand(counting.import_, "tables", call=counting.import_cube, out="CUBE"),
    FunctionCommand(usage.test, "cube"),
    FunctionCommand(results.report, "results"),
    FunctionCommand(results.plot, "results", "gene", show=str, out="FILE"),
    FunctionCommand(exporting.export, "results", show=str),
    FunctionCommand(comparing.compare, "sources", transcripts="FILE"),
    FunctionCommand(comparing.enrich, "sources"),
    FunctionCommand(comparing.sweep, show=_sweep_text),
    status,
    FunctionCommand(simulation.simulate),
    click.Group("pairs", PAIRS_COMMANDS, help=pairs.__doc__),
]


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=COMMANDS,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="isoshift %(version)s")
def isoshift() -> None:
    """Find differential isoform usage, and tell paralogs from isoforms, in RNA-seq.

    Start with: isoshift demo --out demo
    """


def main() -> None:
    log = logging.getLogger("isoshift")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # A scheduler ends a job with SIGTERM; unwinding as for Ctrl-C shuts the cluster down.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Collecting the libraries' objects would add a quarter second.
    try:
        isoshift.main(prog_name="isoshift", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        _fail("interrupted; run the same command to go on from here", 130)
    except IsoshiftError as error:
        _fail(str(error))
    except Exception as error:
        from isoshift_cluster.storage import storage_problem

        if (problem := storage_problem(error)) is None:
            raise
        _fail(problem)


def _fail(message: str, code: int = 1) -> NoReturn:
    line = without_credentials(" ".join(message.splitlines()))
    click.echo(f"isoshift: error: {line}", err=True)
    sys.exit(code)
