"""Logistic regression by Newton's method, started and stopped as R's glm does."""

import numpy as np
import scipy
from scipy.special import expit

MAX_ITERATIONS, MAX_MARGIN = 25, 30


def logistic_regression(
    terms: np.ndarray, labels: np.ndarray, ridge: np.ndarray | float = 0.0, tolerance: float = 1e-8
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of (sample, term) values, and their standard errors."""
    sign = np.where(labels, 1.0, -1.0)
    margin, deviance = sign * np.log(3), np.inf
    for _ in range(MAX_ITERATIONS):
        chance = expit(margin.clip(-MAX_MARGIN, MAX_MARGIN))
        weight = chance * (1 - chance)
        curvature = (terms.T * weight) @ terms
        # Separable groups drive the weights to zero; this keeps the system solvable.
        curvature.flat[:: len(curvature) + 1] = curvature.diagonal() * (1 + 1e-12) + ridge
        pull = terms.T @ (weight * margin + labels - chance)
        factor, coefficients, _ = scipy.linalg.lapack.dposv(curvature, pull)
        margin, previous = terms @ coefficients, deviance
        deviance = 2 * np.logaddexp(0, -sign * margin).sum() + (ridge * coefficients**2).sum()
        if abs(deviance - previous) < tolerance * (deviance + 0.1):
            break
    return coefficients, np.sqrt(np.diag(scipy.linalg.lapack.dpotri(factor)[0]))
