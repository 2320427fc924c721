from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pysam
import pytest
import xarray

import isoshift
from isoshift import IsoshiftError
from isoshift.counting import parts as cutting
from isoshift.cube.store import open_cube, read_parts
from isoshift_schemas.cube import KINDS
from tests.counting.studies import (
    CONTIGS,
    Read,
    brute_bases,
    exon_table,
    random_exons,
    sheet,
    stored_parts,
    write_bam,
    write_gtf,
)

pytestmark = pytest.mark.usefixtures("client")


def brute_parts(exons, gene, flank, stranded):
    """(start, end, kind, masked), from the kind of each base."""
    own = exons[exons["gene_id"] == gene]
    chrom, strand = own[["chrom", "strand"]].iloc[0]
    near = exons[exons["chrom"] == chrom]
    first, last = own["start"].min(), own["end"].max()
    exonic = {base for row in own.itertuples() for base in range(row.start, row.end + 1)}
    before, after = ("upstream", "downstream")[:: -1 if strand == "-" else 1]
    foreign = near[near["gene_id"] != gene]
    if stranded:
        foreign = foreign[~(foreign["strand"] + strand).isin(["+-", "-+"])]

    def kind_of(base):
        inside = "exon" if base in exonic else "intron"
        return before if base < first else after if base > last else inside

    shared = {*(near["start"] - 1), *near["end"]}
    for distance in (100, 200, 350, 500, 750, 1000):
        shared |= {first - 1 - distance, last + distance}
    span = range(max(1, first - flank), min(last + flank, CONTIGS[chrom]) + 1)
    for kind, bases in groupby(span, kind_of):
        bases = list(bases)
        left, right = bases[0] - 1, bases[-1]
        cuts = {left, right, *(cut for cut in shared if left < cut < right)}
        if kind == "intron":
            cuts |= {left + len(bases) * third // 3 for third in (1, 2)}
        for low, high in pairwise(sorted(cuts)):
            pieces = -(-(high - low) // 200) if kind == "exon" else 1
            for a, b in pairwise(low + (high - low) * n // pieces for n in range(pieces + 1)):
                masked = ((foreign["start"] <= b) & (foreign["end"] > a)).any()
                yield a + 1, b, KINDS.index(kind), masked


@pytest.mark.parametrize(
    ("seed", "flank", "pieces", "strandedness"),
    [(0, 1500, 3, "unstranded"), (1, 0, 1, "forward"), (2, 350, 7, "reverse")],
)
def test_the_cuts(tmp_path, seed, flank, pieces, strandedness):
    exons = random_exons(np.random.default_rng(seed))
    bam = write_bam(tmp_path / "a.bam", [Read("chr1", 10, flag=flag) for flag in (0, 16)])
    options = {"flank": flank, "windows_per_region": pieces, "strandedness": strandedness}
    gtf, cube = write_gtf(tmp_path / "genes.gtf", exons), tmp_path / "cube.zarr"
    isoshift.count(sheet(a=bam), gtf, cube, **options)
    parts, _ = stored_parts(cube)
    for gene in exons["gene_id"].unique():
        own = parts.loc[parts["gene_id"] == gene, ["start", "end", "kind", "masked"]]
        expected = brute_parts(exons, gene, flank, strandedness != "unstranded")
        assert list(own.itertuples(index=False, name=None)) == list(expected)


def random_pairs(random, count):
    """Mates from the ends of spliced fragments, down to those that both read whole."""
    for number in range(count):
        chrom, start = str(random.choice(["chr1", "chr2"])), int(random.integers(1, 12_000))
        bases = start + np.arange(random.choice([30, 50, 51, 70, 99, 100, 200]))
        bases[random.integers(1, 120) :] += 300
        flags = [(99, 147), (163, 83)][random.integers(2)]
        mates = [bases[: random.choice([25, 50])], bases[-50:]]
        for own, other, flag in zip(mates, mates[::-1], flags, strict=True):
            blocks = np.split(own, np.flatnonzero(np.diff(own) > 1) + 1)
            cigar = "300N".join(f"{len(block)}M" for block in blocks)
            yield Read(chrom, own[0], cigar, flag, mate=(chrom, other[0]), name=f"pair{number}")


ODD_PAIRS = [
    Read("chr1", 20, flag=73, mate=("chr1", 20), name="mate unmapped"),
    Read("chr1", 20, flag=137, mate=("chr1", 20), name="first mate unmapped"),
    Read("chr1", 20, flag=97, mate=("chr2", 30), name="mate elsewhere"),
    Read("chr1", 20, flag=0, mate=("chr1", 30), name="not paired"),
    *(Read("chr1", 20, flag=flag, mate=("chr1", 20), name="one strand") for flag in (65, 129)),
]


@pytest.mark.parametrize(
    "options",
    [
        {"strandedness": "unstranded", "whole_span": True},
        {"strandedness": "forward", "multimappers": True, "secondary": True},
        {"strandedness": "reverse", "duplicates": False, "min_mapq": 5},
    ],
    ids=str,
)
def test_the_bases(study, tmp_path, options):
    reads = [*study.reads["a"], *random_pairs(np.random.default_rng(0), 1000)]
    # Mates on one strand disagree about their fragment's.
    reads += ODD_PAIRS if options["strandedness"] == "unstranded" else ODD_PAIRS[:-2]
    bam, cube = write_bam(tmp_path / "a.bam", reads), tmp_path / "cube.zarr"
    files = bam, study.bams["b"], study.bams["c"]
    isoshift.count(sheet(a=f"{files[0]};{files[1]}", b=files[2]), study.gtf, cube, **options)
    parts, bases = stored_parts(cube)
    first, second, third = (brute_bases(path, parts, **options) for path in files)
    np.testing.assert_array_equal(bases, [np.add(first, second), third])


def test_cram_keeps_the_mates(study, tmp_path):
    bam = write_bam(tmp_path / "a.bam", random_pairs(np.random.default_rng(0), 100))
    cram = str(tmp_path / "a.cram")
    pysam.view("-C", "--output-fmt-option=no_ref=1", "-o", cram, str(bam), catch_stdout=False)
    isoshift.count(sheet(a=cram), study.gtf, tmp_path / "cube.zarr")
    parts, bases = stored_parts(tmp_path / "cube.zarr")
    assert bases[0].tolist() == brute_bases(bam, parts)


def test_bases_past_32_bits(tmp_path):
    gtf = write_gtf(tmp_path / "g.gtf", exon_table(("g", "1", "+", [(1, 1), (3 * 10**7 + 2,) * 2])))
    with pysam.AlignmentFile(tmp_path / "a.bam", "wb", None, ["1"], [10**8]) as file:
        line = "read\t0\t1\t2\t60\t10000000M\t*\t0\t0\t*\t*"
        for _ in range(500):
            file.write(pysam.AlignedSegment.fromstring(line, file.header))
    isoshift.count(sheet(a=tmp_path / "a.bam"), gtf, tmp_path / "cube.zarr")
    assert stored_parts(tmp_path / "cube.zarr")[1][0, :3].tolist() == [0, 5 * 10**9, 0]


def test_reading_by_genes_and_with_xarray(study, tmp_path):
    cube = tmp_path / "cube.zarr"
    isoshift.count(sheet(**study.bams), study.gtf, cube)
    assert open_cube(cube).has_parts
    parts, bases = read_parts(cube, 0, 10**6)
    for start, stop in pairwise([0, 0, 1, 2, 50, 51, 200, 10**6, 10**7]):
        own = parts["window"].between(start, stop - 1)
        some, their_bases = read_parts(cube, start, stop)
        pd.testing.assert_frame_equal(some, parts[own].reset_index(drop=True))
        np.testing.assert_array_equal(their_bases, bases[:, own])
    shown = xarray.open_zarr(cube, group="parts")["bases"]
    np.testing.assert_array_equal(shown.sel(sample="b"), bases[1])
    for name in parts:
        np.testing.assert_array_equal(shown[name], parts[name])


def test_too_many_parts(study, tmp_path, monkeypatch):
    monkeypatch.setattr(cutting, "MAX_PARTS", 50)
    with pytest.raises(IsoshiftError, match=r"over 50 parts.*--flank"):
        isoshift.count(sheet(**study.bams), study.gtf, tmp_path / "cube.zarr")
