"""Links from reads: fragments that run from one contig into another, or that fit both."""

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.links import make_links, pair_codes
from isoshift.pairs.mapping.mapped import Mapped

INSIDE, BRANCH, END_TO_END = range(3)
"""How many of a fragment's two parts point at an end of their contig that is within reach."""
LONGEST_SHARE = 0.995
READ_SLACK = 10
"""How near its contig's end a piece of a read must stop to have run off it."""
LEAST_IDENTITY, LEAST_MATCHES = 0.94, 40
PRIOR_ODDS = {END_TO_END: 30, BRANCH: 3}
"""That fragments in such places show one gene, and are not strays from a repeat or a neighbour."""
ANOTHER_STRAY = 0.3
"""The chance that a stray fragment is followed by another."""
MOST_LOG_ODDS = 12


def read_pair_links(
    mapped: Mapped, collection: Collection, contigs: Contigs, groups: np.ndarray
) -> pd.DataFrame:
    """Weigh the fragments between two groups against the number that their coverage promises,
    and against the number that the library's chimeric fragments would give."""
    histogram = mapped.fragment_lengths.sum(axis=0)
    longest = np.searchsorted(histogram.cumsum(), LONGEST_SHARE * histogram.sum())
    is_turned = (collection.orfs.strand == "-").to_numpy(bool, na_value=False)
    fragments = pd.concat(
        _between_groups(rows, collection.numbers, is_turned, contigs, groups, longest)
        for rows in mapped.bridges()
    )
    # Copies of one fragment count once.
    fragments = fragments.drop_duplicates(["a", "b", "reach_a", "reach_b"])
    fragments = fragments.sort_values(["layout", "a", "b"], ascending=False, ignore_index=True)
    between = fragments.groupby([pair_codes(groups[fragments.a], groups[fragments.b]), "layout"])
    links = between[["a", "b"]].first().join(between.in_orf.mean() > 0.5)
    links = links.assign(count=between.size()).reset_index("layout")
    links = links[links.layout != INSIDE]
    counts = np.bincount(groups[collection.numbers], mapped.counts.sum(axis=1), len(groups))
    spans = np.ones(len(groups))
    np.maximum.at(spans, groups, contigs.lengths)
    ends = groups[links[["a", "b"]].to_numpy()]
    reach = max(longest, READ_SLACK) / 2
    expected = _expected(links, (counts / spans)[ends].min(axis=1))
    near = np.minimum(1, reach / spans)
    chimeric = _chimeric(fragments, links.layout.to_numpy(), counts, near, ends)
    log_odds = _log_odds(links, expected, chimeric, len(np.unique(groups)))
    return make_links("read_pairs", links.a, links.b, log_odds, links.in_orf)


def _between_groups(
    rows: pd.DataFrame,
    numbers: np.ndarray,
    is_turned: np.ndarray,
    contigs: Contigs,
    groups: np.ndarray,
    longest: int,
) -> pd.DataFrame:
    """The fragments whose parts each fit one group, well, and not the same one."""
    own, spans = numbers[rows.contig], rows.end - rows.start
    lengths = contigs.lengths[own]
    reach = np.where(rows.reverse, rows.end, lengths - rows.start)
    is_leftward = rows.reverse.to_numpy() != is_turned[rows.contig]
    gap = reach - spans
    fits = (rows.matches >= LEAST_IDENTITY * spans) & (rows.matches >= LEAST_MATCHES)
    parts = rows[["fragment", "part", "split"]].assign(
        number=own,
        group=groups[own],
        reach=reach,
        leftward=is_leftward,
        runs_off=gap <= READ_SLACK,
        fits=fits,
        in_orf=contigs.codes_at(own, np.where(is_leftward, gap, lengths - gap)),
    )
    parts = parts[parts.fits | parts.runs_off].sort_values(["reach", "number"])
    parts = parts.drop_duplicates(["fragment", "part", "group"])
    parts = parts.drop_duplicates(["fragment", "part"], keep=False)
    parts = parts.sort_values(["fragment", "group"])
    a = parts[parts.duplicated("fragment", keep="last")].reset_index(drop=True)
    b = parts[parts.duplicated("fragment")].reset_index(drop=True)
    by_mates = np.select(
        [a.reach + b.reach <= longest, np.minimum(a.reach, b.reach) <= longest],
        [END_TO_END, BRANCH],
        INSIDE,
    )
    in_orf = contigs.continue_coding(
        a.number, b.number, a.in_orf, b.in_orf, a.leftward == b.leftward
    )
    found = {
        "a": a.number,
        "b": b.number,
        "reach_a": a.reach,
        "reach_b": b.reach,
        "in_orf": in_orf,
        "layout": np.where(a.split, 1 * a.runs_off + b.runs_off, by_mates),
    }
    return pd.DataFrame(found)[a.group != b.group]


def _expected(links: pd.DataFrame, coverage: np.ndarray) -> np.ndarray:
    """Further fragments across a true gap, in proportion to the thinner side's coverage.

    The factor is learned, because contigs break where reads are scarce.
    """
    ratios = (links["count"] / coverage)[links.layout == END_TO_END]
    return coverage * (ratios.median() if len(ratios) else 1)


def _chimeric(
    fragments: pd.DataFrame,
    layouts: np.ndarray,
    counts: np.ndarray,
    near: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """Chimeric fragments to expect. Those that point at no end tell the library's rate."""
    total = counts.sum()
    inside = max(np.average(1 - near, weights=counts) ** 2, 0.1)
    rate = ((fragments.layout == INSIDE).sum() + 1) / (inside * total)
    placed = np.where(layouts == END_TO_END, near[ends].prod(axis=1), near[ends].sum(axis=1))
    return 2 * rate * counts[ends].prod(axis=1) / total * np.minimum(placed, 1)


def _log_odds(
    links: pd.DataFrame, expected: np.ndarray, chimeric: np.ndarray, groups: int
) -> np.ndarray:
    """All three explanations give geometric counts, which allows for uneven coverage."""
    further = links["count"].to_numpy() - 1
    prior = np.log(links.layout.map(PRIOR_ODDS).to_numpy(float))

    def log_chance(mean: np.ndarray | float) -> np.ndarray:
        mean = np.maximum(mean, 1e-12)
        return further * np.log(mean) - (further + 1) * np.log1p(mean)

    stray_mean = ANOTHER_STRAY / (1 - ANOTHER_STRAY)
    true = log_chance(np.maximum(expected, stray_mean) + chimeric)
    by_chimeras = np.log(groups * chimeric / (1 + chimeric) + 1e-30) + log_chance(chimeric)
    false = np.logaddexp(log_chance(stray_mean) - prior, by_chimeras)
    return np.minimum(true - false, MOST_LOG_ODDS)


def shared_read_links(mapped: Mapped, collection: Collection, groups: np.ndarray) -> pd.DataFrame:
    """The odds are a group's fragments that fit one other group as well, to its other fragments."""
    classes = mapped.classes
    numbers = collection.numbers[classes.contigs]
    fitting = pd.DataFrame({"kind": np.arange(len(classes.sizes)).repeat(classes.sizes)})
    fitting = fitting.assign(number=numbers, group=groups[numbers]).sort_values(["kind", "number"])
    fitting = fitting.drop_duplicates(["kind", "group"])
    totals = np.bincount(fitting.group, classes.fragments[fitting.kind], len(groups))
    twos = fitting[np.bincount(fitting.kind)[fitting.kind] == 2]
    a, b = twos.number.to_numpy().reshape(-1, 2).T
    shared = pd.DataFrame({"a": a, "b": b, "count": classes.fragments[twos.kind[::2]]})
    shared = shared.groupby(pair_codes(groups[a], groups[b]))
    links = shared.agg({"a": "first", "b": "first", "count": "sum"})
    others = np.minimum(totals[groups[links.a]], totals[groups[links.b]]) - links["count"]
    log_odds = np.log(links["count"] / (others + 1))
    return make_links("shared_reads", links.a, links.b, log_odds, False)
