"""What the workers do: cut lanes into batches, index the contigs, map a batch, count a sample."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.fastq import read_fragments
from isoshift.inputs.read_sheet import Lane
from isoshift.pairs.mapping import minimap2
from isoshift.pairs.mapping.classes import Classes, effective_lengths, merge_classes, share_out
from isoshift_cluster.workspace import Part, Workspace

FRAGMENTS_A_BATCH = 400_000


def compressed(content: bytes | pa.Buffer | np.ndarray) -> np.ndarray:
    """Reads and hits are the bulk of the workspace, which keeps arrays as they are."""
    buffer = pa.py_buffer(content)
    packed = pa.Codec("zstd", 1).compress(buffer, asbytes=True)
    return np.frombuffer(buffer.size.to_bytes(8, "little") + packed, np.uint8)


def decompressed(stored: np.ndarray) -> bytes:
    size = int.from_bytes(stored[:8].tobytes(), "little")
    return pa.Codec("zstd").decompress(stored[8:], size, asbytes=True)


def batch_key(lane: str, number: int) -> str:
    return f"reads-{lane}-{number}"


def cut_lane(task: tuple[str, Lane], workspace: Workspace) -> Part:
    """A compressed file can only be read from its start, so its batches are stored apart."""
    name, files = task
    sizes, read_length = [], 0.0
    for number, mates in enumerate(read_fragments(files, FRAGMENTS_A_BATCH)):
        texts = {f"mate{mate}": compressed(_text(reads)) for mate, reads in enumerate(mates)}
        workspace.save(batch_key(name, number), texts)
        sizes.append(len(mates[0]))
        read_length = read_length or pc.mean(pc.binary_length(mates[0])).as_py() - 1
    return {"sizes": np.array(sizes), "read_length": np.array(read_length)}


def load_reads(workspace: Workspace, key: str) -> tuple[np.ndarray, np.ndarray]:
    """A batch's reads, a line each; and (mate, fragment + 1), where each starts."""
    texts = list(map(decompressed, workspace.load(key).values()))
    letters = np.frombuffer(b"".join(texts), np.uint8)
    starts = np.append(0, np.flatnonzero(letters == ord("\n")) + 1)
    count = len(starts) // len(texts) - (len(texts) == 1)
    return letters, np.array([starts[m * count : (m + 1) * count + 1] for m in range(len(texts))])


def index_contigs(batches: Sequence[str], workspace: Workspace, index: UPath) -> Part:
    minimap2.build_index((decompressed(workspace.load(key)["fasta"]) for key in batches), index)
    return {}


def map_batch(key: str, workspace: Workspace, index: UPath, keep_hits: bool) -> Part:
    from isoshift.pairs.mapping import placement_kernels as kernels

    hits = minimap2.align(_as_fasta(*load_reads(workspace, key)), index)
    roles, bridges = np.zeros(len(hits), np.uint8), np.zeros(len(hits), kernels.BRIDGE)
    lengths = np.zeros(kernels.LONGEST_FRAGMENT + 1, np.int64)
    bounds = np.flatnonzero(np.diff(hits["fragment"], prepend=-1, append=-1))
    kernels.place_fragments(hits, bounds, roles, bridges, lengths)
    bridges = bridges[bridges["matches"] > 0]
    is_best = roles == kernels.BEST
    placed = np.sort(hits["fragment"][is_best].astype(np.int64) << 32 | hits["contig"][is_best])
    placed = placed[np.diff(placed, prepend=-1) != 0]
    sizes = np.bincount(placed >> 32)
    sizes = sizes[sizes > 0]
    classes = merge_classes([Classes(placed.astype(np.int32), sizes, np.ones(len(sizes), int))])
    if keep_hits:
        workspace.save(hits_key(key, index), {"hits": compressed(hits[roles != kernels.UNUSED])})
    best = hits[is_best]
    # A fragment has one vote, which its best hits share.
    votes = (
        np.where(best["reverse"] == best["mate"], 1, -1)
        / np.bincount(best["fragment"])[best["fragment"]]
    )
    balance = np.bincount(best["contig"], votes)
    oriented = {"oriented": np.flatnonzero(balance), "balance": balance[balance != 0]}
    return classes._asdict() | oriented | {"bridges": bridges, "lengths": lengths}


def hits_key(batch: str, index: UPath) -> str:
    return f"hits-{index.stem}-{batch}"


def count_sample(
    task: tuple[Sequence[str], float], workspace: Workspace, lengths: np.ndarray
) -> Part:
    keys, read_length = task
    parts = [workspace.load(key, (*Classes._fields, "lengths")) for key in keys]
    histogram = np.sum([part.pop("lengths") for part in parts], axis=0)
    classes = merge_classes([Classes(**part) for part in parts])
    # A single read is all that has to fit in the contig.
    spans = histogram if histogram.any() else np.bincount([round(read_length)])
    effective = effective_lengths(lengths, spans)
    counts = share_out(classes, effective)
    votes = workspace.join(keys, ["oriented", "balance"])
    balance = np.bincount(votes["oriented"], votes["balance"], len(lengths))
    return classes._asdict() | {
        "orientations": balance.astype(np.float32),
        "counts": counts.astype(np.float32),
        "effective_lengths": effective.astype(np.float32),
        "lengths": histogram,
    }


def _text(lines: pa.Array) -> pa.Buffer:
    _, offsets, values = lines.buffers()
    first, last = np.frombuffer(offsets, np.int64)[[lines.offset, lines.offset + len(lines)]]
    return values[first:last]


def _as_fasta(letters: np.ndarray, starts: np.ndarray) -> bytes:
    """Mates follow each other under one number, which is how minimap2 knows them."""
    count, kind = starts.shape[1] - 1, pa.large_binary()
    numbers = pa.array(np.arange(count)).cast(pa.large_string()).cast(kind)
    pieces = []
    for mate, own in enumerate(starts, start=1):
        reads = pa.Array.from_buffers(kind, count, [None, pa.py_buffer(own), pa.py_buffer(letters)])
        pieces += [pa.scalar(b">", kind), numbers, pa.scalar(b"/%d\n" % mate, kind), reads]
    return _text(pc.binary_join_element_wise(*pieces, pa.scalar(b"", kind))).to_pybytes()
