"""A command's results folder: never somebody else's files, and marked complete last."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.options import ComputeOptions
from isoshift.results.tables import write_json, write_table
from isoshift_cluster.client import connect
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.runs import owning
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import commit, read_json, remove_tree
from isoshift_cluster.workspace import Workspace
from isoshift_schemas import comparison_tables, pairs_tables, usage_tables
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table

REPORT_FILE = "report.html"
WORK_FOLDER = ".isoshift-work"
FORMATS = {
    "test": usage_tables.FORMAT_VERSION,
    **dict.fromkeys(
        ["pairs classify", "pairs label", "pairs evaluate", "pairs assemble", "denovo"],
        pairs_tables.FORMAT_VERSION,
    ),
    **dict.fromkeys(["compare", "enrich", "sweep"], comparison_tables.FORMAT_VERSION),
    **dict.fromkeys(["simulate", "export"], usage_tables.FORMAT_VERSION),
}


def record_file(command: str) -> str:
    """Some have a name of their own, so that they can share a folder with a test's results."""
    if command in ("compare", "enrich", "sweep", "export"):
        return f"{command}.json"
    return "simulation.json" if command == "simulate" else "provenance.json"


@dataclass(frozen=True)
class ResultsFolder:
    """The folder may hold other things. The command's record lists the files that are its own."""

    path: UPath
    command: str
    files: tuple[str, ...]

    def check(self, inputs: Iterable[str] = ()) -> None:
        """Refuse to replace an input, or anything that this command did not write."""
        if self.path.is_file():
            raise IsoshiftError(f"{self.path}: is a file; give --out a folder")
        if both := {str(self.path / name) for name in self.files}.intersection(inputs):
            raise IsoshiftError(f"{min(both)}: the results would replace it; give another --out")
        own = self._earlier_files()
        for name in (*self.files, record_file(self.command)):
            if name not in own:
                require_replaceable(
                    self.path / name, None, f"not written by `isoshift {self.command}`"
                )

    @contextmanager
    def working(self, compute: ComputeOptions, seconds: float, key: str = "") -> Iterator[Steps]:
        """Hold the folder. The workspace outlives a failure, for the next run to go on from."""
        workspace = Workspace(self.path / WORK_FOLDER)
        with owning(self.path, self.command):
            with connect(compute.cluster, compute.workers, seconds) as client:
                yield Steps(client, workspace, key)
            workspace.discard()

    @contextmanager
    def writing(self, provenance: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Clear the last run's files, and yield the new record for the caller to add to."""
        path = self.path / record_file(self.command)
        record = {"format_version": FORMATS[self.command], **provenance, "complete": False}
        with owning(self.path, self.command):
            self.check(provenance["inputs"])
            earlier = self._earlier_files() - {path.name}
            write_json(record | {"files": sorted(earlier.union(self.files))}, path)
            for name in earlier:
                if (self.path / name).is_file():
                    remove_tree(self.path / name)
            yield record
            write_json(record | {"files": self.files, "complete": True}, path)

    def _earlier_files(self) -> set[str]:
        record = read_json(self.path / record_file(self.command))
        if record.get("command") != self.command:
            return set()
        names = [record_file(self.command), *record.get("files", ())]
        return {name for name in names if ".." not in name.split("/") and name[:1] != "/"}


def write_folder(
    path: UPath,
    record: dict[str, Any],
    tables: Mapping[Table, pd.DataFrame],
    files: Mapping[str, bytes],
) -> None:
    """For results that are all in memory."""
    names = (*(table.file_name for table in tables), *files)
    with ResultsFolder(path, record["command"], names).writing(record):
        for table, frame in tables.items():
            write_table(frame, table, path)
        for name, content in files.items():
            commit(path / name, content)
