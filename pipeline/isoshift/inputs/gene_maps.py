"""Tables that give each transcript or protein its gene, in any order of columns."""

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.sequence_ids import match_ids
from isoshift.inputs.tables import column_key, describe, first_lines, read_pieces, usual_rows
from isoshift_schemas.errors import IsoshiftError

GENE_COLUMNS = ("gene_id", "gene_stable_id", "ensembl_gene_id", "gene", "gene_a", "geneid")
NAME_COLUMNS = ("gene_name", "gene_symbol", "external_gene_name", "symbol")
IDS_TRIED = 2000


def genes_in_map(path: UPath, ids: pd.Series, descriptions: pd.Series) -> pd.DataFrame:
    """Each id's gene_id and gene_name, which are missing where the file gives none."""
    lines = first_lines(path)
    width = max(map(len, usual_rows(lines)[-3:]), default=0)
    if width < 2:
        raise IsoshiftError(f"{path}: {describe(lines)}; give a column of ids and one of genes")

    def is_row(cells: list[str]) -> bool:
        return len(cells) == width and sum(map(bool, cells)) > 1

    (table,) = read_pieces(path, (), is_header=is_row, names=[])
    if table.shape[1] > 2 and (table.iloc[1:, 0].str.isdigit().all() and table.iat[0, 0] in "01"):
        table = table.iloc[:, 1:]  # Row numbers from R or pandas.
    header = pd.Index(table.iloc[0].map(column_key))
    if header.isin(GENE_COLUMNS + NAME_COLUMNS).any():
        table = table.set_axis(header, axis=1).iloc[1:, ~header.duplicated()]
    return genes_in_table(table, ids, descriptions, path)


def genes_in_table(
    table: pd.DataFrame, ids: pd.Series, descriptions: pd.Series, path: UPath
) -> pd.DataFrame:
    """The column that matches most ids holds them. Genes are in a column so named, or the next."""
    table = table.where(table != "")
    some = slice(None, None, len(ids) // IDS_TRIED + 1)

    def fit(name: str) -> tuple[int, int, bool]:
        values = table[name].dropna().drop_duplicates()
        matched = match_ids(ids.iloc[some], descriptions.iloc[some], values) >= 0
        return int(matched.sum()), len(values), name not in GENE_COLUMNS + NAME_COLUMNS

    fits = {name: fit(name) for name in table}
    own = max(fits, key=fits.__getitem__)
    if not fits[own][0]:
        return pd.DataFrame(np.nan, ids.index, ["gene_id", "gene_name"])
    others = [name for name in table if name != own]
    gene = next((name for name in GENE_COLUMNS + NAME_COLUMNS if name in table), others[0])
    pairs = table.dropna(subset=[own, gene]).drop_duplicates([own, gene], ignore_index=True)
    is_coarser = gene not in GENE_COLUMNS and pairs[own].nunique() < pairs[gene].nunique()
    if own in GENE_COLUMNS + NAME_COLUMNS or is_coarser:
        raise IsoshiftError(
            f"{path}: ids such as {ids.iloc[0]!r} are its genes, and whole genes show no "
            "isoforms; give the file that has a row for each transcript"
        )
    name = next((name for name in NAME_COLUMNS if name in table), gene)
    genes = pd.DataFrame({"gene_id": pairs[gene], "gene_name": pairs[name].fillna(pairs[gene])})
    return genes.reindex(match_ids(ids, descriptions, pairs[own])).set_axis(ids.index)
