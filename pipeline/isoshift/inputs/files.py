"""Opening users' files, wherever they are and however they are compressed."""

import gzip
import io
import lzma
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import pandas as pd
from upath import UPath

from isoshift_cluster.storage import Locations, file_details, is_local, locate, locate_all
from isoshift_schemas.errors import IsoshiftError

MAX_LINE_BYTES = 2**24


@contextmanager
def open_input(path: UPath) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed as its name says. Damage becomes a message."""
    file_details(path)
    compression = "gzip" if path.suffix.lower() in (".gz", ".bgz") else "infer"
    try:
        with path.fs.open(path.path, "rb", compression=compression) as file:
            # A remote file cannot bound the length of a line by itself.
            yield file if is_local(path) else io.BufferedReader(file, 2**20)
    except (EOFError, gzip.BadGzipFile, zlib.error, lzma.LZMAError) as error:
        raise IsoshiftError(
            f"{path}: cut short, or not compressed as its name says; copy or rename it"
        ) from error
    except UnicodeDecodeError as error:
        raise IsoshiftError(f"{path}: not UTF-8 text; save it as UTF-8") from error


@contextmanager
def as_files(tables: Locations | pd.DataFrame) -> Iterator[list[UPath]]:
    """A data frame becomes a file for a while, so that it is read and checked as any other."""
    if not isinstance(tables, pd.DataFrame):
        yield locate_all(tables)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = locate(folder) / "data frame"
        has_labels = any(tables.index.names) or not pd.api.types.is_integer_dtype(tables.index)
        tables.to_csv(path.path, sep="\t", index=has_labels)
        yield [path]


def line_blocks(file: IO[bytes], size: int, path: UPath) -> Iterator[bytes]:
    """Whole lines, about `size` bytes of them at a time."""
    while block := file.read(size):
        rest = file.readline(MAX_LINE_BYTES)
        if len(rest) == MAX_LINE_BYTES:
            raise IsoshiftError(
                f"{path}: a line is over {MAX_LINE_BYTES >> 20} MiB, the limit; check the file"
            )
        block += rest
        yield block if block.endswith(b"\n") else block + b"\n"
