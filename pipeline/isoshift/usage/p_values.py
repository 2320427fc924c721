"""From estimates to each entry's p-value, and from those to each gene's."""

from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc, stdtr, stdtrit

from isoshift.usage.design import Design
from isoshift.usage.estimates import Estimates

BIAS_DF = 2
"""A miss is usually far smaller than its variance allows, and now and then far larger."""
BY_GENOTYPE = 0.03
"""The share of genes whose variance says nothing of any prior. Where a common variant sets the
splicing, a few samples can line up with the groups by chance, and look precise."""
SMALLEST, LARGEST = 1e-300, 0.99
"""Uncapped, one p-value near 1 would cancel a small one."""


@dataclass(frozen=True)
class Tests:
    p_value: np.ndarray
    unmoderated: np.ndarray
    """With the residual degrees of freedom alone."""
    error: np.ndarray
    """Of the difference in PSI."""
    df: np.ndarray

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return stdtrit(self.df, 0.975) * self.error


def test_entries(
    estimates: Estimates, bias: np.ndarray, design: Design, min_change: float
) -> Tests:
    variance, moderated_df = estimates.variance + bias, estimates.prior_df + estimates.residual_df
    df = variance**2 / (estimates.variance**2 / moderated_df + bias**2 / BIAS_DF)
    columns = design.tested.shape[1]
    statistic = estimates.statistic * estimates.variance / variance / columns
    error = estimates.slope * np.sqrt(variance)

    def p_values(df: np.ndarray) -> np.ndarray:
        p = np.maximum(fdtrc(columns, df, statistic), SMALLEST)
        if not min_change:
            return p
        # McCarthy and Smyth's TREAT, for the largest of the comparisons.
        size = np.abs(estimates.delta_psi)
        least = min_change * np.maximum(1, estimates.group_psi.max(axis=1))
        beyond = stdtr(df, (least - size) / error) + stdtr(df, (-least - size) / error)
        return np.maximum(p, np.minimum(1, beyond * len(design.comparisons)))

    return Tests(
        p_values(df), p_values(np.minimum(df, np.maximum(estimates.residual_df, 1))), error, df
    )


def gene_p_values(tests: Tests, weights: np.ndarray, gene: np.ndarray, genes: int) -> np.ndarray:
    """Liu and Xie's Cauchy combination, whose tail holds under any correlation. NaN without weight."""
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
