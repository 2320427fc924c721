"""From estimates to each entry's p-value, and from those to each gene's."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from isoshift.usage.design import Design
from isoshift.usage.estimates import Estimates

LARGE_MISSES, LARGE_MISS = 0.05, 3
"""This share of the biases is this many times the usual size."""
BY_GENOTYPE = 0.03
"""The share of genes whose variance says nothing of any prior. Where a common variant sets the
splicing, a few samples can line up with the groups by chance, and look precise."""
SMALLEST, LARGEST = 1e-300, 0.99
"""Uncapped, one p-value near 1 would cancel a small one."""


@dataclass(frozen=True)
class Tests:
    p_value: np.ndarray
    unmoderated: np.ndarray
    """Of the plain F test."""
    error: np.ndarray
    """Of the difference in PSI."""
    df: np.ndarray

    @cached_property
    def margin(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return stdtrit(self.df, 0.975) * self.error


def test_entries(
    estimates: Estimates, bias: np.ndarray, design: Design, min_change: float
) -> Tests:
    columns, size = design.tested.shape[1], np.abs(estimates.delta_psi)
    df, variance = estimates.prior_df + estimates.residual_df, estimates.variance + bias
    least = min_change * np.maximum(1, estimates.group_psi.max(axis=1))

    def given(variance: np.ndarray) -> np.ndarray:
        p_values = fdtrc(columns, df, estimates.statistic * estimates.variance / variance / columns)
        if not min_change:
            return p_values
        # McCarthy and Smyth's TREAT, for the largest of the comparisons.
        error = estimates.slope * np.sqrt(variance)
        beyond = stdtr(df, (least - size) / error) + stdtr(df, (-least - size) / error)
        return np.maximum(p_values, np.minimum(1, beyond * len(design.comparisons)))

    usual, large = given(variance), given(estimates.variance + LARGE_MISS**2 * bias)
    p_values = np.maximum((1 - LARGE_MISSES) * usual + LARGE_MISSES * large, SMALLEST)
    unmoderated = fdtrc(
        columns, np.maximum(estimates.residual_df, 1), estimates.plain_statistic / columns
    )
    return Tests(p_values, unmoderated, estimates.slope * np.sqrt(variance), df)


def gene_p_values(tests: Tests, weights: np.ndarray, gene: np.ndarray, genes: int) -> np.ndarray:
    """Liu and Xie's Cauchy combination, whose tail holds under any correlation."""
    used = np.flatnonzero((weights > 0) & np.isfinite(tests.p_value))
    p_values, weights, gene = tests.p_value[used], weights[used], gene[used]
    total = np.bincount(gene, weights, genes)
    terms = weights / total[gene] / np.tan(np.pi * np.minimum(p_values, LARGEST))
    combined = np.arctan2(1, np.bincount(gene, terms, genes)) / np.pi
    best = used[best_of_each(terms, gene)]
    combined[np.unique(gene)] += BY_GENOTYPE * tests.unmoderated[best]
    return np.where(total > 0, np.minimum(combined, 1), np.nan)


def best_of_each(merit: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """For each gene that occurs, in order, the position of its highest merit."""
    order = np.lexsort((-merit, gene))
    return order[np.diff(gene[order], prepend=-1) != 0]
