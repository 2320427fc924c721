"""Penalised logistic regression by coordinate descent, with glmnet's objective."""

import numpy as np

from isoshift_cluster.kernels import kernel

MAX_REWEIGHTINGS = 25
MAX_SWEEPS = 200


@kernel(fastmath=True)
def logistic_path(
    columns: np.ndarray, labels: np.ndarray, alpha: float, lambdas: np.ndarray, tolerance: float
) -> np.ndarray:
    """(lambda, 1 + feature) intercepts and coefficients, each fit starting from the last.

    `columns` is (1 + feature, sample), with ones in its first row. The objective is the mean
    negative log-likelihood plus lambda * (alpha * |b| + (1 - alpha) * b**2 / 2).
    """
    terms, samples = columns.shape
    path = np.zeros((len(lambdas), terms))
    coefficients, curvature = np.zeros(terms), np.zeros(terms)
    margin, weight, residual = np.zeros(samples), np.zeros(samples), np.zeros(samples)
    for step in range(len(lambdas)):
        lasso, ridge = lambdas[step] * alpha, lambdas[step] * (1 - alpha)
        for _ in range(MAX_REWEIGHTINGS):
            for i in range(samples):
                chance = 1 / (1 + np.exp(-min(30.0, max(-30.0, margin[i]))))
                weight[i] = max(chance * (1 - chance), 1e-4) / samples
                residual[i] = (labels[i] - chance) / samples
            for j in range(terms):
                total = 1e-12
                for i in range(samples):
                    total += weight[i] * columns[j, i] * columns[j, i]
                curvature[j] = total
            sweeps = 0
            while sweeps < MAX_SWEEPS:
                sweeps += 1
                largest = 0.0
                for j in range(terms):
                    pull = curvature[j] * coefficients[j]
                    for i in range(samples):
                        pull += columns[j, i] * residual[i]
                    if j == 0:
                        updated = pull / curvature[j]
                    else:
                        updated = (pull - min(lasso, max(-lasso, pull))) / (curvature[j] + ridge)
                    change = updated - coefficients[j]
                    if change != 0:
                        coefficients[j] = updated
                        largest = max(largest, curvature[j] * change * change)
                        for i in range(samples):
                            residual[i] -= change * weight[i] * columns[j, i]
                            margin[i] += change * columns[j, i]
                if largest < tolerance:
                    break
            if sweeps == 1:
                break
        for j in range(terms):
            path[step, j] = coefficients[j]
    return path
