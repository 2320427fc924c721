import json

import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import sparse

from isoshift import IsoshiftError
from isoshift.counting.layout import make_windows
from isoshift.cube.store import (
    CubeBlock,
    open_cube,
    read_counts,
    read_junctions,
    read_parts,
    write_cube,
)
from isoshift.cube.writer import CubeWriter

SAMPLES = pd.DataFrame({"sample": ["001", "NA"], "read_length": [75.0, np.nan]})


@pytest.fixture
def made(study, tmp_path, monkeypatch):
    """A cube of narrow chunks, in which every gene but the first has one junction."""
    monkeypatch.setattr(CubeWriter, "junction_chunk", 4)
    windows = make_windows(study.exons)
    counts = np.random.default_rng(0).poisson(5, (2, len(windows)))
    blocks = []
    for gene, own in windows.groupby("gene_id", sort=False, observed=True):
        first = own.index[0]
        frame = pd.DataFrame({"gene_id": [gene], "start": first, "end": 999, "annotated": True})
        junctions = (frame, sparse.csr_array([[0], [first]])) if first else ()
        blocks.append(CubeBlock(counts[:, own.index], *junctions))
    write_cube(tmp_path / "cube.zarr", windows, SAMPLES, iter(blocks), {"by": "test"}, study.exons)
    return tmp_path / "cube.zarr", windows, counts


def test_round_trip(made, study):
    path, windows, counts = made
    cube, firsts = open_cube(path), windows.drop_duplicates("gene_id").index
    pd.testing.assert_frame_equal(cube.windows, windows, check_categorical=False)
    pd.testing.assert_frame_equal(cube.exons, study.exons)
    assert (cube.provenance, cube.has_junctions, cube.is_whole()) == ({"by": "test"}, True, True)
    for start, stop in [(0, len(windows)), (firsts[2], firsts[5]), (3, 4)]:
        assert read_counts(path, start, stop).tolist() == counts[:, start:stop].tolist()
        frame, reads = read_junctions(path, start, stop)
        expected = [first for first in firsts[1:] if start <= first < stop]
        assert frame["start"].tolist() == reads.toarray()[1].tolist() == expected
    view = xarray.open_zarr(path)
    assert view["counts"].values.tolist() == counts.tolist()
    share = view["proportion"].sel(sample="NA", window="first:upstream_win1")
    assert float(share) == pytest.approx(counts[1, 0] / counts[1, : firsts[1]].sum() / 500)


@pytest.mark.filterwarnings("error")
def test_xarray_opens_the_junctions(made):
    path, windows, _ = made
    genes, view = windows.drop_duplicates("gene_id")[1:], xarray.open_zarr(path, group="junctions")
    assert view["counts"].dims == ("sample", "junction")
    assert view["counts"].sel(sample="NA").values.tolist() == genes.index.tolist()
    for name in ("gene_id", "chrom", "strand"):
        assert view[name].values.tolist() == genes[name].tolist()
    assert view["annotated"].dtype == bool and view["annotated"].values.all()


def test_a_cube_that_was_not_counted_has_windows_and_no_parts(made):
    cube = open_cube(made[0])
    assert (cube.rows_are, cube.has_parts) == ("windows", False)
    with pytest.raises(IsoshiftError, match="holds no parts"):
        read_parts(made[0], 0, 1)


def test_identity_follows_the_content(made):
    path, windows, counts = made
    identities = []
    for values in (counts, counts, counts + 1):
        write_cube(path, windows, SAMPLES, [CubeBlock(values)], {})
        identities.append(open_cube(path).identity)
    assert identities[0] == identities[1] != identities[2]
    assert read_junctions(path, 0, 50)[1].shape == (2, 0)


@pytest.mark.parametrize(
    "name",
    [
        "counts/c.0.1",
        "tables/windows.parquet",
        "junctions/counts/c.0.1",
        *(f"junctions/{name}/c.0" for name in ("gene_id", "start", "annotated", "offsets")),
        "junctions/counts/zarr.json",
    ],
)
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_lost_and_cut_files_are_detected(made, name, kept):
    path, content = made[0], (made[0] / name).read_bytes()
    (path / name).unlink()
    if kept is not None:
        (path / name).write_bytes(content[: int(len(content) * kept)])
    assert not open_cube(path).is_whole()
    with pytest.raises(IsoshiftError, match=f"{name}: .*missing or damaged"):
        read_counts(path, 0, len(open_cube(path).windows)), read_junctions(path, 0, 999)


def test_xarray_never_shows_a_lost_chunk_as_zeros(made):
    (made[0] / "counts/c.0.0").unlink()
    assert (xarray.open_zarr(made[0])["counts"][:, :4] == -1).all()


def test_an_unknown_version_is_refused(made):
    root = json.loads((made[0] / "zarr.json").read_text())
    root["attributes"]["format_version"] = 99
    (made[0] / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(IsoshiftError, match="format version 99"):
        open_cube(made[0])
