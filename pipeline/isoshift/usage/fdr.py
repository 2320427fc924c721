"""From p-values to q-values."""

import numpy as np
import pandas as pd
import scipy

LARGEST_ODDS, EVEN_SHARE = 3, 0.05
"""They keep any gene from taking, or from losing, all the weight."""
MIN_GENES = 200
"""With fewer, every gene has the same weight, and all may be null."""


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Weighted p-values may pass 1."""
    return np.atleast_1d(scipy.stats.false_discovery_control(np.minimum(p_values, 1, dtype=float)))


def gene_weights(odds: np.ndarray) -> np.ndarray:
    """With a mean of one."""
    if len(odds) < MIN_GENES:
        return np.ones(len(odds))
    odds = np.minimum(odds, LARGEST_ODDS)
    return EVEN_SHARE + (1 - EVEN_SHARE) * odds / odds.mean()


def q_values(p_values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted Benjamini-Hochberg, with an upper bound on Storey's share of true nulls."""
    nulls = 1.0
    if len(p_values) >= MIN_GENES:
        large = 2 * weights * (p_values > 0.5)
        nulls = min(1, large.mean() + 2 * np.sqrt((large.var() + 1) / len(large)))
    return np.maximum(benjamini_hochberg(p_values * nulls / weights), p_values)


def event_q_values(p_values: np.ndarray, gene: np.ndarray, gene_q_values: np.ndarray) -> np.ndarray:
    """Benjamini and Bogomolov's: BH within each gene, at the level that the genes were called at.

    `gene` holds positions in the genes' arrays.
    """
    order = np.lexsort((p_values, gene))
    sizes = np.bincount(gene)
    rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[gene[order]] + 1
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(1, p_values[order] * sizes[gene[order]] / rank)
    levels = np.sort(gene_q_values[np.isfinite(gene_q_values)])
    if not len(levels):
        return np.full(len(order), np.nan)
    # At the level of the kth gene, k are called, and an event passes under level * k / genes.
    passing = levels * np.arange(1, len(levels) + 1) / len(levels)
    own = np.interp(adjusted, np.append(passing, 1), np.append(levels, 1))
    backwards = order[::-1]
    own[backwards] = pd.Series(own[backwards]).groupby(gene[backwards]).cummin()
    return np.maximum(own, gene_q_values[gene])
