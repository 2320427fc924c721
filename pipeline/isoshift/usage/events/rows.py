"""A block's events as arrays: all that are measurable, and each gene's headline."""

import numpy as np

from isoshift.splicing.entries import Family, is_event, is_reportable
from isoshift.splicing.event import Measure
from isoshift.splicing.features import Counts
from isoshift.usage.model import Scan
from isoshift.usage.p_values import best_of_each

MIN_FRAGMENTS = 5
"""For a sample to be given a PSI."""
EVENT_ADVANTAGE = 2
"""On the log of the evidence: an event leads its gene unless a lone window has twice as much."""


def event_rows(
    scan: Scan, counts: Counts, fdr: float
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Arrays with a row an event; and the (event, sample) ones."""
    entries, estimates, tests = scan.entries, scan.estimates, scan.tests
    usable = is_reportable(entries) & np.isfinite(tests.p_value)
    evidence = np.log1p(scan.odds / tests.p_value) * np.where(is_event(entries), EVENT_ADVANTAGE, 1)
    merit = np.where(usable, evidence, -1)
    is_headline = np.zeros(len(entries), bool)
    is_headline[best_of_each(merit, scan.gene)] = True
    is_row = counts.genes["is_table"][scan.gene] & (entries["feature"] >= 0)
    rows = np.flatnonzero(usable & (is_event(entries) | is_row | is_headline))
    rows = rows[np.lexsort((-merit[rows], scan.gene[rows]))]

    # A ratio of coverages is scaled down where it passes 1, so that every effect is a share.
    unit = np.maximum(1, estimates.group_psi[rows].max(axis=1))
    catalogue, measured = scan.catalogue.only(rows), scan.measured.only(rows)
    totals = counts.reads.sum(axis=1, dtype=float)
    arrays = {
        "entry": entries[rows],
        "is_headline": is_headline[rows],
        "is_listed": (is_event(entries) | is_row)[rows],
        "comparison": estimates.comparison[rows],
        "psi": estimates.group_psi[rows] / unit[:, None],
        "delta_psi": estimates.delta_psi[rows] / unit,
        "margin": tests.margin[rows] / unit,
        "p_value": np.where(estimates.residual_df > 0, tests.p_value, np.nan)[rows],
        "fragments": measured.total.mean(axis=1),
        "spliced_reads": catalogue.sums(totals * counts.is_junction).T,
        **_details(scan, counts, rows, is_headline | (tests.p_value < fdr), totals),
    }
    psi = np.minimum(1, measured.sample_psi() / unit[:, None])
    psi = np.where(measured.total >= MIN_FRAGMENTS, psi, np.nan).astype(np.float32)
    return arrays, {"psi": psi, "fragments": measured.fragments}


def _details(
    scan: Scan, counts: Counts, rows: np.ndarray, wanted: np.ndarray, totals: np.ndarray
) -> dict[str, np.ndarray]:
    """Which features show the events that `events.tsv` may list. A gene's best come first."""
    features, entries, catalogue = counts.features, scan.entries, scan.catalogue
    windows, window_counts = np.full((len(rows), 2, 2), -1), np.zeros(len(rows))
    is_distinct, junctions = np.zeros(len(rows), bool), [""] * len(rows)
    seen: set[int] = set()
    in_table = counts.genes["is_table"][scan.gene[rows]]
    for place in np.flatnonzero(wanted[rows] | in_table).tolist():
        row, gene = rows[place], scan.gene[rows[place]]
        sides = [catalogue.members(row, side) for side in (0, 1)]
        if in_table[place]:
            own = sides[0]
            windows[place, 1] = features["row"][sides[1][[0, -1]]] if len(sides[1]) else -1
        else:
            (start, end), own = entries["span"][row], np.arange(*counts.bounds[gene : gene + 2])
            own = own[
                counts.is_window[own]
                & (features["start"][own] <= end)
                & (features["end"][own] > start)
            ]
        if len(own):
            windows[place, 0], window_counts[place] = (
                features["row"][[own.min(), own.max()]],
                totals[own].sum(),
            )
        if not wanted[row]:
            continue
        # An event that shares a form's reads with a clearer one is the same change seen again.
        is_two_sided = (
            entries["measure"][row] != Measure.RATIO and entries["family"][row] != Family.EXONIC
        )
        members = np.concatenate(sides[: 1 + int(is_two_sided)])
        is_distinct[place] = seen.isdisjoint(members.tolist())
        seen.update(members.tolist() if is_distinct[place] else ())
        introns = features[["start", "end"]][members[counts.is_junction[members]]].tolist()
        junctions[place] = ",".join(f"{start}-{end}" for start, end in sorted(introns))
    return {
        "windows": windows,
        "window_counts": window_counts,
        "is_distinct": is_distinct,
        # One text for all, since fixed-width text would be as wide as its longest row.
        "junctions": np.frombuffer("".join(f"{own}\n" for own in junctions).encode(), np.uint8),
    }
