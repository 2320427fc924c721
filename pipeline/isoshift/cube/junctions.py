"""The cube's group `junctions`. Its rows are in the order of their genes."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
import scipy
from upath import UPath

from isoshift.cube.arrays import create_array, open_array, read_slice, write_column, write_group
from isoshift_schemas.cube import JUNCTION_COUNTS, JUNCTION_OFFSETS, JUNCTIONS

GROUP = JUNCTIONS.file_name
COLUMNS = {"gene_id": str, "start": np.int64, "end": np.int64, "annotated": bool}
ROWS_A_CHUNK = 2**14


def create_counts(cube: UPath, samples: int, junctions: int, chunk: int) -> None:
    coordinates = " ".join(column.name for column in JUNCTIONS.columns)
    create_array(
        cube / GROUP / JUNCTION_COUNTS.name,
        JUNCTION_COUNTS.dtype,
        {"sample": samples, "junction": junctions},
        chunk,
        coordinates=coordinates,
        description=JUNCTION_COUNTS.meaning,
    )


def write_counts(cube: UPath, start: int, counts: scipy.sparse.csc_array) -> None:
    """A chunk at a time, since most of a large study's cells are zero."""
    array = open_array(cube / GROUP / JUNCTION_COUNTS.name, writing=True)
    if (stop := start + counts.shape[1]) > array.shape[1]:
        array.resize((array.shape[0], stop))
    width = array.chunks[1]
    for offset in range(start - start % width, stop, width):
        first, last = max(start, offset), min(stop, offset + width)
        array[:, first:last] = counts[:, first - start : last - start].toarray(order="C")


def write_rows(cube: UPath, rows: pd.DataFrame, windows: pd.DataFrame, samples: pd.Series) -> None:
    """`rows` has start, end, annotated and `window`: the first window of the junction's gene."""
    group = cube / GROUP
    genes = windows[["gene_id", "chrom", "strand"]].iloc[rows["window"]].reset_index(drop=True)
    for name, column in (*genes.items(), *rows[["start", "end"]].items()):
        write_column(group / str(name), "junction", column, ROWS_A_CHUNK)
    # As a number it has room for a fill value, and xarray still shows it as true or false.
    annotated = rows["annotated"].astype(np.int8)
    write_column(group / "annotated", "junction", annotated, ROWS_A_CHUNK, dtype="bool")
    offsets = pd.Series(np.searchsorted(rows["window"], np.arange(len(windows) + 1)))
    write_column(group / JUNCTION_OFFSETS.name, "window_bound", offsets, 16 * ROWS_A_CHUNK)
    write_column(group / "sample", "sample", samples, len(samples))
    write_group(group)


def read(cube: UPath, start: int, stop: int) -> tuple[pd.DataFrame, scipy.sparse.csc_array]:
    def column(name: str, first: int, last: int) -> np.ndarray:
        return read_slice(open_array(cube / GROUP / name), cube / GROUP / name, first, last)

    offsets = column(JUNCTION_OFFSETS.name, start, stop + 1)
    first, last = (int(offsets[0]), int(offsets[-1])) if len(offsets) else (0, 0)
    frame = pd.DataFrame({name: column(name, first, last).tolist() for name in COLUMNS})
    array = open_array(path := cube / GROUP / JUNCTION_COUNTS.name)
    bounds = [first, *range(first - first % array.chunks[1], last, array.chunks[1])[1:], last]
    pieces = [_sparse(read_slice(array, path, *pair)) for pair in pairwise(bounds)]
    return frame.astype(COLUMNS), scipy.sparse.hstack(pieces, format="csc")


def _sparse(counts: np.ndarray) -> scipy.sparse.csc_array:
    """Several times quicker than scipy's own search for the cells that are not zero."""
    cells = np.flatnonzero(counts.ravel() != 0)
    places = np.divmod(cells, max(1, counts.shape[1]))
    return scipy.sparse.csc_array((counts.ravel()[cells], places), shape=counts.shape)
