"""Classifiers' p-values from the permutations of comparable genes, and one p-value from many."""

import numpy as np

GENES_A_POOL, MOST_POOLS = 3000, 3


def pooled_p_values(auc: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """`auc` is (gene, labeling), the real one first, and NaN where the screen said no.

    A screened-out labeling ranks below all others, be it real or permuted.
    """
    auc = np.nan_to_num(auc, nan=-1)
    p_values = np.ones_like(auc)
    pools = int(np.clip(len(auc) // GENES_A_POOL, 1, MOST_POOLS))
    for genes in np.array_split(np.argsort(depth, kind="stable"), pools):
        null = np.sort(auc[genes, 1:], axis=None)
        p_values[genes] = (len(null) - np.searchsorted(null, auc[genes]) + 1) / (len(null) + 1)
    return p_values


def combine(p_values: np.ndarray) -> np.ndarray:
    """Simes over (gene, model), which holds for positively dependent tests."""
    models = p_values.shape[1]
    return (np.sort(p_values, axis=1) * models / np.arange(1, models + 1)).min(axis=1)
