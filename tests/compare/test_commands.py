"""compare, enrich and sweep on made-up studies."""

import json
import logging

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact, hypergeom
from upath import UPath

import isoshift
from isoshift import compare, enrich, sweep
from isoshift.inputs.gene_lists import read_gene_list

IDS = [f"ENSG{number:011}" for number in range(100)]
SAMPLES = [f"s.{number}" for number in range(16)]
SHEET = pd.DataFrame({"sample": SAMPLES, "group": list("ab") * 8})


def write(path, lines):
    path.parent.mkdir(exist_ok=True, parents=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def table(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture
def results(tmp_path):
    """Genes 0 to 89 were tested and 0 to 19 are called; the first 12 peak in an exon."""
    number = np.arange(100)
    q_values = np.select([number < 20, number < 90], [0.01, 0.5], np.nan)
    genes = pd.DataFrame({"gene_id": [f"{gene}.3" for gene in IDS], "status": "tested"}).assign(
        gene_name=[f"Sym{own}" for own in number],
        p_value=q_values / 20,
        q_value=q_values,
        top_window=np.where(number < 12, "exon2_win1", "intron1_win3"),
    )
    others = ["effect_size", "log2_fold_change", "direction", "mean_counts", "test", "weight"]
    (tmp_path / "ours").mkdir()
    genes.assign(**dict.fromkeys(others)).to_csv(tmp_path / "ours/genes.tsv", sep="\t", index=False)
    record = {"command": "test", "format_version": 1, "complete": True}
    (tmp_path / "ours/provenance.json").write_text(json.dumps(record))
    return tmp_path / "ours"


@pytest.mark.parametrize("function", [compare, enrich])
def test_unfinished_results_are_refused(results, tmp_path, function):
    compare(results, tmp_path / "compared")
    for record in (results / "provenance.json", tmp_path / "compared/compare.json"):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"complete": False}))
        with pytest.raises(isoshift.IsoshiftError, match="no finished results"):
            function(record.parent, tmp_path / "out")


def test_ids_versions_and_symbols_meet_on_the_common_background(results, tmp_path):
    by_id = write(tmp_path / "by_id.txt", [*IDS[:10], *IDS[85:]])
    symbols = write(tmp_path / "list.txt", [f"SYM{number}" for number in range(5, 30)])
    overlaps = compare([results, by_id, f"named={symbols}"], tmp_path / "out").set_index("methods")
    assert overlaps.loc["ours & by_id & named", ["shared", "background"]].tolist() == [5, 90]
    assert overlaps["exclusive"].sum() == 35
    pair = overlaps.loc["ours & by_id"]
    assert pair["fold_enrichment"] == pytest.approx(10 / (20 * 15 / 90))
    assert pair["p_value"] == pytest.approx(hypergeom.sf(9, 90, 20, 15))
    tops = table(tmp_path / "out/top_windows.tsv").iloc[0].tolist()
    assert tops[:-1] == ["ours", "by_id", 10, 10, 10, 2]
    assert tops[-1] == pytest.approx(fisher_exact([[10, 0], [2, 8]]).pvalue, rel=1e-5)
    assert (tmp_path / "out/upset.png").read_bytes().startswith(b"\x89PNG")


def test_another_tools_table_gives_calls_and_background(results, tmp_path):
    rows = [f"{gene},{0.001 if number < 4 else 0.9}" for number, gene in enumerate(IDS[:50])]
    other = write(tmp_path / "dexseq.csv", ["groupID,padj", *rows, f"{IDS[60]},NA"])
    overlaps = compare([results, other], tmp_path / "out")
    assert overlaps.iloc[-1][["shared", "background"]].tolist() == [4, 50]


@pytest.mark.parametrize(
    "text",
    [
        "TP53\r\nNA\r\n\r\n",
        "\ufeffCalled genes\n# note\n TP53 \nNA",
        '"","x"\n"1","TP53"\n"2","NA"\n',
        "Gene ID;score\nTP53;1\nNA;2\n",
        "gene score\nTP53 1\nNA 2\n",
        "TP53, NA\n",
    ],
)
def test_gene_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "genes.txt").write_text(text)
    assert read_gene_list(UPath(tmp_path / "genes.txt"))["gene"].tolist() == ["TP53", "NA"]


@pytest.mark.parametrize(
    "name", ["gene_switch_q_value", "empirical_FDR", "p_val_adj", "Adjusted P-value", "qvals"]
)
def test_q_values_under_other_names(tmp_path, name):
    path = write(tmp_path / "t.csv", [f"gene,pvalue,{name}", "a,0.001,0.01", "b,0.5,0.9"])
    assert read_gene_list(UPath(path))["q_value"].tolist() == [0.01, 0.9]


@pytest.mark.parametrize(
    ("names", "problem"),
    [("logFC,P.Value", "line 3: 'P.Value' shows a gene"), ("FDR.F,FDR.Simes", "both look like")],
)
def test_a_table_of_all_genes_is_not_taken_for_a_list_of_calls(tmp_path, names, problem):
    path = write(tmp_path / "t.csv", [f"gene,{names}", "a,0.001,0.01", "b,0.5,0.9"])
    with pytest.raises(isoshift.IsoshiftError, match=problem):
        read_gene_list(UPath(path))


@pytest.fixture
def levels():
    """Gene 0 switches isoforms, gene 1 only changes its expression, and gene 2 has one isoform."""
    values = np.random.default_rng(0).uniform(50, 70, (5, 16)).round(2)
    values[[0, 2, 3], 1::2] *= 4
    genes = [IDS[0], IDS[0], IDS[1], IDS[1], IDS[2]]
    return pd.DataFrame(values, columns=SAMPLES).assign(transcript_id=list("tuvwx"), gene_id=genes)


@pytest.mark.parametrize("style", ["table", "salmon", "kallisto", "rsem"])
def test_transcript_ratios_from_each_kind_of_file(levels, results, tmp_path, style):
    layouts = {
        "salmon": ("{}/quant.sf", ["Name", "Length", "TPM"]),
        "kallisto": ("{}/abundance.tsv", ["target_id", "length", "tpm"]),
        "rsem": ("{}.isoforms.results", ["transcript_id", "length", "TPM"]),
    }
    name, header = layouts.get(style, ("all.csv", None))
    for sample in SAMPLES if header else ():
        rows = [f"{own.transcript_id}\t99\t{own[sample]}" for _, own in levels.iterrows()]
        write(tmp_path / "levels" / name.format(sample), ["\t".join(header), *rows])
    if not header:
        write(tmp_path / "levels" / name, [levels.to_csv(index=False)])
    exons = [
        f'1\t.\texon\t1\t9\t.\t+\t.\tgene_id "{own.gene_id}"; transcript_id "{own.transcript_id}";'
        for own in levels.itertuples()
    ]
    inputs = {"samples": SHEET, "annotation": write(tmp_path / "genes.gtf", exons)}
    compare(results, tmp_path, transcripts=tmp_path / "levels" / name.format("*"), **inputs)
    ratios = table(tmp_path / "transcript_ratios.tsv").set_index("transcript_id")
    assert ratios.index[ratios["q_value"] < 0.05].tolist() == ["t", "u"]
    assert ratios.loc["t", "p_value"] == pytest.approx(2 / 12870, rel=1e-5)
    assert np.isnan(ratios.loc["x", "p_value"])
    shares = table(tmp_path / "methods.tsv")["one_isoform_share"].tolist()
    assert shares == pytest.approx([1 / 3, 0], abs=1e-5)


def test_enrichment_is_against_the_tested_genes(results, tmp_path):
    sets = {
        "by symbol": [f"SYM{number}" for number in [*range(8), 50, 51, 95]] + ["SYM0", "other"],
        "by id": IDS[18:60],
        "unmoved": IDS[70:80],
        "too small": IDS[:4],
    }
    gmt = write(tmp_path / "sets.gmt", ["\t".join([name, "", *own]) for name, own in sets.items()])
    compare([results, write(tmp_path / "twin.txt", IDS[:20])], tmp_path / "both")
    found = enrich(tmp_path / "both", tmp_path / "out", gene_sets=gmt)
    assert found["gene_set"].tolist() == ["by symbol", "by id", "unmoved"] * 2
    assert found.loc[0, ["size", "called"]].tolist() == [10, 8]
    assert found.loc[0, "genes"] == " ".join(f"Sym{number}" for number in range(8))
    assert found.loc[0, "p_value"] == pytest.approx(fisher_exact([[8, 2], [12, 68]], "greater")[1])
    assert table(tmp_path / "out/enrichment_correlations.tsv")["correlation"].tolist() == [1]
    assert (tmp_path / "out/fuma/ours.genes.txt").read_text().split() == IDS[:20]
    assert (tmp_path / "out/fuma/background.txt").read_text().split() == IDS[:90]
    enrich(results, tmp_path / "out")
    assert not (tmp_path / "out/fuma/twin.genes.txt").exists()


def test_mistakes_are_named_and_nothing_of_the_users_is_overwritten(results, levels, tmp_path):
    genes, out = write(tmp_path / "a.txt", IDS[:5]), tmp_path / "out"
    matrix = write(tmp_path / "levels.csv", [levels.drop(columns="s.3").to_csv(index=False)])
    foreign = write(tmp_path / "mine/overlaps.tsv", ["keep me"])
    mistakes = {
        "which genes were tested": lambda: compare(genes, out),
        "raise --background-size": lambda: compare(genes, out, background_size=3),
        "two methods are named": lambda: compare([genes, genes], out),
        "give --samples": lambda: compare(results, out, transcripts=matrix),
        "first being 's.3'": lambda: compare(results, out, transcripts=matrix, samples=SHEET),
        "line 1: not GMT": lambda: enrich(results, out, gene_sets=genes),
        "not written by `isoshift compare`": lambda: compare(results, foreign.parent),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(isoshift.IsoshiftError, match=message):
            mistake()
    assert foreign.read_text() == "keep me\n" and not out.exists()


def test_sweep_counts_once_and_goes_on_where_it_stopped(client, tmp_path, caplog):
    study = {"genes": 4, "groups": (10, 10), "changed": 1, "min_shift": 0.4, "depth_range": 0}
    isoshift.simulate(tmp_path, **study)
    inputs = (tmp_path / "samples.tsv", tmp_path / "genes.gtf", tmp_path / "sweep")
    options = {"windows_per_region": "2,4", "flank": [1000], "permutations": 1}
    found = sweep(*inputs, **options).set_index(["model", "windows_per_region"])
    assert found.loc[("scan", 4), "mean_windows"] == 2 * found.loc[("scan", 2), "mean_windows"]
    genes = table(inputs[2] / found.loc[("scan", 2), "results"] / "genes.tsv")
    assert found.loc[("scan", 2), "called"] == (genes["q_value"] < 0.05).sum() > 0
    # With more windows than samples, logistic regression fits any labels.
    assert found.loc[("logistic", 4), "training_accuracy"] == 1
    assert found.loc[("logistic", 4), "gap"] > 0
    alone = isoshift.count(*inputs[:2], tmp_path / "alone.zarr", windows_per_region=4, flank=1000)
    swept = isoshift.count(
        *inputs[:2], inputs[2] / "windows4_flank1000/cube.zarr", windows_per_region=4, flank=1000
    )
    np.testing.assert_array_equal(alone["counts"], swept["counts"])
    caplog.clear()
    with caplog.at_level(logging.INFO, "isoshift"):
        again = sweep(*inputs, **options).set_index(["model", "windows_per_region"])
    assert again.equals(found) and "protocol" not in caplog.text


def test_methods_that_call_nothing_are_compared_and_enriched(results, tmp_path):
    sources = [results, write(tmp_path / "empty.txt", [])]
    gmt = write(tmp_path / "sets.gmt", ["\t".join(["set", "", *IDS[:9]])])
    assert compare(sources, tmp_path / "out", fdr=0)["shared"].tolist() == [0, 0, 0]
    assert enrich(sources, tmp_path / "out", gene_sets=gmt, fdr=0)["p_value"].tolist() == [1, 1]


def test_the_command_takes_single_models_and_the_papers_cut(results, command, tmp_path):
    models = pd.DataFrame({"gene_id": IDS[:6] * 2, "model": np.repeat(["logistic", "xgboost"], 6)})
    models = models.assign(p_value=np.repeat([0.01, 0.9, 0.04, 0.9], [2, 4, 5, 1]), q_value=0.5)
    models = models.assign(cv_auc=0.7, top_window="exon1_win1")
    models.to_csv(results / "models.tsv", sep="\t", index=False)
    chosen = ["--models", "logistic,xgboost", "--call-by", "p_value"]
    command("compare", results, *chosen, "--out", tmp_path / "out")
    called = table(tmp_path / "out/methods.tsv").set_index("method")["called"]
    assert called.to_dict() == {"ours.logistic": 2, "ours.xgboost": 5}
