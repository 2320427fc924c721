"""Genes whose reads come from two genes, in shares that follow the design.

The two may be young paralogs, or neighbours that were assembled together. Their own isoforms, and
any stretch that only one of them covers, would pass for a switch.
"""

import logging

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from isoshift.usage.design import Design
from isoshift.usage.regression import least_squares

log = logging.getLogger("isoshift")

LEVEL, LEAST_SHIFT = 0.05, 0.05
EVEN_DEPTH = 300
"""At a greater depth, a sample's share varies more by biology than by counting."""
COUNTING_VARIANCE = 0.5
"""Of an even share, times its reads, of which a fragment has two."""
HOMOZYGOUS, BY_GENOTYPE = 0.1, 0.1
"""Where each sample has nearly only one form, the groups may be strains or species. They are taken
to be if that holds for this share of the expressed genes."""


def mixed_genes(measures: pd.DataFrame, design: Design) -> pd.Index:
    """`measures` has a row for each sample and each sign that a gene is two."""
    if measures.empty:
        return pd.Index([])
    table = measures.pivot(index=["gene_id", "sign"], columns="sample")
    depth, shift, minor = (
        table[name][design.samples].to_numpy() for name in ("depth", "shift", "minor_share")
    )
    # Variants also differ between individuals, so they are judged by the spread of replicates.
    # The sides of a seam in one gene differ by counting alone.
    is_seam = table.index.get_level_values("sign") == "seam"
    weights = np.where(is_seam[:, None], depth, depth / (depth + EVEN_DEPTH))
    fit, size = least_squares(shift, weights, design), design.tested.shape[1]
    effects, covariance = fit.coefficients[:, -size:], fit.covariance[:, -size:, -size:]
    squares = np.vecdot(effects, np.linalg.solve(covariance, effects[..., None])[..., 0])
    by_replicates = fdtrc(size, fit.df, squares / size / np.maximum(fit.variance, 1e-12))
    is_mixed = np.where(is_seam, chdtrc(size, squares / COUNTING_VARIANCE), by_replicates) < LEVEL
    is_mixed &= np.abs(fit.coefficients @ design.contrasts.T).max(axis=1) > LEAST_SHIFT
    is_fixed = is_mixed & (np.vecdot(minor, depth) < HOMOZYGOUS * depth.sum(axis=1))
    if is_fixed.sum() > BY_GENOTYPE * measures.attrs["expressed_genes"]:
        log.warning(
            "The groups differ in the bases of %s genes, as strains or species do. These are "
            "tested, and a paralog that only one group expresses may pass for a switch.",
            f"{is_fixed.sum():,}",
        )
        is_mixed &= ~is_fixed
    return table.index[is_mixed].unique("gene_id")
