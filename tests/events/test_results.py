import shutil

import numpy as np
import pandas as pd
import pytest

import isoshift
from isoshift.cube.store import open_cube, read_counts
from isoshift.report.options import FigureOptions
from isoshift.report.plotting import gene_layout
from isoshift.report.stored import StoredGenes
from isoshift.results.tables import read_output
from isoshift.usage.events.tracks import write_tracks
from isoshift_cluster.storage import locate
from isoshift_schemas.event_tables import EVENTS


def events_at(folder):
    return read_output(EVENTS, locate(folder))


def figure_of(folder, gene):
    return gene_layout(StoredGenes(isoshift.read_results(folder)), gene, None, FigureOptions())


def analyse(study, out, **options):
    return isoshift.test(study / "cube.zarr", study / "samples.tsv", out, models="scan", **options)


@pytest.fixture(scope="module")
def study(tmp_path_factory, client):
    folder = tmp_path_factory.mktemp("events")
    isoshift.simulate(folder, genes=120, changed=0.5, min_shift=0.15, depth_range=2, cube=True)
    analyse(folder, folder / "out")
    return folder


def test_planted_events_get_their_names(study):
    events, truth = events_at(study / "out"), pd.read_csv(study / "truth.tsv", sep="\t")
    genes = pd.read_csv(study / "out/genes.tsv", sep="\t")
    assert list(events["gene_id"].unique()) == list(genes["gene_id"][genes["q_value"] < 0.05])
    planted = truth.set_index("gene_id")["event"].fillna("")[events["gene_id"]]
    right = [kind in names.split(",") for kind, names in zip(events["event"], planted, strict=True)]
    assert len(right) > 30
    assert np.mean(right) >= 0.85


def test_tracks_hold_the_events_and_the_usage(study):
    events, tracks = events_at(study / "out"), study / "out/tracks"
    bed = pd.read_csv(tracks / "events.bed", sep="\t", skiprows=1, header=None)
    assert set(zip(bed[1] + 1, bed[2], strict=True)) == set(
        zip(events["start"], events["end"], strict=True)
    )
    graph = pd.read_csv(tracks / "usage_2_group2.bedGraph", sep="\t", skiprows=1, header=None)
    assert (graph[1].to_numpy()[1:] >= graph[2].to_numpy()[:-1]).all()
    windows = pd.read_parquet(study / "out/windows.parquet").query("kind == 'exon'")
    both = windows.merge(graph.assign(start=graph[1] + 1, end=graph[2]), on=["start", "end"])
    assert len(both) > 300
    assert both[3].to_numpy() == pytest.approx(both["usage_group2"].to_numpy(), abs=1e-4)


def test_profiles_agree_with_the_counts(study):
    cube, gene_id = open_cube(study / "cube.zarr"), events_at(study / "out")["gene_id"].iloc[-1]
    windows = cube.windows[cube.windows["gene_id"] == gene_id]
    counts = read_counts(cube.path, windows.index[0], windows.index[-1] + 1)
    exonic = ((windows["kind"] == "exon") & ~windows["masked"]).to_numpy()
    reach, depth = (windows["end"] - windows["start"] + 75).to_numpy(), counts[:, exonic].sum(1)
    coverage = counts / reach / (depth / reach[exonic].sum())[:, None]
    figure = figure_of(study / "out", gene_id)
    gene = figure.subject.gene
    top = list(gene.windows["feature_id"]).index(gene.row["top_window"])
    assert gene.profile.top_values == pytest.approx(coverage[:, top], rel=2e-3)
    own = figure.study.sample_groups == 1
    weights = (depth / (depth + 3000))[own]
    mean = np.average(coverage[own], 0, weights)
    assert gene.profile.mean[:, 1] == pytest.approx(mean, 2e-3, 1e-5)
    spread = np.sqrt(np.cov(coverage[own].T, aweights=weights).diagonal())
    assert gene.profile.spread[:, 1] == pytest.approx(spread, 5e-3, 1e-4)


def test_a_second_run_replaces_its_own_files_only(study, tmp_path, client):
    out = shutil.copytree(study / "out", tmp_path / "out")
    (out / "tracks/mine.bed").write_text("chr1\t1\t2\n")
    analyse(study, out, merge=["../é y=group2"], fdr=0)
    assert events_at(out).empty
    assert "usage_../é y" in events_at(out)
    assert sorted(path.name for path in (out / "tracks").iterdir()) == [
        "events.bed",
        "mine.bed",
        "usage_1__._e_y.bedGraph",
        "usage_2_group1.bedGraph",
    ]
    assert len(list((out / "plot_data").glob("*.zip"))) == 1


def test_a_foreign_track_is_not_overwritten(study, tmp_path):
    (tmp_path / "events.bed").write_text("chr1\t1\t2\n")
    windows = pd.read_parquet(study / "out/windows.parquet")
    with pytest.raises(isoshift.IsoshiftError, match="not written by isoshift"):
        write_tracks(events_at(study / "out"), windows, ["group1", "group2"], locate(tmp_path))
    assert (tmp_path / "events.bed").read_text() == "chr1\t1\t2\n"


def test_a_table_without_coordinates_names_its_features(tmp_path, client):
    samples, means = [f"s{n:02}" for n in range(24)], np.full((10, 5, 24), 200.0)
    means[3, 2, 12:] = 600
    counts = pd.DataFrame(np.random.default_rng(0).poisson(means).reshape(50, 24), columns=samples)
    counts.insert(0, "feature_id", [f"part{n % 5}" for n in range(50)])
    counts.insert(0, "gene_id", [f"G{n // 5}" for n in range(50)])
    counts.to_csv(tmp_path / "counts.tsv", sep="\t", index=False)
    sheet = pd.DataFrame({"sample": samples, "group": np.repeat(["a", "b"], 12)})
    sheet.to_csv(tmp_path / "samples.tsv", sep="\t", index=False)
    isoshift.import_([tmp_path / "counts.tsv"], out=tmp_path / "cube.zarr")
    analyse(tmp_path, tmp_path / "out")
    [event] = events_at(tmp_path / "out").query("gene_id == 'G3'").itertuples()
    assert (event.event, event.windows, event.direction) == ("other", "part2", "b > a")
    assert pd.isna(event.start)
    assert (event.usage_a, event.usage_b) == pytest.approx((1 / 5, 3 / 7), abs=0.02)
    assert figure_of(tmp_path / "out", "G3").caption.startswith("Feature part2 has 4")
    assert isoshift.plot(tmp_path / "out", "G3").exists()


@pytest.mark.parametrize("annotated", [True, False])
def test_the_cassette_exon_of_abi1(real_data, tmp_path, client, annotated):
    folder = real_data / "usage/encode_abi1"
    lines = (folder / "genes.gtf").read_text().splitlines(keepends=True)
    kept = [line for line in lines if annotated or "\t27044584\t27044670\t" not in line]
    (tmp_path / "genes.gtf").write_text("".join(kept))
    isoshift.run(folder / "samples.tsv", tmp_path / "genes.gtf", tmp_path / "out")
    event = events_at(tmp_path / "out").iloc[0]
    assert list(event[["event", "start", "end"]]) == ["cassette_exon", 27_044_584, 27_044_670]
    assert event["novel"] != annotated


def test_the_unannotated_junction_of_fbxo31_is_drawn(real_data, tmp_path, client):
    folder = real_data / "usage/colon_fbxo31"
    isoshift.run(folder / "samples.tsv", folder / "genes.gtf", tmp_path)
    locus = figure_of(tmp_path, "FBXO31").locus
    assert (87_392_103, 87_393_900, [34 / 4, 7 / 4]) in locus.arcs
    assert (87_392_103, 87_393_900) not in locus.annotated
    assert locus.novel == [(87_392_016, 87_392_103)]
