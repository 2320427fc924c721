"""Writing, opening and searching the Pairs report of a very large assembly.

python benchmarks/pairs_report.py WORK_FOLDER [CONTIGS]

The tables are made up: ids as Trinity's, 1.5 contigs a gene, a protein in 40% of the contigs, and
5 pairs for each contig. Opening the page needs playwright and Chromium.
"""

import resource
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

import isoshift
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.report.pairs_page import SHOWN_FEATURES
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import write_table
from isoshift_cluster.storage import locate
from isoshift_schemas.pairs_tables import CALLS, CLUSTERS, JOINED_BY, PAIRS, PROTEINS_FILE


def make_clusters(size, chance):
    is_first = np.append(True, chance.random(size - 1) < 2 / 3)
    gene, rows = is_first.cumsum() - 1, np.arange(size)
    first = np.flatnonzero(is_first)[gene]
    ids = pd.Series(
        [f"TRINITY_DN{g}_c0_g1_i{i}" for g, i in zip(gene, rows - first + 1, strict=True)]
    )
    digests = pd.Series([f"{own:012x}" for own in chance.integers(2**48, size=size)])
    is_coding = (chance.random(size) < 0.4)[gene]
    family = np.where(is_coding, size - 1 - chance.integers(size // 20, size=size)[gene], gene)
    return pd.DataFrame(columns=[own.name for own in CLUSTERS.columns], index=rows).assign(
        sequence_id=ids,
        gene="gene_" + digests.array[gene],
        family="family_" + digests.array[family],
        status=np.where(is_coding, "paired", "no_orf"),
        protein_length=is_coding * chance.integers(100, 900, size),
        represents_gene=is_first,
        joined_to=pd.Series(ids.array[first]).mask(is_first),
        joined_by=pd.Series(chance.choice(list(JOINED_BY), size)).mask(is_first),
        chimeric=False,
    )


def make_results(folder, size):
    chance = np.random.default_rng(0)
    clusters = make_clusters(size, chance)
    ids, count = pd.Index(clusters["sequence_id"][clusters["status"] == "paired"]), 5 * size
    a = chance.integers(len(ids), size=count)
    b = (a + np.where(chance.random(count) < 0.2, 1, chance.integers(1, len(ids), count))) % len(
        ids
    )
    pairs = pd.DataFrame(
        {name: chance.random(count, np.float32) for name in ("p_paralog", *SHOWN_FEATURES)}
    ).assign(
        id_a=ids.take(a),
        id_b=ids.take(b),
        call=pd.Index(CALLS).take(chance.integers(len(CALLS), size=count)),
    )
    record = provenance("pairs classify", {}, CompareOptions(), CallOptions())
    record |= {"input_kind": "transcripts", "expression_samples": 0}
    record["calls"] = pairs["call"].value_counts().to_dict()
    record["statuses"] = clusters["status"].value_counts().to_dict()
    with ResultsFolder(locate(folder), "pairs classify", ()).writing(record):
        write_table(clusters, CLUSTERS, locate(folder))
        pairs.to_parquet(folder / PAIRS.file_name, use_dictionary=["id_a", "id_b", "call"])
        (folder / PROTEINS_FILE).write_text("".join(f">{own}\n{'MKVLA' * 20}\n" for own in ids))


def time_page(path, size):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def timed(name, action, selector):
            def cpu():
                return sum(sum(own.cpu_times()[:2]) for own in psutil.Process().children(True))

            started, before = time.perf_counter(), cpu()
            action()
            page.wait_for_selector(selector, state="attached")
            print(f"{name}: {time.perf_counter() - started:.1f} s, {cpu() - before:.1f} CPU s")

        timed("first screen", lambda: page.goto(path.as_uri(), wait_until="commit"), ".listing td")
        timed("the rest of the file", page.wait_for_load_state, "body")
        for name, text, selector in (
            ("a contig", f"TRINITY_DN{size // 3}_c0_g1_i1", "#reason"),
            ("a text that no id holds", "absent", "#matches:has-text('Nothing')"),
        ):
            timed(name, lambda text=text: page.fill("#sought", text), selector)


def main(folder, size=1_600_000):
    if not (folder / CLUSTERS.file_name).exists():
        make_results(folder, size)
    started = time.process_time()
    path = Path(isoshift.report(folder))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"report: {time.process_time() - started:.1f} CPU s, {path.stat().st_size / 1e6:.0f} MB")
    print(f"peak memory, with the making of any tables: {peak:.1f} GiB")
    time_page(path, size)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *map(int, sys.argv[2:]))
