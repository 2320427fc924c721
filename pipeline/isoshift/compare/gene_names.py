"""Telling which gene is meant, whether by id, by id with a version, or by symbol."""

import pandas as pd

# Elsewhere a final number may be part of the name, as in AC005154.6.
ENSEMBL_VERSION = r"^(ENS[A-Z]+\d+)\.\d+(?:_\d+)?"


def plain_ids(ids: pd.Series) -> pd.Series:
    return ids.astype(str).str.replace(ENSEMBL_VERSION, r"\1", regex=True)


def resolve(words: pd.Series, names: pd.Series) -> pd.Series:
    """The id that each word means, under the word's index; `names` are symbols by plain id.

    A symbol of several genes means them all. An unknown word stands for itself.
    """
    ids = plain_ids(words)
    symbols = pd.DataFrame({"symbol": names.str.casefold().to_numpy(), "gene_id": names.index})
    unknown = ids.str.casefold().where(~ids.isin(names.index))
    rows = pd.DataFrame({"word": ids, "symbol": unknown})
    rows = rows.join(symbols.astype(str).set_index("symbol"), on="symbol")
    return rows["gene_id"].fillna(rows["word"])
