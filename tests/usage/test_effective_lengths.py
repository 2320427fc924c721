"""Effective lengths against every fragment that a transcript can give."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from isoshift.splicing.geometry import PLACEMENT, Geometry, placed_lengths

TRANSCRIPT = 2000


def enumerate_reads(read, fragment, paired, strandedness):
    """Reads that start at each base, and times that each base is read, with a fragment's mates
    covering it once. Far from the ends, one read starts at each base."""
    sizes = np.arange(read, 2 * fragment - read + 1)
    shares = stats.norm.pdf(sizes, fragment, 0.3 * fragment)
    leading = 0.5 if paired else {"forward": 1, "reverse": 0, "unstranded": 0.5}[strandedness]
    starts, covered = np.zeros((2, TRANSCRIPT))
    for size, share in zip(sizes, shares / shares.sum(), strict=True):
        places, bases = np.full(TRANSCRIPT - size + 1, share), np.arange(size)
        starts[: len(places)] += leading * places
        starts[size - read :][: len(places)] += (1 - leading) * places
        first, last = leading * (bases < read), (1 - leading) * (bases >= size - read)
        covered += np.convolve(places, np.maximum(first, last) if paired else first + last)
    return starts, covered


@pytest.mark.parametrize(
    ("read", "anchor", "fragment", "paired", "strandedness"),
    [
        (50, 1, 220, False, "unstranded"),
        (75, 8, 220, False, "forward"),
        (100, 12, 220, False, "reverse"),
        (75, 5, 300, True, "reverse"),
        (100, 1, 200, True, "unstranded"),
    ],
)
def test_junctions_windows_and_parts(read, anchor, fragment, paired, strandedness):
    library = {"read_length": read, "anchor": anchor, "fragment_length": fragment}
    geometry = Geometry.of(
        pd.DataFrame([library | {"paired_share": paired, "strandedness": strandedness}])
    )
    starts, covered = enumerate_reads(read, fragment, paired, strandedness)

    def effective(start, length, is_part=False):
        placed = 0, is_part, length == 0, length, start, TRANSCRIPT - start - length
        return placed_lengths(np.array([placed], PLACEMENT), geometry).item()

    def reads(first, last):
        return starts[max(first, 0) : max(last + 1, 0)].sum()

    for place in (0, 30, 100, 200, 900, 1650, 1750, 1820, 1850):
        # Near an end, a fragment's length is known only roughly.
        error = 0.01 if place == 900 else 0.1
        crossing = reads(place + 75 - read + anchor, place + 75 - anchor)
        assert effective(place + 75, 0) == pytest.approx(crossing, abs=error * read)
        # An aligner clips an overhang under its anchor at one of a window's ends, on average.
        overlapping = reads(place - read + anchor, place + 149)
        assert effective(place, 150) == pytest.approx(overlapping, abs=error * (150 + read))
        bases = covered[place : place + 150].sum()
        error += 0.05 * paired  # So is the mates' overlap.
        assert effective(place, 150, True) == pytest.approx(bases / read, abs=error * 150)
