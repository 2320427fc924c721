"""What is wrong with the samples, and which changes most genes share."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from isoshift.splicing.entries import Family
from isoshift.usage.design import Design
from isoshift.usage.library_effects import as_factors, learned_offsets
from isoshift.usage.model import Pilot, Scan, importances
from isoshift.usage.regression import least_squares
from isoshift.usage.resemblance import mislabelled, same_library
from isoshift.usage.traits import laid_end_to_end
from isoshift_schemas.cube import Kind
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import (
    LEARNED_PROPERTIES,
    MEASURED_PROPERTIES,
    SAMPLES,
    SHARED_CHANGES,
)

LEVEL = 0.002
"""For each of a dozen properties, so that about 2% of sound studies get a flag."""
NOTABLE = {"read_length": 3, "fragment_length": 15, "anchor": 3, "three_prime_bias": 0.03}
USUALLY_NOTABLE = 0.1
"""Smaller differences between groups are not worth a word, however certain."""
NEARLY_EMPTY, HEAVILY_DUPLICATED = 0.1, 4
"""Times the median library's counts, and times the variance that counting alone gives."""


@dataclass(frozen=True)
class Quality:
    properties: pd.DataFrame
    """(sample, property). NaN where it cannot be told."""
    library_sizes: np.ndarray
    weights: np.ndarray
    differences: pd.DataFrame
    """A row for each property that follows the tested term."""
    flags: pd.DataFrame
    """(sample, what is wrong) as booleans."""
    is_learned: bool
    """Whether there were genes enough to learn library effects from."""
    check: dict[str, float]
    """The share of windows and junctions with p < 0.05, before and after the correction."""


def judge_samples(pilot: Pilot, samples: pd.DataFrame, sizes: np.ndarray) -> Quality:
    scan, model = pilot.scan, pilot.scan.model
    design, variances = model.design, model.variances
    duplication = variances.counting * model.duplication
    measured = samples.reindex(columns=list(MEASURED_PROPERTIES)).astype(float)
    properties = measured.assign(
        **_shared_changes(pilot), duplication=np.log(duplication / np.median(duplication))
    )
    differences = _differences(properties, design)
    if "paired_share" in samples:
        duplication = duplication * np.exp(variances.parameters[Family.EXONIC, 0])
    else:
        duplication = duplication / np.quantile(duplication, 0.25)
    is_empty = sizes < NEARLY_EMPTY * np.median(sizes)
    flags = {
        "nearly empty": is_empty,
        "heavily duplicated": duplication > HEAVILY_DUPLICATED,
        **{f"looks like {name}": own & ~is_empty for name, own in mislabelled(scan).items()},
        "looks like a lane of another sample's library": same_library(scan),
        **{f"{name} follows {design.term}": True for name in differences["property"]},
    }
    weights = np.minimum(1, np.median(variances.biological) / variances.biological)
    return Quality(
        properties,
        sizes,
        weights,
        differences,
        pd.DataFrame(flags),
        pilot.shared_effects is not None,
        _check(scan),
    )


def _shared_changes(pilot: Pilot) -> dict[str, np.ndarray | float]:
    """Each library's learned effects, averaged over the entries that show each kind of change."""
    genes = pilot.scan.genes
    if pilot.shared_effects is None:
        return dict.fromkeys(LEARNED_PROPERTIES[:-1], np.nan)
    catalogue, measured = genes.measure(
        as_factors(learned_offsets(genes.counts, genes.traits, pilot.shared_effects.coefficients))
    )
    entries, placed = catalogue.entries, genes.structure.placements
    family, feature, offset = entries["family"], entries["feature"], measured.offset
    kind = np.where(feature >= 0, genes.counts.features["kind"][feature], -1)
    weight = importances(entries) * np.minimum(measured.total.mean(axis=1) * measured.scale, 10)
    strand = genes.counts.genes["strand"][
        genes.counts.genes["number"].searchsorted(entries["gene"])
    ]
    is_three_prime = (entries["rival"][:, 0] < entries["span"][:, 0]) == (strand > 0)
    sources, in_table = genes.structure.sources, genes.counts.in_table
    to_end = sources @ (placed["to_three_prime"] + placed["length"] / 2)
    to_end = np.where(in_table, laid_end_to_end(genes.counts, genes.geometry)[2], to_end)
    towards_end = -to_end[feature] / 1000
    is_exon = (kind == Kind.EXON) & (in_table | (sources.sum(axis=1) > 0.5))[feature]
    centre = np.bincount(entries["gene"], weight * is_exon * towards_end) / (
        np.bincount(entries["gene"], weight * is_exon) + 1e-9
    )
    regressors = {
        "three_prime_bias": is_exon * (towards_end - centre[entries["gene"]]),
        "intronic_background": kind == Kind.INTRON,
        "flanking_background": (kind == Kind.UPSTREAM) | (kind == Kind.DOWNSTREAM),
        "three_prime_extension": (family == Family.END) & is_three_prime,
    }
    return {
        name: (weight * own) @ offset / total if (total := (weight * own) @ own) else np.nan
        for name, own in regressors.items()
    }


def _differences(properties: pd.DataFrame, design: Design) -> pd.DataFrame:
    values = properties.to_numpy(np.float32).T
    is_known = np.isfinite(values)
    centred = np.where(is_known, values - properties.mean().to_numpy(np.float32)[:, None], 0)
    fit = least_squares(centred, is_known.astype(np.float32), design)
    differences = fit.coefficients @ design.contrasts.T
    chosen, rows = np.abs(differences).argmax(axis=1), np.arange(len(values))
    variance = ((fit.covariance @ design.contrasts.T) * design.contrasts.T).sum(axis=1)[
        rows, chosen
    ]
    statistic = differences[rows, chosen] ** 2 / (variance * fit.variance + 1e-12)
    table = pd.DataFrame(
        {
            "property": properties.columns,
            "first": [design.comparisons[index].first for index in chosen],
            "second": [design.comparisons[index].second for index in chosen],
            "difference": differences[rows, chosen],
            "p_value": np.minimum(1, fdtrc(1, fit.df, statistic) * len(design.comparisons)),
        }
    )
    notable = table["property"].map(NOTABLE).fillna(USUALLY_NOTABLE)
    return table[(table["p_value"] < LEVEL) & (table["difference"].abs() > notable)]


def _check(scan: Scan) -> dict[str, float]:
    estimates, entries = scan.estimates, scan.entries
    own = (
        (entries["family"] <= Family.JUNCTION)
        & (entries["feature"] >= 0)
        & np.isfinite(estimates.statistic)
    )
    if not own.any():
        return {}
    uncorrected = estimates.difference + estimates.corrections @ [1, -1]
    p_values = fdtrc(
        1, estimates.prior_df + estimates.residual_df, uncorrected**2 / estimates.variance
    )
    return {
        "before": float((p_values[own] < 0.05).mean()),
        "after": float((scan.tests.p_value[own] < 0.05).mean()),
    }


def quality_tables(quality: Quality, design: Design) -> dict[Table, pd.DataFrame]:
    flags = quality.flags
    samples = quality.properties[list(LEARNED_PROPERTIES)].assign(
        sample=design.samples,
        group=np.array(design.group_names)[design.group],
        exonic_counts=quality.library_sizes.round(),
        weight=quality.weights,
        flags=["; ".join(flags.columns[own]) for own in flags.to_numpy(bool)],
    )
    return {SAMPLES: samples, SHARED_CHANGES: quality.differences}
