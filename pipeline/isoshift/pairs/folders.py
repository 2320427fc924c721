"""A command's results folder: never somebody else's files, and marked complete last."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from upath import UPath

from isoshift.outputs import write_json
from isoshift.pairs.steps import WORK_FOLDER
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import FORMAT_VERSION

PROVENANCE_FILE = "provenance.json"


@dataclass(frozen=True)
class ResultsFolder:
    path: UPath
    command: str
    files: tuple[str, ...]

    def check(self) -> None:
        """Refuse to replace what this command did not write."""
        if self.path.is_file():
            raise IsoshiftError(f"{self.path}: is a file; give --out a folder")
        work = self.path / WORK_FOLDER
        taken = [path for path in work.glob("*") if path.suffix not in (".npz", ".partial")]
        if self._record().get("command") != self.command:
            taken += [self.path / name for name in (*self.files, PROVENANCE_FILE)]
        if in_the_way := next((path for path in taken if path.exists()), None):
            raise IsoshiftError(
                f"{in_the_way}: not written by `isoshift {self.command}`; "
                "move it, or give another --out"
            )

    def check_apart_from(self, inputs: Iterable[str]) -> None:
        if both := {str(self.path / name) for name in self.files}.intersection(inputs):
            raise IsoshiftError(f"{min(both)}: the results would replace it; give another --out")

    def check_finished(self) -> None:
        record = self._record()
        if record.get("command") != self.command or not record.get("complete"):
            raise IsoshiftError(f"{self.path}: give the folder of a finished `{self.command}`")
        if record.get("format_version") != FORMAT_VERSION:
            raise IsoshiftError(f"{self.path}: in another format; run `{self.command}` again")

    @contextmanager
    def writing(self, provenance: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """Claim the folder, and yield its record for the caller to add to."""
        record = {**provenance, "format_version": FORMAT_VERSION, "complete": False}
        write_json(record, self.path / PROVENANCE_FILE)
        yield record
        write_json(record | {"complete": True}, self.path / PROVENANCE_FILE)
        for name in (*self.files, PROVENANCE_FILE):
            for left_by_a_kill in self.path.glob(f".{name}.*.partial"):
                left_by_a_kill.unlink(missing_ok=True)

    def _record(self) -> dict[str, Any]:
        try:
            record = json.loads((self.path / PROVENANCE_FILE).read_bytes())
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return {}
        return record if isinstance(record, dict) else {}
