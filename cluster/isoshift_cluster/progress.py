"""Progress: a bar with an estimate on a terminal, plain lines in a log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

log = logging.getLogger("isoshift")

SECONDS_BETWEEN_LINES = 15


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Callable[[], None]]:
    """Yield a function to call each time one of `total` tasks ends."""
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task(label, total=total, completed=done)
            yield lambda: bar.advance(task)
    else:
        yield _LogLines(label, total, done).advance


class _LogLines:
    def __init__(self, label: str, total: int, done: int) -> None:
        self.label, self.total = label, total
        self.done = self.done_before = done
        self.started = self.last_line = time.monotonic()

    def advance(self) -> None:
        self.done += 1
        now = time.monotonic()
        if self.done == self.total:
            log.info("%s: %d/%d in %.1f s", self.label, self.done, self.total, now - self.started)
        elif now - self.last_line >= SECONDS_BETWEEN_LINES:
            self.last_line = now
            pace = (now - self.started) / (self.done - self.done_before)
            left = timedelta(seconds=round(pace * (self.total - self.done)))
            log.info("%s: %d/%d, about %s left", self.label, self.done, self.total, left)
