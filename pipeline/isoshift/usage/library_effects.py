"""What each library does to a feature's count, learned across genes and blind to the labels."""

import numpy as np

from isoshift.splicing.features import Counts
from isoshift.splicing.psi import LARGEST_OFFSET

FOLDS = 5
MIN_GENES = 20
"""With fewer, a library's effects cannot be told from its genes' own changes."""
ROUNDS = 6
LEAST_DISPERSION = 0.01
"""So that the deepest genes do not decide alone."""
STANDARD_ERRORS = 3
"""By which a pattern must predict other genes to be used at all."""


def learned_offsets(counts: Counts, traits: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """(feature, sample) logs. A gene takes the coefficients that were fitted without its fold."""
    offsets, fold = np.zeros(counts.reads.shape, np.float32), counts.features["gene"] % FOLDS
    for number, own in enumerate(coefficients):
        offsets[fold == number] = traits[fold == number] @ own
    return offsets


def as_factors(offsets: np.ndarray) -> np.ndarray:
    return np.exp(offsets.clip(-LARGEST_OFFSET, LARGEST_OFFSET))


def learn_effects(counts: Counts, traits: np.ndarray, known: np.ndarray) -> np.ndarray | None:
    """(fold, trait, sample): quasi-Poisson regressions of each sample's counts on the traits.

    `known` holds the factors that geometry already explains. Each gene has a free level in each
    sample and each feature a free rate. Coefficients are log factors, with a ridge of 1.
    """
    if len(counts.genes) < MIN_GENES:
        return None
    rows = np.flatnonzero(~counts.features["masked"] & counts.reads.any(axis=1))
    counts = Counts(counts.genes, counts.features[rows], counts.reads[rows])
    reads, owner, traits, known = counts.reads, counts.owner, traits[rows], known[rows]
    # Longer 3' ends are a trait only if most genes have them, so that a change in them is shared.
    traits[:, -1] *= len(np.unique(owner[traits[:, -1] > 0])) > len(counts.genes) / 2
    of_depth, of_gene = counts.by_gene(counts.measures_depth), counts.by_gene(np.ones(len(rows)))
    coefficients = np.zeros((traits.shape[1], reads.shape[1]), np.float32)
    rate, ridge = reads.mean(axis=1, keepdims=True), np.eye(traits.shape[1])
    for _ in range(ROUNDS):
        exposure = known * as_factors(traits @ coefficients)
        exposure *= (counts.depth / (of_depth @ (rate * exposure) + 1e-9))[owner]
        rate = reads.sum(axis=1, keepdims=True) / (exposure.sum(axis=1, keepdims=True) + 1e-9)
        weights, scores = weights_and_scores(reads, rate * exposure)
        scores -= weights * (of_gene @ scores / (of_gene @ weights + 1e-9))[owner]
        usual = weights.mean(axis=1)
        centring = counts.by_gene(usual)
        centred = traits - (centring @ traits / (centring.sum(axis=1)[:, None] + 1e-9))[owner]
        hessian = (centred.T * usual) @ centred + ridge
        # One Hessian serves all samples, scaled to each one's reads so that no step overshoots.
        size = ((np.square(centred).T @ weights + 1) / np.diag(hessian)[:, None]).max(axis=0)
        size = np.maximum(weights.sum(axis=0) / usual.sum(), size / 1.5)
        step = np.linalg.solve(hessian, centred.T @ scores / size - coefficients).astype(np.float32)
        coefficients += step / np.maximum(1, np.abs(centred @ step).max(axis=0) / 2)
        coefficients -= coefficients.mean(axis=1, keepdims=True)
    # The linear model that the last round amounts to.
    working = scores / size + usual[:, None] * (centred @ coefficients)
    return _cross_validated(counts, centred, usual, working - working.mean(axis=1, keepdims=True))


def weights_and_scores(reads: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features that vary more than counting explains, as those with real changes do, weigh less."""
    excess = reads - expected
    dispersion = (excess**2 - expected).sum(axis=1) / (np.square(expected).sum(axis=1) + 1e-9)
    damping = 1 / (1 + np.maximum(dispersion, LEAST_DISPERSION) * expected.mean(axis=1))
    return expected * damping[:, None], excess * damping[:, None]


def _cross_validated(
    counts: Counts, traits: np.ndarray, weights: np.ndarray, working: np.ndarray
) -> np.ndarray:
    """Each fold's coefficients from the other folds. `working` is weights times responses.

    Each pattern across samples is kept as far as it predicts the genes that it was not fitted to,
    and only if many of them agree.
    """
    folds = [counts.features["gene"] % FOLDS == number for number in range(FOLDS)]
    hessians = np.stack([(traits[own].T * weights[own]) @ traits[own] for own in folds])
    moments = np.stack([traits[own].T @ working[own] for own in folds])
    hessian, moment = hessians.sum(axis=0) + np.eye(traits.shape[1]), moments.sum(axis=0)
    whitened = np.linalg.solve(np.linalg.cholesky(hessian), moment)
    patterns = np.linalg.svd(whitened, full_matrices=False)[2].astype(np.float32)
    loadings = np.linalg.solve(hessian - hessians, moment - moments) @ patterns.T
    predicted = np.empty((len(traits), len(patterns)), np.float32)
    for own, of_fold in zip(folds, loadings, strict=True):
        predicted[own] = traits[own] @ of_fold
    agreement = counts.by_gene(np.ones(len(traits))) @ (predicted * (working @ patterns.T))
    size = counts.by_gene(weights) @ np.square(predicted) + 1e-12
    slope = agreement.sum(axis=0) / size.sum(axis=0)
    variance = np.square((agreement - slope * size) / size.sum(axis=0)).sum(axis=0)
    kept = np.clip(slope - STANDARD_ERRORS**2 * variance / np.maximum(slope, 1e-9), 0, 1)
    return ((loadings * kept) @ patterns).astype(np.float32)
