"""Links between sequences, and the rules by which they merge groups."""

from collections import defaultdict

import numpy as np
import pandas as pd

from isoshift.inputs.linkage import components
from isoshift.pairs.joining.contigs import Column, Contigs
from isoshift_schemas.pairs_tables import JOINED_BY

KINDS = tuple(JOINED_BY)
JOINING_MARGIN = 1.4
"""Fusing two genes does more harm than splitting one, so a join needs odds of 4 to 1."""


def make_links(
    kind: str,
    a: Column,
    b: Column,
    log_odds: Column | float,
    in_orf: Column | bool = True,
) -> pd.DataFrame:
    """`log_odds` are for one gene. A link is not `in_orf` if it leaves a coding region."""
    columns: dict[str, np.ndarray] = {
        "a": np.asarray(a, np.int32),
        "b": np.asarray(b, np.int32),
        "log_odds": np.asarray(log_odds, np.float32),
        "in_orf": np.asarray(in_orf, bool),
        "kind": np.array(KINDS.index(kind), np.int8),
    }
    return pd.DataFrame({name: np.broadcast_to(own, len(a)) for name, own in columns.items()})


def pair_codes(a: Column, b: Column) -> np.ndarray:
    """One number for two, in either order."""
    a, b = np.asarray(a, np.int64), np.asarray(b, np.int64)
    return np.minimum(a, b) << 32 | np.maximum(a, b)


def merge_linked(
    groups: np.ndarray, links: pd.DataFrame, contigs: Contigs, paralogs: pd.DataFrame
) -> tuple[np.ndarray, pd.DataFrame]:
    """Merge groups along the likeliest links first. Returns them, and the links that did it.

    Two groups stay apart if a pair of `paralogs` lies between them. And since a gene has one
    coding region, two groups that each have one merge only along a link between those regions:
    neighbours overlap in their UTRs, and read-through runs from one UTR into the next.
    """
    links = links[(links.log_odds > JOINING_MARGIN) & (groups[links.a] != groups[links.b])]
    codes = np.bincount(groups, contigs.is_coding, len(groups)) > 0
    # Two pieces without an ORF that have each joined a coding region already are its UTRs.
    are_utrs = codes[groups[links.a]] & codes[groups[links.b]]
    are_utrs &= ~contigs.is_coding[links.a] & ~contigs.is_coding[links.b]
    links = links.assign(in_orf=links.in_orf & ~are_utrs)
    # The UTR of a contig with two ORFs may be either gene's, so it has the last claim on a piece.
    is_single = (contigs.second_codons[links.a] == 0) & (contigs.second_codons[links.b] == 0)
    links = links.iloc[np.lexsort([-links.log_odds, ~(is_single | links.in_orf), ~links.in_orf])]
    firsts, seconds = groups[links.a], groups[links.b]
    linked = components(len(groups), firsts, seconds)
    component = linked[groups]
    paralogs = paralogs[component[paralogs.a] == component[paralogs.b]]
    a, b = groups[paralogs.a], groups[paralogs.b]
    rivals: dict[int, set[int]] = defaultdict(set)
    for code in np.unique(pair_codes(a, b)[a != b]).tolist():
        one, other = divmod(code, 2**32)
        rivals[one].add(other)
        rivals[other].add(one)
    leaders, used = np.arange(len(groups), dtype=np.int32), []
    members: dict[int, list[int]] = {}
    rows = zip(firsts.tolist(), seconds.tolist(), links.in_orf.tolist(), strict=True)
    for row, (first, second, in_orf) in enumerate(rows):
        ends = leaders[first], leaders[second]
        small, large = sorted(ends, key=lambda leader: len(members.get(leader, ())))
        if small == large or (not in_orf and codes[small] and codes[large]):
            continue
        moving = members.get(small, [small])
        if any(leaders[rival] == large for own in moving for rival in rivals.get(own, ())):
            continue
        members.setdefault(large, [large]).extend(members.pop(small, moving))
        leaders[moving] = large
        codes[large] |= codes[small]
        used.append(row)
    return leaders[groups], links.iloc[used]
