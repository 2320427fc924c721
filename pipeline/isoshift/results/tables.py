"""Writing and reading back the declared tables."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift_cluster.storage import commit, committing
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table

DTYPES = {"text": "string", "integer": "Int64", "real": "float64", "boolean": "boolean"}
DIGITS, ROWS_A_BLOCK = 6, 100_000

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
            file.write("\t".join(_quoted(pa.array(list(frame))).to_pylist()).encode() + b"\n")
            for first in range(0, len(frame), ROWS_A_BLOCK):
                file.write(_lines(frame[first : first + ROWS_A_BLOCK]))


def _lines(rows: pd.DataFrame) -> bytes:
    """Arrow's own CSV writer would quote all text, and that of pandas is several times slower."""
    cells = [_cells(column).fill_null("") for _, column in rows.items()]
    return "\n".join([*pc.binary_join_element_wise(*cells, "\t").to_pylist(), ""]).encode()


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype == DTYPES["real"]:
        return pa.array(_rounded(column.to_numpy()), from_pandas=True).cast(pa.string())
    if column.dtype == DTYPES["boolean"]:
        return pc.if_else(pa.array(column), "True", "False")
    cells = pa.array(column).cast(pa.string())
    if column.dtype == DTYPES["integer"]:
        return cells
    return _quoted(pc.replace_substring_regex(cells, FORMULA, r"'\1"))


def _rounded(values: np.ndarray) -> np.ndarray:
    """To `DIGITS` significant digits, so that the shortest text of each has no more."""
    with np.errstate(all="ignore"):
        decimals = DIGITS - 1 - np.floor(np.log10(np.abs(values)))
        rounded = np.rint(values * 10**decimals) / 10**decimals
    # Only these powers of ten are exact.
    is_exact = (decimals >= 0) & (decimals <= 22)
    rounded, rest = np.where(is_exact, rounded, values), np.isfinite(decimals) & ~is_exact
    rounded[rest] = [float(f"{value:.{DIGITS}g}") for value in values[rest].tolist()]
    return rounded


def _quoted(cells: pa.Array) -> pa.Array:
    needs_quotes = pc.match_substring_regex(cells, '["\t\r\n]')
    if not pc.any(needs_quotes).as_py():
        return cells
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(needs_quotes, quoted, cells)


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
