"""Telling what a folder holds, and which files in it are isoshift's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pyarrow import ArrowInvalid
from upath import UPath

from isoshift_schemas import pairs_tables, usage_tables
from isoshift_schemas.errors import IsoshiftError

PAIRS_COMMAND = "pairs classify"
VERSIONS = {"test": usage_tables.FORMAT_VERSION, PAIRS_COMMAND: pairs_tables.FORMAT_VERSION}
MAKER = "Made by isoshift"
"""In the metadata of every page and picture."""
MARKED_BYTES = 2**16
"""The metadata lies this near to one end of the file."""


def read_record(folder: UPath) -> dict[str, Any]:
    try:
        record = json.loads((folder / "provenance.json").read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        record = None
    is_known = isinstance(record, dict) and record.get("command") in VERSIONS
    if not is_known or not record.get("complete", True):
        raise IsoshiftError(
            f"{folder}: no finished results; give the --out folder of run, test or pairs classify"
        )
    check_version(record, VERSIONS[record["command"]], folder)
    return record


def check_version(record: dict[str, Any], version: int, folder: UPath) -> None:
    if record.get("format_version") != version:
        raise IsoshiftError(
            f"{folder}: results of format version {record.get('format_version')}, but this "
            f"isoshift reads version {version}; use the isoshift that made them, or make them again"
        )


@contextmanager
def reading(folder: UPath) -> Iterator[None]:
    try:
        yield
    except (ArrowInvalid, FileNotFoundError) as error:
        raise IsoshiftError(
            f"{folder}: a table is missing or damaged ({error}); make the results again"
        ) from error


def check_replaceable(path: UPath, remedy: str) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        head = file.read(MARKED_BYTES)
        file.seek(max(0, path.stat().st_size - MARKED_BYTES))
        if head and MAKER.encode() not in head + file.read():
            raise IsoshiftError(f"{path}: exists and was not written by isoshift; {remedy}")
