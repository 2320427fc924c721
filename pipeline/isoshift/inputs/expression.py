"""Expression of transcripts: RSEM, salmon or kallisto results, or a matrix of samples."""

import logging
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.cells import LIKE_A_NUMBER, MISSING, is_prose, numbers
from isoshift.inputs.sequence_ids import match_ids
from isoshift.inputs.tables import column_key, read_table
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

ID_COLUMNS = ("transcript_id", "target_id", "sequence_id", "transcript", "tx", "pbid", "id", "name")
UNITS = ("tpm", "fpkm", "count_fl")
COUNTS = ("numreads", "est_counts", "expected_count", "count_fl")
_FILE_ENDING = r"(?i)((^|[._-])(quant|abundance|isoforms))?\.(sf|tsv|csv|txt|results)(\.\w+)?$"
ANNOTATIONS = ("gene_id", "gene", "gene_name", "symbol", "description", "length")
MOST_VALUES = 2**28


def read_expression(paths: Sequence[UPath], ids: pd.Series, descriptions: pd.Series) -> np.ndarray:
    return read_levels_and_counts(paths, ids, descriptions)[0]


def read_levels_and_counts(
    paths: Sequence[UPath], ids: pd.Series, descriptions: pd.Series
) -> tuple[np.ndarray, pd.DataFrame | None]:
    """Levels, and counts if every table has them.

    Both have a row for each id and a column for each sample, with NaN for what a table lacks.
    """
    counts: dict[str, np.ndarray] = {}
    samples: list[np.ndarray] = []
    known_ids = rows = None
    for path in paths:
        table_ids, values, counted = _read(path)
        if (len(samples) + len(values)) * len(ids) > MOST_VALUES:
            raise IsoshiftError(
                f"{path}: sequences times samples pass the limit of {MOST_VALUES:,}; "
                "give fewer samples"
            )
        if rows is None or not table_ids.equals(known_ids):
            known_ids, rows = table_ids, match_ids(ids, descriptions, table_ids)
            _account(path, ids, table_ids, rows)
        samples += [np.append(column, np.nan).astype(np.float32)[rows] for column in values]
        for name, column in counted.items():
            name = f"{name}_{len(counts) + 1}" if name in counts else name
            counts[name] = np.append(column, np.nan)[rows]
    if not samples:
        return np.empty((len(ids), 0), np.float32), None
    return np.stack(samples, axis=1), pd.DataFrame(counts) if len(counts) == len(samples) else None


def quantified_ids(path: UPath, ids: pd.Series, descriptions: pd.Series) -> pd.Series:
    """Each id as this table spells it, or missing if it has no row."""
    table_ids = _read(path)[0]
    return table_ids.reindex(match_ids(ids, descriptions, table_ids)).set_axis(ids.index)


def _is_header(cells: list[str]) -> bool:
    samples = [cell for cell in cells[1:] if cell]
    if not samples:
        return False
    if column_key(cells[0]) in ("", *ID_COLUMNS):
        return True
    return not any(re.fullmatch(LIKE_A_NUMBER, cell) or cell.lower() in MISSING for cell in samples)


def _read(path: UPath) -> tuple[pd.Series, list[np.ndarray], dict[str, np.ndarray]]:
    """Ids, each sample's levels, and the counts of the samples that have them."""
    known = (*ID_COLUMNS, *ANNOTATIONS)
    table = read_table(path, known, is_header=_is_header, other_columns_are_numbers=True)
    id_column = next((name for name in ID_COLUMNS if name in table), table.columns[0])
    if not pd.api.types.is_string_dtype(table[id_column]):
        table = read_table(path, known, is_header=_is_header)
    ids = table[id_column]
    if ids.duplicated().any():
        line = ids.index[ids.duplicated()][0]
        raise IsoshiftError(f"{path}, line {line}: {ids[line]!r} has a second row; keep one")
    keys = {column_key(name): name for name in table}
    samples = [keys[unit] for unit in UNITS if unit in keys][:1]
    samples = samples or [name for name in table if name not in (*known, id_column)]
    # Row numbers, as R and pandas write them before the ids, are no sample; nor are remarks.
    samples = [name for name in samples if name != "column_1" and not is_prose(table[name])]
    if not samples:
        raise IsoshiftError(f"{path}: no column of expression; add TPM, or a column a sample")
    values = [numbers(table[name], path) for name in samples]
    for name, column in zip(samples, values, strict=True):
        if (wrong := (column < 0) | np.isinf(column)).any():
            raise IsoshiftError(
                f"{path}, line {table.index[wrong][0]}: {column[wrong][0]:g} in column {name!r} "
                "is no expression level; give TPM or FPKM, not logarithms"
            )
    counts = {}
    if counted := [keys[name] for name in COUNTS if name in keys]:
        sample = re.sub(_FILE_ENDING, "", path.name) or path.parent.name or path.name
        counts[sample] = numbers(table[counted[0]], path)
    elif not any(unit in keys for unit in UNITS) and not any((own % 1 > 0).any() for own in values):
        counts = dict(zip(samples, values, strict=True))
    return ids.reset_index(drop=True), values, counts


def _account(path: UPath, ids: pd.Series, table_ids: pd.Series, rows: np.ndarray) -> None:
    matched = rows >= 0
    if not matched.any():
        raise IsoshiftError(
            f"{path}: none of its ids, such as {next(iter(table_ids), '')!r}, matches one "
            f"sequence, such as {ids.iloc[0]!r}; give these sequences' expression by transcript"
        )
    unused = len(table_ids) - len(np.unique(rows[matched]))
    log.log(
        logging.INFO if matched.all() else logging.WARNING,
        "%s: %d of %d sequences matched; %d did not and have no expression; %d rows are unused",
        *(path.name, matched.sum(), len(ids), (~matched).sum(), unused),
    )
