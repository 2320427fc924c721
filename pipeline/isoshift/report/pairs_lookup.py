"""Every sequence, gene and family of a Pairs result, in a form that a page can search.

Each table is sorted by id and cut into compressed shards, and the page is told where each shard
starts. So it opens only the shards that it shows, however large the assembly. Rows name each other
by number. One sequence names another by the distance to it, which is mostly short.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from isoshift.report.page import column, columns, pack
from isoshift_schemas.pairs_tables import CALLS, JOINED_BY

ROWS_A_SHARD = 2048
CLOSEST_IN_GENE, CLOSEST_IN_OTHERS = 2, 3
LINKS = ("representative", "joined_to", "chimeric_with", "undecided_with")
FACTS = ("status", "protein_length", "represents_gene", "joined_by", "chimeric")


@dataclass(frozen=True)
class Lists:
    """A list of items for each row of a table."""

    sizes: np.ndarray
    items: dict[str, np.ndarray]
    """Columns, with the items of each row in turn."""


def lookup_tables(
    clusters: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[dict[str, Any], dict[str, str]]:
    """What the page needs at once, and the shards. `pairs` has categories for ids and calls."""
    clusters = clusters.take(_by_id(clusters["sequence_id"])).reset_index(drop=True)
    ids = pd.Index(clusters["sequence_id"])
    gene_of, genes = _numbered(clusters["gene"])
    family = clusters["family"].take(np.unique(gene_of, return_index=True)[1])
    # Most families are a single gene, and would only repeat it.
    family_of, families = _numbered(family.where(family.duplicated(keep=False)))
    links = {name: _distances(clusters[name], ids) for name in LINKS if name in clusters}
    sequences = clusters.filter(FACTS).assign(gene=gene_of, **links)
    tables = {
        "sequence": (ids, sequences, _comparisons(pairs, ids, gene_of)),
        "gene": (genes, pd.DataFrame({"family": family_of}), _members(gene_of)),
        "family": (families, pd.DataFrame(), _members(family_of)),
    }
    index = {
        "rows_a_shard": ROWS_A_SHARD,
        "starts": {name: table[0][::ROWS_A_SHARD].tolist() for name, table in tables.items()},
        "calls": CALLS,
        "reasons": JOINED_BY,
    }
    return index, dict(own for name, table in tables.items() for own in _shards(name, *table))


def _shards(
    name: str, ids: pd.Index, rows: pd.DataFrame, lists: Lists
) -> Iterator[tuple[str, str]]:
    """Ids are packed apart, since a search may have to read them all."""
    bounds = np.append(0, lists.sizes.cumsum())
    for number, first in enumerate(range(0, len(ids), ROWS_A_SHARD)):
        last = min(first + ROWS_A_SHARD, len(ids))
        items = {key: own[bounds[first] : bounds[last]] for key, own in lists.items.items()}
        shard = {
            "rows": columns(rows[first:last]),
            "sizes": lists.sizes[first:last],
            "items": items,
        }
        yield f"{name}-ids-{number}", pack(column(pd.Series(ids[first:last])))
        yield f"{name}-{number}", pack(shard)


def _by_id(ids: pd.Series) -> np.ndarray:
    return ids.str.lower().argsort(kind="stable").to_numpy(int)


def _numbered(labels: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """A missing label gets -1."""
    numbers, distinct = pd.factorize(labels)
    order = _by_id(pd.Series(distinct))
    return np.append(np.argsort(order), -1)[numbers], distinct[order]


def _distances(others: pd.Series, ids: pd.Index) -> np.ndarray:
    """0 where a sequence names no other."""
    distances, rows = np.zeros(len(ids), int), np.flatnonzero(others.notna())
    found = ids.get_indexer(others.take(rows))
    distances[rows] = np.where(found < 0, 0, found - rows)
    return distances


def _members(owners: np.ndarray) -> Lists:
    owned = np.flatnonzero(owners >= 0)
    members = owned[np.argsort(owners[owned], kind="stable")]
    return Lists(np.bincount(owners[owned]), {"member": members})


def _comparisons(pairs: pd.DataFrame, ids: pd.Index, genes: np.ndarray) -> Lists:
    """Each sequence's most similar pairs in its own gene, and then in others."""
    a, b, calls = (
        known.get_indexer(pairs[name].cat.categories).astype(np.int32)[pairs[name].cat.codes]
        for name, known in {"id_a": ids, "id_b": ids, "call": pd.Index(CALLS)}.items()
    )
    similarity, is_within = pairs["ss"].to_numpy(), genes[a] == genes[b]
    chosen = np.column_stack(
        [
            *_closest(a, b, similarity, is_within, len(ids), CLOSEST_IN_GENE),
            *_closest(a, b, similarity, ~is_within, len(ids), CLOSEST_IN_OTHERS),
        ]
    )
    owners, rows = np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]
    items = {"other": a[rows].astype(int) + b[rows] - 2 * owners, "call": calls[rows]}
    for name in ("p_paralog", "identity"):
        items[name] = np.nan_to_num(100 * pairs[name].to_numpy()[rows]).round().astype(np.int8)
    return Lists(np.bincount(owners, minlength=len(ids)), items)


def _closest(
    a: np.ndarray, b: np.ndarray, similarity: np.ndarray, among: np.ndarray, size: int, count: int
) -> Iterator[np.ndarray]:
    """Each sequence's best pair, or -1, then its next. This spares sorting many millions."""
    rows = np.flatnonzero(among)
    keys = (similarity[rows] * 2**20).astype(np.int64) << 32 | rows
    limit = np.full(size, 2**62)
    for _ in range(count):
        best = np.full(size, -1)
        for owners in (a[rows], b[rows]):
            np.maximum.at(best, owners, np.where(keys < limit[owners], keys, -1))
        yield np.where(best < 0, -1, best & 2**32 - 1)
        limit = best
