"""Numbers in the cells of users' tables."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from isoshift_schemas.errors import IsoshiftError

MISSING = ("", "na", "n/a", "nan", "#n/a", "null")
LIKE_A_NUMBER = r"\W*\d[\W\d]*([eE][+-]?\d+)?"
SPACE = "[ \u00a0\u202f]"
GROUPED_BY_COMMAS = r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
GROUPED_BY_SPACES = rf"[+-]?[1-9]\d{{0,2}}({SPACE}\d{{3}})+([.,]\d+)?"


def numbers(column: pd.Series, path: UPath | str) -> np.ndarray:
    """A column as floats, with NaN where a cell is empty or says NA."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    # Most text is plain numbers, which Arrow reads many times faster.
    with suppress(pa.ArrowException):
        values = np.array(pa.array(column).cast(pa.float64()))
        if np.isfinite(values).all():
            return values
    values, unreadable = parse_numbers(column)
    if unreadable.any():
        line = column.index[unreadable][0]
        raise IsoshiftError(
            f"{path}, line {line}: {column[line]!r} in column {column.name!r} "
            f"{why_unreadable(column[line])}; write it like 1234.5"
        )
    return values


def why_unreadable(cell: str) -> str:
    if re.fullmatch(GROUPED_BY_COMMAS, cell):
        return "may have a decimal comma or a thousands separator"
    return "is not a plain number"


def parse_numbers(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Floats, and which cells hold something else. Commas are read where unambiguous."""
    text = column.astype("string").fillna("").str.replace("\u2212", "-")
    text = text.mask(text.str.fullmatch(GROUPED_BY_SPACES), text.str.replace(SPACE, "", regex=True))
    with_comma = text[text.str.contains(",")]
    if not with_comma.str.fullmatch(GROUPED_BY_COMMAS).all():
        text = text.str.replace(",", ".")
    elif with_comma.str.contains(",.*[,.]").any():
        text = text.str.replace(",", "")
    values = pd.to_numeric(text, errors="coerce").to_numpy(float, na_value=np.nan)
    return values, ~np.isfinite(values) & ~text.str.lower().isin(MISSING).to_numpy()


def is_prose(column: pd.Series) -> bool:
    """Whether the column holds remarks, such as a biotype, and so is no sample."""
    if not pd.api.types.is_string_dtype(column):
        return False
    filled = column[~column.str.lower().isin(MISSING)]
    return len(filled) > 0 and not filled.str.fullmatch(LIKE_A_NUMBER).any()
