"""A reference proteome, with each protein's gene and each gene's family."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.fasta import read_fasta
from isoshift.inputs.gene_maps import GENE_COLUMNS, genes_in_map
from isoshift.inputs.linkage import components
from isoshift.inputs.tables import read_table
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

PARALOG_COLUMN = r"(?i)gene_b|.*paralog.*gene([ _]stable)?([ _]id)?|paralog(ue)?"


@dataclass(frozen=True)
class Reference:
    proteins: list[bytes]
    table: pd.DataFrame
    """`reference_id`, `gene` and `family` of each protein."""


def read_reference(path: UPath, gene_map: UPath | None, paralogs: UPath | None) -> Reference:
    records = read_fasta(path, "proteins")
    ids = pd.Series(records.ids, dtype="string")
    descriptions = pd.Series(records.descriptions, dtype="string")
    if gene_map is None:
        genes = descriptions.str.extract(r"(?:^|[\s\[])gene[:=]([^\s\]]+)")[0]
    else:
        genes = genes_in_map(gene_map, ids, descriptions)["gene_id"].astype("string")
    if genes.isna().all():
        raise IsoshiftError(
            f"{gene_map or path}: gives no gene for any protein, such as {ids[0]!r}; put gene:ID "
            "in the headers, or give --gene-map with these ids"
        )
    if missing := genes.isna().sum():
        log.warning("%s: %d of %d proteins have no gene", path.name, missing, len(ids))
    genes = _without_version(genes)
    families = genes if paralogs is None else _families(paralogs, genes)
    table = pd.DataFrame({"reference_id": ids, "gene": genes, "family": families}).dropna()
    return Reference([records.sequences[n] for n in table.index], table.reset_index(drop=True))


def _without_version(genes: pd.Series) -> pd.Series:
    return genes.str.replace(r"^(ENS[A-Z]*G\d+)\.\d+$", r"\1", regex=True)


def _families(path: UPath, genes: pd.Series) -> pd.Series:
    """Single linkage over the listed pairs. A family is named for its first gene."""
    table = read_table(path, (*GENE_COLUMNS, "gene_b"))
    first = [name for name in GENE_COLUMNS if name in table]
    second = table.columns[table.columns.str.fullmatch(PARALOG_COLUMN)].tolist()
    if not first or not second:
        raise IsoshiftError(f"{path}: name its columns gene_a and gene_b, or keep BioMart's names")
    pairs = table[[first[0], second[0]]].replace("", None).dropna().astype("string")
    a, b = (_without_version(pairs[name]) for name in pairs)
    names = pd.Index(pd.concat([a, b, genes.dropna()]).unique()).sort_values()
    if not (a.isin(genes) | b.isin(genes)).any():
        raise IsoshiftError(f"{path}: names none of the reference's genes; use the same ids")
    linked = components(len(names), names.get_indexer(a), names.get_indexer(b))
    founders = np.unique(linked, return_index=True)[1][linked]
    return genes.map(pd.Series(names[founders], index=names))
