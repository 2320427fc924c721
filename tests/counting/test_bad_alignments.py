import gzip

import pytest

import isoshift
from isoshift import IsoshiftError
from tests.counting.studies import (
    CONTIGS,
    Read,
    exon_table,
    sheet,
    stored_junctions,
    write_bam,
    write_gtf,
)

pytestmark = pytest.mark.usefixtures("client")

EARLY = {
    "no such file": lambda path, good: None,
    "empty file": lambda path, good: path.write_bytes(b""),
    "truncated": lambda path, good: path.write_bytes(good.read_bytes()[:-100]),
    "not BAM, CRAM or SAM": lambda path, good: path.write_bytes(gzip.compress(b"@read\nACGT\n")),
    "a header and no reads": lambda path, good: write_bam(path, []),
    "no contig in common": lambda path, good: write_bam(path, [Read("x", 1)], {"x": 99}),
    "transcriptome": lambda path, good: write_bam(path, [Read("t1.2", 1)], {"t1.2": 99}),
    "same genome build": lambda path, good: write_bam(path, [Read("2", 1)], {"2": 9000}),
    "one genome build": lambda path, good: write_bam(
        path, [Read("chr1", 1)], CONTIGS | {"chr1": 30_001}
    ),
}


@pytest.mark.parametrize("cause", EARLY)
def test_refused_before_any_work(study, tmp_path, cause):
    EARLY[cause](tmp_path / "bad.bam", study.bams["b"])
    with pytest.raises(IsoshiftError, match=rf"bad\.bam: .*{cause}"):
        isoshift.count(sheet(a=study.bams["a"], b=tmp_path / "bad.bam"), study.gtf, tmp_path / "c")
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize(
    ("read", "message"),
    [
        (Read("chr1", 50, hits=3), r"a\.bam: no usable reads \(1 multimapping\)"),
        (Read("chr1", 29_000), "none of any sample lies in one of its genes"),
    ],
)
def test_no_usable_reads(study, tmp_path, read, message):
    with pytest.raises(IsoshiftError, match=message):
        isoshift.count(sheet(a=write_bam(tmp_path / "a.bam", [read])), study.gtf, tmp_path / "c")


def test_an_annotation_of_another_build_is_told_by_its_splice_sites(tmp_path):
    exons = [(start, start + 99) for start in range(5001, 12_000, 1000)]
    reads = [Read("chr1", end - 24, "25M900N25M") for _, end in exons[:-1]] * 5
    samples = sheet(a=write_bam(tmp_path / "a.bam", reads))

    def count(exons):
        gtf = write_gtf(tmp_path / "genes.gtf", exon_table(("g", "chr1", "+", exons)))
        return isoshift.count(samples, gtf, tmp_path / "cube.zarr")["counted"].values.item()

    with pytest.raises(IsoshiftError, match=r"genes\.gtf: .* 0 of the 6 .* another genome build"):
        count([(start + 170, end + 170) for start, end in exons])
    # A poor annotation of the right build will do.
    assert count(exons) == count([exons[0], exons[-1]]) == count([(5001, 11_100)]) == 30


@pytest.mark.parametrize("others", ["firm", "weak", "unspliced"])
def test_one_noisy_locus_is_no_sign_of_another_build(tmp_path, others):
    genes = [[(start, start + 199), (start + 500, start + 699)] for start in range(1, 24_000, 2000)]
    noise = [Read("chr1", 10, f"20M{length}N20M") for length in range(30, 330)] * 5
    cigar = "50M" if others == "unspliced" else "25M300N25M"
    reads = [Read("chr1", exons[0][1] - 24, cigar) for exons in genes[1:]]
    reads *= 5 if others == "firm" else 1
    samples = sheet(a=write_bam(tmp_path / "a.bam", noise + reads))

    def count(shift):
        moved = [[(start + shift, end + shift) for start, end in exons] for exons in genes]
        table = exon_table(*((f"g{n}", "chr1", "+", exons) for n, exons in enumerate(moved)))
        return isoshift.count(
            samples, write_gtf(tmp_path / "g.gtf", table), tmp_path / "c", flank=50
        )

    assert count(0)["counted"].values.item() == len(noise + reads)
    if others == "firm":
        with pytest.raises(IsoshiftError, match="another genome build"):
            count(7)


def test_a_gene_past_the_end_of_a_circular_contig_is_counted(tmp_path):
    around = [(29_501, 29_600), (29_801, 30_050), (30_201, 30_300), (30_501, 30_600)]
    genes = exon_table(("around", "chr1", "+", around), ("next", "chr2", "+", [(1, 900)]))
    # This junction lies where the gene's last intron would, if it ran on into the next contig.
    reads = [Read("chr1", 29_576, "25M200N25M"), Read("chr2", 276, "25M200N25M")]
    samples = sheet(a=write_bam(tmp_path / "a.bam", reads))
    isoshift.count(samples, write_gtf(tmp_path / "genes.gtf", genes), tmp_path / "c")
    assert list(stored_junctions(tmp_path / "c").values()) == [1, 1]


def test_real_reads_of_one_build_against_the_genes_of_the_next(real_data, tmp_path):
    samples = real_data / "usage/encode_abi1/samples.tsv"
    with pytest.raises(IsoshiftError, match="genome build"):
        isoshift.count(samples, real_data / "annotation/gencode_v43.chr10.gtf.gz", tmp_path / "c")


def test_another_folder_is_not_overwritten(study, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(IsoshiftError, match="not an isoshift cube"):
        isoshift.count(sheet(**study.bams), study.gtf, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
