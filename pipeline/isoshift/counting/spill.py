"""Counts that wait on disk while import reads its tables, so that memory holds only labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.sample_sheet import refuse_too_many_samples
from isoshift_schemas.errors import IsoshiftError

CELLS_A_BLOCK = 2**22


@dataclass(frozen=True)
class SpilledCounts:
    """All the tables as one."""

    samples: list[str]
    features: pd.DataFrame
    """Its index numbers the rows for `read`."""
    read: Callable[[np.ndarray], np.ndarray]
    """Some rows' counts, as (sample, row)."""


class Spill:
    """Matrices of 32-bit integers in one file."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.places: list[tuple[int, tuple[int, ...]]] = []
        self.cells = np.zeros(0, np.int32)

    def add(self, values: np.ndarray) -> int:
        """Returns the number under which to get them back."""
        self.places.append((self.file.seek(0, 2) // 4, values.shape))
        self.file.write(np.ascontiguousarray(values, np.int32).data)
        return len(self.places) - 1

    def load(self, number: int) -> np.ndarray:
        """A copy, which leaves nothing in memory once it is dropped."""
        first, shape = self.places[number]
        self.file.seek(4 * first)
        return np.frombuffer(self.file.read(4 * shape[0] * shape[1]), np.int32).reshape(shape)

    def view(self, number: int) -> np.ndarray:
        """For reading a small part at a time."""
        first, shape = self.places[number]
        last = first + shape[0] * shape[1]
        if last > len(self.cells):
            self.file.flush()
            self.cells = np.asarray(np.memmap(self.file, np.int32, "r"))
        return self.cells[first:last].reshape(shape)


def distinct_samples(tables: list[tuple[UPath, tuple[str, ...]]]) -> list[str]:
    """The samples of these tables, of which no two may share one."""
    owners: dict[str, UPath] = {}
    for path, samples in tables:
        for sample in samples:
            if sample in owners:
                raise IsoshiftError(
                    f"{path}: sample {sample!r} is in {owners[sample]} too; rename one"
                )
            owners[sample] = path
    refuse_too_many_samples(len(owners), tables[0][0])
    return list(owners)
