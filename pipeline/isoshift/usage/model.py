"""The model of docs/statistics.md: what is learned from some genes, and its use on any gene."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.catalogue import Catalogue, make_catalogue
from isoshift.splicing.coverage import Coverage, pool_coverage
from isoshift.splicing.entries import Family, is_reportable
from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import Geometry
from isoshift.splicing.psi import Measured, measurable
from isoshift.splicing.structure import Structure, find_structure
from isoshift.usage.bias import BiasModel, learn_bias
from isoshift.usage.crosstalk import Surroundings, crosstalk_variance
from isoshift.usage.design import Design
from isoshift.usage.estimates import Estimates, estimate
from isoshift.usage.library_effects import as_factors, learn_effects, learned_offsets
from isoshift.usage.p_values import Tests, gene_p_values, test_entries
from isoshift.usage.prior_odds import entry_traits, learn_odds, prior_odds
from isoshift.usage.sensitivity import (
    own_offsets,
    sensitivities,
    sensitivity_variance,
    unspliced_variance,
)
from isoshift.usage.traits import feature_traits
from isoshift.usage.variance import VarianceModel, learn_variances

INDEPENDENT_ENTRIES = 3
"""What a gene's entries of one family are worth in learning, since they share reads."""
UNEVEN_DUPLICATION = 2
"""From this ratio between libraries, the duplicated ones would set the pooled coverage."""


@dataclass(frozen=True)
class LearnedEffects:
    coefficients: np.ndarray
    """As `learn_effects` gives them."""
    sensitivity_variance: float


@dataclass(frozen=True)
class Genes:
    """Some genes as all samples together show them."""

    counts: Counts
    coverage: Coverage
    structure: Structure
    catalogue: Catalogue
    geometry: Geometry

    @classmethod
    def of(cls, counts: Counts, annotation: Annotation, geometry: Geometry) -> "Genes":
        coverage = pool_coverage(counts, geometry)
        structure = find_structure(counts, coverage, annotation, geometry)
        catalogue = make_catalogue(counts, structure.events, annotation)
        return cls(counts, coverage, structure, catalogue, geometry)

    @cached_property
    def traits(self) -> np.ndarray:
        return feature_traits(self.counts, self.coverage, self.structure, self.geometry)

    @cached_property
    def length_factors(self) -> np.ndarray:
        return self.structure.library_lengths(self.counts, self.geometry)

    def effects(self, learned: LearnedEffects | None) -> tuple[np.ndarray, np.ndarray]:
        """Each library's factor on each count, as (feature, sample), and the genes' sensitivity."""
        counts, known = self.counts, self.length_factors
        if learned is None:
            return known, np.ones(len(counts.genes))
        offsets = learned_offsets(counts, self.traits, learned.coefficients)
        sensitivity = sensitivities(counts, known, offsets, learned.sensitivity_variance)
        spliced = np.maximum(counts.is_mature, self.structure.sources.sum(axis=1))
        offsets += own_offsets(counts, offsets, spliced * (sensitivity - 1)[counts.owner])
        return known * as_factors(offsets), sensitivity

    def learn(self) -> LearnedEffects | None:
        counts, known = self.counts, self.length_factors
        if (coefficients := learn_effects(counts, self.traits, known)) is None:
            return None
        offsets = learned_offsets(counts, self.traits, coefficients)
        return LearnedEffects(coefficients, sensitivity_variance(counts, known, offsets))

    def measure(self, effects: np.ndarray) -> tuple[Catalogue, Measured]:
        lengths = self.structure.effective_length
        return measurable(self.counts, lengths, self.catalogue, effects, self.geometry)


@dataclass(frozen=True)
class Model:
    design: Design
    geometry: Geometry
    duplication: np.ndarray
    """By which each sample's counts are divided."""
    library_effects: LearnedEffects | None
    variances: VarianceModel
    bias: BiasModel
    odds: np.ndarray
    min_change: float


class Scan:
    """The model, applied to some genes."""

    def __init__(self, genes: Genes, model: Model, surroundings: Surroundings) -> None:
        self.genes, self.model = genes, model
        self.effects, self.sensitivity = genes.effects(model.library_effects)
        self.catalogue, self.measured = genes.measure(self.effects)
        self.entries = entries = self.catalogue.entries
        self.gene = genes.counts.genes["number"].searchsorted(entries["gene"])
        """Each entry's position among the genes."""
        self.crosstalk = crosstalk_variance(
            genes.counts, genes.coverage, self.catalogue, self.measured, surroundings
        )
        self.prior = model.variances.prior(self.measured, entries["family"])
        self.estimates, self.bias, self.tests = self._test(model.design)

    @cached_property
    def traits(self) -> tuple[np.ndarray, np.ndarray]:
        return entry_traits(self.entries, self.measured, self.prior.weights)

    @cached_property
    def takes_part(self) -> np.ndarray:
        """Which entries count towards their gene's p-value."""
        if self.model.min_change:
            return is_reportable(self.entries)
        # The rows of a table's events share reads in ways that the events alone do not show.
        return ~self.entries["explained"] | self.genes.counts.genes["is_table"][self.gene]

    @cached_property
    def odds(self) -> np.ndarray:
        return prior_odds(*self.traits, self.entries["gene"], self.model.odds) * self.takes_part

    def p_values(self, order: np.ndarray | None = None) -> np.ndarray:
        """Of the genes, under the real labels or with the samples' labels in this order."""
        estimates, _, tests = self.estimates, self.bias, self.tests
        if order is not None:
            estimates, _, tests = self._test(self.model.design.relabelled(order))
        weights = self.odds * (estimates.residual_df > 0)
        return gene_p_values(tests, weights, self.gene, len(self.genes.counts.genes))

    def _test(self, design: Design) -> tuple[Estimates, np.ndarray, Tests]:
        model, family = self.model, self.entries["family"]
        estimates = estimate(self.measured, self.prior, design)
        scale = self.measured.scale
        shifts = estimates.corrections @ [1, -1] / scale
        bias = model.bias.variance(estimates, scale, family) + self.crosstalk
        bias += scale**2 * unspliced_variance(self.sensitivity, self.gene, family, shifts)
        return estimates, bias, test_entries(estimates, bias, design, model.min_change)


@dataclass(frozen=True)
class Pilot:
    """The genes that the model was learned from."""

    scan: Scan
    shared_effects: LearnedEffects | None
    """Whether or not they are removed."""


def learn_model(
    counts: Counts,
    annotation: Annotation,
    geometry: Geometry,
    design: Design,
    surroundings: Surroundings,
    remove_shared: bool,
    min_change: float,
) -> Pilot:
    duplication = np.ones(len(design.samples), np.float32)
    for _ in range(2):
        genes = Genes.of(replace(counts, reads=counts.reads / duplication), annotation, geometry)
        shared = genes.learn()
        removed = shared if remove_shared else None
        catalogue, measured = genes.measure(genes.effects(removed)[0])
        family, importance = catalogue.entries["family"], importances(catalogue.entries)
        variances = learn_variances(measured, family, importance, design)
        ratios = np.maximum(1, variances.counting / np.quantile(variances.counting, 0.25))
        if ratios.max() < UNEVEN_DUPLICATION or duplication.max() > 1:
            break
        duplication = ratios.astype(np.float32)
    bias = learn_bias(
        estimate(measured, variances.prior(measured, family), design),
        measured.scale,
        family,
        importance,
    )
    model = Model(design, geometry, duplication, removed, variances, bias, np.empty(0), 0)
    scan = Scan(genes, model, surroundings)
    p_values = np.where(
        scan.takes_part & (scan.estimates.residual_df > 0), scan.tests.p_value, np.nan
    )
    odds = learn_odds(*scan.traits, scan.entries["gene"], p_values)
    scan.model = replace(model, odds=odds, min_change=min_change)
    return Pilot(scan, shared)


def importances(entries: np.ndarray) -> np.ndarray:
    peers = entries["gene"].astype(np.int64) * Family.COUNT + entries["family"]
    _, peer, sizes = np.unique(peers, return_inverse=True, return_counts=True)
    return np.minimum(1, INDEPENDENT_ENTRIES / sizes[peer]).astype(np.float32)
