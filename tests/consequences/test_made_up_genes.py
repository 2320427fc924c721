"""From reads to consequences, for annotated and novel events, with and without a reference."""

import gzip
import random
from itertools import pairwise

import pandas as pd
import pysam
import pytest
from upath import UPath

import isoshift
from isoshift import IsoshiftError
from isoshift.inputs import genome
from isoshift.inputs.annotation import read_annotation
from isoshift.splicing.consequences.forms import Outline, change_of
from isoshift.splicing.consequences.transcripts import Gene, Transcript
from tests.consequences import studies, verdicts
from tests.consequences.translation import has, read_genome

FROM_SEQUENCE = ["premature_stop", "nmd", "inclusion_motifs", "exclusion_motifs"]


@pytest.fixture(scope="module")
def found(coding_study):
    return verdicts.found_in(coding_study.out, coding_study.events)


def test_calls_agree_with_translation(coding_study, found):
    counts, faults = verdicts.compare(found, coding_study.annotated)
    assert not faults
    assert counts["events"] > 0.8 * len(coding_study.events)
    assert min(counts[own] for own in ("frame: kept", "frame: shifted", "decay: True")) > 5
    assert {event.kind for event, row in found if row.novel} == {own.kind for own, _ in found}


def test_motifs_and_sequences_are_those_of_the_transcripts(coding_study, found):
    records, checked = read_genome(coding_study.out / "events.fasta"), 0
    listed = set(isoshift.read_results(coding_study.out).events["event_id"])
    assert {name.split("|")[0] for name in records} == listed
    for event, row in found:
        for side, form in zip(("inclusion", "exclusion"), event.forms, strict=True):
            holder = next(own for own in coding_study.made if has(own, form))
            introns = [(a[1] + 1, b[0] - 1) for a, b in pairwise(form)]
            introns = [holder.bases(holder.along([own])) for own in introns]
            motifs = [f"{own[:2]}-{own[-2:]}" for own in introns][:: int(holder.strand + "1")]
            assert getattr(row, f"{side}_motifs") == (",".join(motifs) or None)
            if row.event_id in listed:
                bases, inner = records[f"{row.event_id}|{side}"], holder.bases(holder.along(form))
                assert inner in bases[20:-20] and bases in holder.bases(holder.positions)
                checked += 1
    assert checked > 40


def test_all_but_the_sequence_is_known_without_a_reference(coding_study, tmp_path):
    cube = coding_study.out / "cube.zarr"
    isoshift.test(cube, coding_study.sheet, tmp_path, remove_artefacts=False, workers=1)
    plain, full = (isoshift.read_results(own).catalogue for own in (tmp_path, coding_study.out))
    assert plain[FROM_SEQUENCE].isna().all(axis=None) and not (tmp_path / "events.fasta").exists()
    same = ["event_id", "region", "frame", "inclusion_transcripts", "exclusion_transcripts"]
    pd.testing.assert_frame_equal(plain[same], full[same])


@pytest.mark.parametrize("dialect", ["gff3", "bare"])
def test_wherever_the_annotation_puts_the_stop_codon(coding_study, tmp_path, dialect):
    path = tmp_path / f"genes.{dialect.replace('bare', 'gtf')}"
    path.write_text(studies.annotation_text(coding_study.made, dialect))
    exons, contigs = read_annotation(UPath(path)), {"1": coding_study.contig}
    pairs = verdicts.from_junctions(coding_study.events, exons, contigs)
    counts, faults = verdicts.compare(pairs, coding_study.transcripts)
    assert not faults and counts["stop: True"] > 10


def test_a_run_of_exons_is_one_that_a_transcript_has():
    """The commonest middle exon keeps an intron, as only a transcript without the run does."""
    run = [(0, 10), (20, 30), (40, 50), (60, 70), (80, 90), (100, 110)]
    unspliced = [(0, 30), (40, 70), (80, 90), (100, 110)]
    gene = Gene([Transcript("run", run), Transcript("unspliced", unspliced)])
    included = dict.fromkeys([(10, 20), (30, 40), (70, 80), (90, 100)], 9.0)
    event = Outline("cassette_exon", (20, 90), (0, 0), (True, True), included, {(10, 100): 9.0})
    inclusion = change_of(event, gene).forms[0]
    assert inclusion.exons[1:-1] == run[1:-1] and gene.names(inclusion.transcripts) == "run"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (lambda bases: f">1\n{bases[1:]}A\n", "another genome or build"),
        (lambda bases: f">1\n{bases}A\n", "in the alignments"),
        (lambda bases: f">2\n{bases}\n", "no contig in common"),
        (lambda bases: f">1\n{bases}\n>1\nA\n", "has 1 twice"),
        (lambda bases: bases, "no FASTA file"),
    ],
)
def test_a_wrong_reference_is_refused_before_the_test(coding_study, tmp_path, text, complaint):
    (reference := tmp_path / "other.fa").write_text(text(coding_study.contig))
    cube, out = coding_study.out / "cube.zarr", tmp_path / "out"
    with pytest.raises(IsoshiftError, match=complaint):
        isoshift.test(cube, coding_study.sheet, out, reference=reference)
    assert not out.exists()


@pytest.mark.parametrize("kind", ["plain", "indexed", "gzip"])
def test_a_genome_reads_alike_however_it_is_stored(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(genome, "BLOCK_BYTES", 64)
    chance, path = random.Random(0), tmp_path / ("g.fa.gz" if kind == "gzip" else "g.fa")
    contigs = {f"c{size}": "".join(chance.choices("ACGTacgt", k=size)) for size in range(1, 200, 7)}
    lines = (
        line
        for name, own in contigs.items()
        for line in (f">{name} words", *(own[at : at + 30] for at in range(0, len(own), 30)))
    )
    text = "\r\n".join([*lines, ""]).encode()
    path.write_bytes(gzip.compress(text) if kind == "gzip" else text)
    if kind == "indexed":
        pysam.faidx(str(path))
    read = {own.name: own.bases(-2, own.length + 1) for own in genome.read_contigs(UPath(path))}
    assert read == {name: f"NN{own.upper()}N" for name, own in contigs.items()}
