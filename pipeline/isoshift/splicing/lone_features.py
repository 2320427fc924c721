"""Each window and junction against the rest of its gene, for what no event explains."""

import numpy as np
from scipy import sparse

from isoshift.counting.runs import enumerate_runs, run_starts
from isoshift.splicing.annotation import Annotation
from isoshift.splicing.entries import ENTRY, EVENT_KINDS, TIES, Family
from isoshift.splicing.event import Measure
from isoshift.splicing.features import Counts
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind, Tie

NEARBY_WINDOWS, NEARBY_ROWS = 13, 3
"""On each side: two exons or introns of the usual layout, or rows of a table."""


def lone_features(
    counts: Counts, events: np.ndarray, in_events: np.ndarray, annotation: Annotation
) -> tuple[np.ndarray, list[sparse.csr_array]]:
    """Their entries, and the two sides. An entry covers the features from `first` to `last`."""
    features, size = counts.features, len(counts.features)
    # Parts are masked more tightly, and stand in where too few exon windows are left.
    is_short = np.bincount(counts.owner, counts.is_window & counts.is_mature)[counts.owner] < 2
    is_lone = ~features["is_part"] | (is_short & counts.is_mature)
    first = last = np.flatnonzero(is_lone & ~features["masked"])
    singles = len(first)
    # Without junctions there are no events to speak of, and runs of features stand in for them.
    is_bare = annotation.has_stretches and not annotation.has_junctions
    regions = run_starts(counts.owner * 8 + features["kind"])
    is_plain = features["kind"] == Kind.FEATURE
    if is_bare:
        ends = np.append(regions[1:], size) - 1
        is_run = (ends > regions) & ~is_plain[regions]
        is_free = is_plain & ~in_events[:size]
        pairs = np.flatnonzero(is_free[1:] & is_free[:-1] & (np.diff(counts.owner) == 0))
        first = np.concatenate([first, regions[is_run], pairs])
        last = np.concatenate([last, ends[is_run], pairs + 1])
    entries = _entries(counts, first, last)
    entries["feature"][:singles] = first[:singles]
    is_row = counts.in_table[first] | counts.is_junction[first]
    is_covered = in_events[first] & (annotation.rows_are != "transcripts")
    entries["explained"] = np.where(is_row, is_covered, _meet(entries, events))

    own = _members(counts, *_between(first, last), len(first))
    total = size + counts.owner[first] + len(counts.genes) * ~counts.is_window[first]
    rest = sparse.csr_array(
        (np.ones(len(first), np.float32), (np.arange(len(first)), total)), own.shape
    )
    rest -= own * np.pad(counts.is_mature, (0, 2 * len(counts.genes)))
    if not is_bare:
        return entries, [own, rest]

    # Against its like nearby, a window is free of the gene's 3' bias and unspliced RNA.
    reach, gene = np.where(is_plain[first], NEARBY_ROWS, NEARBY_WINDOWS), counts.owner[first]
    low, high = counts.bounds[gene], counts.bounds[gene + 1] - 1
    entry, member = _between(np.maximum(first - reach, low), np.minimum(last + reach, high))
    region = np.cumsum(is_plain | np.isin(np.arange(size), regions))
    is_like = features["kind"][member] == features["kind"][first[entry]]
    is_like &= (region[member] < region[first[entry]]) | (region[member] > region[last[entry]])
    nearby = entries.copy()
    nearby["family"] += Family.NEARBY_EXONIC - Family.EXONIC
    nearby["feature"] = -1
    sides = [own, own], [rest, _members(counts, entry[is_like], member[is_like], len(first))]
    return np.concatenate([entries, nearby]), [sparse.vstack(side, format="csr") for side in sides]


def _entries(counts: Counts, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    left, right = counts.features[first], counts.features[last]
    is_junction = left["kind"] == Kind.JUNCTION
    is_exonic = np.isin(left["kind"], [Kind.EXON, Kind.FEATURE])
    is_intron = (left["kind"] == Kind.INTRON) & (last > first)
    entries = np.zeros(len(first), ENTRY)
    entries["gene"], entries["places"] = left["gene"], 1
    entries["novel"] = entries["feature"] = -1
    entries["family"] = np.select(
        [is_junction, is_exonic], [Family.JUNCTION, Family.EXONIC], Family.OUTSIDE
    )
    kinds = map(EVENT_KINDS.index, (EventKind.INTRON_RETENTION, EventKind.OTHER))
    entries["kind"] = np.where(is_intron, *kinds)
    ties = [TIES.index(tie) for tie in (Tie.SPLICED_READS, Tie.ANNOTATION, Tie.ADJACENT)]
    entries["tie"] = np.select([is_junction, is_exonic, is_intron], ties, TIES.index(Tie.NONE))
    entries["span"][:, 0] = np.maximum(np.minimum(left["start"], right["start"]) - 1, 0)
    entries["span"][:, 1] = np.maximum(left["end"], right["end"])
    entries["exact"] = (is_junction | is_intron)[:, None]
    entries["measure"] = np.where(counts.in_table[first], Measure.SHARE, Measure.RATIO)
    return entries


def _meet(entries: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Whether each overlaps a stretch that some transcripts have and others splice out."""
    events = events[(events["family"] == Family.SPLICING) & events["exact"].all(axis=1)]
    theirs, ours = (
        (own["gene"].astype(np.int64) << 32)[:, None] + own["span"] for own in (events, entries)
    )
    starts, ends = np.sort(theirs, axis=0).T
    return starts.searchsorted(ours[:, 1]) > ends.searchsorted(ours[:, 0], side="right")


def _between(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    entry, step = enumerate_runs(last - first + 1)
    return entry, first[entry] + step


def _members(
    counts: Counts, entry: np.ndarray, member: np.ndarray, entries: int
) -> sparse.csr_array:
    usable = ~counts.features["masked"][member]
    shape = entries, len(counts.features) + 2 * len(counts.genes)
    return sparse.csr_array(
        (np.ones(usable.sum(), np.float32), (entry[usable], member[usable])), shape
    )
