"""Named arrays in one checksummed file, compressed for speed and readable one by one."""

import io
import zipfile
from collections.abc import Iterable, Mapping

import numpy as np
from numcodecs import blosc
from upath import UPath

from isoshift_cluster.storage import commit
from isoshift_schemas.errors import IsoshiftError


def damaged(path: UPath) -> IsoshiftError:
    return IsoshiftError(
        f"{path}: this part of the cube is missing or damaged; delete it if it is there, "
        "and run the command that made the cube again"
    )


def write_archive(path: UPath, arrays: Mapping[str, np.ndarray]) -> None:
    """Save flat arrays as the members of a zip file, each with its type as its comment."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(name)
            member.comment = array.dtype.str.encode()
            content = array.tobytes()
            packed = blosc.compress(content, b"lz4", 5, typesize=min(array.itemsize, 8))
            archive.writestr(member, content and packed)
    commit(path, buffer.getvalue())


def read_archive(path: UPath, names: Iterable[str] | None = None) -> dict[str, np.ndarray]:
    """The named arrays, or all. Only their bytes are fetched."""
    arrays = {}
    try:
        with path.fs.open(path.path, "rb", block_size=2**18) as file:
            archive = zipfile.ZipFile(file)
            for name in archive.namelist() if names is None else names:
                content, dtype = archive.read(name), archive.getinfo(name).comment.decode()
                arrays[name] = np.frombuffer(content and blosc.decompress(content), dtype)
    except (FileNotFoundError, zipfile.BadZipFile, KeyError, ValueError, TypeError) as error:
        raise damaged(path) from error
    return arrays
