"""What events and the report add to a test, and the report of a whole-genome study.

python benchmarks/report.py WORK_FOLDER

The large results folder is a small real one, tiled: 462 samples, and 57,736 genes that all
have an effect size. Opening the page needs playwright and Chromium.
"""

import json
import logging
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import pandas as pd
import pyarrow.parquet

import isoshift
from isoshift import report
from isoshift.results.tables import read_output, write_table
from isoshift.usage import results as usage
from isoshift_cluster.storage import locate
from isoshift_schemas.event_tables import (
    CATALOGUE,
    EVENTS,
    PLOT_EXONS,
    PLOT_GENES,
    PLOT_TRANSCRIPTS,
    PSI,
)
from isoshift_schemas.usage_tables import GENES, MODELS, NULLS, WINDOWS

SMALL, LARGE = 1000, 57_736
ROWS_A_GROUP = 17_000


def cpu_seconds(function, *arguments):
    started = time.process_time()
    function(*arguments)
    return time.process_time() - started


def time_small(study, out):
    """With one worker, tasks run in this process and count towards its CPU time."""
    spent, describe = [], usage.describe_calls
    with mock.patch.object(
        usage, "describe_calls", lambda *a: spent.append(cpu_seconds(describe, *a))
    ):
        cube, sheet = study / "cube.zarr", study / "samples.tsv"
        genes = isoshift.test(cube, sheet, out, models="scan", workers=1)
    print(f"{len(genes)} genes, {(genes['q_value'] < 0.05).sum()} called; CPU seconds:")
    print(f"  events, tracks and plot data {spent[0]:.2f}; report {cpu_seconds(report, out):.2f}")


def tile(small, large):
    shutil.copytree(small, large, dirs_exist_ok=True)
    source, target = locate(small), locate(large)
    ids = read_output(PLOT_GENES, source)["gene_id"]
    copies = pd.DataFrame({"gene_id": ids.take([n % len(ids) for n in range(LARGE)])})
    copies["copy"] = [f"ENSG{number:011d}" for number in range(LARGE)]
    tables = (GENES, MODELS, NULLS, WINDOWS, EVENTS, CATALOGUE)
    for table in (*tables, PLOT_GENES, PLOT_EXONS, PLOT_TRANSCRIPTS):
        tiled = copies.merge(read_output(table, source), on="gene_id")
        tiled["gene_id"] = tiled.pop("copy")
        if table is CATALOGUE:
            tile_psi(tiled, small, large)
        for name in {"event_id", "transcript_id"}.intersection(tiled):
            tiled[name] += ":" + tiled["gene_id"]
        if table is GENES:
            genes = tiled = tiled.sort_values("q_value", kind="stable")
        write_table(tiled, table, target)
    record = json.loads((large / "provenance.json").read_text())
    record["summary"]["called"] = int((genes["q_value"] < 0.05).sum())
    record["summary"]["statuses"] = genes["status"].value_counts().to_dict()
    (large / "provenance.json").write_text(json.dumps(record))


def tile_psi(events, small, large):
    psi = pyarrow.parquet.read_table(small / PSI.file_name)
    rows = pd.Index(psi["event_id"].to_pylist()).get_indexer(events["event_id"])
    ids = pyarrow.array((events["event_id"] + ":" + events["gene_id"]).tolist())
    with pyarrow.parquet.ParquetWriter(
        large / PSI.file_name, psi.schema, use_dictionary=False
    ) as file:
        for first in range(0, len(rows), ROWS_A_GROUP):
            own = slice(first, first + ROWS_A_GROUP)
            file.write_table(psi.take(rows[own]).set_column(0, "event_id", ids[own]))


def time_command(*words):
    started, before = time.perf_counter(), os.times()
    subprocess.run([sys.executable, "-m", "isoshift", *map(str, words)], check=True)
    cpu = sum(os.times()[2:4]) - sum(before[2:4])
    print(f"isoshift {words[0]}: {time.perf_counter() - started:.1f} s, {cpu:.1f} CPU seconds")


def time_page(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, session = browser.new_page(), browser.new_browser_cdp_session()

        def spent():
            processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
            return sum(process["cpuTime"] for process in processes)

        page.wait_for_timeout(5000)  # Until the browser has finished starting.
        steps = {
            "open": lambda: page.goto(path.resolve().as_uri()),
            "first search": lambda: page.fill("#search", "ENSG00000000"),
            "clear the search": lambda: page.fill("#search", ""),
            "sort": lambda: page.click("th button >> nth=2"),
            "first show the events": lambda: page.click("#show-events"),
            "filter": lambda: page.select_option("#filter-calls", index=0),
        }
        for name, step in steps.items():
            before, started = spent(), time.perf_counter()
            step()
            page.wait_for_selector("#gene h3")
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            wall = time.perf_counter() - started
            print(f"{name}: {wall:.2f} s, {spent() - before:.2f} CPU seconds in all of Chromium")


def main():
    work = Path(sys.argv[1])
    study, small, large = work / "study", work / "small", work / "large"
    logging.getLogger("isoshift").setLevel(logging.ERROR)
    if not (study / "truth.tsv").exists():
        isoshift.simulate(study, genes=SMALL, groups=(373, 89), cube=True, workers=1)
    if not large.exists():
        time_small(study, small)
        tile(small, large)
    time_command("report", large)
    print(
        f"  its peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB"
    )
    time_command("plot", large, f"ENSG{LARGE - 1:011d}")
    print(f"report.html: {(large / 'report.html').stat().st_size / 1e6:.1f} MB")
    time_page(large / "report.html")


if __name__ == "__main__":
    main()
