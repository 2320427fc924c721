from itertools import product

import numpy as np
import pandas as pd
import pytest

from isoshift.inputs.intervals import merged, overlaps


def random_rows(random, count, origin):
    start = origin + random.integers(1, 60, count)
    rows = {"chrom": random.integers(3, size=count), "strand": random.choice(["+", "-"], count)}
    rows |= {"start": start, "end": start + random.integers(8, size=count)}
    return pd.DataFrame(rows, index=random.permutation(count))


@pytest.mark.parametrize("origin", [0, 2**31 - 70])
def test_merged_rows_are_the_runs_of_covered_bases(origin):
    random = np.random.default_rng(0)
    for count in range(1, 40, 3):
        rows = random_rows(random, count, origin)
        covered = {(r.chrom, base) for r in rows.itertuples() for base in range(r.start, r.end + 1)}
        starts = sorted(
            (chrom, base) for chrom, base in covered if (chrom, base - 1) not in covered
        )
        ends = sorted((chrom, base) for chrom, base in covered if (chrom, base + 1) not in covered)
        expected = [[*start, end[1]] for start, end in zip(starts, ends, strict=True)]
        assert merged(rows, rows["chrom"].to_numpy()).to_numpy().tolist() == expected


@pytest.mark.parametrize("origin", [0, 2**31 - 70])
def test_overlaps_are_all_pairs_that_share_a_base(origin):
    random = np.random.default_rng(0)
    for counts in product([0, 1, 5, 40], repeat=2):
        ours, theirs = (random_rows(random, count, origin) for count in counts)
        expected = [
            [i, j, bases]
            for i, a in enumerate(ours.itertuples())
            for j, b in enumerate(theirs.itertuples())
            if (a.chrom, a.strand) == (b.chrom, b.strand)
            and (bases := min(a.end, b.end) - max(a.start, b.start) + 1) > 0
        ]
        assert overlaps(ours, theirs, ["chrom", "strand"]).to_numpy().tolist() == expected
