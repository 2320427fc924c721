import json
import re
import shutil
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pysam
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

import isoshift
from isoshift.report.figure.painting import paint
from isoshift.report.figure.samples import drawn_samples
from isoshift.report.figure.subject import Study, View
from isoshift.report.options import FigureOptions
from isoshift.report.plotting import gene_layout
from isoshift.report.stored import StoredGenes
from isoshift.report.wording import event_caption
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


def layout_of(folder, gene, region=None, **options):
    stored = StoredGenes(isoshift.read_results(folder))
    return gene_layout(stored, gene, region, FigureOptions(**options))


def marks(layout, kind):
    return [mark[1:] for mark in layout.scene().marks if mark[0] == kind]


def words(layout):
    return [mark[-1] for mark in marks(layout, "text")]


def assert_labels_are_whole_and_apart(figure):
    renderer = FigureCanvasAgg(figure).get_renderer()
    texts = figure.axes[0].texts
    for text in texts:
        box = text.get_window_extent(renderer)
        assert figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max), text
    # The boxes around slanted names overlap although the names do not.
    level = {
        text: text.get_window_extent(renderer).padded(-1)
        for text in texts
        if text.get_rotation() != 45
    }
    assert not [(a, b) for a, b in combinations(level, 2) if level[a].overlaps(level[b])]


@pytest.mark.parametrize(
    "options", [{}, {"width": 3.3}, {"diagnostics": True}, {"whole_gene": True, "height": 5}]
)
def test_no_label_is_clipped_or_collides(results, options):
    figure = isoshift.gene_figure(results, ODD_GENE, **options)
    assert_labels_are_whole_and_apart(figure)
    assert figure.get_figwidth() == pytest.approx(options.get("width", 7.2))
    assert figure.get_figheight() == pytest.approx(options.get("height", figure.get_figheight()))


def test_the_dots_are_the_samples_psi(results):
    tables = isoshift.read_results(results)
    event = tables.events.iloc[0]
    psi = tables.psi.set_index("event_id").loc[event["event_id"]].to_numpy(float)
    dots = marks(layout_of(results, event["gene_id"]), "dots")
    heights, samples = (np.concatenate([own[place] for own in dots]) for place in (3, 4))
    assert sorted(samples) == list(np.flatnonzero(np.isfinite(psi)))
    assert np.corrcoef(heights, psi[samples])[0, 1] < -0.9999


def test_a_novel_exon_has_a_box_and_a_peak(results):
    tables = isoshift.read_results(results)
    events = tables.catalogue.query("event == 'cassette_exon'")
    events = events[~events["start"].isin(tables.plot_data_exons["start"])]
    event = events.loc[events["psi_group1"].idxmax()]
    layout = layout_of(results, event["gene_id"], event=event["event_id"])
    assert (event["start"] - 1, event["end"]) in layout.locus.novel
    assert "Not in the annotation" in words(layout)
    edges, depth = layout.coverage.edges, layout.coverage.depth.max(axis=1)
    before, inside = depth[edges.searchsorted([event["start"] - 1, event["start"]]) - 1]
    assert inside > 3 * before


def test_exons_that_are_skipped_together_are_given_no_length(results):
    event = layout_of(results, ODD_GENE).subject.event
    event |= {"event": "cassette_exon", "exact": "both", "start": 101, "end": 187}
    one, two = (
        event_caption(event | {"windows": f"exon2_win1..{last}_win3"}, [ODD_GROUP, "group1"])
        for last in ("exon2", "exon3")
    )
    assert one.startswith("The 87-base cassette exon (chr1:101-187")
    assert two.startswith("The run of cassette exons (chr1:101-187")


def test_users_choose_the_event_groups_and_colours(results):
    catalogue = isoshift.read_results(results).catalogue
    event = catalogue[catalogue.duplicated("gene_id")].iloc[0]
    for wanted in (event["event_id"], "2"):
        layout = layout_of(results, event["gene_id"], event=wanted)
        assert layout.subject.event["event_id"] == event["event_id"]
    layout = layout_of(results, "Abc1", groups=("group1", ODD_GROUP), colours="red,#123456")
    assert [dots[0] for dots in marks(layout, "dots")] == ["#ff0000", "#123456"]
    assert set(marks(layout, "dots")[0][-1]) <= set(range(12))
    assert words(layout).index("group1") < words(layout).index(ODD_GROUP)
    assert ODD_GROUP not in words(layout_of(results, "Abc1", groups="group1", caption=False))


def test_diagnostics_are_drawn_only_if_asked_for(results):
    asked = {"Windows", "elastic-net: importance"}
    assert not asked & set(words(layout_of(results, ODD_GENE)))
    assert asked <= set(words(layout_of(results, ODD_GENE, diagnostics=True)))


def test_a_region_is_all_that_is_drawn(results):
    windows = pd.read_parquet(results / "windows.parquet").query("gene_id == 'G000003'")
    exon = windows[windows["feature_id"].str.startswith("exon1_")]
    start, end = exon["start"].min(), exon["end"].max()
    layout = layout_of(results, "G000003.1", f"chr1:{start:,}-{end:,}")
    assert layout.locus.span == (start - 1, end)
    assert {f"{start:,}", f"{end:,}"} <= set(words(layout))


def test_only_large_groups_lose_dots():
    groups = np.repeat([0, 1], [4000, 30])
    study = Study(["a", "b"], groups, None, None, None, "windows", 75, False)
    is_drawn = drawn_samples(study, View([0, 1], [], 500, most_dots=1000))
    assert np.bincount(groups[is_drawn]).tolist() == [500, 30]


def test_coverage_is_read_from_the_alignments_while_they_last(tmp_path, client):
    study, out = tmp_path / "study", tmp_path / "out"
    isoshift.simulate(study, genes=3, groups=(2, 2), overlapping=0, depth_range=0.5)
    gene = isoshift.run(study / "samples.tsv", study / "genes.gtf", out)["gene_id"][0]
    layout, sheet = layout_of(out, gene), pd.read_csv(study / "samples.tsv", sep="\t")
    low, high = layout.locus.span
    expected = np.zeros((high - low, 2))
    for path, group in zip(sheet["bam"], pd.factorize(sheet["group"])[0], strict=True):
        with pysam.AlignmentFile(study / path) as file:
            covered = {
                (read.query_name, base)
                for read in file.fetch(layout.subject.gene.chrom, low, high)
                if read.mapping_quality >= 10 and not read.is_secondary
                for base in read.get_reference_positions()
                if low <= base < high
            }
        np.add.at(expected[:, group], [base - low for _, base in covered], 0.5)
    assert expected.max() > 5
    np.testing.assert_allclose(layout.coverage.depth, expected)

    (study / sheet["bam"][0]).unlink()
    counted = layout_of(out, gene).coverage
    assert "averaged" in counted.how
    bases = np.diff(counted.edges) @ counted.depth
    assert bases == pytest.approx(expected.sum(axis=0), rel=0.1)
    with pytest.raises(isoshift.IsoshiftError, match="moved or changed since counting"):
        layout_of(out, gene, coverage="alignments")


def test_a_transcript_switch(tmp_path, client):
    means = np.full((8, 3, 8), 300.0)
    means[0, 0, 4:], means[0, 1, 4:] = 550, 50
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means).reshape(24, 8)).add_prefix("s")
    sheet = pd.DataFrame({"sample": list(counts), "group": np.repeat(["a", "b"], 4)})
    counts.insert(0, "transcript_id", [f"T{n}" for n in range(24)])
    counts.insert(1, "gene_id", [f"G{n // 3}" for n in range(24)])
    isoshift.import_(counts, tmp_path / "cube.zarr")
    isoshift.test(tmp_path / "cube.zarr", sheet, tmp_path)
    layout = layout_of(tmp_path, "T1")
    assert {"G0", "T0", "T1", "T2", "Share of the two"} <= set(words(layout))
    assert_labels_are_whole_and_apart(paint(layout.scene()))
    [methods] = re.findall('id="methods-text".*', (tmp_path / "report.html").read_text())
    assert "Transcript counts were imported" in methods
    assert not re.search("junction|window|weights|Classifiers|strand|library effects", methods)


@pytest.mark.parametrize(
    ("folder", "gene", "drawn"),
    [("encode_abi1", "ABI1", "Coding regions"), ("colon_fbxo31", "FBXO31", "dashed")],
)
def test_real_genes(real_data, tmp_path, client, folder, gene, drawn):
    source = real_data / "usage" / folder
    isoshift.run(source / "samples.tsv", source / "genes.gtf", tmp_path)
    layout = layout_of(tmp_path, gene)
    assert "base by base" in layout.key and drawn in layout.key
    assert_labels_are_whole_and_apart(paint(layout.scene()))


@pytest.mark.parametrize(
    ("gene", "options", "message"),
    [
        ("TWINS", {}, "did you mean TWIN"),
        ("TWIN", {}, "2 genes are named 'TWIN'"),
        ("G000060", {}, "no effect size.*low_counts"),
        ("Abc1", {"out": "a.jpg"}, "end it in .png"),
        ("Abc1", {"event": 99}, "is no event of G000003"),
        ("Abc1", {"groups": "other"}, "choose from"),
        ("Abc1", {"colours": "red"}, "1 for 2 groups"),
        ("Abc1", {"colours": "red,bleu"}, "give a name or a code"),
        ("Abc1", {"height": 1}, "too small"),
        ("Abc1", {"coverage": "alignments"}, "no alignment files"),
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
