import gzip
import logging
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift import IsoshiftError
from isoshift.counting import importing
from isoshift.counting.exon_bins import flatten
from isoshift.cube.store import open_cube, read_counts
from tests.inputs import other_tools as tools
from tests.inputs.other_tools import GTF, JUNCTIONS, SAMPLES, TRANSCRIPTS, lines

TX2GENE = lines((name, gene) for gene, name, _ in TRANSCRIPTS)
PLACE = ["chrom", "start", "end", "strand"]
MOVED_SITE = "longExonStart_0base longExonEnd shortES shortEE flankingES flankingEE"


@pytest.fixture
def imported(tmp_path, caplog):
    """The cube as a table: a row a feature, with a column a sample after its labels."""
    caplog.set_level(logging.INFO, "isoshift")

    def save(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if ".gz" in name else content)
        return tmp_path / name

    def run(tables, **sources):
        sources = {name: save(name, text) for name, text in sources.items()}
        out = tmp_path / "cube.zarr"
        isoshift.import_([save(*table) for table in tables.items()], out, **sources)
        cube = open_cube(out)
        table = cube.windows.astype(object).set_index(["gene_id", "feature_id"])
        counts = read_counts(out, 0, len(table)).T
        return table[["gene_name", *PLACE]].join(
            pd.DataFrame(counts, table.index, cube.samples["sample"].tolist())
        )

    return run


def counts_of(table):
    return dict(zip(table.index, table.iloc[:, 5:].values.tolist(), strict=True))


@pytest.mark.parametrize(
    "tables",
    [
        tools.star(),
        tools.star("{}SJ.out.tab"),
        tools.star("{}/SJ.out.tab.gz"),
        {name: "A title\r\n" + text.replace("\t", ";") for name, text in tools.star().items()},
        tools.regtools(),
        tools.regtools("??"),
        tools.junc(),
        tools.jcounts(),
    ],
)
def test_junctions_in_their_genes(imported, tables):
    table = imported(tables, annotation=GTF)
    assert list(table)[5:] == SAMPLES
    expected = {(gene, f"1:{a}-{b}"): list(reads) for gene, a, b, _, reads in JUNCTIONS}
    assert counts_of(table) == expected
    assert table.loc["G1"].iloc[0, :5].tolist() == ["nG1", "1", 23101, 24000, "-"]


def test_the_union_of_junctions_against_brute_force(imported, monkeypatch, caplog):
    monkeypatch.setattr(importing, "CELLS_A_BLOCK", 40)
    random, tables, expected = np.random.default_rng(1), {}, Counter()
    for sample in "abcde":
        rows = []
        for contig, start, end, reads in random.integers([8, 1, 60, 1], [12, 60, 120, 9], (25, 4)):
            strand = random.choice([".", "+-"[contig % 2]])
            rows.append((contig, start - 1, end, ".", reads, strand))
            expected[f"{contig}:{start}-{end}", sample] += reads
        tables[f"{sample}.junc"] = lines(rows + rows[:3])
        for contig, start, end, _, reads, _ in rows[:3]:
            expected[f"{contig}:{start + 1}-{end}", sample] += reads
    table = imported(tables)
    found = table.iloc[:, 5:].droplevel("gene_id").stack()
    assert found[found > 0].to_dict() == expected
    sites = {
        name: {(name.split(":")[0], site) for site in name.split(":")[1].split("-")}
        for name, _ in expected
    }
    for _ in sites:
        for own in sites.values():
            own.update(*(other for other in sites.values() if own & other))
    clusters = table.reset_index().groupby("gene_id")["feature_id"].agg(frozenset)
    assert set(clusters) == {frozenset(n for n in sites if sites[n] == s) for s in sites.values()}
    assert "give --annotation" in caplog.text


def test_junctions_outside_genes_are_accounted_for(imported, caplog):
    known = "1 1201 6000 1 1 1 60 0 30\n"
    others = "1 1201 6000 2 2 0 10 0 30\n1 9001 9900 1 1 0 20 0 30\nX 50 90 0 0 0 10 0 30\n"
    table = imported(
        {"a.SJ.out.tab": known + others + "1 1201 7000 1 1 1 0 5 30\n"}, annotation=GTF
    )
    assert counts_of(table) == {("HOST", "1:1201-6000"): [60]}
    assert "3 of 4 junctions, with 40.0% of the reads, are in no gene" in caplog.text
    assert "1 junctions have no unique read" in caplog.text


@pytest.mark.parametrize("tables", [tools.leafcutter(), tools.leafcutter(["chrom"], "{}/9999")])
def test_leafcutter(imported, tables):
    table = imported(tables, annotation=GTF)
    assert list(table)[5:] == SAMPLES
    row = table.loc["clu_2_-", "chr1:22201-23000"]
    assert row.tolist() == ["nG1", "1", 22201, 23000, "-", *tools.READS["G1"][0]]
    assert table.loc["clu_1_+", "gene_name"].tolist() == ["nNESTED"] * 3


def test_rmats_events_of_every_kind(imported, caplog):
    flanks = " upstreamES upstreamEE downstreamES downstreamEE"
    kinds = {
        "SE": ("exonStart_0base exonEnd" + flanks, "+", 30, 40, 10, 20, 50, 60),
        "RI": ("riExonStart_0base riExonEnd" + flanks, "+", 10, 60, 10, 20, 50, 60),
        "MXE": ("1stExonStart_0base 1stExonEnd 2ndExonStart_0base 2ndExonEnd", "+", 25, 30, 35, 40),
        "A5SS": (MOVED_SITE, "-", 45, 60, 50, 60, 10, 20),
        "A3SS": (MOVED_SITE, "-", 10, 24, 10, 20, 50, 60),
    }
    tables = {
        f"{n}.txt": tools.rmats_table(
            names, [(7, '"g"', '"N"', "c", *place, 7, f"{n},2", "3,4", "", "")]
        )
        for n, (names, *place) in enumerate(kinds.values())
    }
    table = imported(tables).loc["g"]
    assert list(table)[5:] == ["SAMPLE_1_1", "SAMPLE_1_2"]
    assert "SAMPLE_1_1, SAMPLE_1_2" in caplog.text
    spans = [(31, 40), (21, 50), (26, 40), (46, 50), (21, 24)]
    for n, (kind, span) in enumerate(zip(kinds, spans, strict=True)):
        assert table.loc[f"{kind}_7_inclusion"].tolist() == ["N", "c", *span, kinds[kind][1], n, 2]
        assert table.loc[f"{kind}_7_skipping"].tolist()[5:] == [3, 4]


@pytest.mark.parametrize(
    ("tables", "sources"),
    [
        (tools.salmon(), {"gene_map": TX2GENE}),
        (tools.salmon(), {"annotation": GTF}),
        (tools.kallisto(), {"gene_map": "TXNAME,GENEID\n" + TX2GENE.replace("\t", ",")}),
        (tools.rsem(), {}),
        (tools.matrix(), {"gene_map": lines(each[:2] for each in TRANSCRIPTS)}),
        (tools.matrix([]), {"gene_map": "Genes, v2\ntranscript_id\tgene_id\n" + TX2GENE}),
        (
            tools.matrix(["tx"]),
            {
                "gene_map": "V1 V2\n"
                + lines((n + 1, t, g) for n, (g, t, _) in enumerate(TRANSCRIPTS)).replace("\t", " ")
            },
        ),
    ],
)
def test_transcripts(imported, tables, sources):
    table = imported(tables, **sources)
    assert list(table)[5:] == SAMPLES
    assert counts_of(table) == {(gene, name): list(reads) for gene, name, reads in TRANSCRIPTS}


def test_gencode_headers_versions_and_unmapped_transcripts(imported, caplog):
    text = "Name\tTPM\tNumReads\nENST01.2|ENSG01.5|-|x|\t9\t4.6\nENST02.1|ENSG01.5|-|y|\t9\t3\n"
    table = imported({"s/quant.sf": text}, gene_map="ENST01.1\tg\nENST03.1\tg\n")
    assert list(table)[5:] == ["s"]
    assert counts_of(table) == {("g", "ENST01.2"): [5]}
    assert "1 of 2 transcripts, such as ENST02.1, have no gene" in caplog.text


@pytest.mark.parametrize(
    ("text", "samples", "name"),
    [
        ("g:001 5 6\ng:002 7 8\n__no_feature 1 1\n", ["x_1", "x_2"], "g"),
        ("g:001 N 1 5 6\ng:002 N 2 7 8\n__no_feature   1 1\n", ["x_1", "x_2"], "N"),
        ("   d/a.bam d/b.bam\ng:001 N 1 5 6\ng:002 N 2 7 8\n__ambiguous   1 1\n", ["a", "b"], "N"),
        ("a b\ng:001 5 6\ng:002 7 8\n", ["a", "b"], "g"),
        ("g:001 N 5\ng:002 N 7\n", ["x"], "N"),
        ("g:A000 12\ng:001 5\ng:002 7\n_empty NA\n", ["x"], "g"),
    ],
)
def test_variants_of_htseq(imported, text, samples, name):
    table = imported({"x.txt": text.replace(" ", "\t")})
    assert list(table)[5:] == samples
    width = len(samples)
    assert counts_of(table) == {("g", "001"): [5, 6][:width], ("g", "002"): [7, 8][:width]}
    assert set(table["gene_name"]) == {name}


@pytest.mark.parametrize(
    "text",
    [
        "spliceName chrom strand start end CT\ng:J003 c + 20 50 9\n",
        "featureID featurType chrom start end strand geneID binID readCount\n"
        "g:A000 aggregate_gene c 1 90 + g 000 30\ng:J003 splice_site c 21 50 + g 003 9\n",
    ],
)
def test_qorts_files_with_a_header(imported, text):
    table = imported({"s/QC.spliceJunctionCounts.knownSplices.txt.gz": text.replace(" ", "\t")})
    assert table.reset_index().values.tolist() == [["g", "J003", "g", "c", 21, 50, "+", 9]]
    assert list(table)[5:] == ["s"]


@pytest.mark.parametrize(
    ("command", "bam"),
    [("", "a.bam"), ('# Command:"--extraAttributes" "gene_id,exon_number"\n', "a")],
)
def test_extra_attributes_of_feature_counts(imported, command, bam):
    text = f"Geneid Chr Start End Strand Length gene_id exon_number {bam}\ne1 c 1 9 + 9 007 1 5\n"
    table = imported({"x.txt": command + text.replace(" ", "\t")})
    assert counts_of(table) == {("007", "c:1-9"): [5]}


def test_bins_from_an_ordinary_annotation(imported, caplog):
    exons = [("a", 10, 30), ("b", 21, 40), ("b", 61, 70), ("c", 101, 110), ("c", 121, 130)]
    gtf = lines(
        ("1", "x", "exon", start, end, ".", "-", ".", f'gene_id "{gene}"; gene_name "N{gene}";')
        for gene, start, end in exons
    )
    ids = ["b+a:001", "b+a:002", "b+a:003", "b+a:004", "c:001"]
    table = imported({"s.txt": lines((name, 5) for name in ids)}, annotation=gtf)
    found = table.loc["b+a"].sort_index()
    assert found[["start", "end"]].values.tolist() == [[10, 20], [21, 30], [31, 40], [61, 70]]
    assert set(found["gene_name"]) == {"Nb+Na"}
    assert table.loc["c", "001"].tolist() == ["Nc", "", 0, 0, "", 5]
    assert "1 of 2 genes, such as c, have other bins" in caplog.text


@pytest.mark.parametrize(
    ("attributes", "ids"),
    [
        (
            'transcripts "t"; exonic_part_number "00{}"; gene_id "a+b"',
            ['"b+a":"001"', '"b+a":"002"'],
        ),
        ("gene_id b+a; tx_set t; num 00{}; gene_set a", ["b+a:E001", "b+a:E002", "b+a:J003"]),
    ],
)
def test_bins_from_a_flattened_annotation(imported, attributes, ids):
    bins = [
        ("aggregate_gene", 1, 90),
        ("exonic_part", 1, 20),
        ("exonic_part", 51, 90),
        ("splice_site", 21, 50),
    ]
    flat = lines(
        ("c", "x", *own, ".", "+", ".", attributes.format(n)) for n, own in enumerate(bins)
    )
    table = imported({"s.txt": lines((name, 5) for name in ids)}, annotation=flat).sort_index()
    assert table[PLACE].values.tolist() == [["c", *own[1:], "+"] for own in bins[1:]][: len(ids)]


def test_flattening_against_brute_force():
    random = np.random.default_rng(2)
    start, gene = random.integers(1, 400, 60), random.integers(0, 6, 60)
    exons = pd.DataFrame({"gene_id": gene.astype(str), "chrom": "c", "start": start})
    exons = exons.assign(
        end=start + random.integers(0, 25, 60), strand=np.where(gene % 2, "+", "-")
    )
    bases = {}
    for exon in exons.itertuples():
        for base in range(exon.start, exon.end + 1):
            bases.setdefault((exon.strand, base), []).append(exon)
    expected = []
    for (strand, base), over in sorted(bases.items()):
        if len({exon.gene_id for exon in over}) == 1:
            if bases.get((strand, base - 1)) != over:
                expected.append([over[0].gene_id, base, base])
            expected[-1][2] = base
    found = flatten(exons).sort_values(["gene_id", "number"])
    assert found[["gene_id", "start", "end"]].values.tolist() == sorted(expected)


SHIFTED = {
    "a.junc": lines(("1", a + 10, b + 10, ".", 9, strand) for _, a, b, strand, _ in JUNCTIONS)
}
OF_GENES = {"q.sf": "Name\tNumReads\nHOST\t5\nG1\t7\n"}
(SKIPPED_EXONS,) = tools.rmats().values()


@pytest.mark.parametrize(
    ("tables", "sources", "message"),
    [
        (tools.star(), {"annotation": GTF.replace("1\tx", "2L\tx")}, "no contig in common"),
        (SHIFTED, {"annotation": GTF}, "same genome build"),
        (tools.regtools("-+"), {"annotation": GTF}, "opposite strand"),
        (tools.star() | tools.junc(), {}, "sample 'A1' is in"),
        (tools.star() | tools.rmats(), {}, "counts rMATS events, but"),
        (tools.star(), {"gene_map": TX2GENE}, "--gene-map is for transcripts"),
        ({"a.junc": "1 five 9 . 3 +\n1 5 19 . 2 +\n"}, {}, "line 1: 'five'"),
        ({"a.gtf": GTF.replace("exon", "transcript", 1)}, {}, "has 9 columns and no header"),
        ({"a.junc": "1 5 9 . x +\n1 5 19 . 2 +\n"}, {}, "line 1: 'x'"),
        ({"a.bed": "1 5 90 t 0 + 5 90 0 3 1,2,3 0,9,82\n"}, {}, "not a junction's two anchors"),
        ({"JC.txt": SKIPPED_EXONS, "JCEC.txt": SKIPPED_EXONS}, {}, "either the JC or the JCEC"),
        ({"SE.txt": SKIPPED_EXONS.replace("\t99", ",1\t99", 1)}, {}, "line 2: .* not 3 counts"),
        (tools.salmon(), {}, "add --gene-map or --annotation"),
        (tools.salmon(), {"gene_map": "t\tg\n"}, "has none of the transcripts"),
        (OF_GENES, {"gene_map": TX2GENE}, "'HOST' are its genes"),
        (OF_GENES, {"annotation": GTF}, "'HOST' are its genes"),
        ({"a": "gene_id\ttranscript_id(s)\texpected_count\ng\tt\t1\n"}, {}, "isoforms.results"),
        ({"x.isoform.TMM.EXPR.matrix": "\ta\nt\t1.5\n"}, {}, "holds TMM values"),
        ({"x.txt": "\ta\nt\t999000.25\nu\t999.75\n"}, {}, "these are TPM"),
        ({"x.txt": "g\t1\t2\nh\t3\t4\n__no_feature\t1\t1\n"}, {}, "whole genes"),
        ({"x.summary": "Status\ta\nAssigned\t1\nUnassigned_Unmapped\t0\n"}, {}, "summary"),
        ({"x.txt": "Run,Age,Sex\nA1,6,f\n"}, {}, "has 3 columns, beginning 'Run', 'Age', 'Sex'"),
        ({"x.txt": "g:001\t1\n"}, {"annotation": GTF}, "none of the table's genes"),
    ],
)
def test_refusals(imported, tmp_path, tables, sources, message):
    with pytest.raises(IsoshiftError, match=message):
        imported(tables, **sources)
    assert not (tmp_path / "cube.zarr").exists()


@pytest.mark.parametrize(
    "tables", [tools.star(), tools.leafcutter(), tools.rmats(), tools.salmon()]
)
def test_a_switch_is_called_though_a_nested_gene_changes(imported, tmp_path, tables):
    samples = list(imported(tables, annotation=GTF))[5:]
    sheet = pd.DataFrame({"sample": samples, "group": list("AAABBB")})
    isoshift.test(tmp_path / "cube.zarr", sheet, tmp_path / "out", workers=1, models="scan")
    genes = pd.read_csv(tmp_path / "out/genes.tsv", sep="\t")
    assert genes["q_value"].notna().all()
    assert genes.loc[genes["q_value"] < 0.05, "gene_name"].tolist() == ["nHOST"]


@pytest.mark.parametrize("tables", [tools.star(), tools.leafcutter(), tools.rmats()])
def test_rows_of_nested_genes_keep_their_places(imported, tables):
    table = imported(tables, annotation=GTF)
    assert {"nHOST", "nNESTED"} <= set(table["gene_name"]) and (table["start"] > 0).all()


@pytest.mark.parametrize(
    ("tables", "expected"),
    [
        (tools.star(), "junctions"),
        (tools.leafcutter(), "junctions"),
        (tools.rmats(), "events"),
        (tools.rsem(), "transcripts"),
        ({"a.txt": "g:E001\t5\ng:J002\t7\n"}, "parts"),
        ({"a.csv": "gene_id,feature_id,chrom,start,end,a\ng,x,1,5,9,3\n"}, "parts"),
        ({"a.csv": "gene_id,feature_id,a\ng,exon1_win1,3\n"}, "windows"),
        ({"a.csv": "gene_id,feature_id,a\ng,x,3\n"}, "features"),
    ],
)
def test_the_cube_says_what_its_rows_are(imported, tmp_path, tables, expected):
    imported(tables)
    assert open_cube(tmp_path / "cube.zarr").rows_are == expected


def test_real_rmats_and_transcript_tables(real_data, tmp_path):
    cube = isoshift.import_(real_data / "usage/mouse_rtpcr/SE.MATS.JCEC.txt.gz", tmp_path / "a")
    skipping = cube["counts"].sel(window="Dync1i2:SE_10012_skipping")
    assert skipping.values.tolist() == [60, 125, 47, 111, 121, 129]
    (table,) = (real_data / "usage/geuvadis_transcripts").glob("TrQuant*")
    assert isoshift.import_(table, tmp_path / "b").sizes["sample"] == 91


def test_one_noisy_locus_is_no_other_genome_build(imported):
    _, first, _, strand, _ = JUNCTIONS[0]
    noise = [("1", first + 5 + step, first + 300 + step, ".", 900, strand) for step in range(300)]
    sound = [("1", start - 1, end, ".", 9, strand) for _, start, end, strand, _ in JUNCTIONS]
    assert len(imported({"a.junc": lines(noise + sound)}, annotation=GTF)) > 300
