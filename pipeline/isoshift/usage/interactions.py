"""An interaction's columns, its cells, and the differences of differences between them."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, product

import numpy as np

from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.usage.factors import Factor, level_means
from isoshift.usage.groups import MAX_GROUPS
from isoshift_schemas.errors import IsoshiftError


def crossed(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Row by row, every product of one column from each matrix."""
    return reduce(lambda a, b: (a[:, :, None] * b[:, None, :]).reshape(len(a), -1), columns)


def cells(factors: Sequence[Factor], sheet: SampleSheet) -> tuple[list[str], np.ndarray]:
    """The names of the combinations of levels that have samples, and each sample's."""
    term = ":".join(factor.name for factor in factors)
    if (count := math.prod(len(factor.levels) for factor in factors)) > MAX_GROUPS:
        raise IsoshiftError(
            f"{sheet.name}: {term} has {count} combinations, over the limit of {MAX_GROUPS}; "
            "test another --term, or join some levels"
        )
    names = [":".join(levels) for levels in product(*(factor.levels for factor in factors))]
    filled, cell = np.unique(combined_codes(factors), return_inverse=True)
    # Slopes can be compared even if one group has only low values.
    if len(filled) < count and all(factor.quantity is None for factor in factors):
        empty = names[min(set(range(count)) - set(filled))]
        raise IsoshiftError(
            f"{sheet.name}: no sample is {empty}, so {term} cannot be measured; add such samples, "
            "or remove the rows of a level that lacks them"
        )
    return [names[index] for index in filled], cell


def combined_codes(factors: Sequence[Factor]) -> np.ndarray:
    shape = [len(factor.levels) for factor in factors]
    return np.asarray(np.ravel_multi_index([factor.codes for factor in factors], shape))


def at_cells(term: Sequence[Factor], factors: Sequence[Factor], stratum: np.ndarray) -> np.ndarray:
    """(sample, column): the term in each sample's cell, less its mean in the sample's stratum.

    Factors that do not make the cells are held at their mean.
    """
    observed = crossed([factor.columns for factor in term])
    if not set(term) & set(factors):
        return np.zeros_like(observed)
    codes = [factor.codes * (factor in factors) for factor in term]
    typical = [
        level_means(factor.columns, own)[own] for factor, own in zip(term, codes, strict=True)
    ]
    return crossed(typical) - level_means(observed, stratum)[stratum]


def differences_of_differences(factors: Sequence[Factor]) -> Iterator[tuple[str, str, np.ndarray]]:
    """The last factor's differences, compared between levels of the others: names and weights."""
    rows = [level_means(factor.columns, factor.codes) for factor in factors]
    for pairs in product(*(combinations(range(len(factor.levels)), 2) for factor in factors)):
        named = [[own.levels[i] for i in pair] for own, pair in zip(factors, pairs, strict=True)]
        first, second = named.pop()
        for depth, levels in enumerate(reversed(named)):
            difference = f"({second}) - ({first})" if depth else f"{second} - {first}"
            first, second = (f"{difference} in {level}" for level in levels)
        steps = [own[[b]] - own[[a]] for own, (a, b) in zip(rows, pairs, strict=True)]
        yield first, second, crossed(steps)[0]
