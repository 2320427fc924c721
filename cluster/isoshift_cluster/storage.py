"""Paths on disk or in object storage, and writes that are whole or absent."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TypeAlias

from upath import UPath

Location: TypeAlias = str | os.PathLike[str] | UPath


def locate(location: Location) -> UPath:
    """An absolute path, which means the same on a worker with another working directory."""
    path = UPath(location)
    return path.expanduser().absolute() if is_local(path) else path


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


@contextmanager
def committing(path: UPath) -> Iterator[IO[bytes]]:
    """Open a file that appears under its name only once it is complete."""
    if not is_local(path):
        # An object store shows an upload only when it is committed, and has no rename.
        upload = path.fs.open(path.path, "wb", autocommit=False)
        try:
            with upload:
                yield upload
        except BaseException:
            upload.discard()
            raise
        upload.commit()
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with open(partial.path, "wb") as file:
            yield file
        os.replace(partial.path, path.path)
    finally:
        partial.unlink(missing_ok=True)


def commit(path: UPath, content: bytes) -> None:
    with committing(path) as file:
        file.write(content)


def remove_tree(path: UPath) -> None:
    if path.exists():
        path.fs.rm(path.path, recursive=True)
