"""How likely each entry is to show a change, from what does not depend on the labels.

The odds weigh entries within their gene, and their sum weighs the gene in the false discovery rate.
"""

import numpy as np
from scipy.optimize import minimize

from isoshift.splicing.entries import Family
from isoshift.splicing.psi import Measured
from isoshift.usage.library_effects import FOLDS

USUAL = np.log([0.3, 0.15, 0.03, 0.006, 0.006, 0.006, 0.4, 0.006, 0.006])
"""Of each family at a PSI of a half. Other genes move them; a panel keeps them."""
TAIL = 0.75
"""The p-values of true changes are taken to have the density (1 - TAIL) / p ** TAIL."""
DECISIVE = 1e-8
"""Smaller p-values say no more about the kinds of entry that change."""


def entry_traits(
    entries: np.ndarray, measured: Measured, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The usual log odds, and the (entry, trait) values that may move them. Each spans about ±1."""
    family, balance = entries["family"], np.log(measured.balance)
    is_lone = (family >= Family.EXONIC) & (family != Family.ISOFORMS)
    information = np.log(weights.sum(axis=1) * measured.scale**2 / 100 + 1e-3) / 2
    peers = entries["gene"].astype(np.int64) * Family.COUNT + family
    _, peer, peer_count = np.unique(peers, return_inverse=True, return_counts=True)
    members = np.eye(Family.COUNT, dtype=np.float32)[family]
    is_run = is_lone & (entries["feature"] < 0) & (family < Family.ISOFORMS)
    columns = [
        np.full(len(family), 3),
        members,
        members * (balance[:, None] + 1) / 4,
        *(information.clip(-3, 3), information.clip(-3, 3) ** 2 / 2),
        *(
            np.log(peer_count[peer]) / 2,
            entries["novel"] == 1,
            is_run,
            is_run & (family == Family.OUTSIDE),
        ),
    ]
    return USUAL[family] + balance / (1 + is_lone), np.column_stack(columns).astype(np.float32)


def prior_odds(
    usual: np.ndarray, traits: np.ndarray, gene: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """A gene takes the coefficients that were fitted without its fold."""
    return np.exp(usual + np.vecdot(traits, coefficients[gene % FOLDS]))


def learn_odds(
    usual: np.ndarray, traits: np.ndarray, gene: np.ndarray, p_values: np.ndarray
) -> np.ndarray:
    """(fold, trait), most likely under a ridge of 1. A gene changes in one entry or in none."""
    factors = (1 - TAIL) * np.maximum(p_values, DECISIVE) ** -TAIL
    coefficients, start = [], np.zeros(traits.shape[1])
    for fold in range(FOLDS):
        own = (gene % FOLDS != fold) & np.isfinite(p_values)
        columns = (
            usual[own],
            traits[own].astype(float),
            np.unique(gene[own], return_inverse=True)[1],
            factors[own],
        )
        start = minimize(_misfit, start, columns, "L-BFGS-B", jac=True, tol=1e-5).x
        coefficients.append(start)
    return np.array(coefficients, np.float32)


def _misfit(
    coefficients: np.ndarray,
    usual: np.ndarray,
    traits: np.ndarray,
    gene: np.ndarray,
    factors: np.ndarray,
) -> tuple[float, np.ndarray]:
    odds = np.exp(np.minimum(usual + traits @ coefficients, 30))
    seen, whole = 1 + np.bincount(gene, odds * factors), 1 + np.bincount(gene, odds)
    gradient = (odds * (1 / whole[gene] - factors / seen[gene])) @ traits + coefficients
    return float(np.log(whole / seen).sum() + coefficients @ coefficients / 2), gradient
