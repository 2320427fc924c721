"""The table of every sequence's gene, and of what put it there."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from isoshift.pairs.collection import Collection
from isoshift.pairs.joining.genes import Groups
from isoshift.pairs.joining.links import KINDS, pair_codes
from isoshift.pairs.sources import Source
from isoshift.results.tables import conform
from isoshift_schemas.pairs_tables import CLUSTERS

ID_DIGITS = 12


def tabulate_clusters(
    source: Source, collection: Collection, groups: Groups, is_paired: np.ndarray
) -> pd.DataFrame:
    numbers, firsts = collection.numbers, collection.first_records
    records, is_empty = np.arange(len(numbers)), source.lengths == 0
    stand_ins = firsts[groups.representatives[numbers]]
    is_duplicate = (stand_ins != records) & ~is_empty
    statuses = {
        "empty": is_empty,
        "duplicate": is_duplicate,
        "no_orf": collection.orfs.protein_length == 0,
        "paired": is_paired[numbers],
    }
    # Sequences are in the order of their proteins' lengths, and then of their own.
    order = np.argsort(groups.is_chimeric, kind="stable")
    heads = order[np.unique(groups.genes[order], return_index=True)[1]]
    parents, kinds = _paths_to(heads, groups.links, len(firsts))
    is_copy = (firsts[numbers] != records) & ~is_empty
    # An empty record is a gene of its own.
    leaders = np.where(is_empty, records, firsts[_leaders(groups.genes, heads)][numbers])
    founders = np.where(
        is_empty, records, firsts[_leaders(groups.families, np.sort(heads))][numbers]
    )
    digests = _names(collection.digests[numbers], leaders == records)

    def ids(rows: np.ndarray) -> pd.api.extensions.ExtensionArray:
        return source.ids.array.take(rows, allow_fill=True)

    def records_of(sequences: np.ndarray) -> np.ndarray:
        return np.append(firsts, -1)[sequences][numbers]

    kinds = np.where(is_copy, KINDS.index("duplicate"), kinds[numbers])
    clusters = collection.orfs.assign(
        sequence_id=source.ids,
        gene=("gene_" + digests).reindex(leaders).array,
        family=("family_" + digests).reindex(founders).array,
        status=pd.array([*statuses, "unpaired"], "string").take(
            np.select(list(statuses.values()), list(range(len(statuses))), len(statuses))
        ),
        representative=ids(np.where(is_duplicate, stand_ins, -1)),
        represents_gene=leaders == records,
        joined_to=ids(np.where(is_copy, firsts[numbers], records_of(parents))),
        joined_by=pd.array(KINDS, "string").take(kinds, allow_fill=True),
        chimeric=groups.is_chimeric[numbers],
        chimeric_with=ids(records_of(groups.chimeric_with)),
        undecided_with=ids(records_of(groups.undecided_with)),
    )
    return conform(clusters, CLUSTERS)


def _leaders(labels: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """For each sequence, the first of the `heads` that has its label."""
    leaders = np.empty(len(labels), np.int64)
    leaders[labels[heads[::-1]]] = heads[::-1]
    return leaders[labels]


def _names(own: np.ndarray, is_wanted: np.ndarray) -> pd.Series:
    """From these records' `own` digests, so that a gene keeps its id when others change."""
    texts = [f"{digest:016x}"[:ID_DIGITS] for digest in own[is_wanted].tolist()]
    digests = pd.Series(texts, np.flatnonzero(is_wanted), "string")
    equal = digests[digests.duplicated()]
    digests[equal.index] = equal + "_" + (equal.groupby(equal).cumcount() + 2).astype("string")
    return digests


def _paths_to(heads: np.ndarray, links: pd.DataFrame, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each sequence's next on the way to a head along the surest links, and that link's kind."""
    links = links.sort_values("log_odds", ascending=False, kind="stable")
    links = links.set_axis(pair_codes(links.a, links.b))
    links = links[~links.index.duplicated()]
    # One more node, above all the heads, lets a single search reach every gene.
    a, b = np.append(np.full(len(heads), count), links.a), np.append(heads, links.b)
    ends = a.astype(np.int32), b.astype(np.int32)
    graph = sparse.csr_array((np.arange(1, len(a) + 1), ends), (count + 1, count + 1))
    tree = csgraph.minimum_spanning_tree(graph)
    parents = csgraph.breadth_first_order(tree, count, directed=False)[1][:count]
    parents[heads] = -1
    kinds = links.kind.reindex(pair_codes(np.arange(count), parents), fill_value=-1)
    return parents, kinds.to_numpy()
