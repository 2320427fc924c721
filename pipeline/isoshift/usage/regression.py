"""Weighted least squares of many rows of values on one design, each row with its own weights."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from isoshift.usage.design import Design
from isoshift.usage.factors import level_means

RIDGE = 1e-6
"""Of a row's total weight. It keeps the equations solvable where a level has no reads."""


@dataclass(frozen=True)
class Fit:
    coefficients: np.ndarray
    """(row, column): of the covariates, and then of the tested columns."""
    covariance: np.ndarray
    """(row, column, column), if the weights are one over the variances."""
    df: np.ndarray
    residuals: np.ndarray
    """(row, sample)"""
    weights: np.ndarray
    intercepts: np.ndarray
    """(row, block)"""
    columns: np.ndarray
    block: np.ndarray
    block_weights: np.ndarray
    block_means: np.ndarray
    """(row, block, column)"""

    @cached_property
    def variance(self) -> np.ndarray:
        """Of the residuals, in units of what the weights lead one to expect."""
        squares = np.einsum("rs,rs,rs->r", self.residuals, self.residuals, self.weights)
        return squares / np.maximum(self.df, 1)

    def influence(self, contrast: np.ndarray) -> np.ndarray:
        """(row, sample): what each value is multiplied by in the estimate of a row's contrast."""
        direction = np.matvec(self.covariance, contrast).astype(np.float32)
        shift = _to_samples(np.matvec(self.block_means, direction), self.block)
        return self.weights * (direction @ self.columns.T - shift)

    def group_means(self, design: Design) -> np.ndarray:
        """(row, group), with the other terms at their means."""
        of_groups, of_blocks = (
            level_means(design.stratum, own).round() for own in (design.group, self.block)
        )
        members = (of_blocks[:, None] == of_groups).astype(np.float32)
        means = (self.intercepts * self.block_weights) @ members / (self.block_weights @ members)
        strata = level_means(self.columns, design.stratum)[of_groups.astype(int)]
        return means + self.coefficients @ (design.at_groups + strata).T

    @cached_property
    def leverage(self) -> np.ndarray:
        leverage = self.weights / _to_samples(self.block_weights, self.block)
        for root in np.linalg.cholesky(self.covariance).astype(np.float32).transpose(2, 0, 1):
            shift = _to_samples(np.matvec(self.block_means, root), self.block)
            leverage += self.weights * np.square(root @ self.columns.T - shift)
        return np.minimum(leverage, 1)


def least_squares(
    values: np.ndarray, weights: np.ndarray, design: Design, tested: np.ndarray | None = None
) -> Fit:
    """Blocks are absorbed by centring, so that thousands of them cost no more than one.

    `tested` stands in for the design's tested columns.
    """
    columns = np.hstack([design.covariates, design.tested if tested is None else tested])
    columns = (columns - columns.mean(axis=0)).astype(np.float32)
    (rows, samples), size, blocks = values.shape, columns.shape[1], design.block.max() + 1
    # Where a level has no reads, single precision would round the equations past the ridge.
    terms = np.column_stack([np.ones(samples), columns])
    places = (
        np.repeat(np.arange(samples), size + 1),
        (design.block[:, None] * (size + 1) + np.arange(size + 1)).ravel(),
    )
    by_block = terms if blocks == 1 else sparse.csr_array((terms.ravel(), places))
    exact = weights.astype(float)
    sums, weighted = (
        (own @ by_block).reshape(rows, blocks, size + 1) for own in (exact, exact * values)
    )
    block_weights = np.maximum(sums[..., 0], 1e-30)
    means = sums[..., 1:] / block_weights[..., None]
    products = exact @ (terms[:, 1:, None] * terms[:, None, 1:]).reshape(samples, -1)
    products = products.reshape(rows, size, size) - sums[..., 1:].mT @ means
    ridge = RIDGE * (block_weights.sum(axis=1) + 1e-9)[:, None, None] * np.diag(columns.var(axis=0))
    covariance = np.linalg.inv(products + ridge)
    moments = weighted[..., 1:].sum(axis=1) - np.vecmat(weighted[..., 0], means)
    coefficients = np.matvec(covariance, moments).astype(np.float32)
    intercepts = weighted[..., 0] / block_weights - np.matvec(means, coefficients)
    intercepts, block_weights, means = (
        own.astype(np.float32) for own in (intercepts, block_weights, means)
    )
    residuals = values - coefficients @ columns.T - _to_samples(intercepts, design.block)
    rank = np.round(np.einsum("rij,rji->r", covariance, products)) + (sums[..., 0] > 0).sum(axis=1)
    df = np.maximum((weights > 0).sum(axis=1) - rank, 0)
    return Fit(
        coefficients,
        covariance,
        df,
        residuals,
        weights,
        intercepts,
        columns,
        design.block,
        block_weights,
        means,
    )


def _to_samples(of_blocks: np.ndarray, block: np.ndarray) -> np.ndarray:
    return of_blocks if of_blocks.shape[1] == 1 else of_blocks[:, block]
