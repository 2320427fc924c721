import shutil

import pytest
import xarray

import isoshift
from isoshift import IsoshiftError
from isoshift.counting import assembly, execution, plan, regions, tallies
from isoshift.cube.store import open_cube, read_counts, read_parts
from isoshift.cube.writer import CubeWriter
from tests.counting.studies import sheet, stored_junctions

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture
def counted(monkeypatch):
    """The names of the files that have been counted."""
    names, real = [], tallies.join_regions

    def spy(job, *others):
        names.append(job.file.path.name)
        return real(job, *others)

    monkeypatch.setattr(tallies, "join_regions", spy)
    return names


def assert_as_if_fresh(cube, samples, study, **options):
    fresh = cube.with_name("fresh.zarr")
    expected = isoshift.count(samples, study.gtf, fresh, **options)
    xarray.testing.assert_equal(xarray.open_zarr(cube), expected)
    assert stored_junctions(cube, -1) == stored_junctions(fresh, -1)
    xarray.testing.assert_equal(*(xarray.open_zarr(own, group="parts") for own in (cube, fresh)))


def test_only_new_and_replaced_files_are_counted(study, tmp_path, counted):
    cube, mine = tmp_path / "cube.zarr", shutil.copy(study.bams["b"], tmp_path / "mine.bam")
    isoshift.count(sheet(a=study.bams["a"]), study.gtf, cube)
    samples = sheet(m=mine, a=study.bams["a"])
    before = isoshift.count(samples, study.gtf, cube).attrs["identity"]
    shutil.copy(study.bams["c"], mine)
    assert isoshift.count(samples, study.gtf, cube).attrs["identity"] != before
    assert counted == ["a.bam", "mine.bam", "mine.bam"]
    assert len(list(cube.glob("tallies/*/*"))) == 2
    assert_as_if_fresh(cube, samples, study)


def test_tasks_of_any_size_write_the_same_cube(study, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(CubeWriter, "junction_chunk", 7)
        patch.setattr(assembly, "CELLS_A_STRIPE", 45)
        patch.setattr(assembly, "SEGMENT", 50)
        patch.setattr(tallies, "SEGMENT", 50)
        isoshift.count(sheet(**study.bams), study.gtf, tmp_path / "cube.zarr")
    steps = isoshift.status(tmp_path / "cube.zarr").set_index("step")["tasks"]
    assert steps[["writing the cube", "writing junctions"]].min() > 1
    assert_as_if_fresh(tmp_path / "cube.zarr", sheet(**study.bams), study)


def test_a_finished_cube_is_returned_at_once(study, tmp_path, monkeypatch):
    first = isoshift.count(sheet(**study.bams), study.gtf, tmp_path / "cube.zarr")
    monkeypatch.setattr(execution, "plan_counting", None)
    again = isoshift.count(sheet(**study.bams), study.gtf, tmp_path / "cube.zarr", seed=5)
    assert again.attrs == first.attrs


@pytest.mark.parametrize("options", [{"flank": 100}, {"whole_span": True}], ids=str)
def test_changed_options_are_never_mixed_with_old_counts(study, tmp_path, options):
    cube, samples = tmp_path / "cube.zarr", sheet(a=study.bams["a"])
    isoshift.count(samples, study.gtf, cube)
    isoshift.count(samples, study.gtf, cube, **options)
    assert_as_if_fresh(cube, samples, study, **options)


def test_tallies_with_less_content_are_not_reused(study, tmp_path, counted, monkeypatch):
    cube, samples = tmp_path / "cube.zarr", sheet(a=study.bams["a"])
    with monkeypatch.context() as patch:
        patch.setattr(plan, "TALLY_VERSION", 1)
        isoshift.count(samples, study.gtf, cube)
    isoshift.count(samples, study.gtf, cube)
    assert counted == ["a.bam", "a.bam"]


@pytest.mark.parametrize("smallest_region", [10_000, 2**26])
def test_one_bad_file_does_not_stop_the_rest(
    study, tmp_path, counted, monkeypatch, smallest_region
):
    monkeypatch.setattr(regions, "SMALLEST_REGION", smallest_region)
    content = bytearray(study.bams["b"].read_bytes())
    content[-5000] ^= 1
    (bad := tmp_path / "bad.bam").write_bytes(content)
    cube, samples = tmp_path / "cube.zarr", sheet(**{**study.bams, "b": bad})
    with pytest.raises(IsoshiftError, match=r"bad\.bam: damaged between bytes"):
        isoshift.count(samples, study.gtf, cube)
    with pytest.raises(IsoshiftError, match="unfinished"):
        open_cube(cube)
    shutil.copy(study.bams["b"], bad)
    counted.clear()
    isoshift.count(samples, study.gtf, cube)
    assert counted == ["bad.bam"]
    assert_as_if_fresh(cube, samples, study)


@pytest.mark.parametrize("step", ["write", "finish"])
def test_a_stop_while_rewriting_never_looks_finished(study, tmp_path, monkeypatch, counted, step):
    def full_disk(*_, **__):
        raise OSError(28, "No space left on device")

    cube, samples = tmp_path / "cube.zarr", sheet(**study.bams)
    isoshift.count(samples[:1], study.gtf, cube)
    with monkeypatch.context() as patch:
        patch.setattr(CubeWriter, step, full_disk)
        with pytest.raises(OSError, match="No space"):
            isoshift.count(samples, study.gtf, cube)
    with pytest.raises(IsoshiftError, match="unfinished"):
        open_cube(cube)
    with pytest.raises(FileNotFoundError):
        xarray.open_zarr(cube)
    isoshift.count(samples, study.gtf, cube)
    assert len(counted) == 3
    assert_as_if_fresh(cube, samples, study)


@pytest.mark.parametrize("harm", ["lose", "flip"])
@pytest.mark.parametrize("name", ["counts/c.0.0", "parts/bases/c.0.0", "parts/masked/c.0"])
def test_a_damaged_chunk_is_mended_without_counting(study, tmp_path, counted, harm, name):
    cube, samples = tmp_path / "cube.zarr", sheet(a=study.bams["a"])
    isoshift.count(samples, study.gtf, cube)
    chunk = cube / name
    chunk.unlink() if harm == "lose" else chunk.write_bytes(chunk.read_bytes()[::-1])
    with pytest.raises(IsoshiftError, match=f"{name}: .*missing or damaged") as error:
        read_counts(cube, 0, 1), read_parts(cube, 0, 1)
    assert "delete it" in str(error.value)
    chunk.unlink(missing_ok=True)
    isoshift.count(samples, study.gtf, cube)
    assert len(counted) == 1
    assert_as_if_fresh(cube, samples, study)


def test_a_damaged_tally_is_counted_again(study, tmp_path):
    cube, samples = tmp_path / "cube.zarr", sheet(**study.bams)
    isoshift.count(samples[:1], study.gtf, cube)
    (tally,) = cube.glob("tallies/*/*")
    tally.write_bytes(tally.read_bytes()[:-30])
    with pytest.raises(IsoshiftError, match="damaged"):
        isoshift.count(samples, study.gtf, cube)
    isoshift.count(samples, study.gtf, cube)
    assert_as_if_fresh(cube, samples, study)
