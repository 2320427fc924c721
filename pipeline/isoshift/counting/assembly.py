"""Turning the files' tallies into the cube's chunks, a stripe of windows at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from upath import UPath

from isoshift.counting.coordinates import pack, unpack
from isoshift.counting.runs import is_in_sorted
from isoshift.counting.tallies import SEGMENT, narrow, read_tally, tally_path
from isoshift.cube.junctions import Junctions
from isoshift.cube.writer import CubeWriter, proportions
from isoshift_cluster.workspace import Part

CELLS_A_STRIPE = 2**24
WIDEST_STRIPE = 2**18


@dataclass(frozen=True)
class AssemblyContext:
    writer: CubeWriter
    tallies: UPath
    sample_keys: list[list[str]]
    genes: pd.DataFrame
    """gene_id, and `left`: the first base of the gene's leftmost window."""
    gene_windows: np.ndarray
    private_starts: np.ndarray
    window_lengths: np.ndarray
    annotated_junctions: np.ndarray


def stripes(writer: CubeWriter) -> list[tuple[int, int]]:
    chunks = max(1, min(CELLS_A_STRIPE // writer.samples, WIDEST_STRIPE) // writer.window_chunk)
    width = chunks * writer.window_chunk
    return [
        (start, min(start + width, writer.windows)) for start in range(0, writer.windows, width)
    ]


def assemble_stripe(stripe: tuple[int, int], context: AssemblyContext) -> Part:
    start, stop = stripe
    writer, bounds = context.writer, context.gene_windows
    # Proportions need the whole of the genes that the stripe's ends cut through.
    bounds = bounds[np.searchsorted(bounds, start, "right") - 1 : np.searchsorted(bounds, stop) + 1]
    first, last = bounds[0], bounds[-1]
    segments = range(first // SEGMENT, (last - 1) // SEGMENT + 1)
    within = slice(first - segments[0] * SEGMENT, last - segments[0] * SEGMENT)
    key_range = pack(context.private_starts[np.searchsorted(context.gene_windows, stripe)], 0)

    counts = np.zeros((writer.samples, last - first), np.int32)
    found = []
    for sample, keys in enumerate(context.sample_keys):
        for key in keys:
            windows, junctions, reads = _read_segments(tally_path(context.tallies, key), segments)
            counts[sample] = narrow(counts[sample] + windows[within].astype(np.int64))
            own = slice(*np.searchsorted(junctions, key_range))
            found.append((sample, junctions[own].copy(), reads[own].copy()))

    shares = proportions(counts, bounds[:-1] - first, context.window_lengths[first:last])
    own = slice(start - first, stop - first)
    writer.write(start, counts[:, own], shares[:, own])
    table = _junction_table(found, context)
    for offset in range(start, stop, writer.window_chunk):
        chunk = table.between(offset, offset + writer.window_chunk)
        chunk.save(writer.path, offset // writer.window_chunk)
    return {}


def _read_segments(path: UPath, segments: range) -> list[np.ndarray]:
    kinds = ("counts", "junctions", "reads")
    arrays = read_tally(path, [f"{kind}{segment}" for segment in segments for kind in kinds])
    return [np.concatenate([arrays[f"{kind}{segment}"] for segment in segments]) for kind in kinds]


def _junction_table(
    found: list[tuple[int, np.ndarray, np.ndarray]], context: AssemblyContext
) -> Junctions:
    samples, keys_by_file, reads = zip(*found, strict=True)
    column, keys = pd.factorize(np.concatenate(keys_by_file), sort=True)
    row = np.repeat(samples, [len(own) for own in keys_by_file])
    shape = (context.writer.samples, len(keys))
    counts = sparse.csc_array((np.concatenate(reads), (row, column)), shape=shape)
    private, length = unpack(keys)
    gene = np.searchsorted(context.private_starts, private, side="right") - 1
    start = context.genes["left"].to_numpy()[gene] + private - context.private_starts[gene]
    frame = pd.DataFrame(
        {
            "gene_id": context.genes["gene_id"].array.take(gene),
            "start": start,
            "end": start + length - 1,
            "annotated": is_in_sorted(keys, context.annotated_junctions),
            "window": context.gene_windows[gene],
        }
    )
    return Junctions(frame, counts)
