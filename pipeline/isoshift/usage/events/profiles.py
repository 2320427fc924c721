"""What a gene's picture needs of its counts, kept so that the cube is not needed again."""

from dataclasses import dataclass

import numpy as np
from upath import UPath

from isoshift.cube.archives import read_archive, write_archive
from isoshift.usage.genes import Kind, is_mature
from isoshift.usage.residuals import SATURATING_DEPTH
from isoshift_schemas.errors import IsoshiftError

WINDOWS_FOR_PCA = 4


@dataclass(frozen=True)
class Profile:
    """In the units of `usage`, but as observed: not adjusted for the design or for artefacts."""

    mean: np.ndarray
    spread: np.ndarray
    """(window, group): mean and standard deviation over samples, the deep ones weighing more."""
    top_values: np.ndarray
    """The top window in each sample; NaN where the gene has no reads."""


def profile_of(counts: np.ndarray, features: np.ndarray, top: int, members: np.ndarray) -> Profile:
    """`counts` is (sample, window), and `members` is (group, sample)."""
    mature, reach = is_mature(features), features["reach"]
    depth = counts @ mature.astype(np.float32)
    a_read = (depth > 0) / np.maximum(depth, 1)
    weights = members * (depth / (depth + SATURATING_DEPTH))
    unit = np.where(features["kind"] == Kind.FEATURE, 1, (reach @ mature) / reach)
    with np.errstate(invalid="ignore", divide="ignore"):
        weights /= weights.sum(axis=1, keepdims=True)
        mean = (weights * a_read) @ counts
        variance = np.maximum((weights * a_read**2) @ np.square(counts) - mean**2, 0)
        free = 1 - np.square(weights).sum(axis=1, keepdims=True)
        spread = np.sqrt(variance / np.maximum(free, 1e-3)) * (free > 1e-3)
        top_values = np.where(depth > 0, counts[:, top] * a_read * unit[top], np.nan)
    return Profile((mean * unit).T, (spread * unit).T, top_values)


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
