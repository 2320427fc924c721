"""The classifiers' second opinion on each gene, from the corrected counts."""

import zlib
from dataclasses import dataclass

import numpy as np

from isoshift.splicing.features import Counts
from isoshift.usage.classifiers import fit_function
from isoshift.usage.crossfit import classifier_values, cross_fit, deal_folds, is_uneven
from isoshift.usage.model import Scan


@dataclass(frozen=True)
class Classified:
    auc: np.ndarray
    """(gene, classifier, labeling), the real one first. NaN where the screen said no."""
    importance: np.ndarray
    """(feature, classifier)"""
    is_uneven: np.ndarray


def classify_genes(
    counts: Counts,
    scan: Scan,
    gene_ids: list[str],
    scan_p_values: np.ndarray,
    classifiers: tuple[str, ...],
    screen: float,
    strata: np.ndarray,
    orders: np.ndarray,
    seed: int,
) -> Classified:
    design, (genes, labelings) = scan.model.design, scan_p_values.shape
    found = Classified(
        np.full((genes, len(classifiers), labelings), np.nan),
        np.full((len(counts.features), len(classifiers)), np.nan),
        np.zeros(genes, bool),
    )
    # A feature whose bias may pass its noise would give the labels away.
    trusted = scan.entries["feature"][
        (scan.entries["feature"] >= 0) & (scan.bias < scan.estimates.variance)
    ]
    is_trusted = np.isin(np.arange(len(counts.features)), trusted)
    labels = np.vstack([design.group, design.group[orders]])
    chosen = (scan_p_values < screen) | (np.isfinite(scan_p_values) & (screen == 1))
    for gene in np.flatnonzero(chosen.any(axis=1)) if classifiers else ():
        own = np.arange(*counts.bounds[gene : gene + 2])
        own = own[~counts.features["is_part"][own] & ~counts.features["masked"][own]]
        entropy = [seed, zlib.crc32(gene_ids[gene].encode())]
        random = np.random.default_rng([*entropy, 1])
        values = classifier_values(
            counts.reads[own], scan.effects[own], counts.is_mature[own], design, random
        )
        usable = is_trusted[own] & values.any(axis=0)
        if not usable.any():
            continue
        values = np.ascontiguousarray(values[:, usable])
        found.is_uneven[gene] = is_uneven(values, design)
        for labeling in np.flatnonzero(chosen[gene]):
            random = np.random.default_rng([*entropy, 2, int(labeling)])
            folds, state = (
                deal_folds(labels[labeling], design.block, random),
                int(random.integers(2**31)),
            )
            for model, name in enumerate(classifiers):
                found.auc[gene, model, labeling], importance = cross_fit(
                    fit_function(name), values, labels[labeling], folds, strata, state
                )
                if labeling == 0:
                    found.importance[own[usable], model] = importance
    return found
