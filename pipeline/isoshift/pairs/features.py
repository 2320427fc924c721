"""Features of candidate pairs, as a Dask dataframe whose partitions are resumable tasks."""

import warnings
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.model import Model
from isoshift.pairs.sequences import Sequences
from isoshift.pairs.steps import Runner, loaded
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.pairs_tables import EXPRESSION_FEATURES, FEATURES

if TYPE_CHECKING:
    import dask.dataframe

PAIRS_A_PARTITION = 8000
MOST_PARTITIONS = 300
LEAST_SAMPLES = 3


def pair_features(
    runner: Runner,
    collection: Collection,
    pairs: np.ndarray,
    expression: np.ndarray,
    model: Model | None = None,
) -> "dask.dataframe.DataFrame":
    """Sequence numbers `a` and `b`, the features, and the model's `log_odds` of two genes."""
    import dask.dataframe

    count = min(MOST_PARTITIONS, len(pairs) // PAIRS_A_PARTITION + 1)
    partitions = [runner.keep("pairs", {"pairs": part}) for part in np.array_split(pairs, count)]
    levels = runner.keep("expression", _summarise(expression[collection.first_records]))
    keys = runner.run("Comparing pairs", _compare, partitions, collection.key, levels, model)
    runner.release()
    read = partial(_read_partition, runner.workspace)
    return dask.dataframe.from_map(read, keys, meta=read(keys[0]).iloc[:0], enforce_metadata=False)


def _summarise(expression: np.ndarray) -> Part:
    """Mean levels, and profiles whose dot product is a correlation."""
    with warnings.catch_warnings(action="ignore"):
        logs = np.log2(1 + expression.astype(float))
        centred = np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
        norms = np.linalg.norm(centred, axis=1, keepdims=True)
        norms[(np.isfinite(logs).sum(axis=1) < LEAST_SAMPLES) | (norms[:, 0] < 1e-9)] = np.nan
        means = np.nanmean(expression, axis=1, dtype=float)
    return {"means": means, "profiles": (centred / norms).astype(np.float32)}


def _compare(partition: str, shared: tuple[Workspace, str, str, Model | None]) -> Part:
    from isoshift.pairs.kernels.pair_features import describe_pairs

    workspace, sequences_key, levels_key, model = shared
    a, b = workspace.load(partition)["pairs"].T.copy()
    features = np.full((len(a), len(FEATURES)), np.nan, np.float32)
    describe_pairs(Sequences(**loaded(workspace, sequences_key)), a, b, features)
    levels = loaded(workspace, levels_key)
    means, profiles = levels["means"], levels["profiles"]
    eld, correlation = features[:, -len(EXPRESSION_FEATURES) :].T
    eld[:] = np.log2(1 + abs(means[a] - means[b]))
    if profiles.shape[1]:
        correlation[:] = np.einsum("ij,ij->i", profiles[a], profiles[b])
    log_odds = np.full(len(a), np.nan, np.float32)
    if model is not None:
        frame = pd.DataFrame(features, columns=list(FEATURES)).dropna(subset="ss")
        log_odds[frame.index] = model.log_odds(frame)
    return {"a": a, "b": b, "features": features, "log_odds": log_odds}


def _read_partition(workspace: Workspace, key: str) -> pd.DataFrame:
    part = workspace.load(key)
    return pd.DataFrame(part.pop("features"), columns=list(FEATURES)).assign(**part)
