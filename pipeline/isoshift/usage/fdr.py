"""From p-values to q-values."""

import numpy as np

FOLDS = 5
MIN_GENES_TO_LEARN = 200


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    order = np.argsort(p_values)
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    q_values = np.empty(len(order))
    q_values[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(q_values, 1)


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
    fold = np.arange(len(p_values)) % FOLDS
    for own in (fold == number for number in range(FOLDS)):
        found = benjamini_hochberg(p_values[~own]) < 0.2
        chance = _logistic_fit(terms[~own], found, terms[own])
        odds = chance / (1 - np.minimum(chance, 0.7))
        weights[own] = 0.1 + 0.9 * odds / odds.mean()
    return weights


def _logistic_fit(terms: np.ndarray, found: np.ndarray, new_terms: np.ndarray) -> np.ndarray:
    penalty = np.diag([0.01] + [5.0] * (terms.shape[1] - 1))
    coefficients = np.zeros(terms.shape[1])
    for _ in range(15):
        chance = 1 / (1 + np.exp(-terms @ coefficients))
        curvature = (terms.T * chance * (1 - chance)) @ terms + penalty
        coefficients += np.linalg.solve(
            curvature, terms.T @ (found - chance) - penalty @ coefficients
        )
    return 1 / (1 + np.exp(-new_terms @ coefficients))
