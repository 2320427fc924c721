import json

import numpy as np
import pandas as pd
import pytest

from isoshift import IsoshiftError, pairs
from isoshift.inputs.fasta import read_fasta
from isoshift.pairs.joining.agglomeration import join_genes
from isoshift.simulate.transcriptome import score_genes
from isoshift_cluster.storage import locate
from tests.pairs.made_up import reverse_complement, write_fasta


def test_isoforms_share_a_gene_and_paralogs_a_family(classify, make):
    whole = make.protein(400)
    clusters, found = classify(
        {
            "whole": whole,
            "skipping": whole[:100] + whole[150:],
            "paralog": make.mutated(whole, 0.25),
            "copy": whole[:200] + "W" + whole[201:].lower() + "*",
            "alone": make.protein(200),
            "blank": "",
        }
    )
    assert pd.factorize(clusters.gene)[0].tolist() == [0, 0, 1, 0, 2, 3]
    assert pd.factorize(clusters.family)[0].tolist() == [0, 0, 0, 0, 1, 2]
    assert clusters.status[["paralog", "alone", "blank"]].tolist() == [
        "paired",
        "unpaired",
        "empty",
    ]
    [(duplicate, kept)] = clusters.representative.dropna().items()
    assert {duplicate, kept} == {"whole", "copy"}
    assert {ids: pair.call for ids, pair in found.items()} == {
        " ".join(sorted([kept, "skipping"])): "isoform",
        " ".join(sorted([kept, "paralog"])): "paralog",
        "paralog skipping": "paralog",
    }


def test_twilight_isoforms_still_share_a_gene(classify, make):
    shared = make.protein(70)
    clusters, found = classify({"a": make.protein(400) + shared, "b": shared + make.protein(300)})
    assert found["a b"].call == "twilight"
    assert np.isnan(found["a b"].p_paralog)
    assert clusters.gene.nunique() == 1


def test_a_fragment_of_two_paralogs_does_not_fuse_them(classify, make):
    domain, rest = make.protein(110), make.protein(400)
    records = {"a": domain + rest, "b": domain + make.mutated(rest, 0.3), "fragment": domain}
    genes = classify(records)[0].gene
    assert genes["a"] != genes["b"]
    assert genes["fragment"] in (genes["a"], genes["b"])


def test_one_wrong_edge_does_not_fuse_two_genes():
    inside = [(0, 1, 20), (0, 2, 20), (1, 2, 20), (3, 4, 20)]
    edges = pd.DataFrame([*inside, (2, 3, 30)], columns=["a", "b", "weight"])
    assert pd.factorize(join_genes(6, edges))[0].tolist() == [0, 0, 0, 1, 1, 2]


def test_orfs_on_both_strands_and_cut_off(classify, make):
    codings = [make.coding(make.protein(length)) for length in (150, 160, 170, 99)]
    records = {
        "forward": make.transcript(codings[0]),
        "reverse": reverse_complement(make.transcript(codings[1])),
        "partial": codings[2][4:],
        "short": "TAA" + codings[3] + "TAA",
    }
    clusters = classify(records, "transcripts")[0]
    frames = clusters[["protein_length", "strand", "orf_start", "orf_end"]]
    assert frames[:3].to_numpy().tolist() == [
        [150, "+", 64, 513],
        [160, "-", 204, 683],
        [168, "+", 3, 506],
    ]
    assert clusters.status["short"] == "no_orf"


def test_nucleotides_keep_young_paralogs_apart(classify, make):
    protein = make.protein(300)
    first = make.transcript(make.coding(protein))
    records = {"a": first, "b": make.transcript(make.coding(protein)), "piece": first[-190:]}
    clusters, found = classify(records, "transcripts")
    assert found["a b"].ss == 1
    assert found["a b"].call == "paralog"
    assert clusters.gene["piece"] == clusters.gene["a"] != clusters.gene["b"]


def test_eld(classify, make, tmp_path):
    whole = make.protein(300)
    (tmp_path / "tpm.tsv").write_text("id\tx\ty\tz\na\t8\t10\t12\nb\t4\t3\t2\n")
    records = {"a": whole, "b": whole[:200], "c": whole[100:]}
    found = classify(records, expression=tmp_path / "tpm.tsv")[1]
    assert found["a b"].eld == 3
    expected = np.corrcoef(np.log2([[9, 11, 13], [5, 4, 3]]))[0, 1]
    assert found["a b"].expression_correlation == pytest.approx(expected, abs=1e-5)
    assert np.isnan(found["a c"].eld)


def test_giant_proteins(classify, make):
    giant = make.protein(35_000)
    records = {
        "a": giant,
        "b": giant[:9000] + giant[12_000:],
        "c": make.mutated(giant, 0.3),
        "d": make.mutated(giant[20_000:20_300], 0.3),
        "e": "W" * 35_000,
    }
    found = classify(records)[1]
    assert found["a b"].ss == pytest.approx(32 / 35)
    assert (found["a b"].call, found["a c"].call) == ("isoform", "paralog")
    assert found["a c"].ss == pytest.approx(0.715, abs=0.02)
    assert found["a d"].identity > 0.6


def test_a_huge_family_gives_few_pairs_a_member(classify, make):
    founder = "HTGEKPYECNECGKAFSQSSNLIRHQRI" * 3
    records = {f"z{n}": make.mutated(founder, 0.25) for n in range(1500)}
    clusters, found = classify(records, neighbours=10)
    assert len(found) < 15 * len(records)
    assert clusters.family.nunique() == 1


@pytest.mark.parametrize(
    ("kind", "sequence"), [("proteins", "M"), ("proteins", "X" * 200), ("transcripts", "NNACG")]
)
def test_nothing_to_compare(classify, kind, sequence):
    clusters, found = classify({"=a|b": sequence, "001": ""}, kind)
    assert clusters.index.tolist() == ["=a|b", "001"]
    assert clusters.gene.nunique() == 2
    assert not found


def test_the_command_recovers_simulated_genes(command, assembly, tmp_path):
    inputs = ["--transcripts", assembly.transcripts, "--expression", assembly.expression]
    command("pairs", "classify", *inputs, "--out", tmp_path, "--workers", 2)
    clusters = pd.read_csv(tmp_path / "clusters.tsv", sep="\t")
    scores = score_genes(clusters, assembly.truth)
    assert min(scores["precision"], scores["recall"]) > 0.95
    assert len(clusters) == 1500
    expected = clusters[["sequence_id", "gene"]].to_numpy()
    assert (pd.read_csv(tmp_path / "tx2gene.tsv", sep="\t").to_numpy() == expected).all()
    for_rsem = pd.read_csv(tmp_path / "gene_trans_map.tsv", sep="\t", header=None)
    assert (for_rsem[[1, 0]].to_numpy() == expected).all()
    found = pd.read_parquet(tmp_path / "pairs.parquet")
    compared = read_fasta(locate(tmp_path / "compared_proteins.faa"), "proteins")
    assert set(compared.ids) == {*found.id_a, *found.id_b}
    record = json.loads((tmp_path / "provenance.json").read_text())
    assert (record["command"], record["complete"]) == ("pairs classify", True)
    assert sum(record["calls"].values()) == len(found)
    assert not (tmp_path / ".isoshift-work").exists()


def test_ids_and_order_are_no_evidence(classify, assembly):
    given = read_fasta(assembly.transcripts, "transcripts")
    records = dict(zip(given.ids, map(bytes.decode, given.sequences), strict=True))
    genes = classify(records, "transcripts")[0].gene
    renamed = {f"TRINITY_DN1_c0_g1_i{n}": text for n, text in enumerate(records.values())}
    others = classify(dict(reversed(renamed.items())), "transcripts")[0].gene[list(renamed)]
    assert (pd.factorize(genes)[0] == pd.factorize(others)[0]).all()


def test_an_interrupted_run_goes_on(client, assembly, tmp_path, monkeypatch, caplog):
    expected = pairs.classify(transcripts=assembly.transcripts, out=tmp_path / "whole")
    settings = {"transcripts": assembly.transcripts, "out": tmp_path / "cut"}
    with monkeypatch.context() as patch:
        patch.setattr("isoshift.pairs.classification.write_genes", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            pairs.classify(**settings)
    assert not json.loads((tmp_path / "cut/provenance.json").read_text())["complete"]
    with caplog.at_level("INFO", "isoshift"):
        pd.testing.assert_frame_equal(pairs.classify(**settings), expected)
    assert "Comparing pairs: 1 of 1 tasks are already done" in caplog.text


def test_results_and_workspace_on_a_url(client, make, tmp_path):
    whole = make.protein(300)
    path = write_fasta(tmp_path / "in.faa", {"a": whole, "b": whole[:200]})
    out = locate(f"memory://{tmp_path.name}/out")
    [gene] = pairs.classify(proteins=path, out=out).gene.unique()
    assert (out / "gene_trans_map.tsv").read_text() == f"{gene}\ta\n{gene}\tb\n"
    assert not list(out.glob(".isoshift-work/*"))


@pytest.mark.parametrize("name", ["clusters.tsv", "provenance.json", "report.html"])
def test_other_files_are_never_replaced(classify, make, tmp_path, name):
    path = tmp_path / "out" / name
    path.parent.mkdir(parents=True)
    path.write_text("mine")
    with pytest.raises(IsoshiftError, match="not written by"):
        classify({"a": make.protein(100)})
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("header", "quantified"),
    [
        ("{t}.p{n} ORF type:complete", None),
        ("cds.{t}|m.{n}", None),
        ("P{t}{n} pep gene:G transcript:{t}", None),
        ("{t}.p{n}", "{t}.7"),
    ],
)
def test_the_gene_map_of_proteins_names_their_transcripts(
    classify, make, tmp_path, header, quantified
):
    whole = make.protein(400)
    orfs = {("A", 2): make.protein(120), ("A", 1): whole, ("B", 1): whole[:100] + whole[150:]}
    names, options = ["A", "B"], {}
    if quantified:
        names = [quantified.format(t=name) for name in names]
        options["expression"] = tmp_path / "quant.sf"
        pd.DataFrame({"Name": names, "TPM": 5}).to_csv(tmp_path / "quant.sf", sep="\t", index=False)
    clusters, _ = classify(
        {header.format(t=t, n=n): orf for (t, n), orf in orfs.items()}, **options
    )
    assert pd.factorize(clusters.gene)[0].tolist() == [0, 1, 1]
    rows = pd.read_csv(tmp_path / "out/tx2gene.tsv", sep="\t").to_numpy().tolist()
    assert rows == [[name, clusters.gene.iloc[1]] for name in names]
    assert (tmp_path / "out/gene_trans_map.tsv").read_text().split()[1::2] == names
