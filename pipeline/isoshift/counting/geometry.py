"""The shape of a library's reads and fragments, from sums that add up over files."""

import numpy as np
import pandas as pd

SUMS = ("aligned_bases", "paired", "crossings", "crossings_a_position")
"""The record parser's totals that follow its fates."""
LONGEST_FRAGMENT = 1000
ONE_CROSSING = 2**24
"""`crossings_a_position` adds up fractions, as whole numbers of this unit."""
CROSSINGS_TO_JUDGE = 200


def geometry(sums: pd.DataFrame, reads: pd.Series, fragments: np.ndarray) -> pd.DataFrame:
    """A row a sample. `fragments` has each sample's histogram of the spans of pairs."""
    read_length = sums["aligned_bases"] / reads
    is_telling = (sums["crossings"] >= CROSSINGS_TO_JUDGE) & (sums["crossings_a_position"] > 0)
    positions = sums["crossings"] / sums["crossings_a_position"].where(is_telling) * ONE_CROSSING
    return pd.DataFrame(
        {
            "read_length": read_length,
            "paired_share": sums["paired"] / reads,
            "fragment_length": list(map(_typical_length, fragments)),
            "anchor": ((read_length + 1 - positions) / 2).clip(lower=1),
        }
    )


def _typical_length(histogram: np.ndarray) -> float:
    """The median of the lengths up to twice that median. Longer pairs mostly span an intron."""
    below = np.cumsum(histogram)
    if not below[-1]:
        return np.nan
    median = len(below)
    while (lower := int(np.searchsorted(below, below[: 2 * median + 1][-1] / 2))) < median:
        median = lower
    return float(median)
