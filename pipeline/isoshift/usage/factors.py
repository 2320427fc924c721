"""A column of the sheet as a factor of the model: categories, or numbers and their transforms."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from isoshift.inputs.cells import MISSING, parse_numbers, why_unreadable
from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.usage.formula import Variable
from isoshift.usage.groups import MAX_CODED_LEVELS, is_quantity, labels
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

ELEMENTWISE: dict[str, Any] = {"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt}


@dataclass(frozen=True, eq=False)
class Factor:
    variable: Variable
    """Has C() just where numbers are categories."""
    levels: list[str]
    """Of a quantity: its low and high parts, and its middle if it has several columns."""
    codes: np.ndarray
    """Each sample's level."""
    quantity: np.ndarray | None = None
    """(sample, column), centred and scaled. None for categories."""

    @property
    def name(self) -> str:
        is_plain = self.quantity is None or not self.variable.transforms
        return self.variable.column if is_plain else str(self.variable)

    @property
    def columns(self) -> np.ndarray:
        return indicators(self.codes, len(self.levels)) if self.quantity is None else self.quantity


def read_factor(sheet: SampleSheet, variable: Variable, lines: pd.Index) -> Factor:
    column = labels(sheet, variable.column, lines)
    values = parse_numbers(column)[0]
    few_levels = column.nunique() <= min(MAX_CODED_LEVELS, len(lines) / 2)
    looks_coded = few_levels and (values == values.round()).all()
    is_numeric = variable.flag != "--block" and is_quantity(variable, column)
    if is_numeric:
        _refuse_unreadable(sheet, variable, column)
    if variable.flag == "--design":
        _refuse_missing_or_constant(sheet, column, values if is_numeric else column)
    # Batches and labs are often numbered. Categories are also safe for a true quantity.
    if is_numeric and not (variable.flag == "--covariates" and looks_coded):
        is_doubtful = looks_coded and not variable.transforms and column.nunique() > 2
        advice = f"; if its numbers are labels, write C({variable})" * bool(is_doubtful)
        log.info("%s: numeric%s", _role(variable), advice)
        quantity = _transformed(sheet, variable, pd.Series(values, lines))
        parts = ["low", "high"] if quantity.shape[1] < 2 else ["low", "middle", "high"]
        levels = [f"{part} {variable.column}" for part in parts]
        return Factor(variable, levels, _split_evenly(values, len(parts)), quantity)
    factor = categorical(variable, column, sorted(set(column)))
    has_missing = any(level.lower() in MISSING for level in factor.levels)
    note = " with NA as one" * has_missing
    log.info("%s: %d categories%s", _role(variable), len(factor.levels), note)
    return factor


def categorical(variable: Variable, column: pd.Series, levels: list[str]) -> Factor:
    plain = replace(variable, transforms=())
    marked = replace(plain, transforms=(("C", {}),)) if is_quantity(plain, column) else plain
    return Factor(marked, levels, pd.Categorical(column, levels).codes.astype(np.int64))


def indicators(codes: np.ndarray, levels: int) -> np.ndarray:
    """(..., sample, level - 1): a column for each level but the first."""
    return (codes[..., None] == np.arange(1, levels)).astype(float)


def level_means(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    sums = np.zeros((codes.max() + 1, *values.shape[1:]))
    np.add.at(sums, codes, values)
    return (sums.T / np.bincount(codes)).T


def basis(columns: np.ndarray) -> np.ndarray:
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-7]


def _role(variable: Variable) -> str:
    role = {"--covariates": "covariate", "--block": "block"}.get(variable.flag, "column")
    return f"{role} {variable.column}"


def _refuse_unreadable(sheet: SampleSheet, variable: Variable, column: pd.Series) -> None:
    values, unreadable = parse_numbers(column)
    if (wrong := ~np.isfinite(values)).any():
        line, is_text = column.index[wrong][0], unreadable[wrong][0]
        problem = why_unreadable(column[line]) if is_text else "is a missing value"
        may_be_labels = is_text and variable.flag == "--design" and not variable.transforms
        raise IsoshiftError(
            f"{sheet.name}, line {line}: {column[line]!r} in column {variable.column!r} {problem}; "
            "write it like 1234.5, or remove the row"
            + f", or write C({variable}) for categories"
            * bool(may_be_labels)
        )


def _refuse_missing_or_constant(
    sheet: SampleSheet, column: pd.Series, values: np.ndarray | pd.Series
) -> None:
    if (missing := column.str.lower().isin(MISSING)).any():
        line = missing.idxmax()
        raise IsoshiftError(
            f"{sheet.name}, line {line}: {column[line]!r} in column {column.name!r} is a missing "
            "value; fill it in or remove the row, or rename it if it is a category"
        )
    if len(set(values)) < 2:
        raise IsoshiftError(
            f"{sheet.name}: column {column.name!r} is {column.iloc[0]!r} in every sample that is "
            "compared; leave it out of --design"
        )


def _transformed(sheet: SampleSheet, variable: Variable, values: pd.Series) -> np.ndarray:
    """Centred and scaled, with no column that the others and the intercept already give."""
    columns = values.to_numpy()[:, None]
    for name, arguments in variable.transforms:
        try:
            with np.errstate(all="ignore"):
                columns = _apply(name, arguments, columns)
        except ValueError as error:
            raise IsoshiftError(
                f"{sheet.name}: {variable} cannot be made from the {values.nunique()} values of "
                f"{variable.column!r} ({' '.join(str(error).split())}); change its arguments"
            ) from error
        if (undefined := ~np.isfinite(columns).all(axis=1)).any():
            line = values.index[undefined][0]
            raise IsoshiftError(
                f"{sheet.name}, line {line}: {variable} has no value at {values[line]:g}; "
                "correct the cell, or use another transform"
            )
    spread = columns.std(axis=0)
    columns = (columns - columns.mean(axis=0)) / np.where(np.ptp(columns, axis=0), spread, np.inf)
    return columns if columns.shape[1] == 1 else basis(columns) * np.sqrt(len(columns))


def _apply(name: str, arguments: dict[str, Any], columns: np.ndarray) -> np.ndarray:
    from formulaic.transforms import basis_spline, center, natural_cubic_spline, poly, scale

    if columns.shape[1] > 1:
        raise ValueError(f"{name} takes one column")
    values = columns[:, 0]
    if name == "poly":
        if arguments.get("degree", 1) >= len(set(values)):
            raise ValueError("the degree must be under their number")
        return np.asarray(poly(values, **arguments))
    if name in ("bs", "cr"):
        spline = basis_spline if name == "bs" else natural_cubic_spline
        return np.column_stack(list(spline(values, **arguments).values()))
    return np.asarray((ELEMENTWISE | {"center": center, "scale": scale})[name](values))[:, None]


def _split_evenly(values: np.ndarray, parts: int) -> np.ndarray:
    """Parts as equal in size as ties allow, none of them empty if there are values enough."""
    _, ranks, counts = np.unique(values, return_inverse=True, return_counts=True)
    below, cuts = np.cumsum(counts) - counts, [0]
    for part in range(1, min(parts, len(counts))):
        possible = np.arange(cuts[-1] + 1, len(counts) - (parts - 1 - part))
        cuts.append(possible[np.abs(below[possible] - len(values) * part / parts).argmin()])
    return np.searchsorted(cuts, ranks, side="right") - 1
