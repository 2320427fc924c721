"""Ridge and lasso logistic regression over the authors' penalties, with warm starts."""

import numpy as np

from isoshift.usage.classifiers.coordinate_descent import logistic_path
from isoshift.usage.published.models.interface import Fold, Model, Setting

LAMBDAS = np.linspace(1, 0.0001, 20)
TOLERANCE = 1e-7


def grid(windows: int) -> list[Setting]:
    return [{"alpha": alpha, "lambda": penalty} for penalty in LAMBDAS for alpha in (0, 1)]


def fit(
    fold: Fold, settings: list[Setting], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A window's importance is the size of its coefficient."""
    labels = fold.labels.astype(float)
    terms = np.vstack([np.ones(len(fold.values)), (fold.values / fold.training.std(axis=0)).T])
    columns = np.ascontiguousarray(terms[:, : len(labels)])
    steepest = np.abs(columns[1:] @ (labels - labels.mean())).max() / len(labels)
    alphas, lambdas = (np.array([own[name] for own in settings]) for name in ("alpha", "lambda"))
    coefficients = np.zeros((len(settings), len(terms)))
    for alpha in np.unique(alphas):
        # caret reads its penalties off glmnet's own path, and gets its last fit for any beyond.
        span = 1e-4 if len(labels) >= len(terms) - 1 else 1e-2
        wanted = np.maximum(lambdas[alphas == alpha], span * steepest / max(alpha, 1e-3))
        steps, step_of = np.unique(-wanted, return_inverse=True)
        path = logistic_path(columns, labels, float(alpha), -steps, TOLERANCE)
        coefficients[alphas == alpha] = path[step_of]
    return coefficients @ terms, np.abs(coefficients[-1, 1:])


MODEL = Model(grid, fit, seconds_a_cell=7e-5)
