"""Sizing, profiles and credentials: what needs no cluster."""

import logging

import pytest

from isoshift import IsoshiftError
from isoshift.results.provenance import provenance
from isoshift_cluster import resources
from isoshift_cluster.client import connect
from isoshift_cluster.credentials import without_credentials
from isoshift_cluster.profiles import configured
from isoshift_cluster.slurm import cluster_options
from isoshift_cluster.slurm_jobs import walltime_seconds
from isoshift_cluster.storage import locate


@pytest.mark.parametrize(
    ("granted", "workers"),
    [
        ({}, 16),
        ({"SLURM_CPUS_PER_TASK": 4, "SLURM_CPUS_ON_NODE": 8}, 4),
        ({"SLURM_CPUS_ON_NODE": 64}, 16),
        ({"SLURM_CPUS_PER_TASK": 8, "SLURM_MEM_PER_NODE": 3072}, 3),
        ({"SLURM_CPUS_PER_TASK": 8, "SLURM_MEM_PER_CPU": 512}, 4),
        ({"SLURM_MEM_PER_NODE": 100}, 1),
    ],
)
def test_local_workers_fit_what_is_granted(monkeypatch, granted, workers):
    monkeypatch.setattr("dask.system.CPU_COUNT", 16)
    monkeypatch.setattr("distributed.system.MEMORY_LIMIT", 64 * 2**30)
    monkeypatch.setattr(resources.os, "environ", {name: str(granted[name]) for name in granted})
    assert resources.default_workers() == workers


@pytest.mark.parametrize(
    ("walltime", "minutes"),
    [(90, 90), ("30:00", 30), ("1:30:00", 90), ("0:0:61", 2), ("1-2", 1560), ("1-0:30", 1470)],
)
def test_walltimes_are_read_as_sbatch_reads_them(walltime, minutes):
    assert walltime_seconds(walltime) == 60 * minutes


def options_from(tmp_path, text, workers=None):
    pytest.importorskip("dask_jobqueue")
    (tmp_path / "profile.yaml").write_text(text)
    with configured("jobqueue.slurm", str(tmp_path / "profile.yaml"), []) as settings:
        return cluster_options(settings, workers)


@pytest.mark.parametrize("layout", ["{}", "jobqueue:\n slurm:\n  {}"])
def test_workers_retire_before_an_unquoted_walltime(tmp_path, layout):
    arguments = options_from(tmp_path, layout.format("walltime: 1:30:00"))["worker_extra_args"]
    assert arguments[arguments.index("--lifetime") + 1] == "5100s"


def test_fewer_workers_shrink_a_job(tmp_path):
    options = options_from(tmp_path, "cores: 8\nmemory: 16GB", workers=2)
    assert (options["cores"], options["processes"], options["memory"]) == (2, 2, "4000000000")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("partition: long", "'partition' is no setting"),
        ("memory: 16", "with its unit"),
        ("memory: lots", "write it like"),
        ("cores: 0", "whole number"),
        ("walltime: 2h", "write it like"),
        ("queue: [", "not valid YAML"),
        ("long", "not a profile"),
    ],
)
def test_a_bad_profile_is_refused(tmp_path, text, message):
    with pytest.raises(IsoshiftError, match=message):
        options_from(tmp_path, text)


def test_an_unknown_cluster_is_refused():
    with pytest.raises(IsoshiftError, match="give local, slurm, kubernetes"), connect("pbs", None):
        pass


@pytest.mark.parametrize(
    ("url", "clean"),
    [
        ("https://me:hidden@host/a.bam", "https://host/a.bam"),
        ("ftp://me:hid/den@host:21/a.bam", "ftp://host:21/a.bam"),
        ("https://host/a.bam?X-Amz-Signature=hidden&b=c", "https://host/a.bam"),
        ("https://host:8080/me@lab/a.bam", "https://host:8080/me@lab/a.bam"),
    ],
)
def test_keys_in_a_url_are_neither_shown_nor_kept(url, clean, caplog):
    assert without_credentials(f"{url}: bad") == f"{clean}: bad"
    assert list(provenance("run", {url: "1"})["inputs"]) == [clean]
    logging.getLogger("isoshift").warning("%s is odd", url)
    assert caplog.messages == [f"{clean} is odd"]


def test_keys_in_an_s3_url_are_refused_unseen():
    with pytest.raises(IsoshiftError, match=r"s3://bucket/a\.bam: ") as error:
        locate("s3://me:hid/den@bucket/a.bam")
    assert "hid" not in str(error.value)
