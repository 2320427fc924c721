"""From reads to calls, on a study with known switches and paralogs."""

import json
import shutil
from types import SimpleNamespace

import pandas as pd
import pysam
import pytest

import isoshift
from isoshift import IsoshiftError
from isoshift.pairs.mapping import minimap2
from tests.denovo.reads import fragments_of, needs_minimap2, with_substitutions, write_samples
from tests.pairs.made_up import Maker, reverse_complement, write_fasta

pytestmark = needs_minimap2

SAMPLES = ["A1", "A2", "A3", "B1", "B2", "B3"]
EXON_START, FRAGMENTS = 480, 150
SWITCHES = ["both", "reversed", "long_only", "short_only", "pieces"]
MIXED = ["collapsed", "fused"]


def exon_size(name):
    return 24 if name == "short_only" else 150


def plant(make):
    """The contigs by id, each transcript's bases and its level in the two groups, and each gene's
    long isoform."""
    contigs, whole, proteins, transcripts = {}, {}, {}, []
    for name in [*SWITCHES, *MIXED, "copied", *(f"steady{n}" for n in range(12))]:
        proteins[name] = make.protein(350)
        long = make.transcript(make.coding(proteins[name]))
        short = long[:EXON_START] + long[EXON_START + exon_size(name) :]
        shares = (0.85, 0.2) if name in SWITCHES else (0.6, 0.6)
        transcripts += [(long, shares), (short, [1 - share for share in shares])]
        whole[name] = long
        contigs |= {f"{name}.1": long, f"{name}.2": short}
    contigs["reversed.2"] = reverse_complement(contigs["reversed.2"])
    del contigs["long_only.2"], contigs["short_only.1"]
    contigs["pieces.1"] = contigs["pieces.1"][200:900]
    contigs["paralog.1"] = make.transcript(make.coding(make.mutated(proteins["copied"], 0.1)))
    transcripts.append((contigs["paralog.1"], (0.3, 2)))
    # Neither this paralog nor this neighbour has a contig of its own.
    transcripts.append((with_substitutions(contigs["collapsed.2"], 0.03, make.random), (0.2, 2)))
    neighbour = make.bases(900)
    transcripts.append((contigs["fused.1"][-40:] + neighbour, (0.5, 2)))
    contigs["fused.1"] += neighbour
    return contigs, transcripts, whole


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, make = tmp_path_factory.mktemp("denovo"), Maker(5)
    contigs, transcripts, whole = plant(make)
    fragments = {sample: [] for sample in SAMPLES}
    for sample, own in fragments.items():
        for bases, levels in transcripts:
            count = make.random.poisson(FRAGMENTS * levels[sample[0] == "B"] * len(bases) / 1300)
            found = fragments_of(bases, count, make.random)
            own += [*found[::2], *map(reverse_complement, found[1::2])]
    sheet, out = write_samples(folder, fragments), folder / "out"
    given = {"transcripts": write_fasta(folder / "contigs.fa", contigs), "workers": 1}
    genes = isoshift.denovo(sheet, out, **given)
    clusters = pd.read_csv(out / "pairs/clusters.tsv", sep="\t", index_col=0)
    gene_of = clusters.gene.groupby(clusters.index.str[:-2]).first()
    return SimpleNamespace(**locals())


def test_the_switches_are_found_and_no_other_gene(study):
    called = study.genes.gene_id[study.genes.q_value < 0.01]
    assert set(called) == {study.gene_of[name] for name in SWITCHES}
    assert study.gene_of["paralog"] != study.gene_of["copied"]


def test_two_genes_in_one_are_withheld_and_would_pass_for_a_switch(study, tmp_path):
    mixed = {study.gene_of[name] for name in MIXED}
    assert set(study.genes.gene_id[study.genes.status == "mixed_genes"]) == mixed
    unchecked = isoshift.test(study.out / "cube.zarr", study.sheet, tmp_path, workers=1)
    assert mixed < set(unchecked.gene_id[unchecked.q_value < 0.01])


@pytest.mark.parametrize("name", SWITCHES)
def test_the_exon_is_named_whether_or_not_both_forms_were_assembled(study, name):
    gene = study.gene_of[name]
    events = pd.read_csv(study.out / "events.tsv", sep="\t")
    headline = events[events.gene_id == gene].iloc[0]
    assert headline.event == "cassette_exon"
    # An exon that is in no contig shows only in reads that reach well past both its ends.
    seen = [0.55, 0.1] if name == "short_only" else [0.85, 0.2]
    assert [headline.usage_A, headline.usage_B] == pytest.approx(seen, abs=0.15)
    records = pysam.FastxFile(str(study.out / "supertranscripts/genes.fasta"))
    exon = next(r.sequence for r in records if r.name == gene)[headline.start - 1 : headline.end]
    assert len(exon) == exon_size(name)
    assert exon in study.whole[name]


def test_the_annotation_spells_out_each_contig(study):
    folder = study.out / "supertranscripts"
    genes = {r.name: r.sequence for r in pysam.FastxFile(str(folder / "genes.fasta"))}
    spelled = dict.fromkeys(study.contigs, "")
    for line in (folder / "genes.gtf").read_text().splitlines():
        gene, _, _, start, end, *_, attributes = line.split("\t")
        spelled[attributes.split('"')[3]] += genes[gene][int(start) - 1 : int(end)]
    for name, bases in study.contigs.items():
        assert spelled[name] in (bases, reverse_complement(bases)), name


def test_every_read_is_in_the_bam_where_its_bases_are(study):
    folder = study.out / "supertranscripts"
    genes = {r.name: r.sequence for r in pysam.FastxFile(str(folder / "genes.fasta"))}
    fragments, matching = study.fragments["B2"], []
    for read in pysam.AlignmentFile(str(folder / "B2.bam")):
        fragment = fragments[int(read.query_name)]
        bases = (reverse_complement(fragment) if read.is_read2 else fragment)[:100]
        placed = "".join(genes[read.reference_name][a:b] for a, b in read.get_blocks())
        is_there = placed in (reverse_complement(bases) if read.is_reverse else bases)
        is_paralog = read.reference_name == study.gene_of["collapsed"]
        matching.append(is_paralog or (is_there and len(placed) > 80))
    assert len(matching) == 2 * len(fragments)
    assert sum(matching) > 0.99 * len(matching)


def test_another_design_maps_nothing_again_and_other_reads_do(study, tmp_path, monkeypatch):
    def refuse(*_):
        raise IsoshiftError("mapping")

    monkeypatch.setattr(minimap2, "build_index", refuse)
    out = study.out
    assert (out / "report.html").exists() and (out / "pairs/report.html").exists()
    shutil.copytree(out, out := tmp_path / "copy")
    genes = isoshift.denovo(study.sheet, out, contrast="B,A", **study.given)
    assert (genes.q_value < 0.01).sum() == len(SWITCHES)
    assert json.loads((out / "provenance.json").read_text())["options"]["pairs_folder"] == "pairs"
    swapped = study.sheet.assign(sample=SAMPLES[::-1])
    with pytest.raises(IsoshiftError, match="mapping"):
        isoshift.denovo(swapped, out, **study.given)


def test_a_dry_run_and_a_bad_design_write_nothing(study, tmp_path):
    estimate = isoshift.denovo(study.sheet, tmp_path / "out", dry_run=True, **study.given)
    assert "mapping reads" in estimate.to_string()
    with pytest.raises(IsoshiftError, match="no column 'tissue'"):
        isoshift.denovo(study.sheet, tmp_path / "out", group="tissue")
    assert not (tmp_path / "out").exists()


def test_another_commands_cube_is_left_alone(study, tmp_path):
    shutil.copytree(study.out / "cube.zarr", tmp_path / "cube.zarr")
    with pytest.raises(IsoshiftError, match="not made by `isoshift denovo`"):
        isoshift.denovo(study.sheet, tmp_path, **study.given)
