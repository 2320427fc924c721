"""The GEUVADIS consortium's test: Mann-Whitney on each transcript's share of its gene."""

import logging

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from isoshift.inputs.transcript_tables import Transcripts
from isoshift.usage.design import Design
from isoshift.usage.fdr import benjamini_hochberg

log = logging.getLogger("isoshift")

EXACT_BELOW = 50
"""Samples a group, as in R's wilcox.test."""
CELLS_A_STEP = 2_000_000


def ratio_table(transcripts: Transcripts, design: Design) -> pd.DataFrame:
    """A row for each transcript of the expressed genes."""
    gene = pd.factorize(transcripts.genes)[0]
    if homeless := (gene < 0).sum():
        log.warning("%s of %s transcripts have no gene", f"{homeless:,}", f"{len(gene):,}")
    totals = np.zeros((gene.max() + 2, len(design.samples)))
    np.add.at(totals, gene, transcripts.levels)
    rows = np.flatnonzero((gene >= 0) & (totals.sum(axis=1) > 0)[gene])
    results = np.zeros((len(rows), 3))
    step = max(1, CELLS_A_STEP // len(design.samples))
    for start in range(0, len(rows), step):
        own = rows[start : start + step]
        # As in the paper's script, a sample without the gene has a share of 0.
        ratios = transcripts.levels[own] / np.where(totals[gene[own]] > 0, totals[gene[own]], 1)
        first, second = (ratios[:, design.group == group] for group in (0, 1))
        results[start : start + step] = np.column_stack(
            [first.mean(axis=1), second.mean(axis=1), mann_whitney(first, second)]
        )
    columns = [*(f"ratio_{group}" for group in design.group_names), "p_value"]
    table = pd.DataFrame(results, columns=columns).assign(
        transcript_id=transcripts.ids.to_numpy()[rows], gene_id=transcripts.genes.to_numpy()[rows]
    )
    tested = table["p_value"].dropna()
    table["q_value"] = pd.Series(benjamini_hochberg(tested.to_numpy()), tested.index)
    return table.sort_values("p_value", kind="stable")


def mann_whitney(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Each row's two-sided p-value: exact for small groups without ties, NaN if all tie."""
    steps = np.diff(np.sort(np.hstack([first, second]), axis=1), axis=1) > 0
    exact = steps.all(axis=1) & (max(first.shape[1], second.shape[1]) < EXACT_BELOW)
    p_values = np.full(len(first), np.nan)
    for method, rows in (("exact", exact), ("asymptotic", ~exact & steps.any(axis=1))):
        if rows.any():
            p_values[rows] = mannwhitneyu(first[rows], second[rows], axis=1, method=method).pvalue
    return p_values
