"""Zarr 3 arrays, a chunk at a time.

The zarr library reads a lost chunk as its fill value and is slow to import on every worker.
Here each chunk is committed whole, and reading a lost or cut one is an error.
"""

import json
from collections.abc import Sequence
from typing import Any

import google_crc32c
import numpy as np
import pandas as pd
from numcodecs import VLenUTF8, blosc
from upath import UPath

from isoshift_cluster.storage import commit
from isoshift_schemas.errors import IsoshiftError

COORDINATE_CHUNK = 2**18
COMPRESSOR, LEVEL = "lz4", 5


def compress(content: Any, item_size: int) -> bytes:
    return blosc.compress(content, COMPRESSOR.encode(), LEVEL, blosc.SHUFFLE, typesize=item_size)


def damaged(path: UPath) -> IsoshiftError:
    return IsoshiftError(
        f"{path}: this part of the cube is missing or damaged; delete it if it is there, "
        "and run the command that made the cube again"
    )


def describe_array(
    path: UPath,
    dtype: str,
    dimensions: dict[str, int],
    chunk: Sequence[int],
    fill_value: Any,
    attributes: dict[str, Any],
) -> dict[str, Any]:
    """Write an array's metadata, and return it."""
    is_text = dtype == "string"
    serializer = {"name": "bytes", "configuration": {"endian": "little"}}
    compressor = {"cname": COMPRESSOR, "clevel": LEVEL, "shuffle": "shuffle", "blocksize": 0}
    compressor["typesize"] = 1 if is_text else np.dtype(dtype).itemsize
    metadata = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": list(dimensions.values()),
        "dimension_names": list(dimensions),
        "data_type": dtype,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": list(chunk)}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "fill_value": fill_value,
        "codecs": [
            {"name": "vlen-utf8", "configuration": {}} if is_text else serializer,
            {"name": "blosc", "configuration": compressor},
            {"name": "crc32c"},
        ],
        "attributes": attributes,
    }
    commit(path / "zarr.json", json.dumps(metadata).encode())
    return metadata


def write_chunk(array: UPath, index: Sequence[int], values: np.ndarray, width: int) -> None:
    """Write one chunk, padding its last axis to `width` as zarr asks of an array's last."""
    is_text = values.dtype == object
    if missing := width - values.shape[-1]:
        padding = np.full((*values.shape[:-1], missing), "" if is_text else 0, values.dtype)
        values = np.concatenate([values, padding], axis=-1)
    values = np.ascontiguousarray(values)
    content = compress(*((VLenUTF8().encode(values), 1) if is_text else (values, values.itemsize)))
    commit(_chunk_path(array, index), content + _checksum(content))


def read_chunk(array: UPath, index: Sequence[int], dtype: str) -> np.ndarray:
    """A chunk of numbers, flat."""
    path = _chunk_path(array, index)
    try:
        stored = path.read_bytes()
    except FileNotFoundError as error:
        raise damaged(path) from error
    content = stored[:-4]
    if not content or _checksum(content) != stored[-4:]:
        raise damaged(path)
    return np.frombuffer(blosc.decompress(content), dtype)


def write_coordinate(path: UPath, dimension: str, values: pd.Series) -> dict[str, Any]:
    """Write a one-dimensional array, and return its metadata."""
    width = min(len(values), COORDINATE_CHUNK)
    for index, start in enumerate(range(0, len(values), width)):
        piece = _plain_array(values.iloc[start : start + width])
        write_chunk(path, [index], piece, width)
    dtype = "string" if piece.dtype == object else piece.dtype.name
    fill_value = {"O": "", "b": False, "f": "NaN", "u": 0, "i": -1}[piece.dtype.kind]
    return describe_array(path, dtype, {dimension: len(values)}, [width], fill_value, {})


def _plain_array(values: pd.Series) -> np.ndarray:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return np.append(values.cat.categories.astype(str).to_numpy(object), "")[values.cat.codes]
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy()
    return values.astype("string").to_numpy(object, na_value="")


def _chunk_path(array: UPath, index: Sequence[int]) -> UPath:
    return array / ".".join(["c", *map(str, index)])


def _checksum(content: bytes) -> bytes:
    return google_crc32c.value(content).to_bytes(4, "little")
