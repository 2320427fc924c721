import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import isoshift
from isoshift.counting.layout import make_windows
from tests.counting.studies import CONTIGS, exon_table, random_exons


def bounds(windows):
    return {row.feature_id: (row.start, row.end) for row in windows.itertuples()}


def test_labels_follow_the_strand():
    exons = exon_table(("g", "1", "-", [(101, 110), (121, 125)]), ("g", "1", "-", [(126, 130)]))
    assert list(bounds(make_windows(exons, 2, 20)).items()) == [
        ("upstream_win1", (141, 150)),
        ("upstream_win2", (131, 140)),
        ("exon1_win1", (126, 130)),
        ("exon1_win2", (121, 125)),
        ("intron1_win1", (116, 120)),
        ("intron1_win2", (111, 115)),
        ("exon2_win1", (106, 110)),
        ("exon2_win2", (101, 105)),
        ("downstream_win1", (91, 100)),
        ("downstream_win2", (81, 90)),
    ]


def test_contig_ends_and_short_regions():
    windows = make_windows(exon_table(("g", "1", ".", [(1, 2)])), contig_lengths={"1": 600})
    assert bounds(windows) == {
        "exon1_win1": (1, 1),
        "exon1_win2": (2, 2),
        "downstream_win1": (3, 502),
        "downstream_win2": (503, 600),
    }


@settings(max_examples=8)
@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([0, 2, 1500]), st.booleans())
def test_windows_tile_genes_and_mask_by_brute_force(seed, pieces, flank, stranded):
    exons = random_exons(np.random.default_rng(seed))
    windows = make_windows(exons, pieces, flank, CONTIGS, stranded)
    shuffled = make_windows(exons.sample(frac=1, random_state=0), pieces, flank, CONTIGS, stranded)
    pd.testing.assert_frame_equal(windows, shuffled)
    for gene, own in windows.groupby("gene_id", observed=True):
        mine, others = exons[exons["gene_id"] == gene], exons[exons["gene_id"] != gene]
        chrom, strand = mine.iloc[0][["chrom", "strand"]]
        own = own[:: -1 if strand == "-" else 1]
        assert (abs(np.diff(own.index)) == 1).all()
        assert _bases(own) == list(
            range(
                max(1, mine["start"].min() - flank),
                min(CONTIGS[chrom], mine["end"].max() + flank) + 1,
            )
        )
        assert set(_bases(own[own["kind"] == "exon"])) == set(_bases(mine))
        opposite = {"+": "-", "-": "+"}.get(strand) if stranded else None
        foreign = set(_bases(others[(others["chrom"] == chrom) & (others["strand"] != opposite)]))
        for row in own.itertuples():
            assert row.masked != foreign.isdisjoint(range(row.start, row.end + 1))


def _bases(rows):
    return [base for row in rows.itertuples() for base in range(row.start, row.end + 1)]


def test_a_gene_with_too_many_windows_is_refused():
    exons = exon_table(("g", "1", "+", [(start, start + 5) for start in range(1, 80_000, 20)]))
    with pytest.raises(isoshift.IsoshiftError, match=r"gene g has .* over the limit"):
        make_windows(exons)


def test_bed_file(study, tmp_path, command):
    out = tmp_path / "windows.bed"
    command("windows", "--annotation", study.gtf, "--out", out)
    assert out.read_text().splitlines()[0] == "chr1\t1090\t1590\tfirst:upstream_win1\t0\t-"
    assert len(isoshift.windows(study.gtf, out, flank=0)) == len(out.read_text().splitlines())
    with pytest.raises(isoshift.IsoshiftError, match="not a file of windows"):
        isoshift.windows(study.gtf, study.gtf)


def test_armc10_agrees_with_the_paper(real_data):
    windows = isoshift.windows(real_data / "annotation/ensembl_GRCh37.87.chr7.gtf.gz")
    ours = windows[windows["gene_name"] == "ARMC10"]
    paper = pd.read_csv(real_data / "usage/geuvadis_armc10/counts.tsv", sep="\t")
    assert list(ours["feature_id"]) == list(paper["feature_id"])
    assert abs(ours[["start", "end"]].to_numpy() - paper[["start", "end"]].to_numpy()).max() <= 2
