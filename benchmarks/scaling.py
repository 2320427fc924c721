"""How work scales, and the costs from which docs/clusters.md projects a large run.

    python benchmarks/scaling.py FOLDER workers    one worker against two
    python benchmarks/scaling.py FOLDER tasks      the scheduler's cost a task
    python benchmarks/scaling.py FOLDER traffic --bucket s3://BUCKET/PREFIX

Inputs are made in FOLDER on first use; --prepare stops there.
"""

import argparse
import logging
import shutil
import time
from collections import Counter, defaultdict
from pathlib import Path

from counting import ISOSHIFT, timed
from counting_data import make_study

import isoshift
from isoshift.api.counting import count_cube
from isoshift_cluster import runs
from isoshift_cluster.client import connect
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import locate, remove_tree
from isoshift_cluster.workspace import Workspace


def workers(folder, settings):
    """A default test of a GEUVADIS-like cube, through the command line."""
    study, out = folder / f"cohort-{settings.genes}", folder / "results"
    if not (study / "truth.tsv").exists():
        isoshift.simulate(study, genes=settings.genes, groups=(373, 89), cube=True, seed=7)
    if settings.prepare:
        return
    test = [*ISOSHIFT, "test", study / "cube.zarr", "--samples", study / "samples.tsv"]
    walls = []
    for count in settings.workers:
        shutil.rmtree(out, ignore_errors=True)
        walls.append(timed(f"{count} workers", *test, "--out", out, "--workers", count))
    files = sum(path.is_file() for top in (study / "cube.zarr", out) for path in top.rglob("*"))
    print(f"{files:,} files in the cube and the results")
    print("speed, over the first:", *(f"{walls[0] / wall:.2f}" for wall in walls))


def nothing(task):
    return {}


def tasks(folder, settings):
    """The scheduler lives in the client's process, so that process's CPU time is the cost."""
    workspace = Workspace(locate(folder / "parts"))
    with connect("local", 2) as client:
        for count in (10, 2000):
            workspace.discard()
            cpu, wall = time.process_time(), time.perf_counter()
            Steps(client, workspace).run("", nothing, dict.fromkeys(map(str, range(count))))
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
            print(f"{count:5} tasks: {1e3 * cpu / count:.2f} CPU-ms each; {wall:.1f} s in all")
    workspace.discard()


def traffic(folder, settings):
    """Requests and bytes of each step, in counting one BAM that lies in object storage."""
    import s3fs

    make_study(folder, settings.genes, settings.reads)
    if settings.prepare:
        return
    bucket = locate(settings.bucket) / "isoshift-traffic"
    for name in ("reads.bam", "samples.tsv"):
        bucket.fs.put_file(str(folder / name), (bucket / name).path)
    steps, real_call = defaultdict(Counter), s3fs.S3FileSystem._call_s3
    began = {"planning": time.process_time()}

    async def call(self, method, *arguments, **named):
        step = steps[list(began)[-1]]
        step["requests"] += 1
        step["bytes written"] += len(named.get("Body", b""))
        response = await real_call(self, method, *arguments, **named)
        step["bytes read"] += response["ContentLength"] if method == "get_object" else 0
        return response

    class Step(runs.Step):
        def __init__(self, label, count, *others):
            super().__init__(label, count, *others)
            began[label], steps[label]["tasks"] = time.process_time(), count

    # One worker shares this process, so that every request passes here.
    s3fs.S3FileSystem._call_s3, runs.Step, runs.PULSE_SECONDS = call, Step, 3600
    count_cube(bucket / "samples.tsv", folder / "genes.gtf", bucket / "cube.zarr", workers=1)
    s3fs.S3FileSystem._call_s3 = real_call
    times = [*began.values(), time.process_time()]
    print(f"the BAM has {(folder / 'reads.bam').stat().st_size:,} bytes")
    for label, start, end in zip(began, times, times[1:], strict=False):
        figures = ", ".join(f"{value:,} {name}" for name, value in steps[label].items())
        print(f"{label:18} {end - start:5.1f} CPU-s, {figures}")
    remove_tree(bucket)


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (workers, tasks, traffic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--genes", type=int, default=5000)
    parser.add_argument("--reads", type=int, default=10_000_000)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--bucket")
    parser.add_argument("--prepare", action="store_true")
    given = parser.parse_args()
    logging.getLogger("isoshift").setLevel(logging.WARNING)
    benchmarks[given.benchmark](given.folder, given)
