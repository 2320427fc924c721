"""How strongly each template differs between the groups."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from isoshift.usage.residuals import Residuals
from isoshift.usage.scan import guards
from isoshift.usage.scan.classes import classify
from isoshift.usage.scan.templates import Templates, make_templates

RESPONSE_ERROR = 0.4
"""How far a gene's response to an artefact may be from the predicted one, relative to it."""
FEATURE_RESPONSE = np.array(
    [[0.2, 0.04, 0.04], [0.2, 0.4, 0.2], [0.2, 0.2, 0.4], [0.2, 0.04, 0.04], [0.2, 0.04, 0.04]]
)
"""(kind, artefact): the spread of one feature's response about the prediction."""
LEAST_NOISE = 0.5
FAINT = 0.6
"""A template is faint if counting makes this much of its variance."""
ROUGHNESS_PRIOR_FEATURES = 6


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
    member, weight, firsts = templates.feature, templates.weight, templates.starts[:-1]
    values, response, leak, information = _project(features, residuals, templates)

    own_response = FEATURE_RESPONSE[features["kind"][member]] * weight[:, None]
    response_variance = np.add.reduceat(own_response**2, firsts)
    response_variance += (RESPONSE_ERROR * response[:, :-1]) ** 2
    response_variance[:, 0] += response[:, -1] ** 2  # The tilt is not predicted at all.
    between, within = _sums_of_squares(values, residuals, response_variance / information[:, None])
    total = between + within

    df_between = residuals.contrasts.shape[1]
    df_within = residuals.df - df_between
    noise = np.maximum(within / df_within, LEAST_NOISE)
    doubt = np.maximum(templates.total(np.abs(weight) * features["doubt"][member]), np.abs(leak))
    between = guards.less_others_reads(between, noise, doubt / np.sqrt(information), residuals)
    counting = templates.total(weight**2 * residuals.counting_variance[member])
    counting /= templates.information
    between /= guards.excess_variance(values, residuals, counting > FAINT)

    classes = classify(features, residuals, templates, counting)
    spans = np.array([pick.reduceat(member, firsts) for pick in (np.minimum, np.maximum)])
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


def _project(
    features: np.ndarray, residuals: Residuals, templates: Templates
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each template's local contrast, which is blind to trends over the whole gene.

    Returns that contrast of each sample (scaled to an expected variance of one), of each trend
    but the level, and of the doubt; and the contrast's expected variance before scaling.
    """
    matrix = sparse.csr_array(
        (templates.weight.astype(np.float32), templates.feature, templates.starts),
        (len(templates.shape), len(features)),
    )
    trends, fit = residuals.trends()
    columns = [trends, features["doubt"][:, None], fit.T * residuals.variance[:, None]]
    side = np.hstack(columns, dtype=np.float32)
    raw, count = matrix @ side, len(fit)
    local = raw - raw[:, :count] @ (fit @ side)
    absorbed = (raw[:, :count] * raw[:, -count:]).sum(axis=1)
    information = np.maximum(templates.information - absorbed, 1e-4 * templates.information)
    values = matrix @ (residuals.values - trends @ (fit @ residuals.values))
    values /= np.sqrt(information, dtype=np.float32)[:, None]
    return values, local[:, 1:count], local[:, count], information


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
    products[:size, size] = products[size, :size] = (values @ terms).T
    products[size, size] = total
    diagonal = np.arange(artefacts)
    noise = np.maximum(total / residuals.df, LEAST_NOISE)
    products[diagonal, diagonal] += noise / response_variance.T
    # Eliminating a term regresses it out of all that follow, for every template at once.
    for term in range(size):
        if term == artefacts:
            total, information = products[-1, -1], products[0, 0]
        products = products[1:, 1:] - products[1:, :1] * (products[:1, 1:] / products[0, 0])
    within = np.maximum(products[0, 0], 0)
    widening = 1 + guards.unlearned_response(response_variance, residuals) * information / noise
    return np.maximum(total - within, 0) / widening, within
