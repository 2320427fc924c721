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
STANDARD_ERRORS = 2
"""By which a pattern must predict other genes to be used at all."""


def learned_factors(counts: Counts, traits: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """(feature, sample). A gene takes the coefficients that were fitted without its fold."""
    offsets, fold = np.zeros(counts.reads.shape, np.float32), counts.features["gene"] % FOLDS
    for number, own in enumerate(coefficients):
        offsets[fold == number] = traits[fold == number] @ own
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
    of_depth, of_gene = counts.by_gene(counts.measures_depth), counts.by_gene(np.ones(len(rows)))
    coefficients = np.zeros((traits.shape[1], reads.shape[1]), np.float32)
    rate, ridge = reads.mean(axis=1, keepdims=True), np.eye(traits.shape[1])
    for _ in range(ROUNDS):
        exposure = known * np.exp((traits @ coefficients).clip(-LARGEST_OFFSET, LARGEST_OFFSET))
        exposure *= (counts.depth / (of_depth @ (rate * exposure) + 1e-9))[owner]
        rate = reads.sum(axis=1, keepdims=True) / (exposure.sum(axis=1, keepdims=True) + 1e-9)
        weights, scores = _weights_and_scores(reads, rate * exposure)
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
    folds = [counts.features["gene"] % FOLDS == number for number in range(FOLDS)]
    hessians = np.stack([(centred[own].T * usual[own]) @ centred[own] for own in folds])
    gradients = np.stack([centred[own].T @ scores[own] / size for own in folds])
    return _cross_validated(hessians, gradients + hessians @ coefficients)


def _weights_and_scores(reads: np.ndarray, expected: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Features that vary more than counting explains, as those with real changes do, weigh less."""
    excess = reads - expected
    dispersion = (excess**2 - expected).sum(axis=1) / (np.square(expected).sum(axis=1) + 1e-9)
    damping = 1 / (1 + np.maximum(dispersion, LEAST_DISPERSION) * expected.mean(axis=1))
    return expected * damping[:, None], excess * damping[:, None]


def _cross_validated(hessians: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Each fold's coefficients from the other folds.

    Each pattern across samples is kept as far as it predicts the genes that it was not fitted to.
    """
    moments = moments - moments.mean(axis=2, keepdims=True)
    hessian, moment = hessians.sum(axis=0) + np.eye(hessians.shape[1]), moments.sum(axis=0)
    whitened = np.linalg.solve(np.linalg.cholesky(hessian), moment)
    patterns = np.linalg.svd(whitened, full_matrices=False)[2]
    predicted = np.linalg.solve(hessian - hessians, moment - moments) @ patterns.T
    agreement = (predicted * (moments @ patterns.T)).sum(axis=1)
    size = (predicted * (hessians @ predicted)).sum(axis=1) + 1e-9
    slope = agreement.sum(axis=0) / size.sum(axis=0)
    variance = FOLDS * (agreement - slope * size).var(axis=0, ddof=1) / size.sum(axis=0) ** 2
    kept = np.clip(slope - STANDARD_ERRORS**2 * variance / np.maximum(slope, 1e-9), 0, 1)
    return ((predicted * kept) @ patterns).astype(np.float32)
