"""Running counts of BAM records: the two kernels, and the arrays that they fill."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np

from isoshift.counting.bgzf import DamageError
from isoshift.counting.gene_index import GeneIndex
from isoshift.counting.options import CountOptions
from isoshift.counting.runs import sum_by_key

JUNCTIONS_BEFORE_FOLDING = 2**20

RegionCounts: TypeAlias = dict[str, np.ndarray]


@dataclass(frozen=True)
class CountingContext:
    indexes: Sequence[GeneIndex]
    parts: Sequence[tuple[np.ndarray, np.ndarray]]
    """For each index, the `gene_parts` and `ends` of its `Parts`."""
    contig_spans: Sequence[np.ndarray]
    options: CountOptions


class ReadCounter:
    """The running counts of some records, under every layout."""

    def __init__(self, contig_list: int, context: CountingContext) -> None:
        from isoshift.counting import record_kernels, window_kernels

        self._parse = record_kernels.parse_records
        self._count: Callable[..., None] = window_kernels.count_reads
        self._spans = np.array(context.contig_spans[contig_list])
        options = context.options
        unwanted = 0x900 * (not options.secondary) | 0x400 * (not options.duplicates)
        self._filters = np.array(
            [unwanted, options.multimappers, options.unique_mapq, options.min_mapq], np.int64
        )
        self._whole_span = bool(options.whole_span)
        # Arrays from Dask may be read-only, for which numba would compile the kernel again.
        self._indexes = [
            list(map(_read_only, [*(getattr(index, own.name) for own in fields(index)), *parts]))
            for index, parts in zip(context.indexes, context.parts, strict=True)
        ]
        self._make_room(0)
        self._loose_junctions: list[np.ndarray] = []
        self._loose_count = 0
        self.junctions = self.junction_reads = np.zeros(0, np.int64)
        self.totals = np.zeros(record_kernels.TOTALS, np.int64)
        self.counts = [
            np.zeros((len(index.window_ends) + len(part_ends), 2), np.int64)
            for index, (_, part_ends) in zip(context.indexes, context.parts, strict=True)
        ]
        self.outcomes = np.zeros((len(context.indexes), 4), np.int64)

    def feed(self, records: np.ndarray) -> int:
        """Count the whole records at the start of these bytes, and say how many bytes they are."""
        if len(records) > 4 * len(self._reads):
            self._make_room(2 * len(records) + 4)
        outputs = self._reads, self._stops, self._blocks, self._keys
        used, reads, junctions = self._parse(
            records, self._spans, self._filters, self.totals, *outputs
        )
        if used < 0:
            raise DamageError
        parsed = self._reads[:reads], self._stops, self._blocks
        for index, counts, outcomes in zip(self._indexes, self.counts, self.outcomes, strict=True):
            self._count(*parsed, self._whole_span, *index, counts, outcomes)
        self._loose_junctions.append(self._keys[:junctions].copy())
        self._loose_count += junctions + 1
        if self._loose_count > JUNCTIONS_BEFORE_FOLDING:
            self.fold_junctions()
        return used

    def fold_junctions(self) -> None:
        if self._loose_junctions:
            self._add_junctions(
                *np.unique(np.concatenate(self._loose_junctions), return_counts=True)
            )
            self._loose_junctions, self._loose_count = [], 0

    def to_part(self) -> RegionCounts:
        self.fold_junctions()
        part = {
            "totals": self.totals,
            "outcomes": self.outcomes,
            "junctions": self.junctions,
            "junction_reads": self.junction_reads,
        }
        for layout, counts in enumerate(self.counts):
            cells = np.flatnonzero(counts.ravel() != 0)
            part[f"cells{layout}"] = cells.astype(np.int32)
            part[f"counts{layout}"] = counts.ravel()[cells]
        return part

    def add(self, part: RegionCounts) -> None:
        self.totals += part["totals"]
        self.outcomes += part["outcomes"]
        self._add_junctions(part["junctions"], part["junction_reads"])
        for layout, counts in enumerate(self.counts):
            counts.ravel()[part[f"cells{layout}"]] += part[f"counts{layout}"]

    def _add_junctions(self, keys: np.ndarray, reads: np.ndarray) -> None:
        self.junctions, self.junction_reads = sum_by_key(
            np.concatenate([self.junctions, keys]), np.concatenate([self.junction_reads, reads])
        )

    def _make_room(self, record_bytes: int) -> None:
        self._reads, self._stops, self._keys = np.empty((3, record_bytes // 4), np.int64)
        self._blocks = np.empty((record_bytes // 4, 2), np.int64)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
