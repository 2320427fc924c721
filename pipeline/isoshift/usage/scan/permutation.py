"""A gene's null distribution, from as many label permutations as its p-value needs."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy.special import betainc

from isoshift.usage.design import Design, centre_within
from isoshift.usage.residuals import Residuals
from isoshift.usage.scan.priors import PRIOR_DF
from isoshift.usage.scan.scores import Scores

ENOUGH_EXCEEDANCES = 20
FIRST_BATCH, LARGEST_BATCH = 128, 1024
USUAL_PERMUTATIONS = 2048
TABLE_SIZE = 4096


def permute_within(
    labels: np.ndarray, strata: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """(labeling, sample): the labels dealt anew inside each stratum."""
    order = np.argsort(strata, kind="stable")
    shuffled = np.argsort(strata + random.random((count, len(labels))), axis=1)
    labelings = np.empty((count, len(labels)), labels.dtype)
    labelings[:, order] = labels[shuffled]
    return labelings


class Labelings:
    """The one stream of permutations that all genes share, as contrasts ready to multiply."""

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.seed = design, seed
        real = centre_within(design.indicators(design.group), design.block)
        sizes = np.bincount(design.block)
        self.whitening = np.linalg.inv(np.linalg.cholesky(real.T @ real)).T
        squares = np.bincount(design.block, np.square(real @ self.whitening).mean(axis=1))
        self.variance = (squares / np.maximum(sizes - 1, 1))[design.block].astype(np.float32)
        """Of each sample's contrast over permutations."""
        self._usual: dict[int, np.ndarray] = {}

    def contrasts(self, labelings: np.ndarray) -> np.ndarray:
        """(contrast, labeling, sample)"""
        whitened = self.design.indicators(labelings) @ self.whitening
        return np.ascontiguousarray(np.moveaxis(whitened, -1, 0), np.float32)

    def batches(self, limit: int) -> Iterator[np.ndarray]:
        done = 0
        while done < limit:
            size = min(max(done, FIRST_BATCH), LARGEST_BATCH)
            batch = self._usual.get(done)
            if batch is None:
                random = np.random.default_rng([self.seed, 1, done])
                batch = self.contrasts(
                    permute_within(self.design.group, self.design.block, size, random)
                )
                if done < USUAL_PERMUTATIONS:
                    self._usual[done] = batch
            yield batch
            done += size


class Null:
    """The gene's statistic under labelings other than the real one."""

    def __init__(
        self, scores: Scores, residuals: Residuals, weights: np.ndarray, labelings: Labelings
    ) -> None:
        values = residuals.without_artefacts(scores.values)
        total = np.einsum("ts,ts->t", values, values)
        values = values * residuals.scale
        df = scores.df_between + scores.df_within
        variance = np.square(values) @ labelings.variance * df * (1 + PRIOR_DF / (total + 1e-9))
        # Scaled so that a product's square is the share of variance explained, in table steps.
        self.values = (
            values * np.sqrt(TABLE_SIZE / (variance + 1e-20), dtype=np.float32)[:, None]
        ).T
        self.evidence = _evidence_table(scores.df_between, scores.df_within + PRIOR_DF)
        self.weights = weights.astype(np.float32)
        self.labelings = labelings
        self.drawn = np.empty(0)

    def statistics(self, contrasts: np.ndarray) -> np.ndarray:
        products = contrasts @ self.values
        products *= products
        explained = products[0] if len(products) == 1 else products.sum(axis=0)
        steps = np.minimum(explained, TABLE_SIZE - 1, out=explained).astype(np.intp)
        return (self.evidence[steps] @ self.weights).astype(float)

    def p_value(self, statistic: float, limit: int) -> float:
        """Besag and Clifford's sequential p-value, continued by a power law past the last draw."""
        drawn, exceedances = [], 0
        for batch in self.labelings.batches(limit):
            drawn.append(self.statistics(batch))
            exceedances += int((drawn[-1] >= statistic).sum())
            if exceedances >= ENOUGH_EXCEEDANCES:
                break
        self.drawn = np.sort(np.concatenate(drawn))
        p_value = (exceedances + 1) / (len(self.drawn) + 1)
        if exceedances:
            return p_value
        # The statistic is one over a p-value, so its tail falls as 1/x. The root allows for skew.
        return p_value * min(1, 5 * float(np.sqrt(self.drawn[-5] / statistic)))

    def p_values_of(self, labelings: np.ndarray) -> np.ndarray:
        """Of further labelings, against the permutations that `p_value` drew."""
        statistics = self.statistics(self.labelings.contrasts(labelings))
        exceedances = len(self.drawn) - np.searchsorted(self.drawn, statistics)
        return (exceedances + 1) / (len(self.drawn) + 1)


@cache
def _evidence_table(df_between: int, df_within: int) -> np.ndarray:
    """One over the p-value, for each step in the share of variance explained."""
    explained = (np.arange(TABLE_SIZE) + 0.5) / TABLE_SIZE
    p_values = betainc(df_within / 2, df_between / 2, 1 - explained)
    return (1 / np.maximum(p_values, 1e-36)).astype(np.float32)
