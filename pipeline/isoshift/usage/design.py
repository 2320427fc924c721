"""From a sample sheet and the user's choices to a design that can be tested."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import TypeAlias

import numpy as np
import scipy

from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.usage import interactions
from isoshift.usage.factors import Factor, basis, categorical, indicators, level_means, read_factor
from isoshift.usage.formula import Term, Variable, read_terms, spell
from isoshift.usage.groups import compared_groups, grouping_variable
from isoshift.usage.options import DesignOptions
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

GROUPS, TRAIT, INTERACTION = "groups", "trait", "interaction"
MIN_FREE_SHARE = 1e-3
"""A tested term with less of its variance left by the other terms counts as confounded."""

Factors: TypeAlias = tuple[Factor, ...]


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    weights: np.ndarray
    """Times the coefficients of the tested columns, they give the second less the first."""


@dataclass(frozen=True)
class Design:
    """Samples are sorted by id, so that nothing depends on the sheet's order.

    The fields from `tested` on follow from the groups where they are left out.
    """

    samples: list[str]
    group_names: list[str]
    """For tables and pictures: also a trait's low and high parts, or an interaction's cells."""
    group: np.ndarray
    block: np.ndarray
    """All zero without blocks."""
    covariates: np.ndarray
    """(sample, term): orthonormal, and centred within blocks."""
    kind: str = GROUPS
    term: str = "group"
    formula: str = "~ group"
    tested: np.ndarray = field(default_factory=lambda: np.empty(0))
    """(sample, column): of full rank, given the blocks and covariates."""
    at_groups: np.ndarray = field(default_factory=lambda: np.empty(0))
    """(group, column): times the coefficients of the covariates and then of the tested columns,
    it gives each group's adjusted mean less the mean of its stratum."""
    comparisons: tuple[Comparison, ...] = ()
    stratum: np.ndarray = field(default_factory=lambda: np.empty(0))
    """All zero, unless the blocks absorb a factor of the interaction, as subjects do their
    genotype. Then it is each sample's level of that factor."""

    def __post_init__(self) -> None:
        if not self.tested.size:
            object.__setattr__(self, "tested", self.indicators(self.group))
        if not self.at_groups.size:
            rows = level_means(self.tested, self.group) - self.tested.mean(axis=0)
            names, unmoved = self.group_names, np.zeros((len(rows), self.covariates.shape[1]))
            pairs = list(combinations(range(len(rows)), 2))
            if self.kind == TRAIT:
                pairs.sort(key=lambda pair: pair[0] - pair[1])  # Low against high leads.
            compared = (Comparison(names[a], names[b], rows[b] - rows[a]) for a, b in pairs)
            object.__setattr__(self, "at_groups", np.hstack([unmoved, rows]))
            object.__setattr__(self, "comparisons", tuple(compared))
            object.__setattr__(self, "stratum", np.zeros_like(self.group))

    @cached_property
    def group_sizes(self) -> np.ndarray:
        return np.bincount(self.group)

    @property
    def residual_df(self) -> int:
        terms = self.block.max() + 1 + self.covariates.shape[1] + self.tested.shape[1]
        return len(self.samples) - int(terms)

    @cached_property
    def contrasts(self) -> np.ndarray:
        """(comparison, column): on the coefficients of the covariates and the tested columns."""
        weights = np.array([comparison.weights for comparison in self.comparisons])
        return np.pad(weights, [(0, 0), (self.covariates.shape[1], 0)])

    @cached_property
    def group_contrasts(self) -> np.ndarray:
        """(comparison, group): the same, on the groups' means."""
        strata = level_means(np.eye(self.stratum.max() + 1)[self.stratum], self.group)
        inverse = np.linalg.pinv(np.hstack([self.at_groups, strata]))
        return self.contrasts @ inverse[: self.contrasts.shape[1]]

    def relabelled(self, order: np.ndarray) -> "Design":
        """With each sample in the place of another, as far as the tested term goes."""
        tested = self.tested
        if self.kind == INTERACTION:
            # Only what the main effects leave of an interaction can be dealt anew.
            tested = centre_within(tested, self.block)
            tested = tested - self.covariates @ (self.covariates.T @ tested)
        return replace(self, tested=tested[order])

    @cached_property
    def averaging(self) -> np.ndarray:
        """The (sample, group) matrix that turns samples' values into group means."""
        return (np.eye(len(self.group_names))[self.group] / self.group_sizes).astype(np.float32)

    def difference_p_value(self, values: np.ndarray) -> float:
        """A one-way analysis of variance of a value for each sample."""
        if len(values) == len(self.group_names) or not np.ptp(values):
            return 1.0
        groups = [values[self.group == group] for group in range(len(self.group_names))]
        return float(scipy.stats.f_oneway(*groups).pvalue)

    def indicators(self, labels: np.ndarray) -> np.ndarray:
        """(..., sample, group - 1): a column for each group but the first."""
        return indicators(labels, len(self.group_names))


def make_design(sheet: SampleSheet, options: DesignOptions) -> Design:
    samples, tested, others = _read_factors(sheet, options)
    if len(tested) > 1:
        kind, (names, group) = INTERACTION, interactions.cells(tested, sheet)
    else:
        [factor] = tested
        kind = GROUPS if factor.quantity is None else TRAIT
        names, group = factor.levels, factor.codes
    blocking = _blocking_term(others, tested)
    block = blocking[0][0].codes if blocking else np.zeros_like(group)
    adjusted = [term for term in others if term not in blocking]
    centred = _centred_columns(adjusted, block)
    formula = "~ " + " + ".join(map(_spell, [*blocking, *adjusted, tested]))
    term = ":".join(factor.name for factor in tested)
    design = Design(
        samples, names, group, block, basis(centred), kind, term, formula, _columns(tested)
    )
    _refuse_confounding(design, blocking, adjusted, sheet)
    if options.design is not None:
        within = f", within each {blocking[0][0].name}" if blocking else ""
        log.info("design: %s; testing %s%s", formula, term, within)
    _tell_groups(design)
    return _with_cells(design, tested, adjusted, centred) if kind == INTERACTION else design


def centre_within(values: np.ndarray, block: np.ndarray) -> np.ndarray:
    return values - level_means(values, block)[block]


def _read_factors(
    sheet: SampleSheet, options: DesignOptions
) -> tuple[list[str], Factors, list[Factors]]:
    """The samples, the tested term, and the other terms with all that their interactions imply."""
    tested, others = read_terms(sheet, options)
    variable, samples = grouping_variable(sheet, options, tested), sheet.samples["sample"]
    if variable is not None:
        groups, names = compared_groups(sheet, options, variable)
        samples = samples[groups.index]
    samples = samples.sort_values()
    read: dict[tuple[str, str], Factor] = {}
    by_meaning: dict[str, Factor] = {}

    def factor_of(own: Variable) -> Factor:
        if (key := (str(own), own.flag)) not in read:
            factor = read_factor(sheet, own, samples.index)
            read[key] = by_meaning.setdefault(str(factor.variable), factor)
        return read[key]

    def factors_of(term: Term) -> Factors:
        return tuple(dict.fromkeys(map(factor_of, term)))

    terms = [factors_of(term) for term in others]
    if variable is None:
        factors = factors_of(tested)
    else:
        factors = (categorical(variable, groups[samples.index], names),)
    unique: dict[frozenset[Factor], Factors] = {}
    for term in [*terms, factors]:
        sizes = range(1, len(term) + (term is not factors))
        for part in (part for size in sizes for part in combinations(term, size)):
            unique.setdefault(frozenset(part), part)
    return list(samples), factors, list(unique.values())


def _blocking_term(others: list[Factors], tested: Factors) -> list[Factors]:
    """--block, or else the formula's additive categories with most levels; or nothing."""
    uses = Counter(factor for term in [*others, tested] for factor in term)
    alone = [term[0] for term in others if len(term) == 1]
    named = [factor for factor in alone if factor.variable.flag == "--block"]
    additive = [
        factor
        for factor in alone
        if factor.variable.flag == "--design" and factor.quantity is None and uses[factor] == 1
    ]
    ranked = sorted(named or additive, key=lambda factor: -len(factor.levels))
    return [(factor,) for factor in ranked[:1]]


def _columns(term: Factors) -> np.ndarray:
    return interactions.crossed([factor.columns for factor in term])


def _centred_columns(terms: list[Factors], block: np.ndarray) -> np.ndarray:
    return centre_within(np.hstack([np.zeros((len(block), 0)), *map(_columns, terms)]), block)


def _spell(term: Factors) -> str:
    return spell(tuple(factor.variable for factor in term))


def _with_cells(
    design: Design, tested: Factors, adjusted: list[Factors], centred: np.ndarray
) -> Design:
    absorbed = [own for own in tested if not centre_within(own.codes, design.block).any()]
    stratum = np.zeros_like(design.group)
    if absorbed:
        stratum = np.unique(interactions.combined_codes(absorbed), return_inverse=True)[1]
    *margins, own = (
        level_means(interactions.at_cells(term, tested, stratum), design.group)
        for term in [*adjusted, tested]
    )
    to_covariates = np.linalg.pinv(design.covariates.T @ centred)
    at_groups = np.hstack([np.hstack(margins) @ to_covariates, own])
    compared = (Comparison(*each) for each in interactions.differences_of_differences(tested))
    return replace(design, at_groups=at_groups, comparisons=tuple(compared), stratum=stratum)


def _tell_groups(design: Design) -> None:
    names, sizes = design.group_names, design.group_sizes
    listed = (f"{name} ({size})" for name, size in zip(names, sizes, strict=True))
    log.info("groups: %s", ", ".join(listed))
    if design.kind == GROUPS and sizes.min() == 1 < sizes.max():
        log.warning("group %r has one sample; check its spelling", names[sizes.argmin()])


def _refuse_confounding(
    design: Design, blocking: list[Factors], adjusted: list[Factors], sheet: SampleSheet
) -> None:
    differences = basis(design.tested - design.tested.mean(axis=0))
    within = centre_within(differences, design.block)

    def is_confounded(covariates: np.ndarray) -> bool:
        free = within - covariates @ (covariates.T @ within)
        return bool(np.linalg.eigvalsh(free.T @ free)[0] < MIN_FREE_SHARE)

    if differences.shape[1] < design.tested.shape[1]:
        raise IsoshiftError(
            f"{sheet.name}: too few combinations of values to measure {design.term}; "
            "simplify the term, or add samples"
        )
    if not is_confounded(design.covariates):
        return
    terms = [*blocking, *adjusted]
    cause = next(
        term
        for count, term in enumerate(terms, start=1 - len(blocking))
        if is_confounded(basis(_centred_columns(adjusted[:count], design.block)))
    )
    role = {"--block": "--block", "--covariates": "covariate"}.get(cause[0].variable.flag, "term")
    raise IsoshiftError(
        f"{sheet.name}: {role} {':'.join(factor.name for factor in cause)} is confounded with "
        f"{design.term}, so their effects cannot be told apart; leave it out, or add samples "
        "that break the tie"
    )
