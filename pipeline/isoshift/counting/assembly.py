"""Turning the files' tallies into the cube's chunks, a stripe of windows at a time."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse
from upath import UPath

from isoshift.counting.coordinates import pack, unpack
from isoshift.counting.runs import is_in_sorted
from isoshift.counting.tallies import SEGMENT, narrow, read_tally, tally_path
from isoshift.cube import junctions, parts
from isoshift.cube.writer import CubeWriter, proportions
from isoshift_cluster.workspace import Part, Workspace

CELLS_A_STRIPE = 2**24
WIDEST_STRIPE = 2**18

Stripe = tuple[int, int, int, int]
"""A range of windows and one of parts. They need not be of the same genes."""
JunctionTask = tuple[int, list[str], slice]
"""Its first junction, the stripes that hold its junctions, and their place in those."""


@dataclass(frozen=True)
class AssemblyContext:
    writer: CubeWriter
    tallies: UPath
    sample_keys: list[list[str]]
    gene_lefts: np.ndarray
    """The first base of each gene's leftmost window."""
    gene_windows: np.ndarray
    private_starts: np.ndarray
    window_lengths: np.ndarray
    annotated_junctions: np.ndarray


def stripes(writer: CubeWriter) -> list[Stripe]:
    """Each has a share of the parts too, since opening every tally is much of a task's time."""
    width = min(CELLS_A_STRIPE // writer.samples, WIDEST_STRIPE)
    width = min(width, 2 * width * writer.windows // writer.parts)
    starts = range(0, writer.windows, max(1, width // writer.window_chunk) * writer.window_chunk)
    part_chunks = -(-writer.parts // writer.part_chunk)
    part_starts = [part_chunks * start // writer.windows * writer.part_chunk for start in starts]
    ranges = pairwise([*starts, writer.windows]), pairwise([*part_starts, writer.parts])
    return [(*windows, *own) for windows, own in zip(*ranges, strict=True)]


def assemble_stripe(stripe: Stripe, context: AssemblyContext) -> Part:
    """Write windows and parts. Junctions are returned, as their places wait for other stripes."""
    start, stop, first_part, last_part = stripe
    writer, bounds = context.writer, context.gene_windows
    # Proportions need the whole of the genes that the stripe's ends cut through.
    bounds = bounds[np.searchsorted(bounds, start, "right") - 1 : np.searchsorted(bounds, stop) + 1]
    first, last = bounds[0], bounds[-1]
    (segments, within), (part_segments, parts_within) = _held(first, last), _held(*stripe[2:])
    members = {"counts": segments, "junctions": segments, "reads": segments, "bases": part_segments}
    key_range = pack(context.private_starts[np.searchsorted(context.gene_windows, stripe[:2])], 0)

    counts = np.zeros((writer.samples, last - first), np.int32)
    bases = np.zeros((writer.samples, last_part - first_part), np.int64)
    found = []
    for sample, keys in enumerate(context.sample_keys):
        for key in keys:
            windows, introns, reads, own_bases = _read(tally_path(context.tallies, key), members)
            bases[sample] += own_bases[parts_within]
            counts[sample] = narrow(counts[sample] + windows[within].astype(np.int64))
            own = slice(*np.searchsorted(introns, key_range))
            found.append((sample, introns[own].copy(), reads[own].copy()))

    parts.write_bases(writer.path, first_part, bases)
    del bases
    shares = proportions(counts, bounds[:-1] - first, context.window_lengths[first:last])
    own = slice(start - first, stop - first)
    writer.write(start, counts[:, own], shares[:, own])
    return _junction_table(found, context)


def junction_tasks(writer: CubeWriter, sizes: dict[str, int]) -> dict[str, JunctionTask]:
    """Runs of whole chunks, from the number of junctions that each stripe saved."""
    keys, bounds = list(sizes), np.cumsum([0, *sizes.values()])
    width = max(1, 4 * CELLS_A_STRIPE // writer.samples // writer.junction_chunk)
    tasks = {}
    for start in range(0, bounds[-1], width * writer.junction_chunk):
        stop = min(bounds[-1], start + width * writer.junction_chunk)
        first, last = np.searchsorted(bounds, start, "right") - 1, np.searchsorted(bounds, stop)
        own = slice(start - bounds[first], stop - bounds[first])
        tasks[str(start)] = (start, keys[first:last], own)
    return tasks


def assemble_junctions(task: JunctionTask, writer: CubeWriter, workspace: Workspace) -> Part:
    start, keys, own = task
    arrays = workspace.join(keys, ["reads", "samples", "sample_counts"])
    offsets = np.concatenate([[0], np.cumsum(arrays["sample_counts"])])
    shape = (writer.samples, len(offsets) - 1)
    counts = sparse.csc_array((arrays["reads"], arrays["samples"], offsets), shape=shape)
    junctions.write_counts(writer.path, start, counts[:, own])
    return {}


def _held(start: int, stop: int) -> tuple[range, slice]:
    """The segments of a tally that hold these rows, and the rows' place in them."""
    first = start // SEGMENT
    within = slice(start - first * SEGMENT, stop - first * SEGMENT)
    return range(first, max(start, stop - 1) // SEGMENT + 1), within


def _read(path: UPath, members: dict[str, range]) -> list[np.ndarray]:
    names = [[f"{kind}{segment}" for segment in segments] for kind, segments in members.items()]
    arrays = read_tally(path, [name for own in names for name in own])
    return [np.concatenate([arrays[name] for name in own]) for own in names]


def _junction_table(
    found: list[tuple[int, np.ndarray, np.ndarray]], context: AssemblyContext
) -> Part:
    samples, keys_by_file, reads = zip(*found, strict=True)
    column, keys = pd.factorize(np.concatenate(keys_by_file), sort=True)
    row = np.repeat(samples, [len(own) for own in keys_by_file])
    shape = (context.writer.samples, len(keys))
    counts = sparse.csc_array((np.concatenate(reads), (row, column)), shape=shape)
    private, length = unpack(keys)
    gene = np.searchsorted(context.private_starts, private, side="right") - 1
    start = context.gene_lefts[gene] + private - context.private_starts[gene]
    return {
        "start": start,
        "end": start + length - 1,
        "annotated": is_in_sorted(keys, context.annotated_junctions),
        "window": context.gene_windows[gene],
        "reads": counts.data,
        "samples": counts.indices.astype(np.int32),
        "sample_counts": np.diff(counts.indptr),
    }
