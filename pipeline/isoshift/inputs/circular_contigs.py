"""Genes across the origin of a circular contig."""

import logging

import pandas as pd
from upath import UPath

log = logging.getLogger("isoshift")

LONGEST_INTRON = 0.8
"""As a share of a circular contig. Those of small viruses pass a half."""


def split_at_origins(exons: pd.DataFrame, circles: pd.DataFrame, path: UPath) -> pd.DataFrame:
    """Make the part past the origin a gene of its own, lest one gene span the whole contig.

    `circles` are the lines that declare a contig circular.
    """
    lengths = circles[circles["start"] == 1].groupby("chrom")["end"].max()
    contigs = {*lengths.index, *exons["chrom"][exons["start"] == 1]}
    if not contigs:
        return exons
    rows = exons[exons["chrom"].isin(contigs)]
    length = rows["chrom"].map(lengths).astype(float)
    # GFF3 counts on past the contig's end.
    overhangs = (rows["end"] > length) & (
        rows.groupby("gene_id")["start"].transform("min") <= length
    )
    turn = length[overhangs].astype(int)
    past = rows[overhangs]
    past = past.assign(start=(past["start"] - turn).clip(lower=1), end=past["end"] - turn)
    wrapped = _before_the_gap(rows[~rows["gene_id"].isin(past["gene_id"])], length)
    past = pd.concat([past, rows.loc[wrapped]])
    if past.empty:
        return exons
    exons.loc[turn.index, "end"] = turn
    exons = exons[exons["start"] <= exons["end"]].drop(index=wrapped)
    past["gene_id"] += "@origin"
    log.warning(
        "%s: %d genes cross the origin of a circular contig; the part past it is a gene of its "
        "own, such as %s",
        *(path, past["gene_id"].nunique(), past["gene_id"].min()),
    )
    return pd.concat([exons, past], ignore_index=True)


def _before_the_gap(rows: pd.DataFrame, length: pd.Series) -> pd.Index:
    """The exons at the contig's start, of genes that are written as parts at both its ends."""
    rows = rows.sort_values("start")
    gene, contig = rows.groupby("gene_id"), rows.groupby("chrom")
    length, last = length.loc[rows.index], contig["end"].transform("max")
    gap = rows["start"] - gene["end"].cummax().groupby(rows["gene_id"]).shift()
    from_end_to_end = (gene["start"].transform("min") == 1) & (
        gene["end"].transform("max") == length.fillna(last)
    )
    # A GTF declares no circles, and a contig that is one gene is a transcript or a fragment.
    may_be_circular = length.notna() | (contig["gene_id"].transform("nunique") > 1)
    resumes = (from_end_to_end & may_be_circular & (gap > last / 2)) | (
        gap > LONGEST_INTRON * length
    )
    resumption = rows["start"].where(resumes).groupby(rows["gene_id"]).transform("max")
    return rows.index[rows["start"] < resumption]
