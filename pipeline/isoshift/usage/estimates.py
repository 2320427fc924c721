"""Each entry's difference between the groups, with its moderated variance."""

from dataclasses import dataclass

import numpy as np

from isoshift.splicing.psi import Measured
from isoshift.usage.design import INTERACTION, Design
from isoshift.usage.regression import Fit, least_squares
from isoshift.usage.variance import Prior

POOLING_DF = 10
"""How firmly a group's own variance is held to that of all the samples."""
PSEUDO_FRAGMENTS = 6
"""They keep a group with no reads of one form from seeming to have no variance. They never lower
a variance, or a few stray reads in a lone sample would seem certain."""
QUADRATURE = np.linspace(0.1, 0.9, 5, dtype=np.float32)
LEAST_INFORMATION = 1e-4
"""With less, the other terms fix the tested one among the samples that have reads."""


@dataclass(frozen=True)
class Estimates:
    """Of each entry, in the comparison where it differs most clearly, as a share of fragments."""

    comparison: np.ndarray
    difference: np.ndarray
    variance: np.ndarray
    statistic: np.ndarray
    """Wald's, over all the tested columns. NaN if they are confounded."""
    plain_statistic: np.ndarray
    """The same with the residuals' own variance, and no prior or variance function."""
    residual_df: np.ndarray
    prior_df: np.ndarray
    corrections: np.ndarray
    """(entry, side): the difference that the libraries' effects on each side would have made."""
    group_psi: np.ndarray
    """(entry, group)"""
    delta_psi: np.ndarray
    slope: np.ndarray
    """Of PSI on the share of fragments, between the groups compared."""


def estimate(measured: Measured, prior: Prior, design: Design) -> Estimates:
    weights = prior.weights
    fit = least_squares(measured.shares[0], weights, design)
    contrasts, tested = design.contrasts, slice(design.covariates.shape[1], None)
    differences = fit.coefficients @ contrasts.T
    unscaled = ((fit.covariance @ contrasts.T) * contrasts.T).sum(axis=1)
    chosen = np.argmax(differences**2 / unscaled, axis=1)
    difference, unscaled = (own[np.arange(len(chosen)), chosen] for own in (differences, unscaled))
    influence = fit.influence(contrasts[chosen])

    function = _VarianceFunction(measured, prior)
    scale = _moderated_scale(fit, influence, prior.df, function, measured.shares[0] - fit.residuals)
    coefficients = fit.coefficients[:, tested].astype(float)
    solved = np.linalg.solve(fit.covariance[:, tested, tested], coefficients[..., None])[..., 0]
    statistic = np.vecdot(coefficients, solved).clip(0) / scale
    spread = np.square(contrasts[:, tested] / design.tested.std(axis=0)).sum(axis=1)[chosen]
    statistic[unscaled * weights.sum(axis=1) * LEAST_INFORMATION > spread] = np.nan

    shares, of_groups = fit.group_means(design), design.group_contrasts[chosen]
    group_psi, error = measured.psi_of(shares), np.sqrt(unscaled * scale)
    compared = np.where(np.abs(of_groups) > 1e-6, shares.clip(0, 1), np.nan)
    ends = np.column_stack(
        [np.nanmin(compared, axis=1) - error / 4, np.nanmax(compared, axis=1) + error / 4]
    ).clip(0, 1 - 1e-3 * (1 - measured.pooled[:, None]))
    slope = np.diff(measured.psi_of(ends))[:, 0] / (np.diff(ends)[:, 0] + 1e-12) + 1e-12
    delta_psi = np.vecdot(of_groups, group_psi)
    if design.kind == INTERACTION:
        # PSI is not linear in the share, so main effects alone can make an interaction in that.
        statistic *= np.clip(delta_psi / (slope * difference + 1e-30), 0, 1) ** 2
    corrections = np.einsum("es,eks->ek", influence, measured.offsets) * measured.scale[:, None]
    return Estimates(
        chosen,
        difference,
        error**2,
        statistic,
        statistic * scale / (fit.variance + 1e-9),
        fit.df,
        prior.df,
        corrections,
        group_psi,
        delta_psi,
        slope,
    )


@dataclass(frozen=True)
class _VarianceFunction:
    measured: Measured
    prior: Prior

    def __call__(self, share: np.ndarray) -> np.ndarray:
        """(entry, any): the variance at these shares, over that at the pooled one."""
        share, counting = share.clip(0, 1), self.prior.counting_share[:, None]
        least = PSEUDO_FRAGMENTS / (self.measured.total.sum(axis=1, keepdims=True) + 1)
        own, pooled = share * (1 - share), self.measured.scale[:, None]
        ratio = np.maximum(own / pooled, (own + least) / (pooled + least))
        return ratio * (
            counting + (1 - counting) * np.exp(np.log(ratio) * (self.prior.power[:, None] - 1))
        )


def _moderated_scale(
    fit: Fit,
    influence: np.ndarray,
    prior_df: np.ndarray,
    function: _VarianceFunction,
    fitted: np.ndarray,
) -> np.ndarray:
    """The factor on the variance that the weights alone would give the difference."""
    squares = fit.weights * np.square(fit.residuals) / function(fitted)
    pooled = (prior_df + squares.sum(axis=1)) / (prior_df + fit.df)

    # The samples that weigh most in the difference may be the noisiest, as in a small group.
    part = np.square(influence) / np.maximum(fit.weights, 1e-30)
    part /= part.sum(axis=1, keepdims=True) + 1e-30
    free = (1 - fit.leverage) * part
    sandwich = np.vecdot(part, squares) / (free.sum(axis=1) + 1e-9)
    df, pull = free.sum(axis=1) ** 2 / (np.vecdot(free, part) + 1e-9), POOLING_DF + prior_df
    scale = np.maximum(pooled, (df * sandwich + pull * pooled) / (df + pull))

    # The difference is taken on Anscombe's scale, which removes the skew of counts and of shares.
    sides = np.maximum(-influence, 0), np.maximum(influence, 0)
    low, high = (np.vecdot(side, fitted) / (side.sum(axis=1) + 1e-30) for side in sides)
    between = low[:, None] + (high - low)[:, None] * QUADRATURE
    return scale / (function(between) ** (-1 / 3)).mean(axis=1) ** 2
