"""Headlines, in tables and in captions, from every kind of input."""

import re

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift.report.wording import event_caption, records
from tests.counting.studies import exon_table, write_gtf
from tests.splicing.planted import USUAL, A, B, C, D, Results, results_of

pytestmark = pytest.mark.usefixtures("client")
SHARES = np.repeat([0.2, 0.6], 3)
SAMPLES = [f"SAMPLE_{group}_{number}" for group in "12" for number in "123"]
SHEET = pd.DataFrame({"sample": SAMPLES, "group": list("aaabbb")})


def captions(results):
    groups = [name[6:] for name in results.events if name.startswith("usage_")]
    return [event_caption(event, groups) for event in records(results.events)]


def assert_agreement(results):
    called = results.genes[results.genes["q_value"] < 0.05]
    first = results.events.assign(caption=captions(results)).drop_duplicates("gene_id")
    assert list(first["gene_id"]) == list(called["gene_id"]) != []
    assert list(first["direction"]) == list(called["direction"])
    np.testing.assert_allclose(first["difference"], called["effect_size"], atol=1e-5)
    assert results.catalogue["event_id"].is_unique
    listed = results.catalogue.set_index("event_id")["delta_psi"][first["event_id"]]
    np.testing.assert_allclose(listed.abs(), first["difference"], atol=1e-5)
    for event in first.to_dict("records"):
        higher, lower = event["direction"].split(" > ")
        high, low = event[f"usage_{higher}"], event[f"usage_{lower}"]
        assert high - low == pytest.approx(event["difference"], abs=1e-4)
        assert event["difference_low"] <= event["difference"] <= event["difference_high"]
        said = re.search(
            rf" ([\d.]+)%? .*?\b{higher} and ([\d.]+)%? \w+ {lower}\b",
            event["caption"].split(") ", 1)[-1],
        )
        scale = 1 if event["measure"] == "coverage" else 100
        assert [float(own) / scale for own in said.groups()] == pytest.approx(
            [high, low], abs=0.006
        )


def imported(folder, table, sheet=SHEET, **settings):
    isoshift.import_(table, folder / "cube.zarr", **settings)
    return results_of(folder / "cube.zarr", sheet, folder / "out")


def drawn(means):
    return np.random.default_rng(0).poisson(means)


@pytest.mark.parametrize("groups", [(5, 5), (4, 4, 4)])
def test_genes_events_and_captions_agree(tmp_path, groups):
    isoshift.simulate(tmp_path, genes=150, groups=groups, changed=0.3, min_shift=0.2, cube=True)
    assert_agreement(results_of(tmp_path / "cube.zarr", tmp_path / "samples.tsv", tmp_path / "out"))


@pytest.mark.parametrize("annotated", [True, False])
def test_junction_tables_give_events(tmp_path, annotated):
    shares = {(A, B): 1 + 0 * SHARES, (B, C): SHARES, (C, D): SHARES, (B, D): 1 - SHARES}
    reads = drawn(300 * np.array(list(shares.values())))
    for sample, own in zip(SAMPLES, reads.T, strict=True):
        lines = [
            f"1\t{left[1] + 1}\t{right[0] - 1}\t1\t1\t1\t{count}\t0\t40\n"
            for (left, right), count in zip(shares, own, strict=True)
        ]
        (tmp_path / f"{sample}.SJ.out.tab").write_text("".join(lines))
    gtf = write_gtf(tmp_path / "genes.gtf", exon_table(("G", "1", "+", USUAL)))
    results = imported(
        tmp_path, sorted(tmp_path.glob("*.tab")), annotation=gtf if annotated else None
    )
    [event] = results.events.to_dict("records")
    assert event["event_id"] == "cassette_exon:1:9001-9120:+"
    assert [event["usage_a"], event["usage_b"]] == pytest.approx([0.2, 0.6], abs=0.04)
    assert_agreement(results)


@pytest.mark.parametrize(("bases", "places"), [(120, 2), (6, 1.06)])
def test_rmats_tables_give_events(tmp_path, bases, places):
    counts = drawn([500 * places * SHARES, 500 * (1 - SHARES)])
    row = {"ID": 7, "GeneID": "G", "geneSymbol": "G", "chr": "chr1", "strand": "+"}
    row |= {"exonStart_0base": 9000, "exonEnd": 9000 + bases}
    for form, own in zip("IS", counts.reshape(2, 2, 3), strict=True):
        row |= {f"{form}JC_SAMPLE_{n + 1}": ",".join(map(str, own[n])) for n in (0, 1)}
    pd.DataFrame([row]).to_csv(tmp_path / "SE.MATS.JC.txt", sep="\t", index=False)
    results = imported(tmp_path, tmp_path / "SE.MATS.JC.txt")
    [event] = results.events.to_dict("records")
    assert event["event_id"] == f"cassette_exon:chr1:9001-{9000 + bases}:+"
    assert [event["usage_a"], event["usage_b"]] == pytest.approx([0.2, 0.6], abs=0.04)
    assert_agreement(results)


def test_transcript_counts_give_a_switch_between_named_transcripts(tmp_path):
    table = pd.DataFrame(
        drawn(500 * np.array([SHARES, 1 - SHARES, 0.3 + 0 * SHARES])), columns=SAMPLES
    )
    table.insert(0, "transcript_id", ["rising", "falling", "steady"])
    table.insert(0, "gene_id", "G")
    table.to_csv(tmp_path / "counts.tsv", sep="\t", index=False)
    results = imported(tmp_path, tmp_path / "counts.tsv")
    [event] = results.events.to_dict("records")
    assert event["event"] == "isoform_switch"
    assert {event["windows"], event["against"]} == {"rising", "falling"}
    assert event["difference"] == pytest.approx(0.4, abs=0.04)
    assert "rising" in captions(results)[0] and "falling" in captions(results)[0]
    assert_agreement(results)


def run_on(folder, out, gtf=None):
    isoshift.run(folder / "samples.tsv", gtf or folder / "genes.gtf", out, models="scan")
    return Results(out)


@pytest.mark.parametrize("annotated", [True, False])
def test_abi1_leads_with_its_cassette_exon(real_data, tmp_path, annotated):
    folder = real_data / "usage/encode_abi1"
    lines = (folder / "genes.gtf").read_text().splitlines(keepends=True)
    kept = [line for line in lines if annotated or "\t27044584\t27044670\t" not in line]
    (tmp_path / "genes.gtf").write_text("".join(kept))
    results = run_on(folder, tmp_path / "out", tmp_path / "genes.gtf")
    event = results.events.iloc[0]
    assert event["event_id"] == "cassette_exon:chr10:27044584-27044670:-"
    assert event["direction"] == "Mesenchymal > Endothelial"
    assert event["difference"] == pytest.approx(0.43, abs=0.06)
    assert_agreement(results)


def test_fbxo31_leads_with_its_unannotated_exon(real_data, tmp_path):
    event = run_on(real_data / "usage/colon_fbxo31", tmp_path).events.iloc[0]
    assert event["event_id"] == "cassette_exon:16:87392017-87392103:-"
    assert (event["direction"], event["novel"]) == ("normal > tumor", True)


def test_cdk11b_has_only_its_paralogs_reads(real_data, tmp_path):
    genes = run_on(real_data / "usage/geuvadis_bams", tmp_path).genes.set_index("gene_name")
    assert list(genes["status"][["CDK11A", "CDK11B"]]) == ["tested", "masked"]


def test_changes_in_mouse_follow_rt_pcr(real_data, tmp_path):
    folder = real_data / "usage/mouse_rtpcr"
    results = imported(tmp_path, folder / "SE.MATS.JCEC.txt.gz")
    rows = pd.read_csv(
        folder / "SE.MATS.JCEC.txt.gz",
        sep="\t",
        usecols=["ID", "chr", "exonEnd", "exonStart_0base"],
    )
    exons = pd.read_csv(folder / "rtpcr.tsv", sep="\t").dropna(subset="ID").merge(rows, on="ID")
    found = exons.assign(start=exons["exonStart_0base"] + 1).merge(
        results.catalogue, left_on=["chr", "start", "exonEnd"], right_on=["chrom", "start", "end"]
    )
    # Where rows share an exon, their ids say which is which.
    pairs = zip(found["ID"].astype(int), found["event_id"], strict=True)
    found = found[[f":SE_{row}_" in name or ":SE_" not in name for row, name in pairs]]
    assert len(found) == 46
    assert found["delta_psi"].corr(found["rtpcr_dpsi"]) > 0.9
    assert_agreement(results)


@pytest.mark.parametrize("groups", [2, 3])
def test_real_transcript_counts_agree(real_data, tmp_path, groups):
    """The groups are cut from the counts' first component, so that many genes differ."""
    table = real_data / "usage/geuvadis_transcripts/TrQuantCount_CEU_chr19.tsv.gz"
    counts = np.log1p(pd.read_csv(table, sep="\t").filter(regex="^NA"))
    centred = counts - counts.mean() - counts.mean(axis=1).to_numpy()[:, None]
    component = np.linalg.svd(centred, full_matrices=False)[2][1]
    names = pd.qcut(component, groups, ["low", "high", "top"][:groups]).astype(str)
    results = imported(tmp_path, table, pd.DataFrame({"sample": counts.columns, "group": names}))
    assert_agreement(results)
