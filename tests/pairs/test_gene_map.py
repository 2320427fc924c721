"""Cases that mislead a comparison of proteins, and the evidence that it lacks."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from isoshift import IsoshiftError
from isoshift.inputs.fasta import read_fasta
from isoshift.pairs.joining.expression import expression_log_odds
from isoshift.pairs.joining.links import make_links
from isoshift.pairs.joining.reads import shared_read_links
from isoshift.pairs.mapping.classes import Classes
from isoshift_cluster.storage import locate
from tests.pairs.made_up import reverse_complement, write_fasta


def record_in(tmp_path):
    return json.loads((tmp_path / "out/provenance.json").read_text())


def named(prefix, sequences):
    return {f"{prefix}{n}": text for n, text in enumerate(sequences)}


def together(clusters, first, second):
    """For each n, whether the sequences named firstN and secondN share a gene."""
    names = clusters.index[clusters.index.str.fullmatch(second + r"\d+")]
    return clusters.gene[names].to_numpy() == clusters.gene[first + names.str[len(second) :]]


@pytest.mark.parametrize("divergence", [0.01, 0.03])
def test_alleles_join_and_paralogs_do_not(classify, make, tmp_path, divergence):
    genes = [make.gene() for _ in range(40)]
    paralogs = [make.varied(gene, 0.08) for gene in genes[:10]]
    records = named("a", genes) | named("p", paralogs)
    records |= named("b", (make.varied(gene, divergence) for gene in genes))
    records |= named("q", (make.varied(gene, divergence) for gene in paralogs))
    clusters, found = classify(records, "transcripts")
    assert together(clusters, "a", "b").mean() >= 0.95
    assert not together(clusters, "a", "p").any()
    assert record_in(tmp_path)["allele_divergence"] == pytest.approx(divergence, rel=0.2)
    calls = [found[ids].call for n in range(40) if (ids := f"a{n} b{n}") in found]
    assert calls.count("isoform") >= 0.9 * len(calls) > 0


@pytest.mark.parametrize(
    ("divergence", "copies", "options"),
    [(0.06, "b", {}), (0.03, "b", {"allele_divergence": 0}), (0.015, "bcd", {})],
    ids=["homoeologs", "told so", "three copies"],
)
def test_copies_that_may_be_other_genes_are_undecided(classify, make, divergence, copies, options):
    genes = [make.gene(400) for _ in range(30)]
    records = named("a", genes) if copies == "b" else {}
    for prefix in copies:
        records |= named(prefix, (make.varied(gene, divergence) for gene in genes))
    clusters = classify(records, "transcripts", **options)[0]
    assert clusters.gene.nunique() >= 0.9 * len(records)
    assert clusters.undecided_with.notna().mean() > 0.85


@pytest.mark.parametrize("bases", [None, 300])
def test_read_through_fuses_nothing(classify, make, bases):
    firsts, seconds = ([make.gene(codons) for _ in range(20)] for codons in (300, 350))
    records = named("a", firsts) | named("b", seconds)
    records |= named("x", (a + b[:bases] for a, b in zip(firsts, seconds, strict=True)))
    clusters = classify(records, "transcripts")[0]
    assert not together(clusters, "a", "b").any()
    chimeras = clusters[clusters.chimeric]
    assert chimeras.index.tolist() == [f"x{n}" for n in range(20)]
    assert chimeras.chimeric_with.str[1:].tolist() == chimeras.index.str[1:].tolist()
    assert not chimeras.represents_gene.any()


def test_a_stretch_that_two_paralogs_share_is_no_isoform_call(classify, make):
    protein = make.protein(400)
    shared, rest, copy = map(make.coding, (make.protein(130), protein, make.mutated(protein, 0.2)))
    one, other = make.transcript(shared + rest), make.transcript(shared + copy)
    clusters, found = classify({"a": one, "b": other, "piece": shared}, "transcripts")
    for name in "ab":
        is_joined = clusters.gene[name] == clusters.gene["piece"]
        assert (found[f"{name} piece"].call == "isoform") == is_joined
    assert clusters.gene.nunique() == 2


def test_a_retained_intron_is_no_chimera(classify, make):
    exons = make.coding(make.protein(250)), make.coding(make.protein(220))
    intron = "GTAAGTAA" + "TAACTAACTAAC" + make.bases(200) + "TAACTAACTAAG"
    spliced = make.transcript("".join(exons))
    records = {"spliced": spliced, "retained": spliced.replace(exons[1], intron + exons[1])}
    clusters = classify(records | named("other", (make.gene() for _ in range(20))), "transcripts")[
        0
    ]
    assert clusters.gene["spliced"] == clusters.gene["retained"]
    assert not clusters.chimeric.any()


@pytest.mark.parametrize("strand", ["+", "-", None])
def test_a_stranded_assembly_gets_no_antisense_orfs(classify, make, tmp_path, strand):
    turn = {"+": str, "-": reverse_complement, None: str}[strand]
    genes = [make.gene(220) for _ in range(80)]
    genes[::2] = map(str if strand else reverse_complement, genes[::2])
    antisense = reverse_complement("TAA" + make.coding(make.protein(105)) + "TAA")
    records = named("g", genes) | {"utr": "TAACTAACTAA" + antisense + "TAACTAACTAA"}
    clusters = classify({name: turn(text) for name, text in records.items()}, "transcripts")[0]
    assert record_in(tmp_path)["strand"] == strand
    assert (clusters.status["utr"] == "no_orf") == bool(strand)


def test_identical_bases_join_whatever_the_orfs(classify, make):
    first = make.gene(110)
    tail = reverse_complement(make.gene(104))
    broken = first[:200] + "TAACTAACTAA" + first[200:]
    clusters = classify({"a": first + tail, "b": broken + tail}, "transcripts")[0]
    assert clusters.strand.tolist() == ["+", "-"]
    assert clusters.gene.nunique() == 1


def test_another_genetic_code(classify, make, tmp_path, caplog):
    proteins = [make.protein(400) for _ in range(4)]
    glutamine = {"CAA": "TAA", "CAG": "TAG"}
    codons = ([make.coding(residue) for residue in protein] for protein in proteins)
    codings = ("".join(glutamine.get(codon, codon) for codon in own) for own in codons)
    records = named("t", (f"TGA{coding}TGA" for coding in codings))
    classify(records, "transcripts")
    assert caplog.text.count("give --genetic-code 6") == 1
    classify(records, "transcripts", genetic_code=6)
    assert caplog.text.count("give --genetic-code") == 1
    written = read_fasta(locate(tmp_path / "out/proteome.faa"), "proteins").sequences
    assert list(map(bytes.decode, written)) == proteins
    with pytest.raises(IsoshiftError, match="--genetic-code 7 is unknown"):
        classify(records, "transcripts", genetic_code=7)


def test_ends_join_unless_they_lie_in_a_repeat_or_in_two_utrs(classify, make):
    genes, repeat = [make.gene(500) for _ in range(8)], make.bases(40)
    records = named("a", (gene[:800] for gene in genes))
    records |= named("b", (gene[782 - 4 * n :] for n, gene in enumerate(genes)))
    records |= {name: reverse_complement(records[name]) for name in ("a1", "b2", "a3", "b3")}
    records |= named("r", (make.bases(200) + repeat, *(repeat + make.bases(200) for _ in "12")))
    neighbours = make.gene(), make.gene()
    records |= named("n", (neighbours[0], neighbours[0][-50:] + neighbours[1]))
    between = "TAACTAACTAA".join(make.bases(60) for _ in range(2))
    left, right = make.gene(), make.gene()
    utrs = left[-190:] + between[:80], between[50:] + reverse_complement(right[-190:])
    records |= named("u", (left, right, *utrs))
    clusters = classify(records, "transcripts")[0]
    assert together(clusters, "a", "b").all()
    assert clusters.joined_by.value_counts().to_dict() == {"end_overlap": 8, "nucleotides": 2}


def test_a_relative_joins_pieces_unless_the_gene_was_duplicated(classify, make, tmp_path):
    single, doubled = make.protein(600), make.protein(600)
    related = {"single": make.mutated(single, 0.25), "doubled": make.mutated(doubled, 0.25)}
    one, other = (make.transcript(make.coding(protein)) for protein in (single, doubled))
    copy = make.transcript(make.coding(make.mutated(doubled, 0.2)))
    records = {
        "a": one[:800],
        "b": one[1000:],
        "c": other[:800],
        "d": other[1000:],
        "e": copy[:800],
    }
    relative = write_fasta(tmp_path / "relative.faa", related)
    clusters = classify(records, "transcripts", relative=relative)[0]
    assert pd.factorize(clusters.gene)[0].tolist() == [0, 0, 1, 2, 3]
    assert clusters.joined_by.dropna().tolist() == ["relative"]


def test_shared_reads_weigh_by_their_share_of_the_smaller_group():
    fragments = {(0,): 500, (0, 2): 60, (0, 1, 2): 30, (2,): 2, (1, 3): 10, (3,): 99}
    columns = np.concatenate(list(fragments)), list(map(len, fragments)), list(fragments.values())
    mapped = SimpleNamespace(classes=Classes(*map(np.array, columns)))
    links = shared_read_links(mapped, SimpleNamespace(numbers=np.arange(4)), np.array([0, 0, 2, 3]))
    assert links[["a", "b"]].to_numpy().tolist() == [[0, 2], [1, 3]]
    assert np.exp(links.log_odds).tolist() == pytest.approx([90 / 3, 10 / 100])


def test_expression_speaks_for_links_between_alike_groups():
    random = np.random.default_rng(0)
    levels = np.exp(random.normal(3, 1, (200, 1)) + random.normal(0, 1, (200, 6))).repeat(2, axis=0)
    levels *= random.lognormal(0, 0.2, levels.shape)
    firsts = np.arange(0, 400, 2)
    seconds = np.append(firsts[:150] + 1, firsts[:50])
    links = make_links("read_pairs", firsts, seconds, np.repeat([5, 1], 100))
    log_odds = expression_log_odds(links, levels, np.arange(400))
    assert log_odds[100:150].min() > 1
    assert np.median(log_odds[150:]) < -1


@pytest.mark.skipif(not shutil.which("minimap2"), reason="needs minimap2")
def test_read_pairs_join_pieces_and_chimeric_fragments_do_not(classify, make, tmp_path):
    genes = [make.gene(500) for _ in range(12)]
    pieces = named("a", (gene[:800] for gene in genes)) | named("b", (gene[850:] for gene in genes))
    records = {name: reverse_complement(t) if "1" in name else t for name, t in pieces.items()}
    # Two genes are deep, and lack their other halves; chimeric fragments join their open ends.
    del records["b0"], records["a2"]
    depths = [1500 if n in (0, 2) else 60 for n in range(12)]
    fragments = [
        gene[start : start + 300]
        for gene, depth in zip(genes, depths, strict=True)
        for start in make.random.integers(len(gene) - 300, size=depth)
    ]
    fragments += [genes[0][650 + n : 800] + genes[2][850 : 1000 + n] for n in (0, 9)]
    for mate, turn in ((1, str), (2, reverse_complement)):
        reads = (f"@{n}\n{turn(text)[:75]}\n+\n{'I' * 75}\n" for n, text in enumerate(fragments))
        (tmp_path / f"{mate}.fq").write_text("".join(reads))
    (tmp_path / "sheet.tsv").write_text("sample\tfastq_1\tfastq_2\nliver\t1.fq\t2.fq\n")
    clusters = classify(records, "transcripts", samples=tmp_path / "sheet.tsv")[0]
    assert clusters.joined_by.dropna().tolist() == ["read_pairs"] * 10
    assert together(clusters.drop(["a0", "b2"]), "a", "b").all()
    counts = pd.read_csv(tmp_path / "out/gene_counts.tsv", sep="\t", index_col="gene_id").liver
    assert counts[clusters.gene["a5"]] == 60
    assert counts.sum() == pytest.approx(record_in(tmp_path)["fragments"]["liver"]["mapped"], abs=6)


@pytest.mark.skipif(not shutil.which("minimap2"), reason="needs minimap2")
@pytest.mark.parametrize("span", [0, 1])
def test_single_reads_join_only_what_they_span(classify, make, tmp_path, span):
    gene = make.gene(500)
    starts = [*range(0, 600, 50), *range(900, 1500, 50), *range(710, 740 if span else 0, 10)]
    reads = (f"@{start}\n{gene[start : start + 150]}\n+\n{'I' * 150}\n" for start in starts)
    (tmp_path / "reads.fq").write_text("".join(reads))
    sheet = pd.DataFrame({"sample": ["=1"], "fastq_1": [str(tmp_path / "reads.fq")]})
    relative = write_fasta(tmp_path / "unrelated.faa", {"other": make.protein(200)})
    records = {"a": gene[:800], "b": gene[805:]}
    clusters = classify(records, "transcripts", samples=sheet, relative=relative)[0]
    assert clusters.joined_by.dropna().tolist() == ["read_pairs"] * span
    counts = pd.read_csv(tmp_path / "out/gene_counts.tsv", sep="\t", index_col="gene_id")
    assert counts.to_numpy().sum() == len(starts)


def test_every_gene_has_a_representative_and_keeps_its_id(classify, make, assembly, tmp_path):
    given = read_fasta(assembly.transcripts, "transcripts")
    records = dict(zip(given.ids[:400], map(bytes.decode, given.sequences), strict=False))
    records |= {"unknown": "NN" + make.gene(), "copy": records[given.ids[0]], "blank": ""}
    clusters = classify(records, "transcripts")[0]
    heads = clusters[clusters.represents_gene]
    assert sorted(heads.gene) == sorted(set(clusters.gene))
    reached = clusters.index.to_series()
    for _ in range(20):
        reached = reached.map(clusters.joined_to).fillna(reached)
    assert (
        reached.tolist()
        == clusters.gene.map(dict(zip(heads.gene, heads.index, strict=True))).tolist()
    )
    assert (clusters.joined_by.isna() == clusters.represents_gene).all()
    written = read_fasta(locate(tmp_path / "out/representatives.fasta"), "transcripts")
    assert written.ids == heads.gene.drop("blank").tolist()
    assert [records[name].encode() for name in written.descriptions] == written.sequences
    proteome = read_fasta(locate(tmp_path / "out/proteome.faa"), "proteins")
    assert proteome.ids == heads.gene[heads.protein_length > 0].tolist()
    assert not (tmp_path / "out/gene_counts.tsv").exists()

    tables = [tmp_path / sample / "quant.sf" for sample in ("liver", "lung")]
    for reads, path in enumerate(tables, start=2):
        path.parent.mkdir()
        quantities = pd.DataFrame({"Name": list(records), "TPM": 1.5, "NumReads": reads})
        quantities.to_csv(path, sep="\t", index=False)
    again = classify({"new": make.gene(900)} | records, "transcripts", expression=tables)[0]
    assert (again.gene[clusters.index] == clusters.gene).mean() > 0.98
    counts = pd.read_csv(tmp_path / "out/gene_counts.tsv", sep="\t", index_col="gene_id")
    sizes = again.gene.drop("new").value_counts()
    assert counts.loc[sizes.index].to_dict("list") == {"liver": [*2 * sizes], "lung": [*3 * sizes]}
