"""`pairs evaluate`: how a model does on pairs that it has not seen."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from isoshift.options import ComputeOptions
from isoshift.pairs.model import load_model, model_path, probability
from isoshift.pairs.options import EvaluateOptions, TrainOptions
from isoshift.pairs.plots import FEATURES_FILE, ROC_FILE, plot_features, plot_roc
from isoshift.pairs.training import (
    LEAST_PAIRS,
    family_folds,
    features_of,
    fit_model,
    has_both_classes,
    read_labelled,
)
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform, write_table
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import LABELLED_PAIRS, METRICS, TWILIGHT_SS

COMMAND = "pairs evaluate"
FILES = (METRICS.file_name, ROC_FILE, FEATURES_FILE)
Split = tuple[np.ndarray, dict[str, np.ndarray]]
"""The pairs to train on, and the named parts to score."""


def evaluate_model(
    labelled: Locations, out: Location, model: Location | None, **options: Any
) -> pd.DataFrame:
    training, evaluating = TrainOptions.of(options), EvaluateOptions.of(options)
    computing, folder = ComputeOptions.of(options), ResultsFolder(locate(out), COMMAND, FILES)
    folder.check()
    pairs = read_labelled(labelled)
    inputs = [path / LABELLED_PAIRS.file_name for path in locate_all(labelled)]
    given = None if model is None else load_model(model_path(model))
    inputs += [] if model is None else [model_path(model)]
    is_scored = (pairs.ss >= TWILIGHT_SS).to_numpy()
    if not has_both_classes(pairs.is_paralog[is_scored]):
        raise IsoshiftError(
            f"too few pairs to evaluate; label more sequences, for {LEAST_PAIRS} or more pairs "
            "of isoforms and of paralogs"
        )
    scored = {}
    for kept, parts in SPLITS["folder" if given else evaluating.split](pairs, computing.seed):
        if not kept.any() and given is None:
            raise IsoshiftError(f"--split {evaluating.split} leaves nothing to train on; add data")
        fitted = given or fit_model(pairs[kept], training, computing)
        for name, held in parts.items():
            if len(part := pairs[held & is_scored]):
                scored[name] = part.is_paralog.to_numpy(), probability(fitted.log_odds(part))
    table = pd.DataFrame([{"held_out": name, **measure(*both)} for name, both in scored.items()])
    overall = table.mean(numeric_only=True).to_dict() | dict(table[["isoforms", "paralogs"]].sum())
    table = conform(pd.concat([table, pd.DataFrame([{"held_out": "mean", **overall}])]), METRICS)
    record = provenance(COMMAND, fingerprints(*inputs), training, evaluating, computing)
    with folder.writing(record):
        write_table(table, METRICS, folder.path)
        plot_roc(scored, folder.path)
        features = given.features if given else features_of(training)
        plot_features(pairs[is_scored], features, folder.path)
    return table


def measure(is_paralog: np.ndarray, p_paralog: np.ndarray) -> dict[str, float]:
    """A figure that a part cannot have, for lack of a class or a call, is NaN."""
    cells = np.bincount(2 * is_paralog + (p_paralog >= 0.5), minlength=4).astype(float)
    right_isoforms, false_paralogs, false_isoforms, right_paralogs = cells
    isoforms, paralogs = right_isoforms + false_paralogs, false_isoforms + right_paralogs
    with warnings.catch_warnings(action="ignore"):
        return {
            "isoforms": int(isoforms),
            "paralogs": int(paralogs),
            "auc": metrics.roc_auc_score(is_paralog, p_paralog),
            "accuracy": (right_isoforms + right_paralogs) / len(is_paralog),
            "balanced_error": (false_paralogs / isoforms + false_isoforms / paralogs) / 2,
            "ppv": right_paralogs / (right_paralogs + false_paralogs),
            "npv": right_isoforms / (right_isoforms + false_isoforms),
            "mcc": metrics.matthews_corrcoef(is_paralog, p_paralog >= 0.5),
            "brier": np.mean((p_paralog - is_paralog) ** 2),
        }


def _by_family(pairs: pd.DataFrame, seed: int) -> Iterator[Split]:
    for number, (kept, held) in enumerate(family_folds(pairs, seed), start=1):
        yield kept, {f"families {number}": held}


def _by_folder(pairs: pd.DataFrame, seed: int) -> Iterator[Split]:
    for name in pairs.folder.unique():
        held = (pairs.folder == name).to_numpy()
        shared = pd.concat([pairs.gene_a[held], pairs.gene_b[held]]).unique()
        kept = ~held & ~(pairs.gene_a.isin(shared) | pairs.gene_b.isin(shared)).to_numpy()
        yield kept, {name: held}


def _by_half(pairs: pd.DataFrame, seed: int) -> Iterator[Split]:
    """As in PIC-Me: train on half of each class, and score the rest in four parts."""
    eighths = np.empty(len(pairs), int)
    folds = StratifiedKFold(8, shuffle=True, random_state=seed).split(eighths, pairs.is_paralog)
    for number, (_, rows) in enumerate(folds):
        eighths[rows] = number
    yield eighths >= 4, {f"quarter {number + 1}": eighths == number for number in range(4)}


SPLITS = {"family": _by_family, "folder": _by_folder, "half": _by_half}
