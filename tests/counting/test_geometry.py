import numpy as np
import pandas as pd
import pytest

import isoshift
from tests.counting.studies import Read, exon_table, sheet, write_bam, write_gtf

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture
def measured(tmp_path):
    """The row of read_fates.tsv for one sample with a file for each list of reads."""

    def run(*files):
        exons = exon_table(("g", "chr1", "+", [(1, 1000), (2001, 9000)]))
        gtf = write_gtf(tmp_path / "genes.gtf", exons)
        bams = [str(write_bam(tmp_path / f"{n}.bam", reads)) for n, reads in enumerate(files)]
        isoshift.count(sheet(a=";".join(bams)), gtf, tmp_path / "cube.zarr")
        return pd.read_csv(tmp_path / "read_fates.tsv", sep="\t").iloc[0]

    return run


def crossing(length, anchor, copies=20):
    """Reads at each position that crosses the intron. Shorter overhangs are clipped."""
    reads = [Read("chr1", 3000, f"{length}M")] * 5000
    for before in range(1, length):
        after = length - before
        read = Read("chr1", 1001 - before, f"{before}M1000N{after}M")
        if before < anchor:
            read = Read("chr1", 2001, f"{before}S{after}M")
        elif after < anchor:
            read = Read("chr1", 1001 - before, f"{before}M{after}S")
        reads += [read] * copies
    return reads


def pairs(spans):
    reads = []
    for span in spans:
        second = 3000 + span - 50
        reads.append(Read("chr1", 3000, flag=99, mate=("chr1", second)))
        reads.append(Read("chr1", second, flag=147, mate=("chr1", 3000)))
    return reads


@pytest.mark.parametrize(("length", "anchor"), [(100, 1), (100, 20), (50, 5), (36, 12), (25, 8)])
def test_the_anchor(measured, length, anchor):
    found = measured(crossing(length, anchor, copies=25))
    positions = found["read_length"] - 2 * found["anchor"] + 1
    assert positions == pytest.approx(length - 2 * anchor + 1, abs=0.01)
    assert found["paired_share"] == 0 and np.isnan(found["fragment_length"])


def test_the_anchor_of_files_with_different_reads(measured):
    found = measured(crossing(100, 3), crossing(40, 9))
    assert found["read_length"] - 2 * found["anchor"] + 1 == pytest.approx((95 + 23) / 2, abs=0.01)


def test_fragments_over_files_and_despite_introns(measured):
    across_introns = [*range(600, 900, 3), *[5000] * 300]
    lone = [Read("chr1", 3000, flag=89, mate=("chr1", 2900))] * 1202
    found = measured(pairs(range(100, 150)), pairs([*range(150, 301), *across_introns]) + lone)
    assert found[["paired_share", "fragment_length"]].tolist() == [0.5, 200]
    assert np.isnan(found["anchor"])
