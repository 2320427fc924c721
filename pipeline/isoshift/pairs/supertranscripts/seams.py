"""Places in a gene that few fragments span, though there are many on both sides.

A contig that runs from one gene into its neighbour has one where they meet.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from isoshift.pairs.supertranscripts.layout import Layout
from isoshift.pairs.supertranscripts.placing import count_depth, load_placed, tally
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part, Workspace

BIN = 10
DEEPEST, PRIOR_FRAGMENTS = 0.3, 5
"""A seam has at most this share of either side's spanning fragments."""
BESIDE = 100 * np.delete(np.arange(-10, 11), 10)
"""Where the two sides are measured."""


def measure_seams(steps: Steps, placed: Sequence[list[str]], layout: Layout) -> pd.DataFrame:
    """For each `gene`'s weakest place and each `sample`: how the left side's share departs from
    that of all samples."""
    workspace, starts = steps.workspace, layout.gene_starts
    changes = np.zeros(starts[-1] // BIN + 1, np.int64)
    for key in steps.run("Finding seams", count_spans, placed, workspace):
        part = workspace.load(key)
        changes[part["bins"]] += part["changes"]
    spanning, seams = np.cumsum(changes) + PRIOR_FRAGMENTS, {}
    for gene, (first, last) in enumerate(pairwise((starts // BIN).tolist())):
        own = spanning[first:last]
        if DEEPEST * own.max(initial=0) > PRIOR_FRAGMENTS:
            sides = np.maximum.accumulate(own), np.maximum.accumulate(own[::-1])[::-1]
            if (shares := own / np.minimum(*sides)).min() < DEEPEST:
                seams[gene] = (first + shares.argmin()) * BIN
    genes, places = np.array(list(seams.items()), np.int64).reshape(-1, 2).T
    # No depth is counted in a gene's first column, so it stands for those outside the gene.
    columns = places[:, None] + BESIDE
    is_inside = (starts[genes, None] <= columns) & (columns < starts[genes + 1, None])
    columns = np.where(is_inside, columns, starts[genes, None])
    keys = steps.run("Counting at seams", depth_at, placed, workspace, columns.ravel())
    depth = np.column_stack([workspace.load(key)["depth"] for key in keys])
    left, right = depth.reshape(len(genes), 2, len(BESIDE) // 2, len(placed)).sum(2).swapaxes(0, 1)
    total = left + right
    share = left.sum(axis=1, keepdims=True) / np.maximum(total.sum(axis=1, keepdims=True), 1)
    # As if the sides were equal on average, since one of them may be far shorter.
    evened = 4 * share * (1 - share) * total
    shift = (left - share * total) / np.maximum(evened, 1)
    rows = pd.MultiIndex.from_product([genes, range(len(placed))], names=["gene", "sample"])
    return pd.DataFrame({"depth": evened.ravel(), "shift": shift.ravel()}, rows)


def count_spans(keys: Sequence[str], workspace: Workspace) -> Part:
    """Where the number of spanning fragments changes. Only a fragment's middle half counts."""
    changes = tally(np.zeros(0, np.int64))
    for key in keys:
        reads, blocks = load_placed(workspace, key)
        after = np.cumsum(reads["blocks"], dtype=np.int64).reshape(reads.shape)
        is_own = (
            (reads["blocks"] > 0) & ~reads["is_shared"] & (reads["gene"] == reads["gene"][:, :1])
        )
        if (is_whole := is_own.all(axis=1)).any():
            starts = blocks[(after - reads["blocks"])[is_whole], 0].min(axis=1)
            ends = blocks[after[is_whole] - 1, 1].max(axis=1)
            margin = int(np.median(ends - starts)) // 4
            is_long = ends - starts > 2 * margin
            changes += tally((starts[is_long] + margin) // BIN)
            changes -= tally((ends[is_long] - margin) // BIN)
    return {"bins": changes.indices, "changes": changes.data}


def depth_at(keys: Sequence[str], workspace: Workspace, columns: np.ndarray) -> Part:
    return {"depth": count_depth(workspace, keys, columns)}
