"""How strongly each template differs between the groups."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from isoshift.usage.residuals import Residuals
from isoshift.usage.scan import guards
from isoshift.usage.scan.classes import classify
from isoshift.usage.scan.templates import Templates, make_templates

RESPONSE_ERROR = 0.4
"""How far a gene's response to an artefact may be from the predicted one, relative to it."""
FEATURE_RESPONSE = np.array(
    [[0.2, 0.2, 0.4], [0.2, 0.04, 0.04], [0.2, 0.4, 0.2], [0.2, 0.2, 0.4], *[[0.2, 0.04, 0.04]] * 2]
)
"""(kind, artefact): the spread of one feature's response about the prediction."""
LEAST_NOISE = 0.5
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


def score_genes(features: np.ndarray, residuals: Residuals, moderated: bool) -> list[Scores]:
    """For each gene of a stack."""
    templates = make_templates(features, residuals)
    weight, gene = templates.weight, templates.gene
    values, response, leak, information = _project(features, residuals, templates)

    own_response = FEATURE_RESPONSE[templates.at_members(features["kind"])] * weight[:, None]
    response_variance = np.add.reduceat(own_response**2, templates.starts[:-1])
    response_variance += (RESPONSE_ERROR * response[:, :-1]) ** 2
    response_variance[:, 0] += response[:, -1] ** 2  # The tilt is not predicted at all.
    response_variance /= information[:, None]
    between, within = _sums_of_squares(values, response_variance, residuals, templates)
    total, variance = between + within, within / residuals.df_within[gene]

    doubt = templates.total(np.abs(weight) * templates.at_members(features["doubt"]))
    doubt = np.maximum(doubt, np.abs(leak)) / np.sqrt(information)
    noise = np.maximum(variance, LEAST_NOISE)
    between = guards.less_others_reads(between, noise, doubt, residuals, templates)
    counting = templates.total(weight**2 * templates.at_members(residuals.counting_variance))
    counting /= templates.information
    between /= guards.excess_variance(values, counting, residuals, templates)
    if moderated:
        roughness = _roughness(variance, ~features["masked"], templates)
        between, within = between / roughness, within / roughness

    classes = classify(features, residuals, templates, counting)
    dfs = zip(residuals.df_between.tolist(), residuals.df_within.tolist(), strict=True)
    return [
        Scores(classes[own], between[own], within[own], total[own], *df, values[own])
        for own, df in zip(templates.of_genes, dfs, strict=True)
    ]


def _roughness(variance: np.ndarray, is_real: np.ndarray, templates: Templates) -> np.ndarray:
    """How rough the gene's other features are, which a few samples leave worth knowing.

    A template's own features and their neighbours share reads with it, and are left out.
    """
    gene, width, sizes = templates.gene, is_real.shape[1], is_real.sum(axis=1)
    singles = np.array([own.start for own in templates.of_genes])[:, None] + np.arange(width)
    own = np.minimum(variance.take(singles, mode="clip"), 8) * is_real
    running = np.pad(np.cumsum(own, axis=1), [(0, 0), (1, 0)])
    places, starts = templates.feature % width, templates.starts[:-1]
    first = np.maximum(np.minimum.reduceat(places, starts) - 3, 0)
    last = np.minimum(np.maximum.reduceat(places, starts) + 4, sizes[gene])
    elsewhere = running[gene, -1] - running[gene, last] + running[gene, first]
    others = sizes[gene] - last + first
    return (elsewhere + ROUGHNESS_PRIOR_FEATURES) / (others + ROUGHNESS_PRIOR_FEATURES)


def _project(
    features: np.ndarray, residuals: Residuals, templates: Templates
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each template's local contrast, which is blind to trends over the whole gene.

    Returns that contrast of each sample (scaled to an expected variance of one), of each trend
    but the level, and of the doubt; and the contrast's expected variance before scaling.
    """
    members = (templates.weight.astype(np.float32), templates.feature, templates.starts)
    matrix = sparse.csr_array(members, (len(templates.shape), features.size))
    trends, fit = residuals.trends()
    columns = [trends, features["doubt"][..., None], fit.mT * residuals.variance[..., None]]
    side = np.concatenate(columns, axis=2, dtype=np.float32)
    raw, count = matrix @ side.reshape(features.size, -1), trends.shape[2]
    local = raw - templates.times(raw[:, :count], fit @ side)
    absorbed = (raw[:, :count] * raw[:, -count:]).sum(axis=1)
    information = np.maximum(templates.information - absorbed, 1e-4 * templates.information)
    detrended = residuals.values - trends @ (fit @ residuals.values)
    values = matrix @ detrended.reshape(features.size, -1)
    values /= np.sqrt(information, dtype=np.float32)[:, None]
    return values, local[:, 1:count], local[:, count], information


def _sums_of_squares(
    values: np.ndarray, response_variance: np.ndarray, residuals: Residuals, templates: Templates
) -> tuple[np.ndarray, np.ndarray]:
    """Between and within groups, with each artefact's slope as a random effect.

    Where an artefact varies within groups the data fit its slope, as for a covariate. Where
    it only lines up with the groups, its possible effect widens the difference's error.
    """
    terms = np.dstack([residuals.artefacts, residuals.contrasts])
    size, artefacts = terms.shape[2], residuals.artefacts.shape[2]
    crossed = terms.mT @ terms
    crossed[:, artefacts:, artefacts:] = np.eye(size - artefacts)  # Also where a contrast is zero.
    total = np.einsum("ts,ts->t", values, values).astype(float)
    products = np.empty((size + 1, size + 1, len(values)))
    products[:size, :size] = crossed.T[..., templates.gene]
    products[:size, size] = products[size, :size] = templates.times(values, terms).T
    products[size, size] = total
    diagonal = np.arange(artefacts)
    noise = np.maximum(total / residuals.df[templates.gene], LEAST_NOISE)
    products[diagonal, diagonal] += noise / response_variance.T
    # Eliminating a term regresses it out of all that follow, for every template at once.
    for term in range(size):
        if term == artefacts:
            total, information = products[-1, -1], products[0, 0]
        products = products[1:, 1:] - products[1:, :1] * (products[:1, 1:] / products[0, 0])
    within = np.maximum(products[0, 0], 0)
    unlearned = guards.unlearned_response(response_variance, residuals, templates)
    widening = 1 + unlearned * information / noise
    return np.maximum(total - within, 0) / widening, within
