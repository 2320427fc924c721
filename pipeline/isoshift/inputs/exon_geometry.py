"""How the rows of exon tables lie to each other. Positions are 1-based and inclusive."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

PLACE = ["chrom", "strand"]


def is_among(ids: pd.Series, others: pd.Series | pd.Index) -> np.ndarray:
    """As `isin`, which takes Arrow's strings through Python one by one."""
    ours, theirs = (pa.array(each, pa.large_string(), from_pandas=True) for each in (ids, others))
    return np.array(pc.is_in(ours, theirs, skip_nulls=True), bool)


def splice_sites(exons: pd.DataFrame) -> pd.DataFrame:
    """The exons' rows, once for each bound inside their `transcript`. Starts are negative."""
    of_transcript = exons.groupby("transcript")
    starts = exons[exons["start"] > of_transcript["start"].transform("min")]
    ends = exons[exons["end"] < of_transcript["end"].transform("max")]
    return pd.concat([starts.assign(site=-starts["start"]), ends.assign(site=ends["end"])])


def join_touching(rows: pd.DataFrame, may_overlap: np.ndarray) -> pd.DataFrame:
    """One row for the rows of a `transcript` that touch, or that overlap where they may."""
    shift = rows["transcript"].to_numpy(np.int64) << 32
    start, end = rows["start"].to_numpy() + shift, rows["end"].to_numpy() + shift
    order = np.argsort(start, kind="stable")
    gap = start[order[1:]] - np.maximum.accumulate(end[order])[:-1] - 1
    continues = (gap == 0) | (gap < 0) & may_overlap[order[1:]]
    if not continues.any():
        return rows
    firsts = np.flatnonzero(np.append(True, ~continues))
    end[order[firsts]] = np.maximum.reduceat(end[order], firsts)
    return rows.assign(end=end - shift).iloc[np.sort(order[firsts])]
