"""Out-of-fold predictions from a classifier, and their AUC."""

import numpy as np
from scipy.special import fdtrc

from isoshift.usage.classifiers.interface import Fit
from isoshift.usage.design import GROUPS, Design, centre_within
from isoshift.usage.thinning import thin_to_equal_depth

FOLDS = 5
MIN_SAMPLES, MIN_GROUP = 18, 6
MAX_STRATA, MIN_STRATUM = 5, 12
CLEAR_IN_ERRORS = 3
SHALLOW = 0.1
"""Of the median depth. Below it a sample's values are mostly noise, and are drawn to the mean."""
CLIP = 5
"""Standard deviations. One wild sample would otherwise steer a linear fit."""


def suits_classifiers(design: Design) -> bool:
    return (
        design.kind == GROUPS
        and len(design.samples) >= MIN_SAMPLES
        and design.group_sizes.min() >= MIN_GROUP
    )


def make_strata(design: Design, libraries: np.ndarray) -> np.ndarray:
    """Sets of samples within which neither blocks, covariates nor libraries foretell the group.

    A tree can read a covariate out of values from which it has been regressed. Ranking and
    permuting only within strata makes that knowledge worthless.
    """
    groups = centre_within(design.indicators(design.group), design.block)
    terms = centre_within(np.hstack([design.covariates, libraries]), design.block)
    slopes, _, rank, _ = np.linalg.lstsq(terms, groups, rcond=1e-6)
    foretold = terms @ slopes
    blocks = design.block.max() + 1
    df = len(groups) - blocks - rank
    bins = min(MAX_STRATA, len(groups) // blocks // MIN_STRATUM)
    if rank == 0 or bins < 2 or df < 1:
        return design.block
    explained, left = np.square(foretold).sum(), np.square(groups - foretold).sum() + 1e-12
    columns = groups.shape[1]
    if fdtrc(rank * columns, df * columns, explained / rank / (left / df)) > 0.1:
        return design.block
    propensity = np.linalg.svd(foretold, full_matrices=False)[0][:, 0].round(9)
    edges = np.quantile(propensity, np.arange(1, bins) / bins)
    cells = design.block * bins + np.searchsorted(edges, propensity)
    return np.unique(cells, return_inverse=True)[1]


def permutations(strata: np.ndarray, count: int, seed: int) -> np.ndarray:
    """(permutation, sample): the samples dealt anew inside each stratum, the same for all genes."""
    random = np.random.default_rng([seed, 1])
    orders = np.empty((count, len(strata)), int)
    orders[:, np.argsort(strata, kind="stable")] = np.argsort(
        strata + random.random(orders.shape), axis=1
    )
    return orders


def classifier_values(
    reads: np.ndarray,
    effects: np.ndarray,
    is_mature: np.ndarray,
    design: Design,
    random: np.random.Generator,
) -> np.ndarray:
    """(sample, feature): a gene's shares, free of library effects, blocks and covariates."""
    corrected = thin_to_equal_depth(reads, is_mature @ reads, design.group, random) / effects
    depth = is_mature @ corrected
    excess = corrected - corrected.sum(axis=1, keepdims=True) / max(depth.sum(), 1) * depth
    values = centre_within(
        (excess / np.maximum(depth, 1 + SHALLOW * np.median(depth))).T, design.block
    )
    return values - design.covariates @ (design.covariates.T @ values)


def is_uneven(values: np.ndarray, design: Design) -> bool:
    """Whether one group is noisier across the gene, which skews it in a way that trees can see."""
    noise = np.abs(values / (values.std(axis=0) + 1e-12)).mean(axis=1)
    return design.difference_p_value(noise) < 0.05


def deal_folds(labels: np.ndarray, block: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Folds with each group's share. Small blocks, whose members are tied, stay whole."""
    if np.bincount(block).max() <= len(block) / FOLDS:
        return (random.permutation(block.max() + 1) % FOLDS)[block]
    folds = np.empty(len(labels), int)
    folds[np.lexsort((random.random(len(labels)), block, labels))] = np.arange(len(labels)) % FOLDS
    return folds


def cross_fit(
    fit: Fit,
    values: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    strata: np.ndarray,
    seed: int,
) -> tuple[float, np.ndarray]:
    """The out-of-fold AUC and each feature's importance; one group against the rest, averaged."""
    groups = labels.max() + 1
    targets = [labels == group for group in range(1 if groups == 2 else 0, groups)]
    scores = np.zeros((len(targets), len(labels)))
    importance = np.zeros(values.shape[1])
    for held in (folds == fold for fold in range(FOLDS)):
        training = values[~held]
        standard = ((values - training.mean(axis=0)) / (training.std(axis=0) + 1e-9)).clip(
            -CLIP, CLIP
        )
        known, new = standard[~held], standard[held]
        for own, target in zip(scores, targets, strict=True):
            if 0 < (inside := target[~held]).mean() < 1:
                fitted = fit(known, inside, seed)
                # A score less that of the sample's mirror image responds to a shift, and not to a
                # group that is only noisier or differently correlated.
                mirrored = 2 * _mirror(known[inside], known[~inside]) - new
                own[held] = np.subtract(*np.split(fitted.margin(np.vstack([new, mirrored])), 2))
                importance += fitted.importance
    aucs = [
        stratified_auc(own, target, strata) for own, target in zip(scores, targets, strict=True)
    ]
    return float(np.mean(aucs)), importance / (importance.sum() or 1)


def _mirror(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Midway between the groups where they clearly differ, so that each lands on the other.

    Elsewhere it is the overall mean, zero, which a small group's noise moves least.
    """
    first, second = one.mean(axis=0), other.mean(axis=0)
    error = np.sqrt(one.var(axis=0) / len(one) + other.var(axis=0) / len(other))
    return np.where(np.abs(first - second) > CLEAR_IN_ERRORS * error, (first + second) / 2, 0)


def stratified_auc(scores: np.ndarray, positive: np.ndarray, strata: np.ndarray) -> float:
    """The share of positive-negative pairs from one stratum that the scores put in order."""
    rank = np.unique(scores, return_inverse=True)[1]
    floor = strata * len(scores)
    negatives = np.sort((floor + rank)[~positive])
    floor, keys = floor[positive], (floor + rank)[positive]
    start, stop = np.searchsorted(negatives, [floor, floor + len(scores)])
    below, up_to = np.searchsorted(negatives, [keys, keys + 1])
    pairs = (stop - start).sum()
    return float(((below + up_to) / 2 - start).sum() / pairs) if pairs else 0.5
