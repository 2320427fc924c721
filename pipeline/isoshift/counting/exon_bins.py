"""Coordinates for the numbered bins that DEXSeq and QoRTs count."""

import logging

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.runs import enumerate_runs
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

PLACE = ["chrom", "start", "end", "strand"]


def place_by_flat_annotation(
    features: pd.DataFrame, bins: pd.DataFrame, annotation: UPath
) -> pd.DataFrame:
    wanted = _numbered(features, "EJN")
    # The order of an aggregate's genes changes from one run of DEXSeq's script to the next.
    wanted, bins = (
        each.assign(gene_id=_sorted_members(each["gene_id"])) for each in (wanted, bins)
    )
    if len(wanted) and not wanted["gene_id"].isin(bins["gene_id"].unique()).any():
        raise IsoshiftError(
            f"{annotation}: has none of the table's genes, such as {wanted['gene_id'].iloc[0]!r}; "
            "give the annotation that was counted"
        )
    return _placed(features, wanted, bins)


def place_by_flattening(features: pd.DataFrame, exons: pd.DataFrame) -> pd.DataFrame:
    wanted = _numbered(features, "E")
    return (
        _placed(features, wanted, flatten(exons).assign(is_exonic=True))
        if len(wanted)
        else features
    )


def flatten(exons: pd.DataFrame) -> pd.DataFrame:
    """Exons cut wherever one on their strand starts or ends, and numbered from the left.

    DEXSeq either joins genes that overlap, or drops what they share. So with each aggregate
    under one gene_id, what two ids share is no bin.
    """
    gene = pd.factorize(exons["gene_id"])[0]
    strands = exons["strand"].groupby(gene)
    exons = exons.assign(strand=exons["strand"].where(strands.transform("nunique") == 1, "."))
    shift = exons.groupby(["chrom", "strand"]).ngroup().to_numpy() << 32
    start, end = shift + exons["start"].to_numpy(), shift + exons["end"].to_numpy() + 1
    cuts = np.unique(np.concatenate([start, end]))
    first = cuts.searchsorted(start)
    exon, step = enumerate_runs(cuts.searchsorted(end) - first)
    pieces = pd.DataFrame({"cut": first[exon] + step, "gene": gene[exon], "exon": exon})
    pieces = pieces.drop_duplicates(["cut", "gene"]).drop_duplicates("cut", keep=False)
    cut, gene, exon = pieces.sort_values("cut").to_numpy().T
    bins = exons[["gene_id", "chrom", "strand"]].iloc[exon].reset_index(drop=True)
    bins["start"], bins["end"] = cuts[cut] - shift[exon], cuts[cut + 1] - shift[exon] - 1
    return bins.assign(number=bins.groupby(gene).cumcount() + 1)


def _numbered(features: pd.DataFrame, letters: str) -> pd.DataFrame:
    """The features without a place whose ids are like 001, or E001 with one of these letters."""
    ids = features["feature_id"]
    ids = ids[ids.str.fullmatch(rf"[{letters}]?\d{{3,9}}") & (features["start"] == 0)]
    number = ids.str.lstrip(letters).astype(np.int64)
    return features.loc[ids.index, ["gene_id"]].assign(
        number=number, is_exonic=~ids.str.match("[JN]")
    )


def _sorted_members(ids: pd.Series) -> pd.Series:
    return ids.map({name: "+".join(sorted(name.split("+"))) for name in ids.unique()})


def _placed(features: pd.DataFrame, wanted: pd.DataFrame, bins: pd.DataFrame) -> pd.DataFrame:
    """A gene with another number of exon bins was cut otherwise, so its numbers mean nothing."""
    keys = ["gene_id", "is_exonic", "number"]
    found = wanted.join(bins.drop_duplicates(keys).set_index(keys)[PLACE], on=keys)
    counted, annotated = (each.groupby("gene_id")["is_exonic"].sum() for each in (wanted, bins))
    agrees = (counted == annotated.reindex(counted.index)) | (counted == 0)
    agrees &= (found["start"].notna() | ~found["is_exonic"]).groupby(found["gene_id"]).all()
    if not agrees.all():
        log.warning(
            "%d of %d genes, such as %s, have other bins in the annotation than in the table, and "
            "get no coordinates; the flattened file that was counted gives them all",
            *((~agrees).sum(), len(agrees), agrees.idxmin()),
        )
    found = found[found["gene_id"].map(agrees).astype(bool)].dropna()
    features = features.copy()
    for name in PLACE:
        features.loc[found.index, name] = found[name].astype(features[name].dtype)
    return features
