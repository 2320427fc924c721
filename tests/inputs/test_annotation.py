import gzip

import pytest

from isoshift import IsoshiftError
from isoshift.inputs import annotation_lines
from isoshift.inputs.annotation import COLUMNS, read_annotation


def line(kind, attributes, start=10, end=20, strand="+", chrom="1"):
    return f"{chrom}\tx\t{kind}\t{start}\t{end}\t.\t{strand}\t.\t{attributes}\n"


def two_exons(attributes, kind="exon"):
    return line(kind, attributes) + line(kind, attributes, 40, 50)


GTF = two_exons('gene_id "g"; transcript_id "t"; gene_name "N;1";')
GFF3 = line("gene", "ID=g;Name=N%3B1") + line("mRNA", "ID=t;Parent=g") + two_exons("Parent=t")
SAME = {
    "gtf": GTF,
    "windows text": "\ufeff#!genome\n\ntrack name=x\n" + GTF.replace("\n", "\r\n") + " \n",
    "no last newline": GTF.rstrip(),
    "a tenth column": GTF.replace("\n", "\t# note\n"),
    "commented out": GTF + "#" + line("exon", 'gene_id "z";'),
    "refseq": two_exons('gene_id "g"; transcript_id "t"; db_xref "GeneID:1"; gene "N;1"; '),
    "stringtie": two_exons('ref_gene_id "x"; gene_id "g"; transcript_id "t"; ref_gene_name "N;1";'),
    "unquoted": two_exons('transcript_id t; gene_name "N;1"; gene_id g'),
    "on the transcript only": line("transcript", 'transcript_id "t"; gene_id "g"; gene_name "N;1"')
    + two_exons('transcript_id "t";'),
    "coding only": GTF.replace("exon", "CDS"),
    "a spreadsheet's quotes": two_exons('"gene_id ""g""; transcript_id ""t""; gene_name ""N;1"";"'),
    "named on one line": GTF.replace(' gene_name "N;1";', "", 1),
    "named on the gene line": line("gene", 'gene_id "g"; transcript_id ""; gene "N;1";')
    + two_exons('gene_id "g"; transcript_id "t"; product "F-box gene family; gene two";'),
    "exons in pieces": GTF.replace("\t20\t", "\t14\t") + GTF.splitlines()[0].replace("10", "15"),
    "augustus": line("gene", "g", 10, 50) + line("transcript", "t", 10, 50) + GTF,
    "a faulty gene line": line("gene", 'gene_id "g";', 50, -3) + GTF,
    "gff3": GFF3,
    "named on an exon": GFF3.replace(";Name=N%3B1", "").rstrip() + ";gene=N%3B1",
    "escaped contig": GFF3.replace("1\tx", "%31\tx"),
    "in an operon": line("operon", "ID=o;Name=O") + GFF3.replace("ID=g;", "ID=g;Parent=o;"),
    "in anything": line("locus", "ID=o;Name=O") + GFF3.replace("ID=g;", "ID=g;Parent=o;"),
    "in a larger gene": GFF3.replace("ID=g;", "ID=g;Parent=o;") + line("gene", "ID=o", 1, 90),
    "flybase pseudogene": GFF3.replace("mRNA", "pseudogene"),
    "tair": GFF3
    + line("protein", "ID=t-Protein;Derives_from=t")
    + line("CDS", "Parent=t,t-Protein", 12, 20),
    "a CDS beside the mRNA": GFF3 + line("CDS", "ID=c;Parent=g", 12, 20),
    "gff3 without parents": two_exons("ID=e;gene_id=g;transcript_id=t;gene_name=N%3B1", "CDS"),
    "sgd": GFF3.replace("exon", "CDS") + line("five_prime_UTR_intron", "Parent=t", 1, 9),
    "children first": "".join(reversed(GFF3.splitlines(keepends=True))),
    "fasta section": "##gff-version 3\n" + GFF3 + "###\n##FASTA\n>1\nACGT\n",
    "ensembl gff3": line("ncRNA_gene", "ID=gene:g;Name=N%3B1;gene_id=g")
    + line("lnc_RNA", "ID=transcript:t;Parent=gene:g;Name=N-201;transcript_id=t")
    + two_exons("Parent=transcript:t;Name=e1"),
    "no gene line": line("mRNA", "ID=t;Parent=g;gene_name=N%3B1") + two_exons("Parent=t"),
    "gffread": line("transcript", "ID=t;geneID=g;gene_name=N%3B1") + two_exons("Parent=t"),
}


@pytest.fixture(params=[40, 2**22], ids=["a line a block", "one block"])
def read(tmp_path, monkeypatch, request):
    monkeypatch.setattr(annotation_lines, "BLOCK_BYTES", request.param)

    def run(text):
        (tmp_path / "genes.gz").write_bytes(gzip.compress(text.encode()))
        return read_annotation(tmp_path / "genes.gz").sort_values("start", kind="stable")

    return run


@pytest.mark.parametrize("dialect", SAME)
def test_dialects(read, dialect):
    assert read(SAME[dialect])[COLUMNS].values.tolist() == [
        ["g", "N;1", "t", "1", 10, 20, "+"],
        ["g", "N;1", "t", "1", 40, 50, "+"],
    ]


def test_an_exon_of_two_transcripts_and_one_of_a_bare_gene(read):
    text = line("gene", "ID=g") + line("mRNA", "ID=t;Parent=g") + line("mRNA", "ID=u;Parent=g")
    text += line("exon", "Parent=t,u") + line("pseudogene", "ID=p") + line("exon", "Parent=p")
    found = read(text)[["gene_id", "gene_name", "transcript_id"]].values.tolist()
    assert found == [["g", "g", "t"], ["g", "g", "u"], ["p", "p", "p"]]


def test_one_id_in_several_places(read):
    places = [("chr6_alt", "+"), ("chr6", "+"), ("chr6", "?"), ("chrY", "+"), ("chrY", "-")]
    exons = read("".join(line("exon", 'gene_id "g";', chrom=c, strand=s) for c, s in places))
    assert exons["gene_id"].tolist() == ["g@chr6_alt", "g", "g", "g@chrY+", "g@chrY-"]
    assert exons["strand"].tolist() == list("++++-")


@pytest.mark.parametrize("ids", ['transcript_id "{0}";', 'gene_id "{0}"; transcript_id "{0}";'])
def test_transcripts_without_genes(read, ids):
    assert set(read(two_exons(ids.format("t")))["gene_id"]) == {"t"}
    isoforms = two_exons(ids.format("t")) + two_exons(ids.format("u"))
    assert set(read(isoforms.replace(";\n", '; gene_name "N";\n'))["gene_id"]) == {"N"}
    assert set(read(isoforms)["gene_id"]) == {"t"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no exon lines"),
        (line("gene", 'gene_id "g";'), "no exon lines"),
        ("#\n\n" + GTF + "1 x exon 1 2\n", "line 5: 1 tab-separated columns"),
        ("#\n\n" + GTF.replace("40", "4e1"), "line 4: start '4e1' is not a position"),
        (GTF.replace("40", "60"), "line 2: start 60 is after end 50"),
        (GTF.replace("10", "0"), "line 1: start is 0"),
        (GTF.replace("50", str(2**31)), "line 2: end .* the limit"),
        (GTF.replace("+", "1"), "line 1: strand '1'"),
        (GTF + line("exon", "."), "exon at 1:10-20 names no gene"),
        (
            GFF3.replace("gene", "mRNA").replace("ID=g;", "ID=g;Parent=t;"),
            "Parent links of . go round",
        ),
        ("x" * 2**25, "over 16 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, text, message):
    with pytest.raises(IsoshiftError, match=message):
        read(text)


@pytest.mark.parametrize(
    "name",
    [
        "ensembl_GRCh37.87.chr7.gtf.gz",
        "gencode_v43.chr10.gtf.gz",
        "ucsc_refseq_hg19.chr21.gtf.gz",
        "gffread_example.gff3",
    ],
)
def test_every_real_exon_is_read(real_data, name):
    with (gzip.open if name.endswith("gz") else open)(
        real_data / "annotation" / name, "rt"
    ) as file:
        rows = [text.split("\t") for text in file if "\texon\t" in text]
    exons = read_annotation(real_data / "annotation" / name)
    assert exons["start"].tolist() == [int(row[3]) for row in rows]
    if "gtf" in name:
        assert [each.partition("@")[0] for each in exons["gene_id"]] == [
            row[8].split('"')[1] for row in rows
        ]
