"""From pairs to near-duplicates, genes and families."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.inputs.linkage import components
from isoshift_schemas.pairs_tables import TWILIGHT_SS

EVIDENCE = [
    *("a", "b", "log_odds", "ss", "matches", "local_score", "synonymous_rate"),
    *("shared_bases", "shared_base_cover", "base_divergence"),
]
# No single pair is trusted beyond about 400 to 1.
MOST_LOG_ODDS = 6
# Fusing two genes does more harm than splitting one. So a pair speaks for joining only at odds of
# 4 to 1, as an isoform call needs, and evidence against counts several times.
JOINING_MARGIN = 1.4
WEIGHT_AGAINST = 4
CONTEXT_SHARE = 0.8
# About an E-value of 1e-10 in a proteome.
HOMOLOG_SCORE = 140
FRAGMENT_BASES = 100
FRAGMENT_COVER = 0.5
FRAGMENT_DIVERGENCE = 0.01


@dataclass(frozen=True)
class Groups:
    """A number for each sequence."""

    representatives: np.ndarray
    genes: np.ndarray
    families: np.ndarray


def group_sequences(count: int, pairs: pd.DataFrame, duplicate_identity: float) -> Groups:
    coding = pairs[pairs.ss.notna()]
    representatives = _set_aside(count, coding, duplicate_identity)
    weights = -JOINING_MARGIN - coding.log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    weights *= np.fmax(coding.matches, coding.shared_bases / 3)
    weights = weights.mask(weights < 0, WEIGHT_AGAINST * weights)
    a, b = representatives[coding.a], representatives[coding.b]
    edges = pd.DataFrame({"a": np.minimum(a, b), "b": np.maximum(a, b), "weight": weights})
    genes = join_genes(count, edges[a != b])[representatives]
    genes = _attach_noncoding(genes, pairs[pairs.ss.isna()])
    related = coding[(coding.ss >= TWILIGHT_SS) & (coding.local_score >= HOMOLOG_SCORE)]
    families = components(count, genes[related.a], genes[related.b])[genes]
    return Groups(representatives, genes, families)


def in_context(pairs: pd.DataFrame, genes: np.ndarray) -> np.ndarray:
    """Each pair's log odds, drawn towards those of either sequence with the other's gene.

    Two fragments may overlap only where their genes agree; their other pairs tell.
    """
    a, b = pairs.a.to_numpy(np.int64), pairs.b.to_numpy(np.int64)
    own = pairs.log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS).to_numpy()
    links = pd.factorize(np.concatenate([a << 32 | genes[b], b << 32 | genes[a]]))[0]
    totals, counts = np.bincount(links, np.tile(own, 2)), np.bincount(links)
    from_a, from_b = links.reshape(2, -1)
    means = (totals[from_a] + totals[from_b] - own) / (counts[from_a] + counts[from_b] - 1)
    return pairs.log_odds.to_numpy() + CONTEXT_SHARE * (means - own)


def _set_aside(count: int, pairs: pd.DataFrame, identity: float) -> np.ndarray:
    """Each near-duplicate goes to the closest longer sequence that is not one itself."""
    bases_agree = (pairs.synonymous_rate <= 3 * (1 - identity) + 0.01) & (pairs.log_odds < 0)
    near = pairs[(pairs.ss >= np.float32(identity)) & (pairs.synonymous_rate.isna() | bases_agree)]
    near = near.sort_values(["b", "log_odds", "a"])
    representatives = np.arange(count)
    for a, b in zip(near.a.tolist(), near.b.tolist(), strict=True):
        if representatives[a] == a and representatives[b] == b:
            representatives[b] = a
    return representatives


def join_genes(count: int, edges: pd.DataFrame) -> np.ndarray:
    """Gene numbers, from edges whose weight is positive for one gene and negative for two.

    Two groups join only if all the edges between them weigh in favour, and, where both have
    several members, only on more than one edge.
    """
    friendly = edges[edges.weight > 0]
    linked = components(count, friendly.a, friendly.b)
    edges = edges[linked[edges.a] == linked[edges.b]]
    edges = edges.groupby(["a", "b"], as_index=False).weight.mean()
    sizes = np.bincount(linked)
    in_favour = np.bincount(linked[edges.a[edges.weight > 0]], minlength=len(sizes))
    is_unanimous = in_favour == sizes * (sizes - 1) // 2
    genes = np.unique(linked, return_index=True)[1][linked]
    is_open = ~is_unanimous[linked]
    genes[is_open] = np.flatnonzero(is_open)
    edges = edges[is_open[edges.a]]
    edges = edges.iloc[np.argsort(linked[edges.a], kind="stable")]
    rows = edges.to_records(index=False)
    for component in np.split(rows, np.flatnonzero(np.diff(linked[edges.a])) + 1):
        for gene, members in _agglomerate(component.tolist()).items():
            genes[members] = gene
    return genes


def _agglomerate(edges: list[tuple[int, int, float]]) -> dict[int, list[int]]:
    between: dict[int, dict[int, list[float]]] = defaultdict(dict)
    friends: dict[int, set[int]] = defaultdict(set)
    for a, b, weight in edges:
        between[a][b] = between[b][a] = [weight, weight > 0]
        if weight > 0:
            friends[a].update((a, b))
            friends[b].update((a, b))
    group_of = {node: node for node in between}
    members = {node: [node] for node in between}

    def priority(edge: tuple[int, int, float]) -> float:
        # An edge that its ends' other friends do not confirm comes late.
        common = len(friends[edge[0]] & friends[edge[1]])
        return edge[2] * common / (len(friends[edge[0]]) + len(friends[edge[1]]) - common)

    for a, b, _ in sorted((edge for edge in edges if edge[2] > 0), key=priority, reverse=True):
        small, large = group_of[a], group_of[b]
        if small == large:
            continue
        if len(members[small]) > len(members[large]):
            small, large = large, small
        total, in_favour = between[small][large]
        if total <= 0 or (in_favour < 2 and len(members[small]) > 1):
            continue
        del between[small][large], between[large][small]
        for other, (weight, votes) in between.pop(small).items():
            del between[other][small]
            sums = between[other][large] = between[large].setdefault(other, [0.0, 0])
            sums[0] += weight
            sums[1] += votes
        group_of.update(dict.fromkeys(members[small], large))
        members[large] += members.pop(small)
    return members


def _attach_noncoding(genes: np.ndarray, pairs: pd.DataFrame) -> np.ndarray:
    """A transcript without an ORF joins the one that holds most of it, and so bridges nothing."""
    pairs = pairs[
        (pairs.shared_bases >= FRAGMENT_BASES)
        & (pairs.shared_base_cover >= FRAGMENT_COVER)
        & (pairs.base_divergence <= FRAGMENT_DIVERGENCE)
    ]
    best = pairs.sort_values(["b", "shared_bases", "a"], ascending=[True, False, True])
    best = best.drop_duplicates("b")
    return components(len(genes), genes[best.a], genes[best.b])[genes]
