"""The recipes of docs/pipelines.md, and the files that other programs read."""

import html
import json
import re
import shlex
import shutil
import subprocess
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pysam
import pytest

import isoshift
from isoshift import IsoshiftError
from isoshift.cli.main import isoshift as command_line
from isoshift.usage.multiqc import multiqc_section
from tests.test_docs import ROOT, execute

RECIPES = {
    section.split("\n")[0]: re.findall(r"```\w+\n(.*?)```", section, re.S)
    for section in (ROOT / "docs/pipelines.md").read_text().split("\n## ")
}


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def follow(recipe):
    """In the working folder. isoshift's own lines run in this process, which saves its start-up."""
    for is_ours, lines in groupby(recipe.splitlines(), lambda line: line.startswith("isoshift ")):
        if is_ours:
            for line in lines:
                command_line(shlex.split(line)[1:], standalone_mode=False)
        else:
            subprocess.run(["bash", "-ec", "\n".join(lines)], check=True)


@pytest.fixture
def project(coding_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "aligned").mkdir()
    for path in coding_study.annotation, coding_study.reference:
        shutil.copy(path, tmp_path)
    bams = [shutil.copy(bam, "aligned") for bam in coding_study.sheet["bam"]]
    coding_study.sheet.assign(bam=bams).to_csv("samples.tsv", sep="\t", index=False)
    return tmp_path


def measured(folder):
    return set(isoshift.read_results(folder).catalogue.query("exact == 'both'")["event_id"])


def test_from_nf_core(coding_study, project):
    sheet, made = coding_study.sheet, coding_study.annotated.values()
    sheet[["sample", "group"]].to_csv("groups.csv", index=False, lineterminator="\r\n")
    for name in ("star_salmon", "salmon"):
        (project / "rnaseq" / name).mkdir(parents=True)
    counts = pd.DataFrame([(own.name, own.gene) for own in made], columns=["tx", "gene_id"])
    noise = np.random.default_rng(0)
    for sample, group, bam in sheet.itertuples(index=False):
        shutil.copy(bam, f"rnaseq/star_salmon/{sample}.markdup.sorted.bam")
        is_raised = (counts["tx"] == "g1.1") & (group == "b")
        counts[sample] = noise.gamma(300 + 900 * is_raised).round(3)
    counts.to_csv("rnaseq/salmon/salmon.merged.transcript_counts.tsv", sep="\t", index=False)
    follow("".join(RECIPES["From nf-core/rnaseq"]))
    assert measured("results") == measured(coding_study.out)
    assert isoshift.read_results("switches").events["gene_id"][0] == "g1"


@needs("stringtie")
def test_stringtie_first(coding_study, project):
    follow(*RECIPES["A genome without an annotation"])
    expected, events = measured(coding_study.out), isoshift.read_results("results").catalogue
    assert len(measured("results") & expected) > 0.8 * len(expected)
    assert events["region"].isna().all() and events["exclusion_motifs"].notna().any()


@needs("snakemake")
def test_snakemake(coding_study, project):
    (project / "Snakefile").write_text(*RECIPES["Snakemake"])
    execute(project, "snakemake", "--cores", "1")
    assert measured("results") == measured(coding_study.out)
    tallies = {own: own.stat().st_mtime_ns for own in project.glob("results/cube.zarr/tallies/*")}
    execute(project, "snakemake", "--cores", "1", "--forceall")
    assert tallies and all(own.stat().st_mtime_ns == then for own, then in tallies.items())


@needs("multiqc")
def test_multiqc_reads_every_sample(coding_study, project, monkeypatch):
    monkeypatch.setenv("MULTIQC_NO_VERSION_CHECK", "true")
    shutil.copytree(coding_study.out, "results")
    follow(*RECIPES["MultiQC"])
    [path] = project.glob("multiqc_data/*isoshift*.txt")
    read, samples = pd.read_csv(path, sep="\t"), isoshift.read_results("results").sample_qc
    assert read["Sample"].tolist() == samples["sample"].tolist()
    assert read["exonic_counts"].tolist() == samples["exonic_counts"].tolist()
    assert "tested genes differ" in (project / "multiqc_report.html").read_text()


def test_the_multiqc_file_holds_the_calls_and_samples(coding_study):
    section = json.loads((coding_study.out / "isoshift_mqc.json").read_text())
    q_values = isoshift.read_results(coding_study.out).genes["q_value"]
    assert section["description"].startswith(f"{(q_values < 0.05).sum()} of {q_values.count()} ")
    groups = {sample: row["group"] for sample, row in section["data"].items()}
    assert groups == dict(coding_study.sheet[["sample", "group"]].to_numpy())


def test_a_group_name_is_never_markup_in_multiqc():
    samples = pd.DataFrame({"sample": ["a"], "group": ["<b>"]})
    summary = {"groups": {"<b>": 1}, "design": "~ group", "term": "group", "statuses": {}}
    section = multiqc_section(samples, summary | {"called": 0, "warnings": ["<b>"]}, 0.05)
    assert "<b>" not in json.dumps(section) + html.unescape(section["section_name"])


def test_the_junction_track_has_the_reads_of_the_bams(coding_study):
    reads = Counter()
    for bam in coding_study.sheet.query("group == 'b'")["bam"]:
        with pysam.AlignmentFile(bam) as file:
            reads.update((a[1], b[0]) for own in file for a, b in pairwise(own.get_blocks()))
    header, *lines = (coding_study.out / "tracks/junctions_2_b.bed").read_text().splitlines()
    assert "graphType=junctions" in header and len(lines) > 100
    for _, start, end, name, score, *_, sizes, starts in map(str.split, lines):
        first, last = map(int, sizes.split(","))
        intron = int(start) + first, int(start) + int(starts.split(",")[1])
        assert intron[1] == int(end) - last
        assert float(name) == reads[intron] / 2 == pytest.approx(int(score), abs=0.5)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    isoshift.simulate(folder, genes=30, changed=0.3, min_shift=0.3, cube=True, workers=1)
    isoshift.test(folder / "cube.zarr", folder / "samples.tsv", folder / "results", workers=1)
    return folder


def test_phenotypes_are_the_psi_of_the_events_with_few_gaps(cohort, tmp_path):
    results, out = isoshift.read_results(cohort / "results"), tmp_path / "qtl"
    isoshift.export(cohort / "results", out, max_missing=0.4)
    psi = results.psi.set_index("event_id")
    psi = psi[(psi.isna().mean(axis=1) <= 0.4) & (psi.nunique(axis=1) > 1)]
    gaps, filled = (
        pd.read_csv(out / f"{name}.bed.gz", sep="\t", index_col=3)
        for name in ("qtltools", "tensorqtl")
    )
    assert sorted(gaps.index) == sorted(psi.index) and len(psi) < len(results.psi)
    psi = psi.loc[gaps.index]
    assert psi.isna().any(axis=None)
    np.testing.assert_allclose(gaps[psi.columns], psi, atol=1e-4)
    np.testing.assert_allclose(filled[psi.columns], psi.T.fillna(psi.mean(axis=1)).T, atol=1e-4)
    groups = pd.read_csv(out / "tensorqtl_groups.tsv", sep="\t", header=None, index_col=0)[1]
    assert groups.index.tolist() == filled.index.tolist()
    assert len(list(groupby(groups))) == groups.nunique()
    assert filled.groupby(groups)[["start", "end"]].nunique().max(axis=None) == 1
    with pysam.TabixFile(str(out / "tensorqtl.bed.gz")) as file:
        assert sum(1 for name in file.contigs for _ in file.fetch(name)) == len(psi)


def test_export_needs_results(tmp_path):
    with pytest.raises(IsoshiftError, match="no finished results"):
        isoshift.export(tmp_path)


@needs("QTLtools")
def test_qtltools_finds_a_variant_that_follows_the_groups(cohort, monkeypatch):
    monkeypatch.chdir(cohort)
    sheet, results = pd.read_csv("samples.tsv", sep="\t"), isoshift.read_results("results")
    calls = "\t".join(np.where(sheet["group"] == "group1", "0/0", "0/1"))
    sites = results.catalogue.drop_duplicates("gene_id").sort_values(["chrom", "start"])
    lines = ["##fileformat=VCFv4.2", '##FORMAT=<ID=GT,Number=1,Type=String,Description="">']
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    lines.append("\t".join([*columns, *sheet["sample"]]))
    lines += [
        f"{s.chrom}\t{s.start}\tv{s.Index}\tA\tG\t.\t.\t.\tGT\t{calls}" for s in sites.itertuples()
    ]
    (cohort / "genotypes.vcf").write_text("\n".join([*lines, ""]))
    pysam.tabix_index("genotypes.vcf", preset="vcf")
    follow(*RECIPES["Splicing QTLs"])
    found = pd.read_csv("sqtl.txt", sep=" ", header=None, index_col=0).iloc[:, -2]
    truth = pd.read_csv("truth.tsv", sep="\t", index_col="gene_id")["changed"]
    hits = truth[found.index[found < 0.005]]
    assert hits.sum() >= 4 and (~hits).sum() <= 1
