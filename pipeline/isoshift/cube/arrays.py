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
import pyarrow as pa
import pyarrow.compute as pc
from numcodecs import blosc
from upath import UPath

from isoshift_cluster.storage import commit
from isoshift_schemas.errors import IsoshiftError

COORDINATE_CHUNK = 2**18
FILL_VALUES = {"b": False, "f": "NaN", "u": 0, "i": -1}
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
    """Write a chunk of numbers, padding its last axis to `width` as zarr asks of the last one."""
    padded = np.zeros((*values.shape[:-1], width), values.dtype)
    padded[..., : values.shape[-1]] = values
    _commit_chunk(array, index, compress(padded, padded.itemsize))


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
    starts = enumerate(range(0, len(values), width))
    if pd.api.types.is_numeric_dtype(values):
        numbers = values.to_numpy()
        dtype, fill_value = numbers.dtype.name, FILL_VALUES[numbers.dtype.kind]
        for index, start in starts:
            write_chunk(path, [index], numbers[start : start + width], width)
    else:
        dtype, fill_value, text = "string", "", pa.table({"text": values})["text"]
        for index, start in starts:
            content = _vlen_utf8(text[start : start + width].combine_chunks(), width)
            _commit_chunk(path, [index], compress(content, 1))
    return describe_array(path, dtype, {dimension: len(values)}, [width], fill_value, {})


def _vlen_utf8(text: pa.Array, width: int) -> bytes:
    """The number of items, then each one's length and bytes. numcodecs needs Python strings."""
    items = text.cast(pa.string()).fill_null("").cast(pa.binary())
    lengths = pc.binary_length(items).view(pa.binary(4)).cast(pa.binary())
    joined = pc.binary_join_element_wise(lengths, items, b"")
    content = joined.buffers()[2][: pc.sum(pc.binary_length(joined)).as_py()]
    return b"".join([width.to_bytes(4, "little"), content, bytes(4 * (width - len(items)))])


def _commit_chunk(array: UPath, index: Sequence[int], content: bytes) -> None:
    commit(_chunk_path(array, index), content + _checksum(content))


def _chunk_path(array: UPath, index: Sequence[int]) -> UPath:
    return array / ".".join(["c", *map(str, index)])


def _checksum(content: bytes) -> bytes:
    return google_crc32c.value(content).to_bytes(4, "little")
