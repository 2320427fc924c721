"""The cube's group `parts`."""

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.cube.arrays import open_array
from isoshift.cube.groups import Group
from isoshift_schemas.cube import PART_BASES, PARTS

GROUP = Group(PARTS, PART_BASES, rows_a_chunk=2**17)
COLUMNS = {"window": np.int64, "start": np.int64, "end": np.int64, "kind": np.int8, "masked": bool}


def write_bases(cube: UPath, start: int, bases: np.ndarray) -> None:
    open_array(GROUP.values_path(cube), writing=True)[:, start : start + bases.shape[1]] = bases


def read(cube: UPath, start: int, stop: int) -> tuple[pd.DataFrame, np.ndarray]:
    rows = GROUP.rows_of(cube, start, stop)
    frame = pd.DataFrame({name: GROUP.read(cube, name, *rows) for name in COLUMNS})
    return frame.astype(COLUMNS), GROUP.read(cube, PART_BASES.name, *rows)
