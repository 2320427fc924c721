"""Genes for imported transcripts, and the annotation's names for the genes of other tables."""

import logging

import pandas as pd
from upath import UPath

from isoshift.inputs.gene_maps import genes_in_map, genes_in_table
from isoshift.inputs.sequence_ids import match_ids
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


def transcripts_in_genes(
    features: pd.DataFrame, table: UPath, source: UPath | None, exons: pd.DataFrame | None
) -> pd.DataFrame:
    """`source` is the annotation of `exons`, or a gene map. Without it, the table gives genes."""
    ids = features["feature_id"]
    if source is None:
        genes = features[["gene_id", "gene_name"]].replace("", None)
    elif exons is None:
        genes = genes_in_map(source, ids, ids.str[:0])
    else:
        known = exons[["transcript_id", "gene_id", "gene_name"]].drop_duplicates("transcript_id")
        genes = genes_in_table(known, ids, ids.str[:0], source)
    if (unmapped := genes["gene_id"].isna()).all():
        raise IsoshiftError(
            f"{source}: has none of the transcripts of {table}, such as {ids.iloc[0]!r}; "
            "give the genes of the transcripts that were quantified"
            if source
            else f"{table}: gives no gene for its rows, such as {ids.iloc[0]!r}; for transcripts "
            "add --gene-map or --annotation, while counts of whole genes show no isoforms"
        )
    if unmapped.any():
        log.warning(
            "%s: %d of %d transcripts, such as %s, have no gene and are left out",
            *(source or table, unmapped.sum(), len(ids), ids[unmapped].iloc[0]),
        )
    log.info("Transcripts' estimated counts are rounded to whole numbers")
    return features.assign(**genes)[~unmapped]


def name_genes(
    features: pd.DataFrame, exons: pd.DataFrame, annotation: UPath
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features with their genes' names, and the exons under the table's gene ids.

    An id such as `A+B` is DEXSeq's aggregate of overlapping genes.
    """
    known = exons.drop_duplicates("gene_id", ignore_index=True)
    ids = features["gene_id"].drop_duplicates()
    members = ids.set_axis(ids).str.split("+").explode().astype(str)
    # DEXSeq writes an underscore for a colon.
    spelled, own = (
        each.str.replace(":", "_") for each in (known["gene_id"], members.reset_index(drop=True))
    )
    rows = match_ids(own, own.str[:0], spelled)
    if (rows < 0).all():
        raise IsoshiftError(
            f"{annotation}: has none of the table's genes, such as {ids.iloc[0]!r}; "
            "give the annotation that was counted"
        )
    found = known.iloc[rows[rows >= 0]].assign(table_id=members.index[rows >= 0])
    names = (found["gene_name"] + "+").groupby(found["table_id"].array).sum().str[:-1]
    if absent := len(ids) - len(names):
        log.warning("%s: lacks %d of the table's %d genes", annotation, absent, len(ids))
    unnamed = features["gene_name"] == features["gene_id"]
    names = features["gene_id"].map(names).where(unnamed).fillna(features["gene_name"])
    table_ids = found.drop_duplicates("gene_id").set_index("gene_id")["table_id"]
    exons = exons.assign(gene_id=exons["gene_id"].map(table_ids).fillna(exons["gene_id"]))
    return features.assign(gene_name=names), exons
