"""What a gene's picture needs of its counts, kept so that the cube is not needed again."""

from dataclasses import dataclass

import numpy as np
from upath import UPath

from isoshift.cube.archives import read_archive, write_archive
from isoshift.splicing.features import GeneBlock
from isoshift_schemas.cube import Kind
from isoshift_schemas.errors import IsoshiftError

WINDOWS_FOR_PCA = 4
SATURATING_DEPTH = 3000
"""Counts at which more of them stop making a sample weigh much more in a picture."""


@dataclass(frozen=True)
class Profile:
    """In the units of `usage`, but as observed: not adjusted for the design or for artefacts."""

    mean: np.ndarray
    spread: np.ndarray
    """(window, group): mean and standard deviation over samples, the deep ones weighing more."""
    top_values: np.ndarray
    """The top window in each sample; NaN where the gene has no reads."""


def profiles_of(
    counts: np.ndarray, block: GeneBlock, tops: np.ndarray, members: np.ndarray, read_length: float
) -> list[Profile]:
    """Of the genes whose top window is not -1. `counts` is the block's (sample, window), and
    `members` is (group, sample). Whatever can be is done for all genes at once."""
    features, bounds, drawn = block.features, block.bounds, np.flatnonzero(tops >= 0)
    gene, is_exon = (
        features["gene"] - block.first_gene,
        np.isin(features["kind"], [Kind.EXON, Kind.FEATURE]),
    )
    is_own = is_exon & ~features["masked"]
    mature = np.where(np.bincount(gene, is_own)[gene] > 0, is_own, is_exon).astype(np.float32)
    reach = features["end"] - features["start"] + read_length
    exonic_reach = np.repeat(np.add.reduceat(reach * mature, bounds[:-1]), np.diff(bounds))
    unit = np.where(features["kind"] == Kind.FEATURE, 1, exonic_reach / reach)
    columns = list(map(slice, bounds[drawn].tolist(), bounds[drawn + 1].tolist()))
    depth = np.array([counts[:, own] @ mature[own] for own in columns])
    a_read = (depth > 0) / np.maximum(depth, 1)
    weights = members * (depth / (depth + SATURATING_DEPTH))[:, None]
    total = weights.sum(axis=2, keepdims=True)
    weights /= np.where(total > 0, total, np.nan)
    free = 1 - np.einsum("gks,gks->gk", weights, weights)
    unbiasing = (free > 1e-3) / np.maximum(free, 1e-3)

    mean, second = np.zeros((2, len(members), len(features)), np.float32)
    weights *= a_read[:, None]
    squared_weights = weights * a_read[:, None]
    for index, own in enumerate(columns):
        mean[:, own] = weights[index] @ counts[:, own]
        second[:, own] = squared_weights[index] @ np.square(counts[:, own])
    owner = np.repeat(np.cumsum(tops >= 0) - 1, np.diff(bounds))
    spread = (np.sqrt(np.maximum(second - mean**2, 0) * unbiasing[owner].T) * unit).T
    mean, top = (mean * unit).T, bounds[drawn] + tops[drawn]
    top_values = np.where(depth > 0, counts[:, top].T * a_read * unit[top, None], np.nan)
    return [Profile(mean[own], spread[own], top_values[index]) for index, own in enumerate(columns)]


def varying_shares(counts: np.ndarray) -> np.ndarray:
    """(window, sample): the centred root shares that vary most, chosen without the labels."""
    depth = counts.sum(axis=1, keepdims=True)
    roots = np.sqrt(counts / np.maximum(depth, 1))
    roots = (roots - roots.sum(axis=0) / max(1, (depth > 0).sum())) * (depth > 0)
    return roots.T[np.argsort(-np.square(roots).sum(axis=0), kind="stable")[:WINDOWS_FOR_PCA]]


def save_profiles(path: UPath, profiles: list[Profile]) -> None:
    arrays = {
        name: np.concatenate([getattr(own, name) for own in profiles]).astype(np.float16).ravel()
        for name in ("mean", "spread", "top_values")
    }
    write_archive(path, arrays | {"bounds": np.cumsum([0] + [len(p.mean) for p in profiles])})


def load_profiles(path: UPath, places: list[int]) -> list[Profile]:
    try:
        arrays = read_archive(path)
    except IsoshiftError as error:
        raise IsoshiftError(f"{path}: missing or damaged; run isoshift test again") from error
    bounds = arrays["bounds"]
    mean, spread = (arrays[name].reshape(bounds[-1], -1) for name in ("mean", "spread"))
    top_values = arrays["top_values"].reshape(len(bounds) - 1, -1)
    return [
        Profile(
            mean[bounds[place] : bounds[place + 1]].astype(float),
            spread[bounds[place] : bounds[place + 1]].astype(float),
            top_values[place].astype(float),
        )
        for place in places
    ]
