"""Writing and reading back the declared tables."""

import json
import re
from typing import Any

import pandas as pd
from upath import UPath

from isoshift_cluster.storage import commit, committing
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table

DTYPES = {"text": "string", "integer": "Int64", "real": "float64", "boolean": "boolean"}

# A spreadsheet runs a cell that starts like this as a formula. A lone sign is a strand.
FORMULA = r"^('*(?:[=@\t\r]|[+-].))"


def conform(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The frame with the declared order and types of columns."""
    columns = table.match(list(frame.columns))
    arrays = {name: frame[name].array.astype(DTYPES[own.kind]) for name, own in columns.items()}
    return pd.DataFrame(arrays, copy=False)


def write_table(frame: pd.DataFrame, table: Table, folder: UPath) -> None:
    frame = conform(frame, table)
    with committing(folder / table.file_name) as file:
        if table.file_name.endswith(".parquet"):
            frame.to_parquet(file, index=False, compression="zstd")
        else:
            for name in frame.select_dtypes("string"):
                frame[name] = frame[name].str.replace(FORMULA, r"'\1", regex=True)
            frame.to_csv(file, sep="\t", index=False, float_format="%.6g", lineterminator="\n")


def read_output(table: Table, folder: UPath) -> pd.DataFrame:
    path = folder / table.file_name
    if not path.exists():
        raise IsoshiftError(f"{path}: no such file; give the folder of a finished run")
    with path.open("rb") as file:
        if table.file_name.endswith(".parquet"):
            return pd.read_parquet(file)
        frame = pd.read_csv(file, sep="\t", dtype="string", keep_default_na=False, na_values=[""])
    for name, column in table.match(list(frame.columns)).items():
        if column.kind == "text":
            frame[name] = frame[name].str.replace("^'" + FORMULA[1:], r"\1", regex=True)
        elif column.kind == "boolean":
            frame[name] = frame[name].str.lower() == "true"
    return conform(frame, table)


def file_stem(text: str) -> str:
    """A user's name for something, as part of a file's name."""
    return re.sub(r"[^\w.+-]|^[.-]", "_", text)[:200]


def write_json(record: dict[str, Any], path: UPath) -> None:
    commit(path, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n")
