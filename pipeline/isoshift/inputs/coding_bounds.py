"""Where each transcript's coding sequence begins and ends, from its CDS and stop codon lines."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import column_of, of_types, placed
from isoshift_schemas.cube import CODING_BOUNDS

START, END = (column.name for column in CODING_BOUNDS)
NO_START = np.iinfo(np.int32).max


def bounds_of_lines(
    lines: pa.Table, transcript: np.ndarray, needed: np.ndarray, path: UPath
) -> dict[str, np.ndarray]:
    """For each `needed` line, the bounds that these lines give its transcript."""
    is_coding = of_types(lines, ["cds", "stop_codon"])
    coding = lines.select(["chrom", "type", "start", "end", "strand", "frame"]).filter(is_coding)
    places = placed(coding, path, optional=True)
    start, end = places["start"].to_numpy(), places["end"].to_numpy()
    is_reverse = np.array(pc.equal(places["strand"], "-"), bool)
    # A CDS that is incomplete at its 5' end may begin inside a codon. Its phase says how far in.
    phase = pc.index_in(column_of(coding, "frame"), pa.array(["0", "1", "2"]))
    phase = phase.fill_null(0).to_numpy()
    may_begin = of_types(coding, ["cds"]) & (phase <= end - start)
    start = np.where(is_reverse, start, np.where(may_begin, start + phase, NO_START))
    end = np.where(is_reverse, np.where(may_begin, end - phase, 0), end)
    is_sound = places["end"].to_numpy() > 0
    owner = transcript[is_coding][is_sound]
    bounds = _outermost(start[is_sound], end[is_sound], owner, transcript.max(initial=0) + 1)
    return {name: values[transcript[needed]] for name, values in bounds.items()}


def with_transcript_bounds(lines: pd.DataFrame, transcript: np.ndarray) -> pd.DataFrame:
    """A transcript's lines may lie in several blocks of the file. Without a CDS, both are 0."""
    starts = lines[START].fillna(NO_START).to_numpy(np.int32)
    ends = lines[END].fillna(0).to_numpy(np.int32)
    bounds = _outermost(starts, ends, transcript, transcript.max() + 1)
    is_coding = bounds[START] <= bounds[END]
    return lines.assign(**{name: (own * is_coding)[transcript] for name, own in bounds.items()})


def _outermost(
    starts: np.ndarray, ends: np.ndarray, owner: np.ndarray, owners: int
) -> dict[str, np.ndarray]:
    bounds = {START: np.full(owners, NO_START, np.int32), END: np.zeros(owners, np.int32)}
    np.minimum.at(bounds[START], owner, starts.astype(np.int32))
    np.maximum.at(bounds[END], owner, ends.astype(np.int32))
    return bounds
