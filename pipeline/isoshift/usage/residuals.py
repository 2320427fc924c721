"""A gene's counts as weighted departures from its average profile.

They are linear in the counts. Their mean therefore does not depend on depth, as that of a
logarithm or a square root does, and a change in expression leaves it at zero. Only small
studies, where such a bias is far below the noise, trade that for a steadier variance.
"""

from dataclasses import dataclass, fields

import numpy as np

from isoshift.counting.runs import run_starts
from isoshift.usage.artefacts import Libraries
from isoshift.usage.design import Design
from isoshift.usage.genes import Counted, is_flank, is_outside
from isoshift_schemas.cube import Kind

DISPERSION = np.array([0.04, 0.006, 0.04, 0.04, 0.01, 0.01], np.float32)
"""Rough squared coefficient of biological variation, by kind of feature."""
SATURATING_DEPTH = 3000
"""Counts at which more of them stop making a sample much more precise."""
PSEUDOCOUNT = 6
WHOLE_GENE_VARIANCE = np.array([1.0, 0.05, 0.1, 0.1, 0.02])
"""Of a sample's level in one gene, of each of the `loadings`, and of the `tilt`."""


@dataclass(frozen=True)
class Residuals:
    """Of one gene. For a stack of genes, every array has a further first axis."""

    values: np.ndarray
    """(feature, sample): weighted, and free of blocks and covariates."""
    scale: np.ndarray
    """Each sample's square-root weight."""
    library_noise: np.ndarray
    """Each sample's variance over that of a usual one, as judged from all genes."""
    usage: np.ndarray
    """(feature, group): `coverage` in each group, adjusted for the design."""
    contrasts: np.ndarray
    """(sample, contrast): orthonormal group differences, free of the same. Zero if confounded."""
    artefacts: np.ndarray
    """(sample, artefact): weighted, and free of the same."""
    df_between: np.ndarray
    df_within: np.ndarray
    counting_variance: np.ndarray
    variance: np.ndarray
    """Expected of each feature's values."""
    coverage: np.ndarray
    """Of each feature, as a share of the gene's exonic coverage."""
    background: np.ndarray
    """The coverage of a usual window outside the exons."""
    loadings: np.ndarray
    """(feature, artefact): how each artefact is expected to move each feature."""
    tilt: np.ndarray
    """How 3' bias would move the background, which it does in some libraries and not in others."""

    def select(self, genes: np.ndarray | int, features: int | None = None) -> "Residuals":
        """Some genes of a stack, or one gene without its padding."""
        by_feature = {name: getattr(self, name)[genes, :features] for name in _BY_FEATURE}
        return Residuals(**by_feature, **{name: getattr(self, name)[genes] for name in _OTHERS})

    @property
    def df(self) -> np.ndarray:
        """Degrees of freedom before the groups are fitted."""
        return self.df_between + self.df_within

    @property
    def clarity(self) -> np.ndarray:
        """Each feature's squared difference over its expected variance. Needs no replicates."""
        return np.square(self.values @ self.contrasts).sum(axis=-1) / self.variance

    def without_artefacts(self, values: np.ndarray) -> np.ndarray:
        """Rows of values with the artefacts regressed out in full."""
        if not self.artefacts.any():
            return values
        basis = _decompose(self.artefacts.mT)[2]
        return values - values @ basis.mT @ basis

    def trends(self) -> tuple[np.ndarray, np.ndarray]:
        """(feature, trend) shapes, and the (trend, feature) matrix that fits them."""
        tilt = self.tilt[..., None]
        trends = np.concatenate([np.ones(tilt.shape), self.loadings, tilt], axis=-1)
        weighted = trends.mT / self.variance[..., None, :]
        fit = np.linalg.inv(weighted @ trends + np.diag(1 / WHOLE_GENE_VARIANCE)) @ weighted
        return trends.astype(np.float32), fit.astype(np.float32)


_BY_FEATURE = ("values", "usage", "counting_variance", "variance", "coverage", "loadings", "tilt")
_OTHERS = [field.name for field in fields(Residuals) if field.name not in _BY_FEATURE]


def residuals_of(
    gene: Counted, design: Design, libraries: Libraries, stabilise: bool = False
) -> Residuals:
    features, mature, depth = gene.features, gene.mature, gene.depth
    present = (depth > 0).sum(axis=-1, keepdims=True, dtype=np.float32)
    weight = libraries.weights * depth / (depth + SATURATING_DEPTH)
    weight = (weight * present / _total(weight)).astype(np.float32)
    a_read = np.divide(1, depth, out=np.zeros_like(depth), where=depth > 0)
    profile = np.maximum(np.matvec(gene.counts, weight * a_read) / present, 1e-12)

    coverage = profile / features["reach"] * _total(features["reach"] * mature)
    outside = is_outside(features)
    background = _median(coverage, outside)
    unspliced = np.minimum(1, 2 * background / coverage)
    position = features["position"] - _total(profile * mature * features["position"])
    responses = [
        position * np.where(outside, 1 - unspliced, 1),
        unspliced * (features["kind"] == Kind.INTRON),
        unspliced * is_flank(features["kind"]),
    ]
    loadings = np.stack(responses, axis=-1)

    ratio = gene.counts * a_read[..., None, :]
    if libraries.artefacts.any():
        expected = np.exp(loadings @ libraries.artefacts.T.astype(np.float32))
        ratio *= (profile * mature)[..., None, :] @ expected / expected
    ratio /= np.maximum(np.matvec(ratio, weight) / present, 1e-12)[..., None]

    scale = np.sqrt(weight)[..., None, :]
    nuisance = _Nuisance(design, scale)
    groups = nuisance.remove(design.indicators(design.group).T * scale)
    directions, sizes, contrasts = _decompose(groups)
    effects = np.zeros((*profile.shape, len(design.group_names)), np.float32)
    effects[..., 1:] = (ratio - 1) @ (contrasts * scale / sizes[..., None]).mT @ directions.mT
    shares = np.vecmat(weight, design.averaging) * design.group_sizes / present
    effects -= np.matvec(effects, shares)[..., None]
    dispersion = DISPERSION[features["kind"]]
    if stabilise:
        ratio = _stabilised(ratio, profile[..., None] * depth[..., None, :], dispersion[..., None])
    counting = _total(weight * a_read) / present / profile
    # One read more than was seen keeps a nearly empty window from looking precise.
    counting = counting * (1 + counting / present)
    return Residuals(
        values=nuisance.remove(ratio * scale),
        scale=scale[..., 0, :],
        library_noise=np.broadcast_to(1 / libraries.weights, depth.shape),
        usage=np.maximum(1 + effects, 0) * coverage[..., None],
        contrasts=contrasts.mT,
        artefacts=nuisance.remove(libraries.artefacts.T * scale).mT,
        df_between=_rank(contrasts),
        df_within=present[..., 0].astype(int) - nuisance.rank - _rank(contrasts),
        counting_variance=counting,
        variance=counting + dispersion,
        coverage=coverage,
        background=background[..., 0],
        loadings=loadings,
        tilt=position * outside * unspliced,
    )


class _Nuisance:
    """Weighted least squares on blocks and covariates, for rows of weighted values."""

    def __init__(self, design: Design, scale: np.ndarray) -> None:
        self.scale, self.block = scale, design.block
        self.order = np.argsort(design.block, kind="stable")
        self.firsts = run_starts(design.block[self.order])
        weights = self._block_sums(scale)
        self.block_weight, self.rank = np.maximum(weights, 1e-30), (weights > 0).sum(axis=(-2, -1))
        self.basis = None
        if design.covariates.size:
            self.basis = _decompose(self.remove(design.covariates.T * scale))[2]
            self.rank += _rank(self.basis)

    def remove(self, rows: np.ndarray) -> np.ndarray:
        rows = rows.astype(np.float32, copy=False)
        means = self._block_sums(rows) / self.block_weight
        rows = rows - (means if len(self.firsts) == 1 else means[..., self.block]) * self.scale
        return rows if self.basis is None else rows - rows @ self.basis.mT @ self.basis

    def _block_sums(self, rows: np.ndarray) -> np.ndarray:
        if len(self.firsts) == 1:
            return rows @ self.scale.mT
        return np.add.reduceat((rows * self.scale)[..., self.order], self.firsts, axis=-1)


def _total(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=-1, keepdims=True)


def _median(values: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Zero where none is chosen."""
    count, ordered = _total(chosen), np.sort(np.where(chosen, values, np.inf))
    middle = np.take_along_axis(ordered, np.concatenate([count - 1, count], axis=-1) // 2, axis=-1)
    return np.where(count > 0, _total(middle) / 2, 0)


def _decompose(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A singular value decomposition, with zeros for the directions that rounding alone fills."""
    left, sizes, right = np.linalg.svd(rows, full_matrices=False)
    real = sizes > 1e-3
    return left, np.where(real, sizes, 1), right * real[..., None]


def _rank(basis: np.ndarray) -> np.ndarray:
    return basis.any(axis=-1).sum(axis=-1)


def _stabilised(ratio: np.ndarray, mean: np.ndarray, dispersion: np.ndarray) -> np.ndarray:
    """A shifted logarithm with slope one at the mean, less its second-order bias."""
    mean = mean + 1e-9
    logged = (1 + PSEUDOCOUNT / mean) * np.log1p((ratio - 1) * mean / (mean + PSEUDOCOUNT))
    return logged + (1 + dispersion * mean) / (2 * (mean + PSEUDOCOUNT))
