"""What a tuned model must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Setting: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Fold:
    values: np.ndarray
    """(sample, window), standardised: the samples to fit, and then those only to score."""
    labels: np.ndarray
    """Of the samples to fit, as booleans."""

    @property
    def training(self) -> np.ndarray:
        return self.values[: len(self.labels)]


@dataclass(frozen=True)
class Model:
    grid: Callable[[int], list[Setting]]
    """The settings for this many windows, in the order in which caret breaks ties."""
    fit: Callable[[Fold, list[Setting], np.random.Generator], tuple[np.ndarray, np.ndarray]]
    """Fits all settings at once, so that they can share work.

    Returns (setting, sample) scores, positive for the true label, and the windows' importance
    under the last setting fitted.
    """
    seconds_a_cell: float
    """CPU time to tune it, for each training sample and window. It only sizes the work."""
