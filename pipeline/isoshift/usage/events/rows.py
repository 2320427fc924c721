"""A block's events as arrays: all that are measurable, and each gene's headline."""

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from isoshift.splicing.catalogue import Catalogue
from isoshift.splicing.consequences.batch import JUNCTION
from isoshift.splicing.entries import EVENT_KINDS, Family, is_event, is_reportable
from isoshift.splicing.event import Measure
from isoshift.splicing.features import Counts
from isoshift.usage.model import Scan
from isoshift.usage.p_values import best_of_each
from isoshift_schemas.cube import Kind
from isoshift_schemas.event_tables import EventKind

MIN_FRAGMENTS = 5
"""For a sample to be given a PSI."""
EVENT_ADVANTAGE = 2
"""On the log of the evidence: an event leads its gene unless a lone window has twice as much."""
UNEVEN_COVERAGE = 0.2
"""In log units: by how much sequence favours the reads of one form, alike in all samples."""


def event_rows(
    scan: Scan, counts: Counts, fdr: float
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Arrays with a row an event, but for `junction`; and the (event, sample) ones."""
    entries, estimates, tests = scan.entries, scan.estimates, scan.tests
    # A table's row that is part of an event can call its gene alone, and must then be able to lead.
    can_lead = is_reportable(entries) | scan.takes_part & scan.measured.is_row
    usable = can_lead & (entries["family"] <= Family.JUNCTION) & np.isfinite(tests.p_value)
    evidence = np.log1p(scan.odds / tests.p_value) * np.where(is_event(entries), EVENT_ADVANTAGE, 1)
    merit = _yield_to_events(scan, counts, np.where(usable, evidence, -1), fdr)
    is_headline = np.zeros(len(entries), bool)
    is_headline[best_of_each(merit, scan.gene)] = True
    is_row = counts.genes["is_table"][scan.gene] & (entries["feature"] >= 0) & ~entries["explained"]
    rows = np.flatnonzero(usable & (is_event(entries) | is_row | is_headline))
    rows = rows[np.lexsort((-merit[rows], scan.gene[rows]))]

    # A ratio of coverages is scaled down where it passes 1, so that every effect is a share.
    unit = np.maximum(1, estimates.group_psi[rows].max(axis=1))
    catalogue, measured = scan.catalogue.only(rows), scan.measured.only(rows)
    totals = counts.reads.sum(axis=1, dtype=float)
    arrays = {
        "entry": _named(entries[rows], counts),
        "is_headline": is_headline[rows],
        "is_listed": (is_event(entries) | is_row)[rows],
        "comparison": estimates.comparison[rows],
        "psi": estimates.group_psi[rows] / unit[:, None],
        "delta_psi": estimates.delta_psi[rows] / unit,
        "interval": _interval(scan, rows) / unit[:, None],
        "p_value": np.where(estimates.residual_df > 0, tests.p_value, np.nan)[rows],
        "fragments": measured.total.mean(axis=1),
        "spliced_reads": catalogue.sums(totals * counts.is_junction).T,
        **_junctions(catalogue, counts, totals),
        **_details(scan, counts, rows, is_headline | (tests.p_value < fdr), totals),
    }
    psi = np.minimum(1, measured.sample_psi() / unit[:, None])
    psi = np.where(measured.total >= MIN_FRAGMENTS, psi, np.nan).astype(np.float32)
    return arrays, {"psi": psi, "fragments": measured.fragments}


def _junctions(catalogue: Catalogue, counts: Counts, totals: np.ndarray) -> dict[str, np.ndarray]:
    """Those of each event's two forms, event after event. A table's rows may be junctions too."""
    features = np.flatnonzero(counts.is_junction | counts.in_table)
    members = sparse.hstack([side[:, features] > 0 for side in catalogue.sides], format="csr")
    junctions = np.zeros(members.nnz, JUNCTION)
    junctions["side"], column = np.divmod(members.indices, max(1, len(features)))
    own = counts.features[features[column]]
    junctions["start"], junctions["end"] = own["start"] - 1, own["end"]
    junctions["reads"] = totals[features[column]]
    return {"junction": junctions, "junction_count": np.diff(members.indptr)}


def _interval(scan: Scan, rows: np.ndarray) -> np.ndarray:
    """(event, end): the changes that the estimate is within its 95% margin of.

    Uneven coverage scales a change and cannot make one, so its part of the margin grows with the
    change that is tried, as in Fieller's interval. Whether zero is inside stays as tested.
    """
    estimates, margin = scan.estimates, scan.tests.margin[rows]
    psi, delta = estimates.group_psi[rows], estimates.delta_psi[rows]
    slopes = np.choose(scan.entries["measure"][rows, None], (psi * (1 - psi), psi, 1 - psi))
    contrasts = scan.model.design.group_contrasts[estimates.comparison[rows]]
    sensitivity = np.minimum(1, np.abs(np.vecdot(contrasts, slopes)) / (np.abs(delta) + 1e-12))
    relative = np.square(ndtri(0.975) * UNEVEN_COVERAGE * sensitivity * ~scan.measured.is_row[rows])
    half = np.sqrt(relative * delta**2 + (1 - relative) * margin**2)
    return np.column_stack([delta - half, delta + half]) / (1 - relative[:, None])


def _yield_to_events(scan: Scan, counts: Counts, merit: np.ndarray, fdr: float) -> np.ndarray:
    """The merits, where a lone feature leads its gene only if no changed event lies on it."""
    merit = merit.copy()
    is_changed = is_event(scan.entries) & (merit >= 0) & (scan.tests.p_value < fdr)
    for best in best_of_each(merit, scan.gene).tolist():
        if is_changed[best]:
            continue
        own = np.arange(*scan.gene.searchsorted(scan.gene[best] + [0, 1]))
        own = own[is_changed[own]]
        for row in own[np.argsort(-merit[own], kind="stable")].tolist():
            if _lies_on(scan, counts, row, best):
                merit[row] = merit[best] + 1
                break
    return merit


def _lies_on(scan: Scan, counts: Counts, event: int, lone: int) -> bool:
    members = np.concatenate([scan.catalogue.members(event, side) for side in (0, 1)])
    if counts.genes["is_table"][scan.gene[lone]]:
        return scan.entries["feature"][lone] in members
    (left, right), (start, end) = scan.entries["span"][[event, lone]]
    own = counts.features[members]
    return bool(
        start < own["end"].max(initial=right) and (own["start"] - 1).min(initial=left) < end
    )


def _named(entries: np.ndarray, counts: Counts) -> np.ndarray:
    """A lone window towards the outer end of a terminal exon is a change of UTR length."""
    features, entries = counts.features, entries.copy()
    for row in np.flatnonzero((entries["family"] == Family.EXONIC) & (entries["feature"] >= 0)):
        window = entries["feature"][row]
        if counts.in_table[window]:
            continue
        own = features[slice(*counts.bounds[counts.owner[window] + np.arange(2)])]
        introns = own[own["kind"] == Kind.INTRON]
        start, end = entries["span"][row]
        is_outer = (introns["start"] > end + 1).all() or (introns["end"] < start).all()
        if is_outer and len(introns):
            entries["kind"][row] = EVENT_KINDS.index(EventKind.UTR_LENGTH)
    return entries


def _moves_itself(scan: Scan, row: int, rest: np.ndarray) -> bool:
    """Whether a table's row changes within the `rest` of the counts that clearer rows leave.

    When one row rises, the shares of all the others fall. Most of a change must be the row's own.
    """
    estimates, rest = scan.estimates, np.maximum(rest, 1e-9)
    contrast = scan.model.design.group_contrasts[estimates.comparison[row]]
    change = contrast @ (estimates.group_psi[row] / rest) * rest.mean()
    delta = estimates.delta_psi[row]
    is_own = change * np.sign(delta) > max(scan.tests.margin[row], abs(delta) / 2)
    return bool(is_own or rest.min() == 1)


def _details(
    scan: Scan, counts: Counts, rows: np.ndarray, wanted: np.ndarray, totals: np.ndarray
) -> dict[str, np.ndarray]:
    """Which features show the events that `events.tsv` may list. A gene's best come first."""
    features, entries, catalogue = counts.features, scan.entries, scan.catalogue
    windows, window_counts = np.full((len(rows), 2, 2), -1), np.zeros(len(rows))
    is_distinct, junctions = np.zeros(len(rows), bool), [""] * len(rows)
    seen: set[int] = set()
    rests: dict[int, np.ndarray] = {}
    in_table = counts.genes["is_table"][scan.gene[rows]]
    with_events = set(scan.gene[rows[wanted[rows] & is_event(entries[rows])]].tolist())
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
        if is_distinct[place] and scan.measured.is_row[row]:
            rest = rests.get(gene, np.ones(len(scan.model.design.group_names)))
            is_distinct[place] = gene not in with_events and _moves_itself(scan, row, rest)
            rests[gene] = rest - is_distinct[place] * scan.estimates.group_psi[row]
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
