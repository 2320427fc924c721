"""What a feature is like in all samples together. A library's effects are functions of this.

No trait may single out alternative exons or junctions. Only changed genes would then teach it, and
their changes would be taken for the library's.
"""

import numpy as np

from isoshift.splicing.coverage import MOST_UNSPLICED, Coverage
from isoshift.splicing.event import Measure
from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import Geometry, lengths
from isoshift.splicing.structure import Structure
from isoshift_schemas.cube import Kind

# The knots of piecewise linear functions, evenly spaced over all that occurs.
DISTANCES = np.geomspace(50, 10_000, 8)
COVERAGES = np.geomspace(1e-4, 1, 5)


def feature_traits(
    counts: Counts, coverage: Coverage, structure: Structure, geometry: Geometry
) -> np.ndarray:
    """(feature, trait). The last does single out a form: see `learn_effects`."""
    kind, owner, placed = counts.features["kind"], counts.owner, structure.placements
    read_length, length = geometry.mean().read_length, lengths(counts)
    ends = [placed[name] + placed["length"] / 2 for name in ("to_five_prime", "to_three_prime")]
    five, three, whole = (
        structure.sources @ _hats(own, DISTANCES) for own in (*ends, ends[0] + ends[1])
    )
    if counts.in_table.any():
        # A table's exon bins are taken to lie end to end, as far as their coordinates allow.
        located = counts.features["end"] - counts.features["start"] + 1
        rows = np.where(counts.features["start"] > 0, located, read_length)
        length = np.where(counts.in_table, rows, length)
        passed = np.concatenate([[0], np.cumsum(length, dtype=float)])
        middle = passed[1:] - length / 2
        in_order = counts.in_table[:, None] * structure.rows_are_parts
        five += in_order * _hats(middle - passed[counts.bounds[owner]], DISTANCES)
        three += in_order * _hats(passed[counts.bounds[owner + 1]] - middle, DISTANCES)

    is_junction, is_intron = counts.is_junction, kind == Kind.INTRON
    is_flank = (kind == Kind.UPSTREAM) | (kind == Kind.DOWNSTREAM)
    unspliced, spliced = structure.unspliced, structure.sources.sum(axis=1)
    is_faint = coverage.value < MOST_UNSPLICED * coverage.level[owner]
    ground = (is_intron | is_flank) * np.where(is_faint, 1 - spliced, unspliced)
    overhang = read_length / (length + read_length) * counts.is_window
    by_reads = counts.by_gene(coverage.reads * counts.measures_depth)
    transcript = (by_reads @ whole / (by_reads.sum(axis=1)[:, None] + 1e-9))[owner]
    columns = [
        five,
        three,
        whole,
        is_junction[:, None] * np.hstack([five[:, :3], three[:, :3]]),
        *(is_junction, counts.is_window, overhang, overhang**2),
        *(unspliced, unspliced**2, ground * is_intron, ground * unspliced * is_intron),
        ground[:, None] * np.column_stack([overhang, _hats(coverage.value, COVERAGES)]),
        ground[:, None] * transcript[:, 3:],
        _beyond_an_end(counts, structure),
    ]
    return np.column_stack(columns).astype(np.float32)


def _beyond_an_end(counts: Counts, structure: Structure) -> np.ndarray:
    """Whether a feature lies beyond the 3' end of the gene's shorter transcripts."""
    is_beyond = np.zeros(len(counts.features), bool)
    for gene, events in enumerate(structure.events):
        own = slice(*counts.bounds[gene : gene + 2])
        for event in events:
            is_right = event.rival[0] < event.span[0]
            is_step = event.measure == Measure.RATIO and not event.places
            if is_step and is_right == (counts.genes["strand"][gene] > 0):
                middle = (counts.features["start"][own] + counts.features["end"][own]) / 2
                is_beyond[own] |= (event.span[0] < middle) & (middle < event.span[1])
    return is_beyond & (structure.unspliced < 0.5)


def _hats(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    place = np.interp(np.log(values + knots[0] / 2), np.log(knots), np.arange(len(knots)))
    return np.maximum(0, 1 - np.abs(place[:, None] - np.arange(len(knots))), dtype=np.float32)
