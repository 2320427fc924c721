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
    places = structure.sources @ _places(*ends)
    if structure.rows_are_parts and counts.in_table.any():
        rows, before, after = laid_end_to_end(counts, geometry)
        length = np.where(counts.in_table, rows, length)
        places += counts.in_table[:, None] * _places(before, after)
    five, three, whole, _ = np.split(places, len(DISTANCES) * np.arange(1, 4), axis=1)

    is_junction, is_intron = counts.is_junction, kind == Kind.INTRON
    is_flank = (kind == Kind.UPSTREAM) | (kind == Kind.DOWNSTREAM)
    unspliced, spliced = structure.unspliced, structure.sources.sum(axis=1)
    is_faint = (coverage.value < MOST_UNSPLICED * coverage.level[owner]) | counts.in_table
    ground = (is_intron | is_flank) * np.where(is_faint, 1 - spliced, unspliced)
    overhang = read_length / (length + read_length) * counts.is_window
    by_reads = counts.by_gene(coverage.reads * counts.measures_depth)
    transcript = (by_reads @ whole / (by_reads.sum(axis=1)[:, None] + 1e-9))[owner]
    columns = [
        places,
        is_junction[:, None] * np.hstack([five[:, :3], three[:, :3]]),
        *(is_junction, counts.is_window, overhang, overhang**2),
        *(unspliced, unspliced**2, ground * is_intron, ground * unspliced * is_intron),
        ground[:, None] * np.column_stack([overhang, _hats(coverage.value, COVERAGES)]),
        ground[:, None] * transcript[:, 3:],
        _beyond_an_end(counts, structure),
    ]
    return np.column_stack(columns).astype(np.float32)


def laid_end_to_end(counts: Counts, geometry: Geometry) -> tuple[np.ndarray, ...]:
    """The lengths of a table's rows, if it gives them, and the bases before and after each."""
    located = counts.features["end"] - counts.features["start"] + 1
    length = np.where(counts.features["start"] > 0, located, geometry.mean().read_length)
    passed = np.concatenate([[0], np.cumsum(length, dtype=float)])
    first, last = passed[counts.bounds[[counts.owner, counts.owner + 1]]]
    middle = passed[1:] - length / 2
    return length, middle - first, last - middle


def _places(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """From the bases to the 5' and 3' ends: those, the transcript's length, and the place in it."""
    along = 2 * before / (before + after + 1) - 1
    distances = (_hats(own, DISTANCES) for own in (before, after, before + after))
    return np.column_stack([*distances, along, along**2])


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
