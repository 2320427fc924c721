"""A tally is one file's counts under one layout.

Tallies stay in the cube's folder. The cube is assembled from them, so adding or replacing a
file, or mending a lost chunk, reads no other file again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from upath import UPath

from isoshift.counting.coordinates import UNSTRANDED, pack
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.geometry import SUMS
from isoshift.counting.junction_owners import FIRM_READS, JunctionOwners
from isoshift.counting.read_counter import CountingContext, ReadCounter
from isoshift.counting.regions import FileJob, join_regions
from isoshift.counting.runs import sum_by_key
from isoshift.counting.strandedness import infer_strandedness
from isoshift.cube.archives import read_archive, write_archive
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.counting_tables import FATES
from isoshift_schemas.cube import STRANDEDNESS
from isoshift_schemas.errors import IsoshiftError

TALLY_VERSION = 2
"""Raised when tallies gain content, so that no cube is made from those that lack it."""
SEGMENT = 2**15
"""Windows, or parts, in a piece of a tally that can be read alone."""
SUMMARY = (
    *(fate.name for fate in FATES),
    *SUMS,
    *("sense", "antisense", "firm_junctions", "on_known_sites", "strandedness"),
)


@dataclass(frozen=True)
class TallyShelf(Workspace):
    """Saves a task's tallies, one for each layout, in the folders of their cubes."""

    folders: tuple[UPath, ...]

    def finished(self) -> set[str]:
        self.root.fs.invalidate_cache()
        return set.intersection(
            *({path.stem for path in folder.glob("*.zip")} for folder in self.folders)
        )

    def save(self, key: str, part: Part) -> None:
        for layout, folder in enumerate(self.folders):
            write_archive(tally_path(folder, key), part[str(layout)])


def tally_path(folder: UPath, key: str) -> UPath:
    return folder / f"{key}.zip"


def read_tally(path: UPath, names: Sequence[str]) -> dict[str, np.ndarray]:
    try:
        return read_archive(path, names)
    except IsoshiftError:
        # Without it, the next run counts its file again.
        path.unlink(missing_ok=True)
        raise


@dataclass(frozen=True)
class TallyContext:
    counting: CountingContext
    owners: Sequence[JunctionOwners]
    strand_witnesses: Sequence[np.ndarray]
    """For each layout, the windows whose reads show the library's strandedness."""
    regions: Workspace


def tally_file(task: tuple[FileJob, Sequence[str]], context: TallyContext) -> Mapping[str, Any]:
    from isoshift.counting.record_kernels import KEPT, OTHER_CONTIGS

    job, region_keys = task
    counter = join_regions(
        job,
        context.counting,
        lambda region: context.regions.load(region_keys[region]) if region_keys else None,
    )
    if counter.totals[KEPT] == 0:
        tallied = zip(FATES[: OTHER_CONTIGS + 1], counter.totals, strict=False)
        fates = ", ".join(f"{count:,} {fate.name}" for fate, count in tallied if count)
        raise IsoshiftError(
            f"{job.file.path}: no usable reads ({fates or 'it is empty'}); check the alignment "
            "and options such as --multimappers, or drop the sample"
        )
    layouts = range(len(context.owners))
    return {str(layout): _tally(job, counter, layout, context) for layout in layouts}


def _tally(job: FileJob, counter: ReadCounter, layout: int, context: TallyContext) -> Part:
    from isoshift.counting.record_kernels import ALIGNED_BASES, FRAGMENTS, KEPT

    index, owners = context.counting.indexes[layout], context.owners[layout]
    by_strand, bases_by_strand = np.split(counter.counts[layout], [len(index.window_ends)])
    witnesses, (gene_parts, _) = context.strand_witnesses[layout], context.counting.parts[layout]
    sense, antisense = (int(column.sum(where=witnesses)) for column in by_strand.T)
    strandedness = job.strandedness
    if strandedness == "auto":
        strandedness = infer_strandedness(sense, antisense)
    wanted = np.array([strandedness != "reverse", strandedness != "forward"])
    counts = _on_wanted_strands(by_strand, wanted, index, index.gene_windows)
    bases = _on_wanted_strands(bases_by_strand, wanted, index, gene_parts)

    junction, gene, keys = owners.assign(counter.junctions >> 1, index)
    distinct, support = sum_by_key(keys, counter.junction_reads[junction])
    expressed = int(np.count_nonzero(np.add.reduceat(counts, index.gene_windows[:-1])))
    firm, known = owners.fit(distinct, support >= FIRM_READS, index, expressed)
    strand = index.gene_strands[gene]
    permitted = (strand == UNSTRANDED) | wanted[(counter.junctions[junction] ^ strand) & 1]
    keys, reads = sum_by_key(keys[permitted], counter.junction_reads[junction[permitted]])

    one_way, both_ways = counter.outcomes[layout, 1:3], counter.outcomes[layout, 3]
    summary = [
        *counter.totals[:KEPT],
        counter.totals[KEPT] - one_way.sum() - both_ways,
        one_way[~wanted].sum(),
        one_way[wanted].sum() + both_ways,
        *counter.totals[ALIGNED_BASES:FRAGMENTS],
        *(sense, antisense, firm, known),
        STRANDEDNESS.index(strandedness),
    ]
    tally = {"summary": np.array(summary), "fragments": counter.totals[FRAGMENTS:]}
    for segment, start in enumerate(range(0, len(bases), SEGMENT)):
        own = bases[start : start + SEGMENT]
        tally[f"bases{segment}"] = own.astype(np.int32) if own.max() < 2**31 else own
    return {**tally, **_segments(counts, keys, reads, index)}


def _on_wanted_strands(
    by_strand: np.ndarray, wanted: np.ndarray, index: GeneIndex, gene_rows: np.ndarray
) -> np.ndarray:
    """Sense, antisense or their sum. A gene of unknown strand always gets the sum."""
    takes_both = np.repeat((index.gene_strands == UNSTRANDED) | wanted.all(), np.diff(gene_rows))
    side = int(wanted.argmax())
    return by_strand[:, side] + by_strand[:, 1 - side] * takes_both


def _segments(counts: np.ndarray, keys: np.ndarray, reads: np.ndarray, index: GeneIndex) -> Part:
    starts = np.arange(0, len(counts) + SEGMENT, SEGMENT)
    genes = np.searchsorted(index.gene_windows[:-1], starts)
    bounds = np.searchsorted(keys, pack(index.private_starts[genes], 0))
    arrays = {}
    for segment, start in enumerate(starts[:-1]):
        junctions = slice(*bounds[segment : segment + 2])
        arrays[f"counts{segment}"] = narrow(counts[start : start + SEGMENT])
        arrays[f"junctions{segment}"] = keys[junctions]
        arrays[f"reads{segment}"] = narrow(reads[junctions])
    return arrays


def narrow(counts: np.ndarray) -> np.ndarray:
    if counts.max(initial=0) >= 2**31:
        raise IsoshiftError("a window has over 2^31 reads of one sample, the limit; subsample it")
    return counts.astype(np.int32)
