"""Groups from edges that speak for and against them."""

from collections import defaultdict

import numpy as np
import pandas as pd

from isoshift.inputs.linkage import components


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
