"""Each library's 3' bias, intronic and flanking background and noise, judged from many genes."""

from dataclasses import dataclass

import numpy as np

from isoshift.usage.design import Design
from isoshift.usage.genes import Gene, is_flank
from isoshift_schemas.cube import Kind

ARTEFACTS = ("three_prime_bias", "intronic_background", "flanking_background")
MIN_GENES = 20
"""With fewer, a library's quality cannot be told from its genes' own changes."""
MIN_DEPTH = 50
NOTABLE = 0.03
"""A smaller difference between groups is not worth a warning, however certain."""
BETWEEN_GENES = np.array([0.01, 0.05, 0.05])
"""Variance of one gene's reading of each artefact, however deep the gene."""


@dataclass(frozen=True)
class Libraries:
    measured: np.ndarray
    """(sample, artefact): logs, relative to the average sample. NaN where genes are too few."""
    artefacts: np.ndarray
    """The same where it is to be removed, and otherwise zero."""
    weights: np.ndarray
    """Below one for samples that are noisy in most genes."""


def gauge(gene: Gene) -> np.ndarray | None:
    """(value or variance, artefact or noise, sample): what one gene says of each library."""
    exons = gene.counts[gene.mature]
    depth = gene.depth
    if np.median(depth) < MIN_DEPTH or len(exons) < 2:
        return None
    readings = np.zeros((2, len(ARTEFACTS) + 1, len(depth)))
    readings[1] = np.inf
    seen = depth > 0
    exons, depth = exons.compress(seen, axis=1), depth[seen]
    profile = exons.sum(axis=1) / depth.sum()
    position = gene.features["position"][gene.mature]
    position = position - profile @ position
    slope = np.zeros_like(depth)
    if (spread := profile @ position**2) > 1e-3:
        slope = position @ exons / (depth * spread)
        readings[:, 0, seen] = slope - slope.mean(), 2 / (depth * spread) + BETWEEN_GENES[0]
    kinds = gene.features["kind"]
    for index, of_kind in ((1, kinds == Kind.INTRON), (2, is_flank(kinds))):
        own = of_kind & ~gene.features["masked"]
        reads = (own.astype(np.float32) @ gene.counts)[seen]
        if reads.sum() >= 10:
            expected = depth * reads.sum() / depth.sum()
            ratio = reads / expected
            readings[:, index, seen] = ratio - 1, 1.2 / expected + BETWEEN_GENES[index]
    expected = np.outer(profile, depth)
    excess = exons - expected * (1 + np.outer(position, slope))
    noise = (excess**2 / (expected + 0.01 * expected**2 + 1e-9)).sum(axis=0)
    if len(exons) > 2 and noise.mean() > 0:
        readings[:, -1, seen] = noise / noise.mean(), 1 + 1000 / depth
    return readings.astype(np.float32)


def judge_libraries(readings: np.ndarray, remove_artefacts: bool) -> Libraries:
    """`readings` stacks the gauges of genes."""
    levels = np.full((len(ARTEFACTS) + 1, readings.shape[-1]), np.nan)
    for index in range(len(levels)):
        values, variances = readings[:, 0, index], readings[:, 1, index]
        informative = np.isfinite(variances).any(axis=1)
        if informative.sum() >= MIN_GENES:
            levels[index] = _robust_mean(values[informative], variances[informative])
    levels[1:-1] = np.log(np.maximum(1 + levels[1:-1], 0.05))
    measured = (levels[:-1] - levels[:-1].mean(axis=1, keepdims=True)).T
    noise = np.maximum(np.nan_to_num(levels[-1], nan=1), 1e-6)
    weights = np.minimum(1, np.median(noise) / noise)
    return Libraries(measured, np.nan_to_num(measured) * remove_artefacts, weights)


def tracking_groups(libraries: Libraries, design: Design) -> list[str]:
    """The artefacts whose group means differ."""
    return [
        name
        for name, values in zip(ARTEFACTS, libraries.measured.T, strict=True)
        if np.ptp(values @ design.averaging) > NOTABLE and design.difference_p_value(values) < 0.02
    ]


def _robust_mean(values: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Huber's mean over genes, so that those that truly change do not pull it."""
    precision, limit = 1 / variances, 2 * np.sqrt(variances)
    total = precision.sum(axis=0) + 1e-9
    level = np.zeros(values.shape[1], np.float32)
    for step in range(6):
        deviation = values - level
        if step:
            reach = limit * np.maximum(1, 1 + level)
            deviation = np.clip(deviation, -reach, reach)
        level = level + (precision * deviation).sum(axis=0) / total
    return level
