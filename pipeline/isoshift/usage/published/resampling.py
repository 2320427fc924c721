"""The parts of R's caret that the protocol uses: its split, folds, filter and accuracy test."""

import numpy as np
from scipy.special import bdtrc

TRAINING_SHARE = 0.8
FOLDS, REPEATS = 10, 5
MAX_FREQUENCY_RATIO, MAX_DISTINCT_PERCENT = 95 / 5, 10
MIN_GROUP = 5
"""A smaller group has no sample left for the test set."""


def training_size(group_size: int) -> int:
    return int(np.ceil(group_size * TRAINING_SHARE))


def draw_training(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Which samples are for training: `createDataPartition`."""
    training = np.zeros(len(labels), bool)
    for members in (np.flatnonzero(labels == label) for label in (False, True)):
        training[random.permutation(members)[: training_size(len(members))]] = True
    return training


def draw_folds(labels: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(fold, sample): which samples each fold of each repeat holds out. `createMultiFolds`."""
    folds = np.zeros((REPEATS, len(labels)), int)
    for own in folds:
        for members in (np.flatnonzero(labels == label) for label in (False, True)):
            own[random.permutation(members)] = np.resize(random.permutation(FOLDS), len(members))
    return (folds[:, None] == np.arange(FOLDS)[:, None]).reshape(-1, len(labels))


def near_zero_variance(values: np.ndarray) -> np.ndarray:
    """Which columns `nearZeroVar` flags."""
    ordered = np.sort(values.T, axis=1)
    run = np.cumsum(np.diff(ordered, axis=1, prepend=ordered[:, :1]) != 0, axis=1)
    distinct = run[:, -1] + 1
    flagged = distinct == 1
    for column in np.flatnonzero(~flagged & (100 * distinct / len(values) <= MAX_DISTINCT_PERCENT)):
        second, commonest = np.sort(np.bincount(run[column]))[-2:]
        flagged[column] = commonest / second > MAX_FREQUENCY_RATIO
    return flagged


def accuracy_test(predicted: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The accuracy, and its one-sided p-value against the larger class's share."""
    right, larger = int((predicted == labels).sum()), max(labels.sum(), (~labels).sum())
    return right / len(labels), float(bdtrc(right - 1, len(labels), larger / len(labels)))
