"""Merging and overlaps of rows with a `start` and an `end`, which are 1-based and inclusive.

pyranges does the work: 1.x from Python 3.12, and 0.1 before. Only a call that needs it imports it.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

CONTIG_BITS = 32
"""The readers refuse positions that need more than 31."""


def merged(rows: pd.DataFrame, group: np.ndarray) -> pd.DataFrame:
    """In order, one row for the rows of each numbered `group` that overlap or touch."""
    if sys.version_info >= (3, 12):
        found = _ranges(rows, group).merge_overlaps(slack=1)
        group, start, end = (found[name].to_numpy() for name in ("Chromosome", "Start", "End"))
    else:
        found = _ranges(rows, group).merge().df
        (group, start), (_, end) = (
            np.divmod(found[name].to_numpy(), 1 << CONTIG_BITS) for name in ("Start", "End")
        )
    return pd.DataFrame({"group": group, "start": start + 1, "end": end})


def overlaps(ours: pd.DataFrame, theirs: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """In order, each pair of rows that agree in `by` and overlap: positions, and bases shared."""
    both = pd.concat([rows[[*by, "start", "end"]] for rows in (ours, theirs)], ignore_index=True)
    pairs = pd.DataFrame()
    if len(ours) and len(theirs):
        groups = np.split(both.groupby(by, sort=False).ngroup().to_numpy(np.int64), [len(ours)])
        left, right = _ranges(ours, groups[0]), _ranges(theirs, groups[1])
        pairs = left.join_overlaps(right) if sys.version_info >= (3, 12) else left.join(right).df
    first, second = pairs.reindex(columns=["row", "row_b"]).to_numpy(np.int64).T
    start, end = (both[name].to_numpy()[[first, second + len(ours)]] for name in ("start", "end"))
    bases = end.min(axis=0) - start.max(axis=0) + 1
    pairs = pd.DataFrame({"ours": first, "theirs": second, "bases": bases})
    return pairs.sort_values(["ours", "theirs"], ignore_index=True)


def _ranges(rows: pd.DataFrame, contig: Any) -> Any:
    start, end = rows["start"].to_numpy(np.int64) - 1, rows["end"].to_numpy(np.int64)
    if sys.version_info >= (3, 12):
        from pyranges1 import PyRanges
    else:
        from pyranges import PyRanges

        # 0.1 takes milliseconds a contig, and an assembly has 100,000, so they go end to end.
        start, end = start + (contig << CONTIG_BITS), end + (contig << CONTIG_BITS)
        contig = pd.Categorical.from_codes(np.zeros(len(rows), np.int8), ["all"])
    columns = {"Chromosome": contig, "Start": start, "End": end, "row": np.arange(len(rows))}
    return PyRanges(pd.DataFrame(columns))
