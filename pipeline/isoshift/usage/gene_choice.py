"""Which genes --genes names."""

import logging
import os
from collections.abc import Iterable

import numpy as np
import pandas as pd

from isoshift.inputs.gene_lists import read_gene_list
from isoshift.inputs.sequence_ids import match_ids
from isoshift_cluster.storage import Locations, listed, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

LIFTOVER_SUFFIX = r"^(ENS[A-Z]+\d+\.\d+)_\d+$"
"""GENCODE's GRCh37 files have a second version after the first."""


def chosen_genes(
    given: Locations, gene_ids: Iterable[str], gene_names: Iterable[str]
) -> np.ndarray:
    """A mask of the genes. Each of `given` is a file of ids or names, or some with commas."""
    ids, texts = pd.Series(list(gene_ids), dtype=str), list(map(str, listed(given)))
    if not texts:
        return np.ones(len(ids), bool)
    words = pd.Series([word for text in texts for word in _words(text)], dtype=str)
    words = words[~_keys(words).duplicated()].reset_index(drop=True)
    keys = [_keys(ids), _keys(pd.Series(list(gene_names), dtype=str))]
    known = pd.concat(keys).drop_duplicates()
    rows = match_ids(_keys(words), pd.Series("", words.index, str), known)
    if (rows < 0).all():
        raise IsoshiftError(
            f"--genes {texts[0][:200]} names none of the {len(ids):,} genes; give a file that "
            f"exists and lists them, or their names, or ids such as {ids.iloc[0]!r}"
        )
    if len(absent := words[rows < 0]):
        log.warning(
            "--genes: %s of %s were not found, such as %s",
            *(f"{len(absent):,}", f"{len(words):,}", ", ".join(absent[:3])),
        )
    found = known.iloc[rows[rows >= 0]]
    return np.array(keys[0].isin(found) | keys[1].isin(found))


def _words(text: str) -> list[str]:
    local = os.path.expanduser(text)
    if "://" in text or (os.path.exists(local) and not os.path.isdir(local)):
        return read_gene_list(locate(text))["gene"].tolist()
    return [word for piece in text.split(",") if (word := piece.strip())]


def _keys(names: pd.Series) -> pd.Series:
    return names.fillna("").str.upper().str.replace(LIFTOVER_SUFFIX, r"\1", regex=True)
