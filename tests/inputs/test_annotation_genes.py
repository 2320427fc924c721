"""Which genes an annotation has, and that the log accounts for the rest."""

import gzip
import random
import re
from itertools import combinations

import pandas as pd
import pytest

import isoshift
from isoshift.inputs import annotation_lines
from isoshift.inputs.annotation import read_annotation
from tests.inputs.test_annotation import line

A, B = [(100, 200), (300, 400), (500, 600)], [(1100, 1200), (1300, 1400)]


def transcript(gene, name, exons, more="", kind="exon", **place):
    ids = f'gene_id "{gene}"; ' * bool(gene) + f'transcript_id "{name}"; {more}'
    return "".join(line(kind, ids, start, end, **place) for start, end in exons)


@pytest.fixture(params=[200, 2**22], ids=["small blocks", "one block"])
def read(tmp_path, monkeypatch, request):
    monkeypatch.setattr(annotation_lines, "BLOCK_BYTES", request.param)

    def run(*texts):
        (tmp_path / "genes").write_text("".join(texts))
        return read_annotation(tmp_path / "genes")

    return run


def bounds(exons, by="gene_id"):
    return {
        key: sorted(zip(own["start"], own["end"], strict=True)) for key, own in exons.groupby(by)
    }


def members(exons):
    return exons.groupby("gene_id")["transcript_id"].agg(set).to_dict()


@pytest.mark.parametrize("utr", ["5'-UTR", "3UTR", "five_prime_UTR", "UTR", "3'UTR", "UTR5"])
def test_each_transcript_without_exon_lines_uses_its_parts(read, caplog, utr):
    exons = read(
        transcript("g", "t", A),
        transcript("g", "t", [(50, 150)], kind="CDS"),
        transcript("g", "u", [(100, 149)], kind=utr),
        transcript("g", "u", [(150, 152)], kind="start_codon"),
        transcript("g", "u", [(150, 200), (500, 597)], kind="CDS"),
        transcript("g", "u", [(598, 600)], kind="stop_codon"),
    )
    assert bounds(exons, "transcript_id") == {"t": A, "u": A[::2]}
    assert "1 transcripts have no exon lines, such as u" in caplog.text


def test_yeast_and_bacterial_genes(read):
    exons = read(
        line("chromosome", "ID=1", 1, 9000),
        line("gene", "ID=old;Parent=1", 100, 600),
        line("mRNA", "ID=old_mRNA;Parent=old", 100, 600),
        *(line("CDS", "Parent=old", *exon) for exon in A),
        line("gene", "ID=new;Parent=1", 1000, 1500),
        *(line("mRNA", f"ID={name};Parent=new", 1000, 1500) for name in "ab"),
        *(line("CDS", "Parent=a,b", *exon) for exon in B),
        line("tRNA_gene", "ID=rna", 2000, 2070),
        line("noncoding_exon", "Parent=rna", 2000, 2070),
        line("CDS", "ID=P_1;gene=tnpA;locus_tag=P_1", 3000, 3300),
        line("CDS", "ID=P_2;gene=tnpA;locus_tag=P_2", 3297, 3600),
        line("CDS", "ID=1_3", 4000, 4300),
        line("CDS", "ID=1_4;Parent=1", 4297, 4600),
        line("tRNA", "ID=P_5", 5000, 5070),
    )
    assert bounds(exons) == {
        "old": A,
        "new": sorted(B * 2),
        "rna": [(2000, 2070)],
        "P_1": [(3000, 3300)],
        "P_2": [(3297, 3600)],
        "1_3": [(4000, 4300)],
        "1_4": [(4297, 4600)],
        "P_5": [(5000, 5070)],
    }


def test_gene_lines_without_children(read, caplog):
    exons = read(
        line("gene", "ID=locus", 1, 2000),
        line("gene", "ID=g", 100, 600),
        *(line("exon", "Parent=g", *exon) for exon in A),
        line("pseudogene", "ID=p;Name=P", 210, 290),
        line("gene", "ID=backwards", 9000, 10),
        line("gene", "ID=lost_its_mrna;Name=L", 1100, 1400),
        *(line("exon", "Parent=t", *exon) for exon in B),
    )
    assert bounds(exons) == {"g": A, "p": [(210, 290)], "lost_its_mrna": B}
    assert set(exons["gene_name"]) == {"g", "P", "L"}
    assert re.search("1 genes .* locus; they are left out, as they lie over", caplog.text)
    assert re.search("1 genes .* backwards; they are left out, as their positions", caplog.text)


def test_an_operon_does_not_stand_for_a_missing_gene(read):
    text = line("operon", "ID=o", 100, 1400)
    for name, own in (("a", A), ("b", B)):
        text += line("mRNA", f"ID={name};Parent=o", own[0][0], own[-1][1])
        text += "".join(line("exon", f"Parent={name}", *exon) for exon in own)
    assert bounds(read(text)) == {"a": A, "b": B}


def test_a_table_browser_export(read, caplog):
    exons = read(
        transcript("NM_2", "NM_2", A),
        transcript("NM_1", "NM_1", A[::2]),
        transcript("NM_1", "NM_1_dup1", B),
        transcript("NR_3", "NR_3", [(480, 650)]),
        transcript("NR_4", "NR_4", [(220, 280)]),
        transcript("NR_5", "NR_5", A, strand="-"),
        transcript("named", "t", [(5000, 5100)]),
    )
    assert members(exons) == {
        "NM_1": {"NM_1", "NM_2", "NR_3"},
        "NM_1_dup1": {"NM_1_dup1"},
        "NR_4": {"NR_4"},
        "NR_5": {"NR_5"},
        "named": {"t"},
    }
    assert "no gene is named for 6 transcripts" in caplog.text


def test_genes_named_as_their_only_transcripts_stay_apart(read):
    exons = read(transcript("a", "a", [(100, 900)]), transcript("b", "b", [(200, 800)]))
    assert members(exons) == {"a": {"a"}, "b": {"b"}}


@pytest.mark.parametrize("seed", range(4))
def test_unnamed_transcripts_are_joined_as_by_brute_force(read, seed):
    draw, texts, sites = random.Random(seed), [], {}
    for name in (f"t{number}" for number in range(25)):
        cuts = sorted(draw.sample(range(10, 1000, 10), draw.choice([4, 6])))
        strand = draw.choice("+-")
        texts += transcript(
            "", name, zip(cuts[::2], cuts[1::2], strict=True), strand=strand
        ).splitlines(True)
        sites[name] = {(strand, step % 2, cut) for step, cut in enumerate(cuts[1:-1])}
    genes = {name: {name} for name in sites}
    for one, other in combinations(sites, 2):
        if sites[one] & sites[other]:
            joined = genes[one] | genes[other]
            genes |= dict.fromkeys(joined, joined)
    draw.shuffle(texts)
    assert members(read(*texts)) == {min(gene): gene for gene in genes.values()}


@pytest.mark.parametrize("writer", ["stringtie", "gffcompare"])
def test_an_assembled_locus_of_two_reference_genes(read, caplog, writer):
    def assembled(name, exons, more="", gene="MSTRG.1"):
        head = transcript(gene, name, [(exons[0][0], exons[-1][1])], more, "transcript")
        return head + transcript(gene, name, exons, more if writer == "stringtie" else "")

    exons = read(
        assembled("skipping", A[::2]),
        assembled("a", A, 'gene_name "NameA"; ref_gene_id "A";'),
        assembled("b", B, 'gene_name "NameB"; ref_gene_id "B";'),
        assembled("unspliced", [(1050, 1450)]),
        assembled("bridge", A + B),
        assembled("between", [(700, 800)], 'ref_gene_id "A"; class_code "p";'),
        assembled("c", [(5000, 5100)], 'gene_name "NameC"; ref_gene_id "C";', "MSTRG.2"),
    )
    assert members(exons) == {
        "A": {"a", "skipping"},
        "B": {"b", "unspliced"},
        "between": {"between"},
        "MSTRG.2": {"c"},
    }
    assert set(exons["gene_name"]) == {"NameA", "NameB", "NameC", "between"}
    assert "1 transcripts are left out, as each would fuse separate genes" in caplog.text


def test_a_cuffmerge_locus_of_two_names(read):
    texts = [transcript("XLOC_1", n, own, f'gene_name "{n}";') for n, own in (("a", A), ("b", B))]
    assert bounds(read(*texts)) == {"a": A, "b": B}


@pytest.mark.parametrize(
    "parts", [[(9001, 10_050)], [(9001, 10_000), (1, 50)]], ids=["past the end", "at both ends"]
)
def test_a_gene_across_a_declared_origin(read, parts):
    text = line("region", "ID=1:1..10000;Is_circular=true", 1, 10_000) + line("gene", "ID=g")
    exons = read(text, *(line("CDS", "Parent=g", *part) for part in parts))
    assert bounds(exons) == {"g": [(9001, 10_000)], "g@origin": [(1, 50)]}


def test_a_gtf_shows_an_origin_by_a_gene_around_all_others(read):
    around = transcript("g", "t", [(9001, 10_000), (1, 50)])
    assert set(read(around)["gene_id"]) == {"g"}
    assert set(read(around, transcript("a", "a1", A))["gene_id"]) == {"g", "g@origin", "a"}


def test_touching_exon_lines_are_one_exon(read):
    blocks = [(1, 100), (101, 200), (201, 300)]
    exons = read(transcript("g", "long", blocks), transcript("g", "short", blocks[::2]))
    assert bounds(exons, "transcript_id") == {"long": [(1, 300)], "short": blocks[::2]}


def genes_in(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        rows = [row for text in file if len(row := text.split("\t")) == 9]
    if ".gtf" in path.name:
        return {re.search('gene_id "(.*?)"', row[8])[1] for row in rows}
    return {re.search("ID=([^;\n]*)", row[8])[1] for row in rows if row[2].endswith("gene")}


def test_every_real_gene_has_windows_or_is_in_the_log(real_data, caplog):
    paths = sorted(real_data.rglob("*.g[tf]f*"))
    assert len(paths) > 10
    for path in paths:
        caplog.clear()
        stated, found = genes_in(path), set(isoshift.windows(path)["gene_id"])
        left_out = re.findall(r"(\d+) genes have no exon.*left out", caplog.text)
        assert len(stated) == len(stated & found) + sum(map(int, left_out)), path
        if any("@" not in gene for gene in found - stated):
            assert "no gene is named" in caplog.text, path


@pytest.mark.usefixtures("client")
def test_real_reads_give_one_result_with_a_table_browser_export(real_data, tmp_path):
    study = real_data / "usage/encode_abi1"
    rows = [text.split("\t") for text in (study / "genes.gtf").read_text().splitlines()]
    export = ""
    for row in rows:
        if row[2] in ("exon", "CDS", "start_codon", "stop_codon"):
            name = re.search('transcript_id "(.*?)"', row[8])[1]
            export += transcript(name, name, [row[3:5]], "", row[2], chrom=row[0], strand=row[6])
    export += transcript(name, name + "_dup1", A, chrom=row[0], strand=row[6])
    (tmp_path / "export.gtf").write_text(export)
    events = []
    for gtf in (study / "genes.gtf", tmp_path / "export.gtf"):
        isoshift.run(study / "samples.tsv", gtf, tmp_path / gtf.stem, models=["scan"])
        table = pd.read_csv(tmp_path / gtf.stem / "events.tsv", sep="\t")
        events.append(table.drop(columns=["gene_id", "gene_name"]))
    assert len(events[0])
    pd.testing.assert_frame_equal(*events)
