import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift.report.gene_figures import GeneFigures
from isoshift_cluster.storage import locate
from tests.report.names import ODD_GENE, ODD_GROUP


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<?xml")]
)
def test_each_format_is_written_and_can_be_replaced(results, tmp_path, suffix, start):
    for _ in range(2):
        assert (
            isoshift.plot(results, "abc1", tmp_path / f"a.{suffix}").read_bytes().startswith(start)
        )


def test_names_stay_text(results, command):
    path = isoshift.plot(results, ODD_GENE, results / "odd.svg")
    texts = [text.text for text in ElementTree.parse(path).findall(".//{*}text")]
    assert ODD_GENE in texts
    assert any(ODD_GROUP in text for text in texts)
    assert f"\t'{ODD_GENE}\t" in (results / "events.tsv").read_text()
    printed = command("plot", results, ODD_GENE).strip()
    assert [str(path) for path in (results / "plots").iterdir()] == [printed]


def test_every_gene_with_an_effect_has_a_sound_figure(results):
    usage = GeneFigures(isoshift.read_results(locate(results)))
    figures = usage.of(usage.genes["gene_id"][usage.genes["effect_size"].notna()].tolist())
    assert len(figures) > 50
    for figure in figures:
        assert (np.diff(figure.edges) > 0).all()
        assert figure.edges[[0, -1]] == pytest.approx([0, 1])
        exonic = np.flatnonzero(np.diff(np.array(figure.kinds) == "exon")) + 1
        assert np.ravel(figure.transcripts[0]["exons"]) == pytest.approx(
            figure.edges[exonic], abs=1e-4
        )
        known = [place for arc in figure.arcs if not arc["novel"] for place in arc["span"]]
        assert set(known) <= set(np.ravel(figure.transcripts[0]["exons"]))


def test_a_region_draws_its_windows_only(results, tmp_path):
    windows = pd.read_parquet(results / "windows.parquet").query("gene_id == 'G000003'")
    start, end = windows[windows["feature_id"].str.startswith("exon1_")].agg(
        {"start": "min", "end": "max"}
    )
    path = isoshift.plot(results, "G000003", tmp_path / "a.svg", region=f"chr1:{start:,}-{end:,}")
    assert f"chr1:{start:,}-{end:,}" in path.read_text()


@pytest.mark.parametrize(
    ("gene", "options", "message"),
    [
        ("TWINS", {}, "did you mean TWIN"),
        ("TWIN", {}, "2 genes are named 'TWIN'"),
        ("G000060", {}, "no effect size.*low_counts"),
        ("Abc1", {"out": "a.jpg"}, "end it in .png"),
        ("Abc1", {"region": "9-1"}, "not understood"),
        ("Abc1", {"region": "1-9"}, "holds no window"),
    ],
)
def test_bad_requests(results, gene, options, message):
    with pytest.raises(isoshift.IsoshiftError, match=message):
        isoshift.plot(results, gene, **options)


def test_others_files_are_kept(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    for name, write in {
        "report.html": lambda: isoshift.report(folder),
        "a.png": lambda: isoshift.plot(folder, "Abc1", folder / "a.png"),
    }.items():
        (folder / name).write_text("mine")
        with pytest.raises(isoshift.IsoshiftError, match="not written by isoshift"):
            write()
        assert (folder / name).read_text() == "mine"


def test_unfit_folders_get_one_line(results, tmp_path, command):
    assert "no finished results" in command("report", tmp_path, fails=True)
    folder = shutil.copytree(results, tmp_path / "copy")
    next((folder / "plot_data").glob("*.zip")).write_bytes(b"cut")
    with pytest.raises(isoshift.IsoshiftError, match="damaged; run isoshift test again"):
        isoshift.plot(folder, "Abc1")
    (folder / "plot_data/samples.parquet").write_bytes(b"cut")
    with pytest.raises(isoshift.IsoshiftError, match="damaged"):
        isoshift.report(folder)
    record = json.loads((folder / "provenance.json").read_text())
    (folder / "provenance.json").write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(isoshift.IsoshiftError, match="format version 99"):
        isoshift.report(folder)
