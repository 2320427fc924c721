"""Probability forests as ranger grows them, over caret's default grid."""

import numpy as np

from isoshift.usage.published.models.interface import Fold, Model, Setting
from isoshift.usage.published.models.tree_kernels import grow_forest, rank_windows

TREES = 500
MANY_WINDOWS = 500


def grid(windows: int) -> list[Setting]:
    if windows < MANY_WINDOWS:
        tries = np.linspace(2, windows, 3)
    else:
        tries = 2 ** np.linspace(1, np.log2(windows), 3)
    return [
        {"mtry": mtry, "splitrule": rule}
        for mtry in np.unique(tries.astype(int)).tolist()
        for rule in ("gini", "extratrees")
    ]


def fit(
    fold: Fold, settings: list[Setting], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A window's importance is the Gini impurity that its splits remove."""
    values, ranked = rank_windows(fold.values, len(fold.labels))
    scores = np.zeros((len(settings), len(fold.values)))
    for setting, own in zip(settings, scores, strict=True):
        tries, random_cuts = min(setting["mtry"], len(ranked)), setting["splitrule"] != "gini"
        gains = grow_forest(values, ranked, fold.labels, TREES, tries, random_cuts, random, own)
    return scores / TREES, gains


MODEL = Model(grid, fit, seconds_a_cell=1.3e-3)
