"""All genes' columns on one axis, and where each contig lies on it."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from isoshift.pairs.alphabets import BASE_NUMBERS, encode
from isoshift.pairs.sequences import offsets_of
from isoshift.pairs.supertranscripts.contigs import MOST_CONTIGS
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part, Workspace

BASES_A_TASK = 2**23
CONTIG = np.dtype(
    [
        *((name, np.int32) for name in ("gene", "rank", "own_start", "own_end")),
        *((name, np.int64) for name in ("first_block", "last_block")),
        ("is_reversed", np.bool_),
    ]
)
"""A contig that is left out has no blocks."""
BLOCK = np.dtype([("contig", np.int32), ("length", np.int32), ("column", np.int64)])
"""A contig's blocks cover its own part, from the end that comes first on the axis."""


class Layout(NamedTuple):
    bases: np.ndarray
    gene_starts: np.ndarray
    """And then the end of the last."""
    is_oriented: np.ndarray
    """Whether each gene is known to run as the axis does."""
    contigs: np.ndarray
    blocks: np.ndarray


def lay_out(
    steps: Steps, batches: Iterable[list[bytes]], described: pd.DataFrame, links: pd.DataFrame
) -> Layout:
    chosen = described[described["rank"] < MOST_CONTIGS].sort_values(["gene", "rank"])
    sequences = [bases for batch in batches for bases in batch]
    before = (chosen.length.cumsum() - chosen.length).groupby(chosen.gene).transform("min")
    links = links[links.one.isin(chosen.index) & links.other.isin(chosen.index)]
    link_genes, tasks = described.gene.to_numpy()[links.one], []
    for _, own in chosen.groupby(before // BASES_A_TASK):
        kept = zip(own.index, own.own_start, own.own_end, strict=True)
        part = {name: own[name].to_numpy() for name in ("gene", "strand", "protein_length")}
        part |= {
            "number": own.index.to_numpy(),
            "bases": encode(b"".join(sequences[n][a:b] for n, a, b in kept), BASE_NUMBERS),
            "offsets": offsets_of((own.own_end - own.own_start).to_numpy()),
            "links": links[np.isin(link_genes, own.gene)].to_numpy(np.int64),
        }
        tasks.append(steps.keep("genes", part))
    del sequences
    found = steps.gather("Laying out genes", lay_out_genes, tasks, steps.workspace)
    starts, blocks = offsets_of(found["lengths"]), found["blocks"]
    contigs = np.zeros(len(described), CONTIG)
    for name in ("gene", "rank", "own_start", "own_end"):
        contigs[name] = described[name]
    contigs["is_reversed"][found["reversed"]] = True
    blocks = blocks[np.argsort(blocks["contig"], kind="stable")]
    blocks["column"] += starts[contigs["gene"][blocks["contig"]]]
    bounds = blocks["contig"].searchsorted(np.arange(len(contigs) + 1))
    contigs["first_block"], contigs["last_block"] = bounds[:-1], bounds[1:]
    return Layout(found["bases"], starts, found["is_oriented"], contigs, blocks)


def lay_out_genes(key: str, workspace: Workspace) -> Part:
    from isoshift.pairs.supertranscripts.gene import Link, align_gene

    part = workspace.load(key)
    numbers, sequences = part["number"].tolist(), np.split(part["bases"], part["offsets"][1:-1])
    bounds = np.flatnonzero(np.diff(part["gene"], prepend=-1, append=-1)).tolist()
    places = {numbers[row]: (a, row - a) for a, b in pairwise(bounds) for row in range(a, b)}
    links: dict[int, list[Link]] = {}
    for one, one_reverse, other, other_reverse in part["links"].tolist():
        link = Link(places[one][1], bool(one_reverse), places[other][1], bool(other_reverse))
        links.setdefault(places[one][0], []).append(link)
    bases, is_oriented, flipped, blocks = [], [], [], []
    for first, last in pairwise(bounds):
        gene = align_gene(sequences[first:last], links.get(first, []))
        votes = part["strand"][first:last] * (1 + part["protein_length"][first:last])
        sense = sum(-votes[n] if own else votes[n] for n, own in gene.is_reversed.items())
        gene = gene.reversed() if sense < 0 else gene
        bases.append(gene.bases)
        is_oriented.append(sense != 0)
        for contig, columns in gene.columns.items():
            flipped += [numbers[first + contig]] * gene.is_reversed[contig]
            edges = np.flatnonzero(np.diff(columns, prepend=-2, append=-2) != 1).tolist()
            blocks += [(numbers[first + contig], b - a, columns[a]) for a, b in pairwise(edges)]
    return {
        "bases": np.concatenate(bases),
        "lengths": np.array(list(map(len, bases))),
        "is_oriented": np.array(is_oriented),
        "reversed": np.array(flipped, np.int64),
        "blocks": np.array(blocks, BLOCK),
    }
