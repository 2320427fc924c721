"""Real alignments against featureCounts."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pysam
import pytest

import isoshift
from isoshift.cube.store import open_cube
from tests.counting.studies import sheet, stored_junctions

pytestmark = [
    pytest.mark.usefixtures("client"),
    pytest.mark.skipif(not shutil.which("featureCounts"), reason="featureCounts is not installed"),
]


def feature_counts(bam, cube, strand, folder):
    """Counts of the cube's windows. featureCounts takes paired and single reads apart."""
    windows = open_cube(cube).windows
    saf = windows[["chrom", "start", "end", "strand"]].set_axis(
        windows["gene_id"].astype(str) + ":" + windows["feature_id"].astype(str)
    )
    saf.to_csv(folder / "windows.saf", sep="\t", header=False)
    counts = np.zeros(len(windows), int)
    for selection, layout in (("-f1", ["-p"]), ("-F1", [])):
        part, out = str(folder / "part.bam"), folder / "counts.txt"
        pysam.view("-u", selection, "-o", part, str(bam), catch_stdout=False)
        if int(pysam.view("-c", part)):
            settings = ["-O", "-f", "--primary", "-s", str(strand), *layout, "-F", "SAF"]
            subprocess.run(
                ["featureCounts", *settings, "-a", folder / "windows.saf", "-o", out, part],
                check=True,
                capture_output=True,
            )
            counts += pd.read_csv(out, sep="\t", comment="#").iloc[:, -1].to_numpy()
    return counts


@pytest.mark.parametrize(
    ("name", "strandedness"),
    [("geuvadis_bams", "unstranded"), ("airway", "unstranded"), ("encode_abi1", "reverse")],
)
def test_studies(real_data, tmp_path, name, strandedness):
    folder, out = real_data / "usage" / name, tmp_path / "cube.zarr"
    cube = isoshift.count(folder / "samples.tsv", folder / "genes.gtf", out)
    assert set(cube["strandedness"].values) == {strandedness}
    bams = pd.read_csv(folder / "samples.tsv", sep="\t")["bam"]
    for bam, counts in zip(bams, cube["counts"].values, strict=True):
        expected = feature_counts(folder / bam, out, 2 * (strandedness == "reverse"), tmp_path)
        assert counts.tolist() == expected.tolist()


def test_fly_as_bam_and_cram(real_data, tmp_path):
    folder, out = real_data / "usage/fly_chr4", tmp_path / "cube.zarr"
    bam, cram = folder / "bam/untreated3_chr4.bam", tmp_path / "fly.cram"
    genome = str(shutil.copyfile(folder / "genome.fa", tmp_path / "genome.fa"))
    pysam.view("-C", "-T", genome, "-o", str(cram), str(bam), catch_stdout=False)
    cube = isoshift.count(sheet(bam=bam, cram=cram), folder / "genes.gtf", out, reference=genome)
    expected = feature_counts(bam, out, 0, tmp_path).tolist()
    assert cube["counts"].values.tolist() == [expected, expected]
    assert stored_junctions(out, 0) == stored_junctions(out, 1) != {}
    imported = isoshift.import_(tmp_path / "counts.txt", tmp_path / "imported.zarr")
    for name in ("window", "start", "masked"):
        assert imported[name].values.tolist() == cube[name].values.tolist()
    assert imported["counts"].values.tolist() == [expected]


def test_a_bam_that_falsely_claims_to_be_sorted(real_data, tmp_path):
    folder, out = real_data / "usage/geuvadis_bams", tmp_path / "cube.zarr"
    bam = folder / "unsorted_as_published.bam"
    counts = isoshift.count(sheet(a=bam), folder / "genes.gtf", out)["counts"]
    assert counts.values[0].tolist() == feature_counts(bam, out, 0, tmp_path).tolist()


def test_an_unannotated_junction(real_data, tmp_path):
    folder, out = real_data / "usage/colon_fbxo31", tmp_path / "cube.zarr"
    isoshift.count(folder / "samples.tsv", folder / "genes.gtf", out)
    key = ("FBXO31", 87_392_104, 87_393_900, False)
    reads = [stored_junctions(out, sample).get(key, 0) for sample in range(8)]
    assert sorted([sum(reads[:4]), sum(reads[4:])]) == [7, 34]
