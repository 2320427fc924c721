"""The cube's group `junctions`."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import pandas as pd
import scipy
from upath import UPath

from isoshift.cube.arrays import open_array, read_slice
from isoshift.cube.groups import Group
from isoshift_schemas.cube import JUNCTION_COUNTS, JUNCTIONS

GROUP = Group(JUNCTIONS, JUNCTION_COUNTS, rows_a_chunk=2**14)
COLUMNS = {"gene_id": str, "start": np.int64, "end": np.int64, "annotated": bool}


def write_counts(cube: UPath, start: int, counts: scipy.sparse.csc_array) -> None:
    """A chunk at a time, since most of a large study's cells are zero."""
    array = open_array(GROUP.values_path(cube), writing=True)
    if (stop := start + counts.shape[1]) > array.shape[1]:
        array.resize((array.shape[0], stop))
    width = array.chunks[1]
    for offset in range(start - start % width, stop, width):
        first, last = max(start, offset), min(stop, offset + width)
        array[:, first:last] = counts[:, first - start : last - start].toarray(order="C")


def write_rows(cube: UPath, rows: pd.DataFrame, windows: pd.DataFrame, samples: pd.Series) -> None:
    """`rows` has start, end, annotated and `window`: the first window of the junction's gene."""
    genes = windows[["gene_id", "chrom", "strand"]].iloc[rows["window"]].reset_index(drop=True)
    GROUP.write_rows(cube, rows.assign(**genes), len(windows), samples)


def read(cube: UPath, start: int, stop: int) -> tuple[pd.DataFrame, scipy.sparse.csc_array]:
    first, last = GROUP.rows_of(cube, start, stop)
    frame = pd.DataFrame({name: GROUP.read(cube, name, first, last).tolist() for name in COLUMNS})
    array = open_array(path := GROUP.values_path(cube))
    bounds = [first, *range(first - first % array.chunks[1], last, array.chunks[1])[1:], last]
    pieces = [_sparse(read_slice(array, path, *pair)) for pair in pairwise(bounds)]
    return frame.astype(COLUMNS), scipy.sparse.hstack(pieces, format="csc")


def _sparse(counts: np.ndarray) -> scipy.sparse.csc_array:
    """Several times quicker than scipy's own search for the cells that are not zero."""
    cells = np.flatnonzero(counts.ravel() != 0)
    places = np.divmod(cells, max(1, counts.shape[1]))
    return scipy.sparse.csc_array((counts.ravel()[cells], places), shape=counts.shape)
