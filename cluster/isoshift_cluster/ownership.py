"""Never replacing what isoshift did not write."""

import re

from upath import UPath

from isoshift_schemas.errors import IsoshiftError

MARKED_BYTES = 2**16


def is_replaceable(path: UPath, mark: bytes | str | None) -> bool:
    """Whether the path is free, or bears our mark.

    A file's mark is a pattern of bytes near one of its ends, and a folder's is the name of a file
    in it. Either counts as free if it is empty. Without a mark, anything is in the way.
    """
    if not path.exists():
        return True
    if isinstance(mark, str) and path.is_dir():
        return (path / mark).exists() or all(own.name.startswith(".") for own in path.iterdir())
    if isinstance(mark, bytes) and path.is_file():
        with path.open("rb") as file:
            head = file.read(MARKED_BYTES)
            file.seek(max(len(head), path.stat().st_size - MARKED_BYTES))
            return not head or re.search(mark, head + file.read()) is not None
    return False


def require_replaceable(
    path: UPath, mark: bytes | str | None, problem: str = "not written by isoshift"
) -> None:
    if not is_replaceable(path, mark):
        raise IsoshiftError(f"{path}: {problem}; move it, or give another --out")
