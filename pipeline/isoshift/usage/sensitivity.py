"""Genes feel a library's effects to different degrees, as some RNAs degrade faster than others.

So each gene has a random factor on its learned effects, which its exons show without any label.
"""

from dataclasses import dataclass

import numpy as np

from isoshift.splicing.entries import Family
from isoshift.splicing.features import Counts
from isoshift.usage.bias import heavy_tailed
from isoshift.usage.library_effects import as_factors, weights_and_scores

ROUNDS = 3
VARIANCES = np.linspace(0, 1) ** 2
"""Those that are tried."""


def sensitivities(
    counts: Counts, known: np.ndarray, offsets: np.ndarray, variance: float
) -> np.ndarray:
    """Each gene's likeliest factor, under a normal prior about 1 with this variance."""
    exons, factors = _Exons.of(counts, known, offsets), np.ones(len(counts.genes), np.float32)
    for _ in range(ROUNDS if variance else 0):
        score, information = exons.evidence(factors)
        factors += (variance * score + 1 - factors) / (1 + variance * information)
    return factors


def sensitivity_variance(counts: Counts, known: np.ndarray, offsets: np.ndarray) -> float:
    """The most likely variance of that prior. Heavy tails allow for genes that change truly."""
    evidence = _Exons.of(counts, known, offsets).evidence(np.ones(len(counts.genes), np.float32))
    score, information = evidence[:, evidence[1] > 0].astype(float)
    densities = heavy_tailed(score**2 / information, 1 + VARIANCES[:, None] * information)
    return float(VARIANCES[np.log(densities).sum(axis=1).argmax()])


def own_offsets(counts: Counts, offsets: np.ndarray, excess: np.ndarray) -> np.ndarray:
    """What each feature's excess of sensitivity adds. It leaves the gene's level as it is."""
    weights = counts.by_gene(counts.reads.sum(axis=1) * counts.measures_depth)
    level = weights @ offsets / (weights.sum(axis=1)[:, None] + 1e-9)
    return excess[:, None].astype(np.float32) * (offsets - level[counts.owner])


def unspliced_variance(
    sensitivity: np.ndarray, gene: np.ndarray, family: np.ndarray, shifts: np.ndarray
) -> np.ndarray:
    """Of each entry's log odds: a gene's unspliced RNA need not share its exons' sensitivity.

    `shifts` are the corrections of the entries' log odds. The gene's own part of the largest in
    its exons bounds what it does to its introns and flanks.
    """
    largest, is_exonic = np.zeros(len(sensitivity)), family == Family.EXONIC
    np.maximum.at(largest, gene[is_exonic], np.abs(shifts[is_exonic]))
    own_part = largest * (sensitivity - 1) / np.maximum(sensitivity, 1)
    return np.square(own_part)[gene] * np.isin(family, [Family.RETENTION, Family.OUTSIDE])


@dataclass(frozen=True)
class _Exons:
    counts: Counts
    known: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, counts: Counts, known: np.ndarray, offsets: np.ndarray) -> "_Exons":
        rows = counts.measures_depth
        exons = Counts(counts.genes, counts.features[rows], counts.reads[rows])
        return cls(exons, known[rows], offsets[rows])

    def evidence(self, factors: np.ndarray) -> np.ndarray:
        """Each gene's quasi-Poisson score and information, with free levels and rates."""
        counts, owner, offsets = self.counts, self.counts.owner, self.offsets
        of_gene, totals = counts.by_gene(np.ones(len(owner))), counts.reads.sum(1, keepdims=True)
        depth = of_gene @ counts.reads
        expected = self.known * as_factors(factors[owner, None] * offsets) * depth[owner]
        for _ in range(2):
            expected *= totals / (expected.sum(axis=1, keepdims=True) + 1e-9)
            expected *= (depth / (of_gene @ expected + 1e-9))[owner]
        weights, scores = weights_and_scores(counts.reads, expected)
        offsets = offsets - (of_gene @ (weights * offsets) / (of_gene @ weights + 1e-9))[owner]
        offsets -= (np.vecdot(weights, offsets) / (weights.sum(axis=1) + 1e-9))[:, None]
        return np.stack([of_gene @ np.vecdot(own, offsets) for own in (scores, weights * offsets)])
