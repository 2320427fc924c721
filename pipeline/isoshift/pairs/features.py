"""Features of candidate pairs, as a Dask dataframe whose partitions are resumable tasks."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.model import Model
from isoshift.pairs.sequences import Sequences
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.pairs_tables import EXPRESSION_FEATURES, FEATURES

PAIRS_A_PARTITION = 8000
MOST_PARTITIONS = 300
LEAST_SAMPLES = 3
OVERLAP_COLUMNS = ("aligned", "changes", "in_orf_a", "in_orf_b", "in_both_orfs")
"""The bases that two transcripts align in, and how many of them differ or lie in the ORFs."""
META = pd.DataFrame(columns=[*FEATURES, *OVERLAP_COLUMNS], dtype=np.float32).assign(
    a=np.int32(0), b=np.int32(0), number=0, log_odds=np.float32(0)
)
"""The features, two sequence numbers, the pair's number, and the log odds of two genes."""


def pair_features(
    steps: Steps,
    collection: Collection,
    pairs: np.ndarray,
    expression: np.ndarray,
    model: Model | None = None,
) -> tuple[str, ...]:
    """Compute a data frame like `META`, and return its checkpoint."""
    import dask.dataframe

    count = min(MOST_PARTITIONS, len(pairs) // PAIRS_A_PARTITION + 1)
    keys = [
        steps.keep("pairs", {"a": pairs[rows, 0], "b": pairs[rows, 1], "number": rows})
        for rows in np.array_split(np.arange(len(pairs)), count)
    ]
    levels = steps.keep("expression", summarise_expression(expression[collection.first_records]))
    describe = partial(_describe, steps.workspace, collection.keys, levels)
    # A model may be large, so its arrays reach the workers as the sequences do.
    parts = (replace(model, arrays={}), steps.keep("model", model.arrays)) if model else None
    frame = (
        dask.dataframe.from_map(
            partial(_read, steps.workspace), keys, meta=META[["a", "b", "number"]]
        )
        .map_partitions(describe, meta=META.drop(columns="log_odds"))
        .map_partitions(partial(_score, steps.workspace, parts), meta=META)
    )
    saved = steps.checkpoint("Comparing pairs", frame, keys, collection.keys, levels, parts)
    steps.release()
    return saved


def _read(workspace: Workspace, key: str) -> pd.DataFrame:
    return pd.DataFrame(workspace.load(key))


def summarise_expression(expression: np.ndarray) -> Part:
    """Mean levels, and profiles whose dot product is a correlation."""
    with warnings.catch_warnings(action="ignore"):
        logs = np.log2(1 + expression.astype(float))
        centred = np.nan_to_num(logs - np.nanmean(logs, axis=1, keepdims=True))
        norms = np.linalg.norm(centred, axis=1, keepdims=True)
        norms[(np.isfinite(logs).sum(axis=1) < LEAST_SAMPLES) | (norms[:, 0] < 1e-9)] = np.nan
        means = np.nanmean(expression, axis=1, dtype=float)
    return {"means": means, "profiles": (centred / norms).astype(np.float32)}


def _describe(
    workspace: Workspace, sequence_keys: tuple[str, str], levels_key: str, pairs: pd.DataFrame
) -> pd.DataFrame:
    from isoshift.pairs.kernels.pair_features import describe_pairs

    a, b = (pairs[side].to_numpy(copy=True) for side in "ab")
    features = np.full((len(a), len(FEATURES)), np.nan, np.float32)
    overlaps = np.zeros((len(a), len(OVERLAP_COLUMNS)), np.float32)
    describe_pairs(Sequences(**loaded(workspace, *sequence_keys)), a, b, features, overlaps)
    levels = loaded(workspace, levels_key)
    means, profiles = levels["means"], levels["profiles"]
    eld, correlation = features[:, -len(EXPRESSION_FEATURES) :].T
    eld[:] = np.log2(1 + abs(means[a] - means[b]))
    if profiles.shape[1]:
        correlation[:] = np.einsum("ij,ij->i", profiles[a], profiles[b])
    return pd.DataFrame(
        np.hstack([features, overlaps]), columns=[*FEATURES, *OVERLAP_COLUMNS]
    ).join(pairs)


def _score(
    workspace: Workspace, model: tuple[Model, str] | None, pairs: pd.DataFrame
) -> pd.DataFrame:
    log_odds, aligned = np.full(len(pairs), np.nan, np.float32), pairs.ss.notna().to_numpy()
    if model is not None:
        whole = replace(model[0], arrays=loaded(workspace, model[1]))
        log_odds[aligned] = whole.log_odds(pairs[aligned])
    return pairs.assign(log_odds=log_odds)
