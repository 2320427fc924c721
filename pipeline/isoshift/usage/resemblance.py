"""Samples that resemble others more than they should."""

import numpy as np

from isoshift.splicing.entries import Family
from isoshift.usage.design import GROUPS
from isoshift.usage.factors import level_means
from isoshift.usage.library_effects import MIN_GENES
from isoshift.usage.model import Scan
from isoshift.usage.p_values import best_of_each
from isoshift.usage.regression import least_squares

CLEARLY = 3
"""Standard errors, over genes."""
MOST_MISLABELLED, LEAST_FITTING = 1 / 3, 0.9
"""Of the samples. Beyond these, the labels just do not follow the main pattern."""
DEEPEST_GENES = 200
LEAST_REPLICATE_VARIANCE = 0.002
"""Of log expression. Even cultures of one cell line differ by more."""


def mislabelled(scan: Scan) -> dict[str, np.ndarray]:
    """For each group, the samples of other groups that look like its own.

    They are named only if, with their labels changed, nearly all samples clearly fit their group.
    """
    design, measured = scan.model.design, scan.measured
    if (
        design.kind != GROUPS
        or design.group_sizes.min() < 3
        or len(scan.genes.counts.genes) < MIN_GENES
    ):
        return {}
    weights = scan.prior.weights
    blind = least_squares(measured.shares[0], weights, design, design.tested[:, :0])
    values = blind.residuals * np.sqrt(weights)
    spread = np.square(values).mean(axis=1)
    # One entry a gene, chosen without the labels, so that the rows are independent.
    best = best_of_each(scan.odds * np.maximum(spread - 1, 0), scan.gene)
    values = (
        values[best]
        * (np.maximum(spread[best] - 1, 0) ** 0.5 / (spread[best] + 1e-9) ** 0.75)[:, None]
    )

    nearest, lead = _nearest_other_group(values, design.group)
    is_odd = lead > CLEARLY
    relabelled = np.where(is_odd, nearest, design.group)
    if (
        not 0 < is_odd.mean() <= MOST_MISLABELLED
        or np.bincount(relabelled, minlength=len(design.group_names)).min() < 2
    ):
        return {}
    if (_nearest_other_group(values, relabelled)[1] < -CLEARLY).mean() < LEAST_FITTING:
        return {}
    return {name: is_odd & (nearest == index) for index, name in enumerate(design.group_names)}


def _nearest_other_group(values: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each sample, and by how many standard errors it is nearer than the rest of its own."""
    means, sizes = level_means(values.T, group).T, np.bincount(group)[group]
    own = (means[:, group] * sizes - values) / (sizes - 1)
    leads = []
    for other in means.T[..., None]:
        terms = values * (other - own)
        leads.append(terms.sum(axis=0) / (np.sqrt(np.square(terms).sum(axis=0)) + 1e-9))
    lead = np.where(np.arange(len(leads))[:, None] == group, -np.inf, leads)
    return lead.argmax(axis=0), lead.max(axis=0)


def same_library(scan: Scan) -> np.ndarray:
    """Whether each sample differs from some other by counting alone, in expression and in PSI."""
    measured, family = scan.measured, scan.entries["family"]
    singles = np.flatnonzero((family == Family.EXONIC) & (scan.entries["feature"] >= 0))
    depth = measured.total.mean(axis=1)
    singles = singles[best_of_each(depth[singles], scan.gene[singles])]
    fragments = measured.total[singles[np.argsort(-depth[singles])[:DEEPEST_GENES]]] + 0.5
    if len(fragments) < MIN_GENES:
        return np.zeros(fragments.shape[1], bool)
    logs, noise = np.log(fragments, dtype=float), (1 / fragments).mean(axis=0)
    seen, counting = _mean_square_differences(logs - logs.mean(axis=0)), noise + noise[:, None]
    at_most = np.maximum(seen, counting) * (1 + CLEARLY * np.sqrt(2 / len(logs)))
    is_alike = at_most - counting < 2 * LEAST_REPLICATE_VARIANCE
    shares, precision = measured.shares
    events = np.flatnonzero((family == Family.SPLICING) & (precision.min(axis=1) > 0))
    events = events[
        np.argsort(-precision[events].mean(axis=1) * measured.scale[events] ** 2)[:DEEPEST_GENES]
    ]
    if len(events):
        standard = (shares - measured.pooled[:, None])[events] * np.sqrt(precision[events])
        is_alike &= _mean_square_differences(standard) < 4
    np.fill_diagonal(is_alike, False)
    # Lanes of one library are in one group. If the groups are alike too, nothing varies at all.
    in_other_groups = scan.model.design.group != scan.model.design.group[:, None]
    return is_alike.any(axis=1) & (is_alike[in_other_groups].mean() < 0.5)


def _mean_square_differences(values: np.ndarray) -> np.ndarray:
    """(sample, sample)"""
    products = values.T @ values / len(values)
    return np.diag(products) + np.diag(products)[:, None] - 2 * products
