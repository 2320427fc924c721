"""What a classifier must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np


@dataclass(frozen=True)
class Fitted:
    margin: Callable[[np.ndarray], np.ndarray]
    """From (sample, feature) values to a score a sample, higher for the positive class."""
    importance: np.ndarray
    """Of each feature, on any scale."""


Fit: TypeAlias = Callable[[np.ndarray, np.ndarray, int], Fitted]
"""Takes standardised (sample, feature) values, 0/1 labels and a seed."""
