"""What genes teach about each class of template: its variance, and how often it changes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from isoshift.usage.fdr import FOLDS, benjamini_hochberg
from isoshift.usage.scan.scores import CLASS_WEIGHT

VARIANCES = 2 ** np.arange(-2.5, 10.1, 0.5)
"""The grid on which a template's true variance lies, in units of the expected one."""
DEFAULT_PRIOR = np.exp(-np.abs(np.log(VARIANCES / 2)) * 0.7)
DEFAULT_PRIOR /= DEFAULT_PRIOR.sum()
DEFAULT_STRENGTH = 5
"""How many templates' worth the default counts for. It is all that a small panel has."""
MAX_TEMPLATES_A_FIT = 2000
PRIOR_DF = 4
SMALLEST_P = 1e-300


@dataclass(frozen=True)
class Priors:
    variance: np.ndarray | None
    """(class, grid): set for the moderated test."""
    weight: np.ndarray
    """(fold, class): learned from the genes outside the fold, so that none vouches for itself."""


def template_p_values(
    classes: np.ndarray,
    between: np.ndarray,
    within: np.ndarray,
    df_between: np.ndarray | int,
    df_within: np.ndarray | int,
    variance_prior: np.ndarray | None,
) -> np.ndarray:
    if variance_prior is None:
        df = df_within + PRIOR_DF
        p_values = fdtrc(df_between, df, between / df_between / ((within + PRIOR_DF) / df))
    else:
        posterior = _likelihood(within, df_within) * variance_prior[classes]
        tails = chdtrc(np.reshape(df_between, (-1, 1)), between[:, None] / VARIANCES)
        p_values = (posterior * tails).sum(axis=1) / posterior.sum(axis=1)
    return np.maximum(p_values, SMALLEST_P)


def learn_priors(pilot: dict[str, np.ndarray], moderated: bool) -> Priors:
    """`pilot` has an entry for each template of a sample of genes."""
    classes, within, df_within = pilot["classes"], pilot["within"], pilot["df_within"]
    variance = _learn_variances(classes, within, df_within) if moderated else None
    p_values = template_p_values(
        classes, pilot["between"], within, pilot["df_between"], df_within, variance
    )
    gene = pilot["gene"]
    weights = [
        _learn_weights(gene[own], classes[own], p_values[own], pilot["boost"][own])
        for own in (gene % FOLDS != fold for fold in range(FOLDS))
    ]
    return Priors(variance, np.array(weights))


def _likelihood(within: np.ndarray, df: np.ndarray | int) -> np.ndarray:
    log = -0.5 * (within[:, None] / VARIANCES + np.reshape(df, (-1, 1)) * np.log(VARIANCES))
    return np.exp(log - log.max(axis=1, keepdims=True))


def _learn_variances(classes: np.ndarray, within: np.ndarray, df: np.ndarray) -> np.ndarray:
    """A mixture on the grid for each class, which starts from the one for its noise level."""
    noise_level = np.unravel_index(np.arange(CLASS_WEIGHT.size), CLASS_WEIGHT.shape)[1]
    priors = np.empty((CLASS_WEIGHT.size, len(VARIANCES)))
    for level in range(CLASS_WEIGHT.shape[1]):
        members = np.flatnonzero(noise_level[classes] == level)
        parent = _fit_mixture(members, within, df, DEFAULT_PRIOR, 200)
        parent = 0.8 * parent + 0.2 * DEFAULT_PRIOR
        for own in np.flatnonzero(noise_level == level):
            rows = members[classes[members] == own]
            priors[own] = _fit_mixture(rows, within, df, parent, DEFAULT_STRENGTH)
    return priors


def _fit_mixture(
    rows: np.ndarray, within: np.ndarray, df: np.ndarray, default: np.ndarray, strength: float
) -> np.ndarray:
    step = len(rows) // MAX_TEMPLATES_A_FIT + 1
    likelihood = _likelihood(within[rows[::step]], df[rows[::step]])
    prior = default
    for _ in range(60 if len(rows) else 0):
        prior = step * prior * ((1 / (likelihood @ prior)) @ likelihood) + strength * default
        prior /= prior.sum()
    return prior


def _learn_weights(
    gene: np.ndarray, classes: np.ndarray, p_values: np.ndarray, boost: np.ndarray
) -> np.ndarray:
    """Scale each class by the share of found genes that it explains, over the share it expected."""
    default = CLASS_WEIGHT.ravel()
    if not len(gene):
        return default
    gene = np.unique(gene, return_inverse=True)[1]
    weight = default
    for _ in range(3):
        share = weight[classes] * boost
        share /= np.bincount(gene, share)[gene]
        gene_p = 1 / np.bincount(gene, share / p_values)
        found = (benjamini_hochberg(gene_p) < 0.2)[gene]
        # Near misses get credit too, or the one best template of each gene would take it all.
        credit = share * p_values**-0.7 * found
        credit /= np.maximum(np.bincount(gene, credit), 1e-300)[gene]
        observed = np.bincount(classes, credit, len(default))
        expected = np.bincount(classes, share, len(default)) * default / weight
        expected *= observed.sum() / expected.sum()
        weight = default * (observed + 1) / (expected + 1)
    return weight
