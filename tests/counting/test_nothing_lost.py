import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import xarray

import isoshift
from isoshift import IsoshiftError
from isoshift.cube.sources import refuse_other_files
from isoshift_cluster.storage import locate
from tests.counting.studies import sheet, stored_junctions

pytestmark = pytest.mark.usefixtures("client")


@pytest.fixture
def bams(study, tmp_path):
    return {name: Path(shutil.copy(path, tmp_path)) for name, path in study.bams.items()}


def test_a_sheet_of_some_samples_keeps_the_others(study, bams, tmp_path):
    cube = tmp_path / "cube.zarr"
    whole = isoshift.count(sheet(**bams), study.gtf, tmp_path / "whole.zarr").load()
    first = isoshift.count(sheet(a=bams["a"], b=bams["b"]), study.gtf, cube).attrs
    bams["a"].unlink()
    assert isoshift.count(sheet(b=bams["b"]), study.gtf, cube).attrs == first
    xarray.testing.assert_equal(isoshift.count(sheet(c=bams["c"]), study.gtf, cube), whole)
    assert stored_junctions(cube, 0) == stored_junctions(tmp_path / "whole.zarr", 0)


def test_a_renamed_sample_is_not_kept_twice(study, bams, tmp_path):
    isoshift.count(sheet(a=bams["a"], b=bams["b"]), study.gtf, tmp_path / "cube.zarr")
    cube = isoshift.count(sheet(new=bams["a"]), study.gtf, tmp_path / "cube.zarr")
    assert cube["sample"].values.tolist() == ["b", "new"]


@pytest.mark.parametrize("options", [{"flank": 100}, {"multimappers": True}, {}], ids=str)
def test_samples_that_cannot_be_kept_stop_the_run(study, bams, tmp_path, options):
    cube = tmp_path / "cube.zarr"
    before = isoshift.count(sheet(a=bams["a"], b=bams["b"]), study.gtf, cube).load()
    if not options:
        shutil.rmtree(cube / "tallies")
    with pytest.raises(IsoshiftError, match=r"would lose 1 samples .* 'b'"):
        isoshift.count(sheet(a=bams["a"], c=bams["c"]), study.gtf, cube, **options)
    xarray.testing.assert_identical(xarray.open_zarr(cube), before)


def test_a_users_read_fates_are_left_alone(study, bams, tmp_path):
    (tmp_path / "read_fates.tsv").write_text("sample\tnote\na\tmine\n")
    with pytest.raises(IsoshiftError, match=r"read_fates\.tsv: not written by isoshift"):
        isoshift.count(sheet(**bams), study.gtf, tmp_path / "cube.zarr")
    assert "mine" in (tmp_path / "read_fates.tsv").read_text()
    assert not (tmp_path / "cube.zarr").exists()


def test_a_sheet_with_other_files_than_were_counted_is_refused(study, bams, tmp_path):
    cube, (a, b, c) = tmp_path / "cube.zarr", bams.values()
    isoshift.count(sheet(a=a, b=b), study.gtf, cube)

    def check(**files):
        listed = {name: list(map(locate, own)) for name, own in files.items()}
        refuse_other_files(locate(cube), listed, "sheet")

    check(a=[a], b=[b])
    check(a=["/gone/a.bam"], b=[shutil.copy(b, tmp_path / "renamed.bam")])
    for files in ([b], ["/gone/b.bam"], [c], [a, c]):
        with pytest.raises(IsoshiftError, match=r"sample 'a' has .* counts of .*a\.bam; update"):
            check(a=files)
    with pytest.raises(IsoshiftError, match="sample 'a' has"):
        isoshift.test(cube, sheet(a=b, b=a).assign(group=["x", "y"]), tmp_path / "out")
    isoshift.count(sheet(a=b, b=a), study.gtf, cube)
    check(a=[b], b=[a])
    shutil.copy(study.bams["a"], b)
    with pytest.raises(IsoshiftError, match="sample 'a' has"):
        check(a=[b])


def test_counting_needs_no_folder_for_compiled_code(study, bams, tmp_path):
    """A file in place of each folder stops even root from writing there."""
    install = tmp_path / "install/isoshift"
    shutil.copytree(Path(isoshift.__file__).parent, install, ignore=lambda *_: ["__pycache__"])
    for package in install.rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    sheet(a=bams["a"]).to_csv(tmp_path / "samples.csv", index=False)
    environment = {
        "HOME": os.devnull,
        "PYTHONPATH": os.pathsep.join([str(install.parent), *sys.path]),
    }
    words = f"count --samples samples.csv --annotation {study.gtf} --out cube.zarr".split()
    done = subprocess.run(
        [sys.executable, "-m", "isoshift", *words],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("NUMBA_CACHE_DIR") == 1
    expected = isoshift.count(sheet(a=bams["a"]), study.gtf, tmp_path / "usual.zarr")
    xarray.testing.assert_equal(xarray.open_zarr(tmp_path / "cube.zarr"), expected)
