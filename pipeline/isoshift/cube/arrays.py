"""The cube's zarr arrays. A lost or cut chunk is an error, and never passes for data."""

import asyncio
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import zarr
from upath import UPath
from zarr.codecs import BloscCodec, Crc32cCodec
from zarr.storage import FsspecStore, LocalStore, WrapperStore

from isoshift.cube.archives import damaged
from isoshift_cluster.storage import commit, current_guards, guarded, is_local

METADATA = "zarr.json"
FILL_VALUES = {"b": False, "f": np.nan, "i": -1, "T": ""}


def store_at(path: UPath) -> Any:
    if is_local(path):
        return LocalStore(path.path)
    return FsspecStore.from_url(str(path), dict(path.storage_options))


class _CommittingStore(WrapperStore[Any]):
    """Writes as the rest of isoshift does: whole, and only while the run holds its lock."""

    def __init__(self, path: UPath) -> None:
        super().__init__(store_at(path))
        self.path, self.guards = path, current_guards()

    async def set(self, key: str, value: Any) -> None:
        with guarded(*self.guards):
            await asyncio.to_thread(commit, self.path / key, value.as_numpy_array().data)


def create_array(
    path: UPath, kind: Any, sizes: Mapping[str, int], chunk: int, **attributes: Any
) -> Any:
    """Chunks are whole but for the last dimension. An interrupted run's array is kept."""
    if (path / METADATA).exists():
        return open_array(path, writing=True)
    *whole, _ = shape = tuple(sizes.values())
    return zarr.create_array(
        _CommittingStore(path),
        shape=shape,
        dtype=kind,
        chunks=(*whole, max(1, chunk)),
        dimension_names=list(sizes),
        fill_value=FILL_VALUES[np.dtype(kind).kind],
        compressors=[BloscCodec(cname="lz4", shuffle="shuffle"), Crc32cCodec()],
        chunk_key_encoding={"name": "default", "separator": "."},
        attributes=attributes,
        config={"write_empty_chunks": True},
    )


def open_array(path: UPath, writing: bool = False) -> Any:
    try:
        array = zarr.open_array(
            _CommittingStore(path) if writing else store_at(path), mode="r+", zarr_format=3
        )
    except (FileNotFoundError, ValueError) as error:
        raise damaged(path / METADATA) from error
    return array.with_config({"write_empty_chunks": True}) if writing else array


def read_slice(array: Any, path: UPath, start: int, stop: int) -> np.ndarray:
    """Along the last dimension of an array whose fill value is none of its values."""
    if (values := _intact(array, start, stop)) is not None:
        return values
    width = array.chunks[-1]
    chunks = range(start // width, -(-stop // width))
    lost = next(
        (n for n in chunks if _intact(array, n * width, (n + 1) * width) is None), chunks[0]
    )
    raise damaged(path / f"c{'.0' * (array.ndim - 1)}.{lost}")


def _intact(array: Any, start: int, stop: int) -> np.ndarray | None:
    try:
        values = array[..., start:stop]
    except (ValueError, RuntimeError):
        return None
    # A chunk spans the other dimensions, so one row shows which are lost.
    return None if (values[(0,) * (values.ndim - 1)] == array.fill_value).any() else values


def write_column(
    path: UPath, dimension: str, column: pd.Series, chunk: int, **attributes: Any
) -> None:
    is_text = not pd.api.types.is_numeric_dtype(column)
    dtype = np.dtypes.StringDType() if is_text else column.to_numpy().dtype
    chunk = min(chunk, len(column))
    array = create_array(path, dtype, {dimension: len(column)}, chunk, **attributes)
    labels = None
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Each label then becomes a Python string once, and not once a row.
        labels, column = column.cat.categories.to_numpy(object), column.cat.codes
    for start in range(0, len(column), 2**18):
        piece = column.iloc[start : start + 2**18].to_numpy()
        array[start : start + len(piece)] = piece if labels is None else labels[piece]


def write_group(path: UPath, attributes: dict[str, Any] | None = None) -> None:
    """Make a group of the arrays here. Only the root has attributes, and they are written last."""
    store = _CommittingStore(path)
    (path / METADATA).unlink(missing_ok=True)
    zarr.create_group(store)
    if attributes is not None:
        # zarr warns that consolidation is not in its specification, and of each folder of ours.
        with warnings.catch_warnings(action="ignore"):
            zarr.consolidate_metadata(store).update_attributes(attributes)
