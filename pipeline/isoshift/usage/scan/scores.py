"""How strongly each template differs between the groups."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from isoshift.usage.genes import Kind
from isoshift.usage.residuals import Residuals
from isoshift.usage.scan.templates import SHAPE_WEIGHT, Shape, Templates, make_templates

RESPONSE_ERROR = 0.4
"""How far a gene's response to an artefact may be from the predicted one, relative to it."""
FEATURE_RESPONSE = np.array(
    [[0.2, 0.04, 0.04], [0.2, 0.4, 0.2], [0.2, 0.2, 0.4], [0.2, 0.04, 0.04], [0.2, 0.04, 0.04]]
)
"""(kind, artefact): the spread of one feature's response about the prediction."""

BEND = 0.08
SANDWICH_DF = 6
ROUGHNESS_PRIOR_FEATURES = 6

NOISE_EDGES = np.array([0.1, 0.3, 0.6, 0.85])
PROMINENCE_EDGES = np.array([1.5, 2.5, 5, 15])
PROMINENCE_WEIGHT = np.array([1, 2, 5, 12, 20])
NOISE_WEIGHT = np.array([1, 1, 0.8, 0.5, 0.2])
CLASS_WEIGHT = np.einsum("s,n,p->snp", SHAPE_WEIGHT, NOISE_WEIGHT, PROMINENCE_WEIGHT)
"""Templates are classed by shape, by the share of noise that is counting, and by prominence."""


@dataclass(frozen=True)
class Scores:
    """Sums of squares are in units of each template's expected variance."""

    classes: np.ndarray
    between: np.ndarray
    """Explained by the groups, less what unequal variance or others' reads could explain."""
    within: np.ndarray
    total: np.ndarray
    df_between: int
    df_within: int
    values: np.ndarray
    """(template, sample)"""
    spans: np.ndarray
    """(2, template): its first and last feature."""


def score_templates(features: np.ndarray, residuals: Residuals) -> Scores:
    templates = make_templates(features, residuals)
    member = templates.feature
    weight = templates.change / residuals.variance[member]
    starts = np.searchsorted(templates.template, np.arange(len(templates.shape) + 1))
    matrix = sparse.csr_array(
        (weight.astype(np.float32), member, starts), (len(starts) - 1, len(features))
    )

    trends, fit = residuals.trends()
    stacked = np.hstack(
        [residuals.values, trends[:, 1:], features["doubt"][:, None]], dtype=np.float32
    )
    stacked -= trends @ (fit @ stacked)
    projected = matrix @ np.hstack(
        [stacked, trends, fit.T * residuals.variance[:, None]], dtype=np.float32
    )
    values, response, leak, on_trends, fitted = np.split(
        projected, np.cumsum([len(residuals.scale), 4, 1, 5]), axis=1
    )
    whole = templates.total(weight * templates.change)
    information = np.maximum(whole - (on_trends * fitted).sum(axis=1), 1e-4 * whole)
    values = values / np.sqrt(information, dtype=np.float32)[:, None]

    own_response = FEATURE_RESPONSE[features["kind"][member]] * weight[:, None]
    response_variance = (
        np.add.reduceat(own_response**2, starts[:-1]) + (RESPONSE_ERROR * response[:, :-1]) ** 2
    )
    response_variance[:, 0] += response[:, -1] ** 2
    between, within = _sums_of_squares(values, residuals, response_variance / information[:, None])

    total = between + within
    counting = templates.total(weight**2 * residuals.counting_variance[member]) / whole
    contrasts = residuals.contrasts
    df_between = contrasts.shape[1]
    df_within = residuals.df - df_between
    noise = np.maximum(within / df_within, 0.5)
    doubt = np.maximum(
        templates.total(np.abs(weight) * features["doubt"][member]), np.abs(leak[:, 0])
    )
    # A unit difference between the groups moves a contrast by this much.
    bias = doubt / np.sqrt(information) * (residuals.scale @ np.abs(contrasts)).max() / 2
    # A bias well under the standard error does no harm, and costs nothing.
    allowance = np.hypot(bias, np.sqrt(noise) / 2) - np.sqrt(noise) / 2
    between = np.maximum(np.sqrt(between) - allowance, 0) ** 2 / _excess_variance(
        values, residuals, counting > 0.6
    )
    classes = np.ravel_multi_index(
        (
            templates.shape,
            np.searchsorted(NOISE_EDGES, counting),
            np.searchsorted(
                PROMINENCE_EDGES, _prominence(features, residuals, templates, weight, whole)
            ),
        ),
        CLASS_WEIGHT.shape,
    )
    spans = np.array([pick.reduceat(member, starts[:-1]) for pick in (np.minimum, np.maximum)])
    return Scores(classes, between, within, total, df_between, df_within, values, spans)


def in_units_of_gene(scores: Scores, features: int) -> Scores:
    """Scaled by how rough the gene's other features are, which a few samples leave worth knowing.

    A template's own features and their neighbours share reads with it, and are left out.
    """
    own = np.minimum(scores.within[:features] / scores.df_within, 8)
    running = np.concatenate([[0], np.cumsum(own)])
    first, last = np.clip(scores.spans + np.array([[-3], [4]]), 0, features)
    elsewhere = running[-1] - running[last] + running[first] + ROUGHNESS_PRIOR_FEATURES
    roughness = elsewhere / (features - last + first + ROUGHNESS_PRIOR_FEATURES)
    return replace(scores, between=scores.between / roughness, within=scores.within / roughness)


def _sums_of_squares(
    values: np.ndarray, residuals: Residuals, response_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Between and within groups, with each artefact's slope as a random effect.

    Where an artefact varies within groups the data fit its slope, as for a covariate. Where
    it only lines up with the groups, its possible effect widens the difference's error.
    """
    terms = np.hstack([residuals.artefacts, residuals.contrasts])
    size, artefacts = terms.shape[1], residuals.artefacts.shape[1]
    total = np.einsum("ts,ts->t", values, values).astype(float)
    products = np.empty((size + 1, size + 1, len(values)))
    products[:size, :size] = (terms.T @ terms)[..., None]
    products[:size, size] = products[size, :size] = terms.T @ values.T
    products[size, size] = total
    diagonal = np.arange(artefacts)
    noise = np.maximum(total / residuals.df, 0.5)
    products[diagonal, diagonal] += noise / response_variance.T
    for term in range(size):
        if term == artefacts:
            total, information = products[-1, -1], products[0, 0]
        products = products[1:, 1:] - products[1:, :1] * (products[:1, 1:] / products[0, 0])
    within = np.maximum(products[0, 0], 0)
    # A slope from within the groups holds less well the further apart they are.
    shift = np.square(residuals.contrasts.T @ residuals.artefacts).sum(axis=0)
    unlearned = response_variance @ (shift * np.minimum(1, BEND * shift * 4 / residuals.df))
    return np.maximum(total - within, 0) / (1 + unlearned * information / noise), within


def _excess_variance(values: np.ndarray, residuals: Residuals, faint: np.ndarray) -> np.ndarray:
    """The sandwich variance of the difference over the pooled one, where that is more.

    A small group that is noisier than a large one would otherwise look shifted.
    """
    contrasts = residuals.contrasts
    squares = np.square(values - values @ contrasts @ contrasts.T)
    leverage = np.square(contrasts).sum(axis=1)
    free = np.maximum(1 - leverage - residuals.scale**2 / (residuals.scale**2).sum(), 0.1)
    free *= residuals.scale > 0
    focused = squares @ leverage / (free @ leverage)
    pooled = squares.sum(axis=1) / free.sum()
    ratio, kind = focused / (pooled + 1e-9), faint.astype(int)
    of_gene = (np.bincount(kind, focused) / (np.bincount(kind, pooled) + 1e-9))[kind]
    # A group of a few samples says little about one template's variance, but enough about all.
    df = leverage.sum() ** 2 / (leverage @ leverage) - 1
    return np.maximum(1, of_gene + (ratio - of_gene) * df**2 / (df**2 + SANDWICH_DF**2))


def _prominence(
    features: np.ndarray,
    residuals: Residuals,
    templates: Templates,
    weight: np.ndarray,
    whole: np.ndarray,
) -> np.ndarray:
    """Whether the average profile already hints at a second isoform, whatever the labels.

    Outside the exons the hint is coverage above the background. In them, it is a dip.
    """
    kind, coverage = features["kind"], residuals.coverage
    outside = (kind == Kind.INTRON) | (kind == Kind.FLANK)
    hint = np.where(
        outside, coverage / max(residuals.background, 1e-9), np.minimum(1 / coverage, 4)
    )
    lowest = np.minimum.reduceat(
        hint[templates.feature], np.flatnonzero(np.diff(templates.template, prepend=-1))
    )
    mean = templates.total(weight * templates.change * hint[templates.feature]) / whole
    return np.where(templates.shape >= Shape.FEATURE, mean, np.sqrt(lowest * mean))
