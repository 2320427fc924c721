"""Writing and reading back the declared tables."""

import csv
import json
import re
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from upath import UPath

from isoshift_cluster.storage import commit, committing
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table

DTYPES = {"text": "string", "integer": "Int64", "real": "float64", "boolean": "boolean"}
ARROW_TYPES = {
    "text": pa.string(),
    "integer": pa.int64(),
    "real": pa.float64(),
    "boolean": pa.bool_(),
}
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
        try:
            return conform(_parsed(file, table), table)
        except (ValueError, csv.Error) as error:
            problem = str(error)[:100]
            raise IsoshiftError(
                f"{path}: is damaged ({problem}); make the results again"
            ) from error


def _parsed(file: IO[bytes], table: Table) -> pd.DataFrame:
    header = next(csv.reader((line.decode("utf-8-sig") for line in file), delimiter="\t"), [])
    types = {name: ARROW_TYPES[own.kind] for name, own in table.match(header).items()}
    file.seek(0)
    cells = pyarrow.csv.read_csv(
        file,
        pyarrow.csv.ReadOptions(use_threads=False, block_size=2**24),
        pyarrow.csv.ParseOptions(delimiter="\t", newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
    columns = {
        name: _unguarded(cells[name]) if own == pa.string() else cells[name]
        for name, own in types.items()
    }
    nullable = {ARROW_TYPES[kind]: DTYPES[kind] for kind in ("text", "integer", "boolean")}
    dtypes = {own: pd.api.types.pandas_dtype(name) for own, name in nullable.items()}
    return pa.table(columns).to_pandas(types_mapper=dtypes.get)


def _unguarded(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, "^'" + FORMULA[1:], r"\1")


def file_stem(text: str) -> str:
    """A user's name for something, as part of a file's name."""
    return re.sub(r"[^\w.+-]|^[.-]", "_", text)[:200]


def write_json(record: dict[str, Any], path: UPath) -> None:
    commit(path, json.dumps(record, indent=1, ensure_ascii=False).encode() + b"\n")
