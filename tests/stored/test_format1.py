"""What version 0.1.0 stored still opens, whole.

The archive holds its outputs on made-up data, with the counts and junctions as it read them back.
The BAMs are gone.
"""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import xarray

import isoshift
from isoshift import IsoshiftError
from isoshift.cube.store import open_cube, read_counts, read_junctions


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def table(path):
    return pd.read_csv(path, sep="\t")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_cube(stored):
    path, counts = stored / "usage/cube.zarr", table(stored / "counts.tsv").to_numpy()
    cube, expected = open_cube(path), table(stored / "junctions.tsv")
    assert (cube.attributes["format_version"], cube.is_whole()) == (1, True)
    assert (read_counts(path, 0, len(cube.windows)) == counts).all()
    assert (xarray.open_zarr(path)["counts"].values == counts).all()
    junctions, reads = read_junctions(path, 0, len(cube.windows))
    assert len(junctions) > 50 and set(cube.exons["gene_id"]) == set(cube.windows["gene_id"])
    pd.testing.assert_frame_equal(junctions, expected.iloc[:, :4])
    assert (reads.T.toarray() == expected.iloc[:, 4:].to_numpy()).all()
    (path / "junctions/0.zip").unlink()
    with pytest.raises(IsoshiftError, match="missing or damaged"):
        read_junctions(path, 0, 10)


def test_a_cube_is_tested_without_its_bams_and_is_left_unchanged(stored):
    cube, sheet = stored / "usage/cube.zarr", table(stored / "study/samples.tsv")
    before = contents(cube)
    isoshift.test(cube, sheet, stored / "again", workers=1)
    now, then = (
        table(stored / name / "events.tsv").set_index("gene_id").sort_index()
        for name in ("again", "usage")
    )
    assert len(then) > 0
    named = ["event", "start", "end", "direction"]
    pd.testing.assert_frame_equal(now[named], then[named])
    assert (now["difference"] - then["difference"]).abs().max() < 0.1
    assert contents(cube) == before
    with pytest.raises(IsoshiftError, match=r"but .* holds the counts of"):
        isoshift.test(cube, sheet.assign(bam=sheet["bam"][::-1].tolist()), stored / "swapped")


def test_counting_some_samples_into_a_cube_loses_no_other(stored, tmp_path_factory):
    study = tmp_path_factory.mktemp("study")
    isoshift.simulate(study, genes=3, groups=(1, 1), workers=1)
    before = contents(stored / "usage/cube.zarr/counts")
    with pytest.raises(IsoshiftError, match="would lose 4 samples"):
        isoshift.count(study / "samples.tsv", study / "genes.gtf", stored / "usage/cube.zarr")
    assert contents(stored / "usage/cube.zarr/counts") == before


def test_usage_results(stored):
    shutil.rmtree(stored / "usage/cube.zarr")
    results = isoshift.read_results(stored / "usage")
    files = [path for path in (stored / "usage").rglob("*") if path.suffix in (".tsv", ".parquet")]
    assert len(dict(results)) == len(files)
    assert results.genes["gene_id"].tolist() == table(stored / "usage/genes.tsv").gene_id.tolist()
    best = results.genes["gene_id"][0]
    assert best in isoshift.report(stored / "usage").read_text()
    assert isoshift.plot(stored / "usage", best).read_bytes().startswith(b"\x89PNG")
    assert isoshift.compare(stored / "usage", stored / "compared")["shared"][0] > 0


def test_pairs_results_labels_and_a_trained_model(stored):
    before = isoshift.read_results(stored / "pairs")
    assert set(before) == {"pairs", "clusters", "tx2gene"}
    assert before.pairs["id_a"][0] in isoshift.report(stored / "pairs").read_text()
    isoshift.pairs.classify(
        transcripts=stored / "assembly/transcripts.fasta",
        model=stored / "model.npz",
        out=stored / "again",
        workers=1,
    )
    again = isoshift.read_results(stored / "again").pairs
    # A probability also depends on the gene map, which now has more evidence.
    features = before.pairs.columns.drop(["p_paralog", "call"])
    pd.testing.assert_frame_equal(again[features], before.pairs[features], atol=1e-4)
    assert (again.p_paralog - before.pairs.p_paralog).abs().median() < 0.01
    trained = isoshift.pairs.train(stored / "labelled", out=stored / "model.npz", workers=1)
    assert len(trained) == len(pd.read_parquet(stored / "labelled/labelled_pairs.parquet"))
