"""One model on one gene and labeling: tune it by cross-validation, refit it, and test it."""

from dataclasses import dataclass

import numpy as np

from isoshift.usage.published.models.interface import Fold, Model, Setting
from isoshift.usage.published.resampling import accuracy_test, near_zero_variance


@dataclass(frozen=True)
class Outcome:
    setting: Setting
    importance: np.ndarray
    """Each window's share, and NaN for those that the filter dropped."""
    measures: dict[str, float]
    """By their names in models.tsv."""


def evaluate(
    model: Model,
    values: np.ndarray,
    labels: np.ndarray,
    training: np.ndarray,
    folds: np.ndarray,
    random: np.random.Generator,
    settings: list[Setting] | None = None,
) -> Outcome:
    """`folds` is (fold, training sample), true where a sample is held out."""
    whole, kept = prepare(values, labels, ~training)
    settings = settings or model.grid(int(kept.sum()))
    aucs = cross_validate(model, settings, values[training], labels[training], folds, random)
    best = int(np.nan_to_num(aucs).round(12).argmax())
    [scores], weights = model.fit(whole, [settings[best]], random)
    importance = np.full(len(kept), np.nan)
    importance[kept] = weights / (weights.sum() or 1)
    fitted, held_out = np.split(scores > 0, [len(whole.labels)])
    measures = {"cv_auc": aucs[best]}
    measures["accuracy"], measures["accuracy_p_value"] = accuracy_test(held_out, labels[~training])
    measures["training_accuracy"], measures["training_p_value"] = accuracy_test(
        fitted, whole.labels
    )
    return Outcome(settings[best], importance, measures)


def cross_validate(
    model: Model,
    settings: list[Setting],
    values: np.ndarray,
    labels: np.ndarray,
    folds: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Each setting's mean AUC over the folds that hold both groups."""
    aucs = []
    for held in folds:
        if labels[held].all() or not labels[held].any():
            continue
        fold, kept = prepare(values, labels, held)
        if kept.any():
            scores = model.fit(fold, settings, random)[0][:, len(fold.labels) :]
            aucs.append(_aucs(scores, labels[held]))
    return np.mean(aucs, axis=0) if aucs else np.full(len(settings), np.nan)


def prepare(values: np.ndarray, labels: np.ndarray, held: np.ndarray) -> tuple[Fold, np.ndarray]:
    """Filter, centre and scale by the samples that are not held out. Also says what was kept."""
    kept = ~near_zero_variance(values[~held])
    training = values[~held][:, kept]
    stacked = np.vstack([training, values[held][:, kept]])
    standard = (stacked - training.mean(axis=0)) / training.std(axis=0, ddof=1)
    return Fold(standard, labels[~held]), kept


def _aucs(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    positive, negative = scores[:, labels], scores[:, ~labels]
    return np.array(
        [
            np.sign(own[:, None] - others).mean() / 2 + 0.5
            for own, others in zip(positive, negative, strict=True)
        ]
    )
