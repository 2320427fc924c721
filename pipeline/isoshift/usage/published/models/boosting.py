"""XGBoost's exact greedy algorithm over the authors' grid.

On a few hundred samples the library spends most of a round on overheads, and a gene takes
810,000 rounds a labeling. The tests hold this to the library's own predictions.
"""

from collections import defaultdict
from itertools import product

import numpy as np

from isoshift.usage.published.models.interface import Fold, Model, Setting
from isoshift.usage.published.models.tree_kernels import boost, rank_windows

GRID = {
    "nrounds": (50, 100, 150),
    "max_depth": (2, 4, 6, 8),
    "eta": (0.01, 0.05, 0.1),
    "colsample_bytree": (0.4, 0.6, 0.8),
    "subsample": (0.5, 0.75, 1.0),
}


def grid(windows: int) -> list[Setting]:
    return [dict(zip(GRID, values, strict=True)) for values in product(*GRID.values())]


def fit(
    fold: Fold, settings: list[Setting], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A window's importance is its gain. Settings that differ in rounds alone share a booster."""
    values, ranked = rank_windows(fold.values, len(fold.labels))
    boosters = defaultdict(list)
    for index, setting in enumerate(settings):
        boosters[tuple(setting[name] for name in GRID if name != "nrounds")].append(index)
    scores = np.zeros((len(settings), len(fold.values)))
    for (depth, eta, colsample, subsample), members in boosters.items():
        rounds = np.array([settings[index]["nrounds"] for index in members])
        tries = max(1, int(np.float32(colsample) * np.float32(len(ranked))))
        margins = np.zeros((rounds.max() + 1, len(fold.values)))
        gains = boost(values, ranked, fold.labels, depth, eta, tries, subsample, random, margins)
        scores[members] = margins[rounds]
    return scores, gains


MODEL = Model(grid, fit, seconds_a_cell=3e-3)
