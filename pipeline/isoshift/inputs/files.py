"""Opening users' files, wherever they are and however they are compressed."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from upath import UPath

from isoshift_schemas.errors import IsoshiftError


@contextmanager
def open_input(path: UPath) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed as its name says. Damage becomes a message."""
    if not path.is_file():
        raise IsoshiftError(f"{path}: no such file; check the path")
    compression = "gzip" if path.suffix.lower() in (".gz", ".bgz") else "infer"
    try:
        with path.fs.open(path.path, "rb", compression=compression) as file:
            yield file
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise IsoshiftError(
            f"{path}: cut short, or not compressed as its name says; copy or rename it"
        ) from error
    except UnicodeDecodeError as error:
        raise IsoshiftError(f"{path}: not UTF-8 text; save it as UTF-8") from error
