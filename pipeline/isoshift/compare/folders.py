"""Writing a command's files into a folder that may hold other things."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.outputs import write_json, write_table
from isoshift_cluster.storage import commit
from isoshift_schemas.comparison_tables import FORMAT_VERSION
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table


def refuse_foreign(folder: UPath, command: str, names: Iterable[str]) -> None:
    own = _earlier_files(folder, command)
    for name in names:
        if name not in own and (folder / name).exists():
            raise IsoshiftError(
                f"{folder / name}: exists and is not from isoshift {command}; give another --out"
            )


def write_folder(
    folder: UPath,
    record: dict[str, Any],
    tables: Mapping[Table, pd.DataFrame],
    files: Mapping[str, bytes],
) -> None:
    """Replace the files of the command's last run, which its record lists."""
    command, names = record["command"], [*(table.file_name for table in tables), *files]
    refuse_foreign(folder, command, names)
    for name in _earlier_files(folder, command):
        (folder / name).unlink(missing_ok=True)
    record = {"format_version": FORMAT_VERSION, **record, "files": names}
    write_json(record, folder / f"{command}.json")
    for table, frame in tables.items():
        write_table(frame, table, folder)
    for name, content in files.items():
        commit(folder / name, content)


def _earlier_files(folder: UPath, command: str) -> list[str]:
    path = folder / f"{command}.json"
    if not path.exists():
        return []
    try:
        record = json.loads(path.read_bytes())
        names = record["files"] if record["versions"]["isoshift"] else []
    except (ValueError, KeyError, TypeError) as error:
        raise IsoshiftError(f"{path}: not isoshift's record; give another --out") from error
    return [name for name in names if ".." not in name.split("/") and not name.startswith("/")]
