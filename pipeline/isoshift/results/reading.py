"""Reading a finished folder."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.results.folder import FORMATS, record_file
from isoshift.results.tables import read_output
from isoshift_cluster.storage import read_json
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.reference import TABLES
from isoshift_schemas.tables import Table


class Results(Mapping[str, pd.DataFrame]):
    """A folder's tables, each read when it is asked for: `results["genes"]` or `results.genes`.

    `record` holds the command, versions, options and inputs.
    """

    def __init__(self, folder: UPath, *commands: str) -> None:
        """Any of `commands` must have finished here; if none is named, any command at all."""
        self.folder = folder
        for command in commands or FORMATS:
            self.record: dict[str, Any] = read_json(folder / record_file(command))
            if self.record.get("command") == command:
                break
        if self.record.get("command") != command or self.record.get("complete") is False:
            wanted = " or ".join(commands) or "a command"
            raise IsoshiftError(f"{folder}: no finished results; give the --out folder of {wanted}")
        self.command = command
        if (version := self.record.get("format_version")) != FORMATS[command]:
            raise IsoshiftError(
                f"{folder}: results of format version {version}, but this isoshift reads version "
                f"{FORMATS[command]}; use the isoshift that made them, or make them again"
            )

    def table(self, table: Table) -> pd.DataFrame:
        return read_output(table, self.folder)

    def has(self, table: Table) -> bool:
        return (self.folder / table.file_name).exists()

    def _tables(self) -> dict[str, Table]:
        own = {*self.record.get("files", ()), "read_fates.tsv"}
        found = (table for table in TABLES if table.file_name in own and self.has(table))
        return {PurePosixPath(t.file_name.replace("/", "_")).stem: t for t in found}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.table(self._tables()[name])

    def __getattr__(self, name: str) -> pd.DataFrame:
        if "record" not in vars(self) or name not in self._tables():
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables())

    def __len__(self) -> int:
        return len(self._tables())

    def __repr__(self) -> str:
        return f"<results of {self.command} in {self.folder}: {', '.join(self)}>"
