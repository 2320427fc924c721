"""Moving reads from their contigs to their genes, and finding the splice sites that they show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from isoshift.pairs.mapping.mapped import Batch, Mapped
from isoshift.pairs.mapping.tasks import compressed, decompressed, load_reads
from isoshift.pairs.supertranscripts.layout import Layout
from isoshift.pairs.supertranscripts.splice_sites import Sites, find_sites, gap_keys
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace

READ = np.dtype(
    [
        ("gene", np.int32),
        ("blocks", np.uint16),
        ("reverse", np.bool_),
        ("is_shared", np.bool_),
        ("inserted_at", np.int64),
        ("inserted", np.int64),
    ]
)
"""A read without blocks lies in no gene. `inserted` is a 1, and then two bits for each base that
the read has before the column `inserted_at` and the gene lacks."""
EDGE = 8
"""Mismatches nearer to a block's end may be bases of the next exon."""


def place_all(steps: Steps, mapped: Mapped, layout: Layout) -> tuple[list[list[str]], Sites]:
    """The keys of each sample's placed reads, and the splice sites."""
    workspace, layout_key = steps.workspace, steps.keep("layout", layout._asdict())
    keys = steps.run("Placing reads in genes", place_batch, mapped.batches, workspace, layout_key)
    steps.release()
    placed: list[list[str]] = [[] for _ in mapped.samples]
    for key, batch in zip(keys, mapped.batches, strict=True):
        placed[batch.sample].append(key)
    gaps, insertions = np.zeros((0, 2), np.int64), np.zeros((0, 3), np.int64)
    bases = np.zeros(len(layout.is_oriented))
    for own in placed:
        part = workspace.join(own, ["gaps", "insertions", "genes", "bases"])
        gaps, insertions = _summed(gaps, part["gaps"]), _summed(insertions, part["insertions"])
        bases += np.bincount(part["genes"], part["bases"], len(bases))
    coverage = bases / np.maximum(np.diff(layout.gene_starts), 1)
    return placed, find_sites(layout, gaps, insertions, coverage)


def place_batch(batch: Batch, workspace: Workspace, layout_key: str) -> Part:
    from isoshift.pairs.mapping.paf_kernels import HIT
    from isoshift.pairs.supertranscripts.read_kernels import place_reads

    layout = Layout(**loaded(workspace, layout_key))
    hits = np.frombuffer(decompressed(workspace.load(batch.hits)["hits"]), HIT)
    letters, starts = load_reads(workspace, batch.reads)
    reads = np.zeros((starts.shape[1] - 1, len(starts)), READ)
    genes = layout.bases, layout.gene_starts, layout.contigs, layout.blocks
    blocks, mismatches = place_reads(hits, letters, starts, *genes, reads)
    flat = reads.ravel()
    owners = np.repeat(np.arange(len(flat)), flat["blocks"])
    is_gap = (np.diff(owners) == 0) & ~flat["is_shared"][owners[1:]]
    inserting = flat[(flat["inserted_at"] > 0) & ~flat["is_shared"]]
    bases = np.bincount(flat["gene"][owners], blocks[:, 1] - blocks[:, 0])
    return {
        "reads": compressed(flat),
        "mates": np.array(len(starts)),
        "blocks": compressed(blocks.ravel()),
        "mismatches": compressed(mismatches),
        "gaps": _counted(gap_keys(blocks[:-1, 1][is_gap], blocks[1:, 0][is_gap])),
        "insertions": _counted(inserting["inserted_at"], inserting["inserted"]),
        "genes": np.flatnonzero(bases),
        "bases": bases[bases > 0],
    }


def load_placed(workspace: Workspace, key: str) -> tuple[np.ndarray, np.ndarray]:
    """A batch's reads, as (fragment, mate), and the starts and ends of all their blocks."""
    part = workspace.load(key, ["reads", "mates", "blocks"])
    reads = np.frombuffer(decompressed(part["reads"]), READ).reshape(-1, part["mates"])
    return reads, np.frombuffer(decompressed(part["blocks"]), np.int64).reshape(-1, 2)


def tally(values: np.ndarray) -> sparse.csr_array:
    """How often each occurs, in a form that is quick to add up."""
    distinct, counts = np.unique(values, return_counts=True)
    return sparse.csr_array((counts, distinct, [0, len(distinct)]), (1, 2**62))


def count_depth(workspace: Workspace, keys: Sequence[str], columns: np.ndarray) -> np.ndarray:
    """The reads over these columns, apart from shared reads and the edges of blocks."""
    depth = np.zeros(len(columns), np.int64)
    for key in keys:
        reads, blocks = load_placed(workspace, key)
        is_own = ~reads["is_shared"].repeat(reads["blocks"].ravel())
        starts, ends = blocks[is_own & (blocks[:, 1] - blocks[:, 0] > 2 * EDGE)].T
        depth += np.sort(starts + EDGE).searchsorted(columns, side="right")
        depth -= np.sort(ends - EDGE).searchsorted(columns, side="right")
    return depth


def _counted(*columns: np.ndarray) -> np.ndarray:
    return _summed(np.column_stack([*columns, np.ones_like(columns[0])]))


def _summed(*tables: np.ndarray) -> np.ndarray:
    """Each distinct row once. The last column is a count, and is added up."""
    rows = pd.DataFrame(np.concatenate(tables))
    return rows.groupby(list(rows)[:-1], as_index=False).sum().to_numpy(np.int64)
