"""Reading a finished folder."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

import pandas as pd
from upath import UPath

from isoshift.results.folder import FORMATS, record_file
from isoshift.results.tables import read_output
from isoshift_cluster.storage import read_json
from isoshift_schemas.counting_tables import READ_FATES
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.reference import TABLES
from isoshift_schemas.tables import Table


class Results(Mapping[str, pd.DataFrame]):
    """A folder's tables, each read when it is asked for: `results["genes"]` or `results.genes`.

    `record` holds the command, versions, options and inputs.
    """

    def __init__(self, folder: UPath, *commands: str) -> None:
        """Any of `commands` must have finished here; if none is named, any command at all."""
        records = [
            record
            for command in commands or FORMATS
            if (record := read_json(folder / record_file(command))).get("command") == command
            and record.get("complete") is not False
        ]
        if not records:
            wanted = " or ".join(commands) or "a command, or that of one of its contrasts"
            raise IsoshiftError(f"{folder}: no finished results; give the --out folder of {wanted}")
        for record in records:
            if (version := record.get("format_version")) != FORMATS[record["command"]]:
                raise IsoshiftError(
                    f"{folder}: results of format version {version}, which this isoshift cannot "
                    "read; use the isoshift that made them, or make them again"
                )
        self.folder, self.record, self.command = folder, records[0], records[0]["command"]
        self._files = {name for record in records for name in record.get("files", ())}

    def table(self, table: Table) -> pd.DataFrame:
        return read_output(table, self.folder)

    def has(self, table: Table) -> bool:
        return (self.folder / table.file_name).exists()

    def _tables(self) -> dict[str, Table]:
        own = {*self._files, READ_FATES.file_name}
        found = (table for table in TABLES if table.file_name in own and self.has(table))
        return {PurePosixPath(t.file_name.replace("/", "_")).stem: t for t in found}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.table(self._tables()[name])

    def __getattr__(self, name: str) -> pd.DataFrame:
        if "_files" not in vars(self) or name not in self._tables():
            raise AttributeError(name)
        return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables())

    def __len__(self) -> int:
        return len(self._tables())

    def __repr__(self) -> str:
        return f"<results of {self.command} in {self.folder}: {', '.join(self)}>"
