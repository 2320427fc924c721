"""Ending in order when the process is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """By default these signals end Python on the spot, with jobs queued and locks held."""
    on_main = threading.current_thread() is threading.main_thread()
    taken = [each for each in ENDINGS if on_main and signal.getsignal(each) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


def _unwind(number: int, _: Any) -> None:
    raise SystemExit(128 + number)
