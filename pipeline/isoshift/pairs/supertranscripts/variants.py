"""Bases in which a gene's reads differ, and how their shares move from sample to sample.

Young paralogs are often assembled or grouped as one gene. Their own bases still tell them apart.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from isoshift.pairs.mapping.tasks import decompressed
from isoshift.pairs.supertranscripts.layout import Layout
from isoshift.pairs.supertranscripts.placing import count_depth, tally
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace

LEAST_READS, LEAST_SHARE, LEAST_SAMPLES = 3, 0.1, 2
"""For a base to be a variant. Errors of sequencing reach that too seldom to matter."""
FEWEST_SITES, MOST_SITES = 4, 32
CELLS_A_BLOCK = 2**22


def measure_variants(steps: Steps, placed: Sequence[list[str]], layout: Layout) -> pd.DataFrame:
    """For each `gene` with variants and each `sample`: how the share of one set of bases departs
    from that of all samples, and the share of the sample's rarer bases."""
    workspace = steps.workspace
    seen = tally(np.zeros(0, np.int64))
    for key in steps.run("Finding variants", find_variants, placed, workspace):
        seen += tally(workspace.load(key)["variants"])
    variants = seen.indices[seen.data >= LEAST_SAMPLES].astype(np.int64)
    owners = layout.gene_starts.searchsorted(variants >> 2, side="right") - 1
    numbers, firsts, sizes = np.unique(owners, return_index=True, return_counts=True)
    numbers, firsts, sizes = (own[sizes >= FEWEST_SITES, None] for own in (numbers, firsts, sizes))
    # Evenly along the gene. A gene with fewer has some of them several times.
    sites = variants[firsts + np.arange(MOST_SITES) * sizes // MOST_SITES]
    is_used = np.diff(sites, prepend=-1) > 0
    key = steps.keep("variants", {"variants": sites[is_used]})
    counted = steps.run("Counting variants", count_variants, placed, workspace, key)
    steps.release()
    reads, depth = (np.zeros((*sites.shape, len(placed)), np.float32) for _ in range(2))
    for sample, key in enumerate(counted):
        reads[is_used, sample], depth[is_used, sample] = workspace.load(key).values()
    blocks = np.array_split(np.arange(len(sites)), reads.size // CELLS_A_BLOCK + 1)
    measures = np.concatenate([_summarise(reads[own], depth[own]) for own in blocks], axis=1)
    rows = pd.MultiIndex.from_product([numbers[:, 0], range(len(placed))], names=["gene", "sample"])
    columns = dict(zip(("depth", "shift", "minor_share"), measures.reshape(3, -1), strict=True))
    return pd.DataFrame(columns, rows)


def _summarise(reads: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """From (gene, site, sample) to (measure, gene, sample).

    The sites of one paralog rise and fall together, so the first singular vector phases them.
    """
    share = reads.sum(axis=2, keepdims=True) / np.maximum(depth.sum(axis=2, keepdims=True), 1)
    excess = reads - share * depth
    standardised = excess / np.sqrt(1 + depth * share * (1 - share))
    phase = np.sign(np.linalg.svd(standardised, full_matrices=False).U[:, :, :1])
    total, minor = depth.sum(axis=1), np.minimum(reads, depth - reads)
    sums = np.stack([(phase * excess).sum(axis=1), minor.sum(axis=1)])
    return np.stack([total, *(sums / np.maximum(total, 1))])


def find_variants(keys: Sequence[str], workspace: Workspace) -> Part:
    """Each is 4 times its column, plus its base."""
    seen = tally(np.zeros(0, np.int64))
    for key in keys:
        seen += tally(_mismatches(workspace, key))
    variants, reads = (own[seen.data >= LEAST_READS] for own in (seen.indices, seen.data))
    depth = count_depth(workspace, keys, variants >> 2)
    return {"variants": variants[reads >= LEAST_SHARE * depth].astype(np.int64)}


def count_variants(keys: Sequence[str], workspace: Workspace, variants_key: str) -> Part:
    variants = loaded(workspace, variants_key)["variants"]
    reads = np.zeros(len(variants), np.int64)
    for key in keys:
        seen = np.sort(_mismatches(workspace, key))
        reads += seen.searchsorted(variants, side="right") - seen.searchsorted(variants)
    return {"reads": reads, "depth": count_depth(workspace, keys, variants >> 2)}


def _mismatches(workspace: Workspace, key: str) -> np.ndarray:
    return np.frombuffer(decompressed(workspace.load(key, ["mismatches"])["mismatches"]), np.int64)
