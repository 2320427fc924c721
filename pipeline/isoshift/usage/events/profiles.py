"""What a gene's picture needs of its counts, kept so that the cube is not needed again."""

from dataclasses import dataclass, fields

import numpy as np
from upath import UPath

from isoshift.cube.archives import read_archive, write_archive
from isoshift.cube.store import read_parts
from isoshift.splicing.features import GeneBlock
from isoshift.splicing.reading import Source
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


@dataclass(frozen=True)
class PartDepths:
    """Parts, gene by gene and from left to right."""

    start: np.ndarray
    end: np.ndarray
    masked: np.ndarray
    depth: np.ndarray
    """(part, group): the reads over a base, in an average sample."""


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


def part_depths(
    block: GeneBlock, drawn: np.ndarray, source: Source, averaging: np.ndarray
) -> dict[str, np.ndarray]:
    """The fields of `PartDepths` for the `drawn` genes, and how many parts each gene has."""
    parts, bases = read_parts(source.cube, *block.span)
    gene = block.features["gene"][parts["window"].to_numpy() - block.span[0]] - block.first_gene
    start, end, kept = parts["start"].to_numpy(), parts["end"].to_numpy(), drawn[gene]
    depth = bases[source.rows].astype(np.float32).T @ averaging / (end - start + 1)[:, None]
    return {
        "start": start[kept],
        "end": end[kept],
        "masked": parts["masked"].to_numpy()[kept],
        "depth": depth[kept].astype(np.float32).ravel(),
        "parts": np.bincount(gene, minlength=len(drawn))[drawn],
    }


def save_profiles(path: UPath, profiles: list[Profile], parts: list[dict[str, np.ndarray]]) -> None:
    """`parts` are from `part_depths`, and there are none if the cube has no parts."""
    arrays = {
        name: np.concatenate([getattr(own, name) for own in profiles]).astype(np.float16).ravel()
        for name in ("mean", "spread", "top_values")
    }
    arrays |= {name: np.concatenate([own[name] for own in parts]) for name in (parts or [{}])[0]}
    write_archive(path, arrays | {"bounds": np.cumsum([0] + [len(p.mean) for p in profiles])})


def load_profiles(path: UPath, places: list[int]) -> list[tuple[Profile, PartDepths | None]]:
    try:
        arrays = read_archive(path)
    except IsoshiftError as error:
        raise IsoshiftError(f"{path}: missing or damaged; run isoshift test again") from error
    bounds, part_bounds = arrays["bounds"], np.append(0, np.cumsum(arrays.get("parts", 0)))
    mean, spread = (arrays[name].reshape(bounds[-1], -1) for name in ("mean", "spread"))
    top_values = arrays["top_values"].reshape(len(bounds) - 1, -1)

    def profile(place: int) -> Profile:
        own = slice(*bounds[place : place + 2])
        return Profile(*(a.astype(float) for a in (mean[own], spread[own], top_values[place])))

    def parts(place: int) -> PartDepths:
        own = slice(*part_bounds[place : place + 2])
        return PartDepths(*(arrays[field.name][own] for field in fields(PartDepths)))

    if has_parts := "parts" in arrays:
        arrays["depth"] = arrays["depth"].reshape(-1, mean.shape[1])
    return [(profile(place), parts(place) if has_parts else None) for place in places]
