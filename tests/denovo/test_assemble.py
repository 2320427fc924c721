"""`pairs assemble`: rnaSPAdes for real, and a stand-in for Trinity."""

import os
import shutil

import pandas as pd
import pytest

from isoshift import IsoshiftError, pairs
from tests.denovo.reads import fragments_of, needs_minimap2, write_samples
from tests.pairs.made_up import write_fasta

needs_fastp = pytest.mark.skipif(not shutil.which("fastp"), reason="fastp is missing")


@pytest.fixture
def transcripts(make):
    """Two isoforms of one gene, and its paralog."""
    protein = make.protein(400)
    whole = make.transcript(make.coding(protein))
    paralog = make.transcript(make.coding(make.mutated(protein, 0.25)))
    return {"long": whole, "short": whole[:513] + whole[693:], "paralog": paralog}


@pytest.fixture
def sheet(make, transcripts, tmp_path):
    fragments = {
        sample: [f for own in transcripts.values() for f in fragments_of(own, 250, make.random)]
        for sample in ("my a", "my b")
    }
    return write_samples(tmp_path, fragments)


@pytest.fixture
def trinity(tmp_path, monkeypatch):
    """Puts a script of that name first on the PATH."""

    def install(script):
        (tmp_path / "Trinity").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "Trinity").chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return install


@needs_fastp
@needs_minimap2
def test_reads_become_genes(sheet, tmp_path, caplog):
    if not (shutil.which("rnaspades") or shutil.which("rnaspades.py")):
        pytest.skip("rnaSPAdes is missing")
    settings = {"reads": list(sheet.fastq_1), "mates": list(sheet.fastq_2), "workers": 1}
    clusters = pairs.assemble(**settings, out=tmp_path / "out")
    assert sorted(clusters.gene.value_counts()) == [1, 2]
    assert clusters.family.nunique() == 1
    with caplog.at_level("INFO", "isoshift"):
        assert pairs.assemble(**settings, out=tmp_path / "out").equals(clusters)
    assert "spades: 1 of 1 tasks are already done" in caplog.text
    assert "of 1,500 fragments map" in caplog.text


@needs_fastp
@needs_minimap2
def test_trinity_gets_the_trimmed_reads_and_its_failure_is_told(
    sheet, transcripts, trinity, tmp_path
):
    settings = {"out": tmp_path / "out", "assembler": "trinity", "workers": 1}
    trinity("echo 'Error, cannot find samtools.'; echo 'Error, no jellyfish'; exit 2")
    with pytest.raises(IsoshiftError, match=r"Trinity failed \(Error, cannot find samtools"):
        pairs.assemble(samples=sheet, **settings)
    with pytest.raises(IsoshiftError, match="single and paired reads together"):
        pairs.assemble(samples=sheet.assign(fastq_2=[sheet.fastq_2[0], ""]), **settings)

    made = write_fasta(tmp_path / "made.fasta", transcripts)
    trinity(f"printf '%s\\n' \"$@\" > words; cp {made} trinity.Trinity.fasta")
    assert pairs.assemble(samples=sheet, **settings).sequence_id.tolist() == list(transcripts)
    words = (tmp_path / "out/assembly/trinity/words").read_text().splitlines()
    assert {"--full_cleanup", "--no_version_check"} <= set(words)
    for flag, mate in (("--left", 1), ("--right", 2)):
        trimmed = sorted((tmp_path / "out/assembly/trimmed").glob(f"*/reads_{mate}.fq.gz"))
        assert len(trimmed) == 2
        assert words[words.index(flag) + 1] == ",".join(map(str, trimmed))


def test_missing_programs_are_named(sheet, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(IsoshiftError, match="apt install fastp spades minimap2"):
        pairs.assemble(samples=sheet, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_reads_are_given_in_one_way(tmp_path):
    for given in ({}, {"reads": "a.fq", "samples": pd.DataFrame()}):
        with pytest.raises(IsoshiftError, match="give either"):
            pairs.assemble(**given, out=tmp_path)
