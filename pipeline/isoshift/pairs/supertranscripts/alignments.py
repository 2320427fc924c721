"""Each sample's reads on the superTranscripts, as a BAM file."""

import struct
from collections.abc import Sequence

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting import bgzf
from isoshift.pairs.mapping.mapped import Batch
from isoshift.pairs.mapping.tasks import FRAGMENTS_A_BATCH, compressed, decompressed, load_reads
from isoshift.pairs.supertranscripts.layout import Layout
from isoshift.pairs.supertranscripts.splice_sites import Sites, find_sites, gap_keys
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Part, Workspace


def place_all(
    steps: Steps, batches: Sequence[Batch], layout: Layout
) -> tuple[Sequence[str], Sites]:
    """The keys of the placed reads, and the splice sites that they and the contigs show."""
    workspace, key = steps.workspace, steps.keep("layout", layout._asdict())
    keys = steps.run("Placing reads in genes", place_batch, batches, workspace, key)
    steps.release()
    gaps, insertions, bases = [], [], np.zeros(len(layout.is_oriented))
    for key in keys:
        part = workspace.load(key, ["gaps", "insertions", "genes", "bases"])
        gaps = [pd.concat([*gaps, _counted(part["gaps"])]).groupby(level=0).sum()]
        insertions = [
            pd.concat([*insertions, _counted(part["insertions"])]).groupby(level=[0, 1]).sum()
        ]
        bases[part["genes"]] += part["bases"]
    coverage = bases / np.maximum(np.diff(layout.gene_starts), 1)
    return keys, find_sites(layout, gaps[0], insertions[0], coverage)


def _counted(rows: np.ndarray) -> pd.Series:
    return pd.DataFrame(rows).groupby(list(range(rows.shape[1]))).size()


def place_batch(batch: Batch, workspace: Workspace, layout_key: str) -> Part:
    from isoshift.pairs.mapping.paf_kernels import HIT
    from isoshift.pairs.supertranscripts.read_kernels import READ, place_reads

    layout = Layout(**loaded(workspace, layout_key))
    hits = np.frombuffer(decompressed(workspace.load(batch.hits)["hits"]), HIT)
    letters, starts = load_reads(workspace, batch.reads)
    reads = np.zeros((starts.shape[1] - 1, len(starts)), READ)
    genes = layout.bases, layout.gene_starts, layout.contigs, layout.blocks
    blocks = place_reads(hits, letters, starts, *genes, reads)
    flat = reads.ravel()
    owners = np.repeat(np.arange(len(flat)), flat["blocks"])
    is_gap = (np.diff(owners) == 0) & ~flat["is_shared"][owners[1:]]
    inserting = flat[(flat["inserted_at"] > 0) & ~flat["is_shared"]]
    bases = np.bincount(flat["gene"][owners], blocks[:, 1] - blocks[:, 0])
    return {
        "reads": compressed(flat),
        "mates": np.array(len(starts)),
        "blocks": compressed(blocks),
        "gaps": gap_keys(blocks[:-1, 1][is_gap], blocks[1:, 0][is_gap])[:, None],
        "insertions": np.column_stack([inserting["inserted_at"], inserting["inserted"]]),
        "genes": np.flatnonzero(bases),
        "bases": bases[bases > 0],
    }


def write_bam(task: tuple[UPath, Sequence[str]], workspace: Workspace, axis_key: str) -> Part:
    from isoshift.pairs.supertranscripts.bam_kernels import write_records
    from isoshift.pairs.supertranscripts.read_kernels import READ

    path, keys = task
    axis = loaded(workspace, axis_key)
    places = [axis[name] for name in ("origins", "references", *Sites._fields)]
    with committing(path) as file:
        file.write(axis["header"].tobytes())
        for number, key in enumerate(keys):
            part = workspace.load(key, ["reads", "mates", "blocks"])
            reads = np.frombuffer(decompressed(part["reads"]), READ).reshape(-1, part["mates"])
            blocks = np.frombuffer(decompressed(part["blocks"]), np.int64).reshape(-1, 2)
            records = write_records(reads, blocks, number * FRAGMENTS_A_BATCH, *places)
            file.write(bgzf.compress(records.tobytes()))
        file.write(bgzf.END_OF_FILE)
    return {}


def bam_header(lengths: dict[str, int]) -> np.ndarray:
    lines = [f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in lengths.items()]
    text = "".join(["@HD\tVN:1.6\tSO:unsorted\tGO:query\n", *lines]).encode()
    pieces = [b"BAM\1", struct.pack("<i", len(text)), text, struct.pack("<i", len(lengths))]
    for name, length in lengths.items():
        pieces += [struct.pack("<i", len(name) + 1), name.encode(), struct.pack("<bi", 0, length)]
    return np.frombuffer(bgzf.compress(b"".join(pieces)), np.uint8)
