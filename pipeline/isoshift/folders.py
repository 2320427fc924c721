"""A command's results folder: never somebody else's files, and marked complete last."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from upath import UPath

from isoshift.outputs import write_json
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import remove_tree
from isoshift_cluster.workspace import Workspace
from isoshift_schemas.errors import IsoshiftError

PROVENANCE_FILE = "provenance.json"
REPORT_FILE = "report.html"
WORK_FOLDER = ".isoshift-work"
MARKED_BYTES = 2**16


@dataclass(frozen=True)
class ResultsFolder:
    """The folder may hold other things. The command's record lists the files that are its own."""

    path: UPath
    command: str
    format_version: int
    files: tuple[str, ...]
    record_file: str = PROVENANCE_FILE

    def check(self, inputs: Iterable[str] = ()) -> None:
        """Refuse to replace an input, or anything that this command did not write."""
        if self.path.is_file():
            raise IsoshiftError(f"{self.path}: is a file; give --out a folder")
        if both := {str(self.path / name) for name in self.files}.intersection(inputs):
            raise IsoshiftError(f"{min(both)}: the results would replace it; give another --out")
        own = self._earlier_files()
        for name in (*self.files, self.record_file):
            if name not in own and (self.path / name).exists():
                raise IsoshiftError(
                    f"{self.path / name}: not written by `isoshift {self.command}`; "
                    "move it, or give another --out"
                )

    @contextmanager
    def working(self) -> Iterator[Workspace]:
        """Hold the folder. The workspace outlives a failure, for the next run to go on from."""
        workspace = Workspace(self.path / WORK_FOLDER)
        with owning(self.path, self.command):
            yield workspace
            workspace.discard()

    @contextmanager
    def writing(self, provenance: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Clear the last run's files, and yield the new record for the caller to add to."""
        path = self.path / self.record_file
        record = {"format_version": self.format_version, **provenance, "complete": False}
        with owning(self.path, self.command):
            self.check(provenance["inputs"])
            earlier = self._earlier_files() - {self.record_file}
            write_json(record | {"files": sorted(earlier.union(self.files))}, path)
            for name in earlier:
                if (self.path / name).is_file():
                    remove_tree(self.path / name)
            yield record
            write_json(record | {"files": self.files, "complete": True}, path)

    def _earlier_files(self) -> set[str]:
        record = read_provenance(self.path / self.record_file)
        if record.get("command") != self.command:
            return set()
        names = [self.record_file, *record.get("files", ())]
        return {name for name in names if ".." not in name.split("/") and name[:1] != "/"}


def require_replaceable(path: UPath, mark: bytes) -> None:
    """Refuse a file unless it is empty, or this pattern matches near one of its ends."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(MARKED_BYTES)
            file.seek(max(len(head), path.stat().st_size - MARKED_BYTES))
            if not head or re.search(mark, head + file.read()):
                return
    raise IsoshiftError(f"{path}: not written by isoshift; move it, or give another --out")


def read_provenance(path: UPath) -> dict[str, Any]:
    """Empty if the file is absent, or is no record."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def finished_record(
    folder: UPath, versions: Mapping[str, int], record_file: str = PROVENANCE_FILE
) -> dict[str, Any]:
    """`versions` has the format that can be read of each command whose results will do."""
    record = read_provenance(folder / record_file)
    if record.get("command") not in versions or record.get("complete") is False:
        raise IsoshiftError(
            f"{folder}: no finished results; give the --out folder of {' or '.join(versions)}"
        )
    check_version(record, versions[record["command"]], folder)
    return record


def check_version(record: dict[str, Any], version: int, folder: UPath) -> None:
    if record.get("format_version") != version:
        raise IsoshiftError(
            f"{folder}: results of format version {record.get('format_version')}, but this "
            f"isoshift reads version {version}; use the isoshift that made them, or make them again"
        )
