"""From a sample sheet and the user's choices to a design that can be tested."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy
from scipy.special import gammaln

from isoshift.inputs.cells import MISSING, parse_numbers, why_unreadable
from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.usage.groups import compared_groups, labels
from isoshift.usage.options import DesignOptions
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

MIN_LABELINGS = 10**6
MAX_CODED_LEVELS = 12
MIN_FREE_SHARE = 1e-3
"""A group difference with less of its variance left by the other terms counts as confounded."""


@dataclass(frozen=True)
class Design:
    """Samples are sorted by id, so that nothing depends on the sheet's order."""

    samples: list[str]
    group_names: list[str]
    group: np.ndarray
    block: np.ndarray
    """All zero without blocks."""
    covariates: np.ndarray
    """(sample, term): orthonormal, and centred within blocks."""

    @cached_property
    def group_sizes(self) -> np.ndarray:
        return np.bincount(self.group)

    @property
    def residual_df(self) -> int:
        terms = self.block.max() + self.covariates.shape[1] + len(self.group_names)
        return len(self.samples) - int(terms)

    @cached_property
    def has_few_labelings(self) -> bool:
        """Whether there are too few ways to deal the labels to resolve small p-values."""
        cells = np.bincount(self.block * len(self.group_names) + self.group)
        ways = gammaln(np.bincount(self.block) + 1).sum() - gammaln(cells + 1).sum()
        return bool(ways < np.log(MIN_LABELINGS))

    @cached_property
    def averaging(self) -> np.ndarray:
        """The (sample, group) matrix that turns samples' values into group means."""
        return (np.eye(len(self.group_names))[self.group] / self.group_sizes).astype(np.float32)

    def difference_p_value(self, values: np.ndarray) -> float:
        """A one-way analysis of variance of a value for each sample."""
        if len(values) == len(self.group_names) or not np.ptp(values):
            return 1.0
        groups = [values[self.group == group] for group in range(len(self.group_names))]
        return float(scipy.stats.f_oneway(*groups).pvalue)

    def indicators(self, labels: np.ndarray) -> np.ndarray:
        """(..., sample, group - 1): a column for each group but the first."""
        return (labels[..., None] == np.arange(1, len(self.group_names))).astype(float)


def make_design(sheet: SampleSheet, options: DesignOptions) -> Design:
    groups, group_names = compared_groups(sheet, options)
    samples = sheet.samples["sample"][groups.index].sort_values()
    lines = samples.index
    group = pd.Categorical(groups[lines], group_names).codes.astype(np.int64)
    _tell_groups(groups)
    block = np.zeros(len(lines), np.int64)
    if options.block is not None:
        block = np.unique(labels(sheet, options.block, lines), return_inverse=True)[1]

    indicators = np.eye(len(group_names))[group][:, 1:]
    differences = _basis(centre_within(indicators, np.zeros_like(block)))
    terms = np.zeros((len(lines), 0))
    _refuse_confounding(differences, block, terms, f"--block {options.block}", sheet)
    for name in options.covariates:
        terms = _basis(np.hstack([terms, centre_within(_encode(sheet, name, lines), block)]))
        _refuse_confounding(differences, block, terms, f"covariate {name}", sheet)
    return Design(list(samples), group_names, group, block, terms)


def centre_within(values: np.ndarray, block: np.ndarray) -> np.ndarray:
    sums = np.zeros((block.max() + 1, *values.shape[1:]))
    np.add.at(sums, block, values)
    return values - (sums.T / np.bincount(block)).T[block]


def _tell_groups(groups: pd.Series) -> None:
    sizes = groups.value_counts(sort=False)
    log.info("groups: %s", ", ".join(f"{name} ({size})" for name, size in sizes.items()))
    if sizes.min() == 1 < sizes.max():
        log.warning("group %r has one sample; check its spelling", sizes.idxmin())


def _encode(sheet: SampleSheet, name: str, lines: pd.Index) -> np.ndarray:
    column = labels(sheet, name, lines)
    values, unreadable = parse_numbers(column)
    is_number = np.isfinite(values)
    levels, codes = np.unique(column, return_inverse=True)
    looks_numeric = column.str.fullmatch(r"[-+]?[\d.,]+").to_numpy(bool) | is_number
    if looks_numeric.mean() > 0.5 and not is_number.all():
        line = lines[~is_number][0]
        problem = (
            why_unreadable(column[line]) if unreadable[~is_number][0] else "is a missing value"
        )
        raise IsoshiftError(
            f"{sheet.name}, line {line}: {column[line]!r} in covariate {name!r} {problem}; "
            "write it like 1234.5, or remove the row"
        )
    # Batches and labs are often numbered. Categories are also safe for a true quantity.
    few_levels = len(levels) <= min(MAX_CODED_LEVELS, len(lines) / 2)
    if is_number.all() and not (few_levels and (values == values.round()).all()):
        log.info("covariate %s: numeric", name)
        return (values / (values.std() or 1))[:, None]
    missing = [level for level in levels if level.lower() in MISSING]
    log.info("covariate %s: %d categories%s", name, len(levels), " with NA as one" * bool(missing))
    return np.eye(len(levels))[codes]


def _basis(columns: np.ndarray) -> np.ndarray:
    vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, sizes > 1e-7]


def _refuse_confounding(
    differences: np.ndarray, block: np.ndarray, terms: np.ndarray, cause: str, sheet: SampleSheet
) -> None:
    free = centre_within(differences, block)
    free -= terms @ (terms.T @ free)
    if np.linalg.eigvalsh(free.T @ free)[0] < MIN_FREE_SHARE:
        raise IsoshiftError(
            f"{sheet.name}: {cause} is confounded with the group, so their effects cannot be "
            "told apart; leave it out, or add samples that break the tie"
        )
