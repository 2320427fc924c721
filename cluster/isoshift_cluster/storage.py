"""Paths on disk or in object storage, and writes that are whole or absent."""

import json
import logging
import os
import re
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO, Any, TypeAlias, TypeVar

from upath import UPath

from isoshift_cluster.credentials import scrub_record, without_credentials
from isoshift_schemas.errors import IsoshiftError

logging.getLogger("isoshift").addFilter(scrub_record)

Location: TypeAlias = str | os.PathLike[str] | UPath
Locations: TypeAlias = Location | Iterable[Location] | None
Result = TypeVar("Result")

READING_THREADS = 8
OBJECT_STORES = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss")
STORE_LIBRARIES = ("botocore", "aiobotocore", "aiohttp", "fsspec", "gcsfs", "google", "azure")
PARTIAL_FILES = ".*." + "[0-9a-f]" * 8 + ".partial"

_guards: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("guards", default=())


def locate(location: Location) -> UPath:
    """An absolute path, which means the same on a worker with another working directory."""
    try:
        path = UPath(location)
        if is_local(path):
            return path.expanduser().absolute()
        if path.protocol in OBJECT_STORES:
            if re.match(r"s3a?://[^/:@]*:[^@]*@", str(location)):
                raise ValueError("keys belong in the environment or ~/.aws, not in the URL")
            # Other processes write here too, so a remembered listing would go stale.
            path = UPath(path, use_listings_cache=False)
        _ = path.fs
    except ImportError as error:
        is_s3 = str(location).startswith("s3")
        problem = "this needs s3fs; install isoshift with its extra `s3`" if is_s3 else error
        raise IsoshiftError(without_credentials(f"{location}: {problem}")) from error
    except ValueError as error:
        raise IsoshiftError(without_credentials(f"{location}: {error}; correct it")) from error
    return path


def is_location(value: Any) -> bool:
    return isinstance(value, str | os.PathLike | UPath)


def listed(locations: Any) -> list[Location]:
    return [locations] if is_location(locations) else [*(locations or ())]


def locate_all(locations: Locations) -> list[UPath]:
    return [locate(location) for location in listed(locations)]


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


def storage_problem(error: BaseException) -> str | None:
    """A line for the user if a disk or store raised this. Stores have classes of their own."""
    if isinstance(error, OSError) and error.filename:
        return without_credentials(f"{error.filename}: {error.strerror}")
    if _is_from_store(error) or _is_from_store(error.__cause__):
        return without_credentials(
            f"object storage: {error}; check its address and your keys, and run the same command"
        )
    return without_credentials(str(error)) if isinstance(error, OSError) else None


def _is_from_store(error: BaseException | None) -> bool:
    return type(error).__module__.partition(".")[0] in STORE_LIBRARIES


@contextmanager
def guarded(*guards: Callable[[], None]) -> Iterator[None]:
    """Call these before each commit or removal that this thread makes. They raise to forbid it."""
    token = _guards.set((*_guards.get(), *guards))
    try:
        yield
    finally:
        _guards.reset(token)


def current_guards() -> tuple[Callable[[], None], ...]:
    return _guards.get()


def ask_guards() -> None:
    for guard in _guards.get():
        guard()


@contextmanager
def committing(path: UPath) -> Iterator[IO[bytes]]:
    """Open a file that appears under its name only once it is complete."""
    if is_local(path):
        with _renaming(path) as file:
            yield file
    elif path.protocol in OBJECT_STORES:
        # An object appears whole, and no rename exists. Gathering it first saves requests.
        with tempfile.NamedTemporaryFile() as gathered:
            yield gathered.file
            gathered.flush()
            ask_guards()
            path.fs.put_file(gathered.name, path.path)
    else:
        upload = path.fs.open(path.path, "wb", autocommit=False)
        try:
            with upload:
                yield upload
            ask_guards()
        except BaseException:
            upload.discard()
            raise
        upload.commit()


@contextmanager
def _renaming(path: UPath) -> Iterator[IO[bytes]]:
    ask_guards()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with open(partial.path, "wb") as file:
            yield file
        ask_guards()
        os.replace(partial.path, path.path)
    except OSError as error:
        if error.errno and error.filename in (None, partial.path):
            raise OSError(error.errno, os.strerror(error.errno), path.path) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def commit(path: UPath, content: bytes | memoryview) -> None:
    if path.protocol in OBJECT_STORES:
        ask_guards()
        path.fs.pipe_file(path.path, bytes(content))
        return
    with committing(path) as file:
        file.write(content)


def read_json(path: UPath) -> dict[str, Any]:
    """Empty if the file is absent, or is no record."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def file_details(path: UPath) -> dict[str, Any]:
    """fsspec's `info` of an input. Unlike `is_file`, this takes no refusal for an absence."""
    try:
        details = path.fs.info(path.path)
    except (FileNotFoundError, NotADirectoryError):
        details = {}
    except Exception as error:
        if (problem := storage_problem(error)) is None or is_local(path):
            raise
        raise IsoshiftError(without_credentials(f"{path}: {problem}")) from error
    if not (path.is_file() if is_local(path) else details.get("type") == "file"):
        raise IsoshiftError(without_credentials(f"{path}: no such file; check the path"))
    # Of a link, some versions of fsspec give its own size.
    return details | {"size": path.stat().st_size} if is_local(path) else details


def for_each_file(function: Callable[[UPath], Result], paths: Iterable[UPath]) -> list[Result]:
    """Several at a time, since most of the time goes in waiting for storage."""
    pool = ThreadPoolExecutor(READING_THREADS)
    try:
        return list(pool.map(function, paths))
    finally:
        pool.shutdown(cancel_futures=True)


def list_names(folder: UPath) -> list[str]:
    """What a folder holds, if it exists. Unlike `glob`, this hides no failure."""
    folder.fs.invalidate_cache()
    try:
        if is_local(folder):
            return os.listdir(folder.path)
        return [name.rpartition("/")[2] for name in folder.fs.ls(folder.path, detail=False)]
    except FileNotFoundError:
        return []


def remove_tree(path: UPath) -> None:
    ask_guards()
    if path.exists():
        path.fs.rm(path.path, recursive=True)


def remove_partial_files(folder: UPath, within: bool = False) -> None:
    """Those that killed processes left. Only the folder's owner may call this."""
    if is_local(folder):
        for partial in folder.glob("**/" * within + PARTIAL_FILES):
            partial.unlink(missing_ok=True)
