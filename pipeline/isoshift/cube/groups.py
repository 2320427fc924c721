"""A group of the cube with rows of its own, which are in the order of their genes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.cube.arrays import create_array, open_array, read_slice, write_column, write_group
from isoshift_schemas.cube import OFFSETS, Variable
from isoshift_schemas.tables import Table

OFFSETS_A_CHUNK = 2**18


@dataclass(frozen=True)
class Group:
    table: Table
    values: Variable
    rows_a_chunk: int

    @property
    def name(self) -> str:
        return self.table.file_name

    @property
    def dimension(self) -> str:
        return self.values.dimensions.split()[-1]

    def values_path(self, cube: UPath) -> UPath:
        return cube / self.name / self.values.name

    def create_values(self, cube: UPath, samples: int, rows: int, chunk: int) -> Any:
        return create_array(
            self.values_path(cube),
            self.values.dtype,
            {"sample": samples, self.dimension: rows},
            chunk,
            coordinates=" ".join(column.name for column in self.table.columns),
            description=self.values.meaning,
        )

    def write_rows(self, cube: UPath, rows: pd.DataFrame, windows: int, samples: pd.Series) -> None:
        """`rows` has the table's columns and `window`: the first window of the row's gene."""
        group = cube / self.name
        for column in self.table.columns:
            values, attributes = rows[column.name], {}
            if column.kind == "boolean":
                # As a number it has room for a fill value, and xarray still shows true or false.
                values, attributes = values.astype(np.int8), {"dtype": "bool"}
            write_column(
                group / column.name, self.dimension, values, self.rows_a_chunk, **attributes
            )
        offsets = pd.Series(np.bincount(rows["window"] + 1, minlength=windows + 1).cumsum())
        write_column(group / OFFSETS.name, OFFSETS.dimensions, offsets, OFFSETS_A_CHUNK)
        write_column(group / "sample", "sample", samples, len(samples))
        write_group(group)

    def rows_of(self, cube: UPath, start: int, stop: int) -> tuple[int, int]:
        """The range of rows of the genes that begin in windows start:stop."""
        offsets = self.read(cube, OFFSETS.name, start, stop + 1)
        return (int(offsets[0]), int(offsets[-1])) if len(offsets) else (0, 0)

    def read(self, cube: UPath, name: str, first: int, last: int) -> np.ndarray:
        path = cube / self.name / name
        return read_slice(open_array(path), path, first, last)
