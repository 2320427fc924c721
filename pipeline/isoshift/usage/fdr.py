"""From p-values to q-values."""

import numpy as np
import scipy

from isoshift.usage.classifiers.newton import logistic_regression

FOLDS = 5
MIN_GENES_TO_LEARN = 200


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Weighted p-values may pass 1."""
    return np.atleast_1d(scipy.stats.false_discovery_control(np.minimum(p_values, 1, dtype=float)))


def q_values(p_values: np.ndarray, weights: np.ndarray, count_nulls: bool = True) -> np.ndarray:
    """Weighted Benjamini-Hochberg, with Storey's allowance for the share of true nulls.

    That share is counted from the large p-values, so it needs them to be right too.
    """
    if not len(p_values):
        return p_values
    nulls = (weights.max() + weights @ (p_values > 0.5)) / (0.5 * len(p_values))
    nulls = np.clip(nulls, 0.5, 1) if count_nulls and len(p_values) >= MIN_GENES_TO_LEARN else 1
    return np.maximum(benjamini_hochberg(p_values * nulls / weights), p_values)


def gene_weights(p_values: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """Weights with a mean of one, high for the kinds of gene in which finds are common.

    `traits` is (gene, trait), and must not depend on the labels. A gene's weight is fitted to
    the genes of the other folds, so that its own p-value has no say in it.
    """
    weights = np.ones(len(p_values))
    if len(p_values) < MIN_GENES_TO_LEARN:
        return weights
    standard = ((traits - traits.mean(axis=0)) / (traits.std(axis=0) + 1e-9)).clip(-2.5, 2.5)
    terms = np.column_stack([np.ones(len(traits)), standard, standard**2])
    ridge = np.array([0.01] + [5.0] * (terms.shape[1] - 1))
    fold = np.arange(len(p_values)) % FOLDS
    for own in (fold == number for number in range(FOLDS)):
        found = benjamini_hochberg(p_values[~own]) < 0.2
        chance = scipy.special.expit(
            terms[own] @ logistic_regression(terms[~own], found, ridge, 1e-14)[0]
        )
        odds = chance / (1 - np.minimum(chance, 0.7))
        weights[own] = 0.1 + 0.9 * odds / odds.mean()
    return weights
