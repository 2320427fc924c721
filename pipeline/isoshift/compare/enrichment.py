"""Over-representation of called genes in gene sets."""

import logging
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from upath import UPath

from isoshift.compare.gene_names import resolve
from isoshift.compare.options import EnrichOptions
from isoshift.inputs.gene_sets import read_gene_sets
from isoshift.usage.fdr import benjamini_hochberg
from isoshift_schemas.comparison_tables import CORRELATIONS
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

NAMED_BELOW = 0.05


def tested_members(path: UPath, symbols: pd.Series, options: EnrichOptions) -> pd.DataFrame:
    """A row for each `gene_set` and `gene_id`. `symbols` has the background's, by id."""
    listed = read_gene_sets(path)
    ids = resolve(listed["gene"], symbols)
    members = listed.loc[ids.index, ["gene_set"]].assign(gene_id=ids.to_numpy())
    members = members[ids.isin(symbols.index)].drop_duplicates(ignore_index=True)
    if members.empty:
        raise IsoshiftError(
            f"{path}: none of its genes, such as {listed['gene'][0]!r}, is among the tested ones, "
            f"such as {symbols.iloc[0]!r}; give --annotation to match ids with symbols"
        )
    sizes = members.groupby("gene_set")["gene_id"].transform("size")
    kept = members[sizes.between(options.min_size, options.max_size)]
    if kept.empty:
        raise IsoshiftError(
            f"{path}: no set has {options.min_size} to {options.max_size} tested genes; "
            "change --min-size or --max-size"
        )
    log.info(
        "%s: holds %s of the %s tested genes; %s of its %s sets have enough of them",
        path.name,
        *(f"{count:,}" for count in (members["gene_id"].nunique(), len(symbols))),
        *(f"{own['gene_set'].nunique():,}" for own in (kept, listed)),
    )
    return kept


def over_representation(
    members: pd.DataFrame, called: pd.Series, symbols: pd.Series
) -> pd.DataFrame:
    """A row a set, with `log_p_value` too. `called` has a boolean for each tested gene."""
    hits = members[members["gene_id"].isin(called.index[called])]
    size = members["gene_set"].value_counts(sort=False)
    found = hits["gene_set"].value_counts().reindex(size.index, fill_value=0)
    p_values = hypergeom.sf(found - 1, len(called), size, called.sum())
    tiny = p_values < 1e-300
    log_p_values = np.log(np.where(tiny, 1, p_values))
    log_p_values[tiny] = hypergeom.logsf(found[tiny] - 1, len(called), size[tiny], called.sum())
    named = hits[hits["gene_set"].isin(size.index[p_values < NAMED_BELOW])]
    names = named["gene_id"].map(symbols).astype(str).sort_values().to_frame("name")
    names["gene_set"] = named["gene_set"]
    return pd.DataFrame(
        {
            "size": size,
            "called": found,
            "expected": size * called.mean(),
            "fold_enrichment": found / (size * called.mean()),
            "p_value": p_values,
            "log_p_value": log_p_values,
            "q_value": benjamini_hochberg(p_values),
            "genes": names.groupby("gene_set")["name"].agg(" ".join).reindex(size.index),
        }
    ).reset_index(names="gene_set")


def correlation_table(log_p_values: pd.DataFrame) -> pd.DataFrame:
    """`log_p_values` has a row a set, and a column a method."""
    matrix = log_p_values.corr()
    rows = [[*pair, len(log_p_values), matrix.loc[pair]] for pair in combinations(matrix, 2)]
    return pd.DataFrame(rows, columns=[column.name for column in CORRELATIONS.columns])
