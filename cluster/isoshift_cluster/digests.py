"""Short names for the content of files and values."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np
from upath import UPath

from isoshift_cluster.storage import file_details, is_local

WHOLE_FILE_BYTES = 2**26
END_BYTES = 2**18


def fingerprint(path: UPath) -> str:
    """A digest of a file's content.

    Of a remote file or one over 64 MiB: of its size, and its entity tag or else its date and ends.
    """
    details, hasher = file_details(path), hashlib.sha256()
    size = details["size"] or 0
    if is_local(path) and size <= WHOLE_FILE_BYTES:
        with path.open("rb") as file:
            while block := file.read(END_BYTES):
                hasher.update(block)
    elif tag := details.get("ETag") or details.get("etag"):
        hasher.update(f"{size} {tag}".encode())
    else:
        hasher.update(f"{size} {path.stat().st_mtime}".encode())
        for start in (0, max(0, size - END_BYTES)):
            hasher.update(
                path.fs.cat_file(path.path, start=start, end=min(size, start + END_BYTES))
            )
    return hasher.hexdigest()[:32]


def fingerprints(*paths: UPath) -> dict[str, str]:
    return {str(path): fingerprint(path) for path in paths}


def digest(*values: Any) -> str:
    """A short name for plain values, arrays, data frames and dataclasses of them."""
    text = json.dumps(values, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return [value.shape, value.dtype.str, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if hasattr(value, "columns"):
        from pandas.util import hash_pandas_object

        return [list(value.columns), hash_pandas_object(value, index=False).to_numpy()]
    if isinstance(value, UPath):
        return str(value)
    raise TypeError(f"cannot digest a {type(value).__name__}")
