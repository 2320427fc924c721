"""How numba compiles our kernels."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from numba import njit

log = logging.getLogger("isoshift")


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function that releases the GIL, and keep the result if any folder allows it."""

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return njit(function, cache=True, nogil=True, **options)
        except RuntimeError:  # Both the install and the home folder are read-only.
            _advise()
            return njit(function, nogil=True, **options)

    return compiled


@cache
def _advise() -> None:
    log.info("compiled code cannot be kept; to start faster, set NUMBA_CACHE_DIR to a folder")
