"""Whatever befalls a run, it or its rerun ends in the results of an undisturbed one."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import isoshift
from tests.cluster import saboteur
from tests.cluster.processes import ISOSHIFT, THOROUGH, background, eventually, thorough
from tests.cluster.work import JOBS, results, steps, words


def leftovers(out):
    names = [path.name for path in out.rglob(".*")]
    return [
        name
        for name in names
        if name.endswith(".partial") or "lock" in name or name == ".isoshift-work"
    ]


@pytest.mark.parametrize(("job", "harms"), [("run", 2), pytest.param("pairs", 1, marks=thorough)])
def test_a_killed_worker(job, harms, inputs, undisturbed, command, tmp_path, monkeypatch):
    for name, value in saboteur.environment("kill", tmp_path).items():
        monkeypatch.setenv(name, value)
    command(*words(job, inputs, tmp_path / "out"), "--workers", 2)
    assert saboteur.harmed(tmp_path) == harms
    assert results(tmp_path / "out") == undisturbed[job]
    assert not leftovers(tmp_path / "out")


@pytest.mark.parametrize("job", ["run", pytest.param("pairs", marks=thorough)])
def test_a_whole_job_killed_at_random(job, inputs, undisturbed, tmp_path):
    trials = 12 if THOROUGH else 2
    script = [sys.executable, "-P", Path(__file__).with_name("dying.py"), str(trials), tmp_path]
    done = subprocess.run([*script, *words(job, inputs, "")[:-2]], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) >= trials - 1
    for trial in range(trials):
        assert results(tmp_path / str(trial)) == undisturbed[job]
        assert not leftovers(tmp_path / str(trial))
    outs = [tmp_path / str(trial) for trial in range(trials)]
    assert not THOROUGH or any(step["skipped"] for out in outs for step in steps(out).values())


@pytest.fixture
def small_disk(tmp_path):
    """A folder, and a function that sets its size."""
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "tmpfs", disk, "-o"]
    if not shutil.which("mount") or subprocess.run([*mount, "size=1m"]).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk, lambda size: subprocess.run([*mount, f"remount,size={size}"], check=True)
    subprocess.run(["umount", disk], check=True)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("job", JOBS)
def test_a_full_disk(job, inputs, undisturbed, small_disk):
    """The disk grows after each failure, so that it fills at one stage after another."""
    from isoshift.cli.main import isoshift as cli

    disk, resize = small_disk
    size, full_at = 16_384, []
    while True:
        resize(size)
        try:
            cli.main(words(job, inputs, disk / "out"), standalone_mode=False)
            break
        except OSError as error:
            assert "No space left" in str(error)
            full_at.append(error.filename)
            size = int(size * (1.15 if THOROUGH else 1.7)) + 4096
    assert len(set(full_at)) >= 3 and all(full_at)
    assert results(disk / "out") == undisturbed[job]


@pytest.mark.parametrize(
    ("ending", "workers"),
    [
        (signal.SIGINT, 2),
        pytest.param(signal.SIGINT, 1, marks=thorough),
        pytest.param(signal.SIGTERM, 2, marks=thorough),
        pytest.param(signal.SIGHUP, 2, marks=thorough),
        pytest.param(signal.SIGKILL, 2, marks=thorough),
    ],
)
def test_an_ended_run_leaves_no_worker(ending, workers, inputs, tmp_path):
    out, log = tmp_path / "out", tmp_path / "log"
    program = ISOSHIFT if workers > 1 else [sys.executable, "-P", saboteur.__file__]
    arguments = [*program, *words("run", inputs, out), "--workers", workers]
    with background(
        arguments, log, env=os.environ | saboteur.environment("stall", tmp_path)
    ) as run:
        eventually(lambda: saboteur.harmed(tmp_path))
        eventually(lambda: len(isoshift.status(out)))
        assert isoshift.status(out).attrs["state"] == "running"
        children = psutil.Process(run.pid).children(recursive=True)
        # Ctrl-C and a hang-up reach the whole group.
        (os.killpg if ending in (signal.SIGINT, signal.SIGHUP) else os.kill)(run.pid, ending)
        assert run.wait(30) != 0
        eventually(lambda: not any(map(lives, children)), 20)
    assert "Traceback" not in log.read_text()
    status = isoshift.status(out)
    assert status.attrs["state"] == ("killed" if ending == signal.SIGKILL else "interrupted")
    assert status["left"].sum() >= 1


def lives(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.usefixtures("client")
def test_a_bad_bam_is_named_and_mended(inputs, undisturbed, command, tmp_path):
    study, out = shutil.copytree(inputs, tmp_path / "study"), tmp_path / "out"
    bam = min(study.glob("bam/*.bam"))
    whole = bam.read_bytes()
    bam.write_bytes(whole[:-5000] + bytes(8) + whole[-4992:])
    arguments = (study / "samples.tsv", study / "genes.gtf", out)
    with pytest.raises(isoshift.IsoshiftError, match=f"{bam.name}: damaged"):
        isoshift.run(*arguments, models="scan")
    assert isoshift.status(out)[["done", "left", "failed"]].values.tolist() == [[5, 0, 1]]
    assert f"failed: {bam}: damaged" in command("status", out)
    bam.write_bytes(whole)
    before = sorted(out.rglob("*"))
    estimate = isoshift.run(*arguments, models="scan", dry_run=True).set_index("step")
    assert estimate["tasks"]["counting"] == 1 and sorted(out.rglob("*")) == before
    isoshift.run(*arguments, models="scan")
    assert steps(out)["Counting files"]["skipped"] == 5
    assert results(out) == undisturbed["run"]


def test_a_dry_run_of_pairs_writes_nothing(inputs, tmp_path):
    transcripts, out = inputs / "contigs.fasta", tmp_path / "out"
    estimate = isoshift.pairs.classify(transcripts=transcripts, out=out, dry_run=True)
    assert estimate["tasks"].iloc[-1] == estimate["tasks"].iloc[:-1].sum() > 0
    assert not out.exists()
