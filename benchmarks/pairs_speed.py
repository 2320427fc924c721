"""Speed of `pairs classify`, and its agreement with diamond and MAFFT.

    python benchmarks/pairs_speed.py search SCRATCH    10,000 real proteins, against diamond
    python benchmarks/pairs_speed.py damaged SCRATCH   the same for each species' damaged proteins
    python benchmarks/pairs_speed.py mafft SCRATCH     500 pairs from that run, against fftnsi
    python benchmarks/pairs_speed.py aligners SCRATCH  5,000 of them, against parasail and pyopal
    python benchmarks/pairs_speed.py make SCRATCH N    simulate N transcripts
    python benchmarks/pairs_speed.py scale SCRATCH N   classify them

CORES sets the cores, else 2. `search` and `damaged` need ISOSHIFT_TEST_DATA,
and `aligners` needs `pip install parasail pyopal`.
"""

import os
import resource
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from pairs_accuracy import spoil, write_fasta
from pairs_model import protein_sets
from scoring_matrices import ScoringMatrix

from isoshift.inputs.fasta import read_fasta
from isoshift.pairs.alphabets import RESIDUES, encode
from isoshift.pairs.kernels import alignment
from isoshift.pairs.kernels.alignment import GAP, WORD
from isoshift.pairs.kernels.pair_features import describe_pairs
from isoshift.pairs.kernels.runs import index_words, shared_runs
from isoshift.pairs.sequences import Sequences, offsets_of
from isoshift.simulate.transcriptome import score_genes, write_transcriptome
from isoshift_cluster.storage import locate
from isoshift_schemas.pairs_tables import FEATURES

CORES = int(os.environ.get("CORES", 2))
FFTNSI = ["mafft", "--retree", "2", "--maxiterate", "2"]
CLASSIFY = [sys.executable, "-m", "isoshift", "pairs", "classify", "--workers", CORES]


def children_cpu():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def timed(name, words):
    started, cpu, peaks = time.perf_counter(), children_cpu(), {}
    process = psutil.Popen(list(map(str, words)))
    while process.poll() is None:
        with suppress(psutil.Error):
            for member in (process, *process.children(recursive=True)):
                peaks[member.pid] = max(peaks.get(member.pid, 0), member.memory_info().rss)
        with suppress(psutil.TimeoutExpired):
            process.wait(0.2)
    main, worker = peaks.pop(process.pid), max(peaks.values(), default=0)
    print(
        f"{name}: {time.perf_counter() - started:.1f} s, {children_cpu() - cpu:.1f} CPU s, "
        f"{main / 1e9:.2f} GB in the main process, {worker / 1e9:.2f} GB a worker"
    )


def search(scratch):
    sets = {known.name: known.table for known in protein_sets()}
    against_diamond(
        pd.concat([sets["human_tf"], sets["mouse_chr17"], sets["fly"]])[:10_000], scratch
    )


def damaged(scratch):
    random = np.random.default_rng(7)
    for known in protein_sets():
        if known.name in ("mouse_chr17", "fly", "human_chr22"):
            print(known.name)
            spoilt = [spoil(whole, random) for whole in known.table.sequence]
            against_diamond(known.table.assign(sequence=spoilt), scratch)


def against_diamond(table, scratch):
    proteins, hits = write_fasta(table, scratch / "proteins.faa"), scratch / "diamond.tsv"
    subprocess.run(["diamond", "makedb", "--quiet", "--in", proteins, "-d", proteins], check=True)
    words = ["diamond", "blastp", "--sensitive", "-e", "1e-10", "--quiet", "-p", CORES]
    timed("diamond", [*words, "-q", proteins, "-d", f"{proteins}.dmnd", "-o", hits])
    timed("isoshift", [*CLASSIFY, "--proteins", proteins, "--out", scratch / "search"])
    clusters = pd.read_csv(scratch / "search/clusters.tsv", sep="\t", index_col=0)
    stand_in = clusters.representative.fillna(clusters.index.to_series())
    pairs = pd.read_parquet(scratch / "search/pairs.parquet", columns=["id_a", "id_b"])
    found = set(map(frozenset, pairs.to_numpy()))
    hits = pd.read_csv(hits, sep="\t", header=None)
    hits["pair"] = list(
        map(frozenset, zip(hits[0].map(stand_in), hits[1].map(stand_in), strict=True))
    )
    hits = hits[hits.pair.map(len) == 2].drop_duplicates("pair")
    genes, is_found = table.set_index("sequence_id").gene, hits.pair.isin(found)
    for name, rows in {
        "same gene": hits[0].map(genes) == hits[1].map(genes),
        "50% identity or more": hits[2] >= 50,
        "all": hits[2] >= 0,
    }.items():
        print(f"{name}: found {is_found[rows].mean():.2%} of {rows.sum():,}")


def searched(scratch):
    records = read_fasta(locate(scratch / "search/compared_proteins.faa"), "proteins")
    proteins = dict(zip(records.ids, records.sequences, strict=True))
    return pd.read_parquet(scratch / "search/pairs.parquet"), proteins


def mafft(scratch):
    pairs, proteins = searched(scratch)
    pairs = pairs.sample(500, random_state=0)
    rows, cpu = [], children_cpu()
    for a, b in zip(pairs.id_a, pairs.id_b, strict=True):
        (scratch / "pair.faa").write_bytes(b">a\n%s\n>b\n%s\n" % (proteins[a], proteins[b]))
        words = [*FFTNSI, "--quiet", "--amino", scratch / "pair.faa"]
        text = subprocess.run(words, capture_output=True, text=True, check=True).stdout
        aligned = ["".join(record.split()[1:]) for record in text.split(">")[1:]]
        is_match = [x == y for x, y in zip(*aligned, strict=True)]
        length, blocks = len(is_match), len(list(groupby(is_match)))
        rows.append((sum(is_match) / length, 1 / blocks, (length - blocks) / length))
    theirs_a_pair = (children_cpu() - cpu) / len(pairs)
    theirs = pd.DataFrame(rows, pairs.index, ["ss", "iccb", "mmf"])
    differences = (pairs[theirs.columns] - theirs).abs()
    agreement = {
        "pearson": theirs.corrwith(pairs[theirs.columns]),
        "median difference": differences.median(),
        "95th percentile": differences.quantile(0.95),
    }
    print(pd.DataFrame(agreement).round(4))
    print(f"same side of the twilight zone: {((pairs.ss < 0.2) == (theirs.ss < 0.2)).mean():.1%}")
    ours = seconds_a_pair([proteins[name] for name in pairs[["id_a", "id_b"]].to_numpy().ravel()])
    print(f"CPU ms a pair: MAFFT {theirs_a_pair * 1e3:.1f}, ours {ours * 1e3:.3f}")


def seconds_a_pair(proteins):
    zeros = np.zeros(len(proteins) + 1, np.int64)
    residues, offsets = encode(b"".join(proteins)), offsets_of(list(map(len, proteins)))
    sequences = Sequences(residues, offsets, np.empty(0, np.uint8), zeros, zeros[1:], zeros[1:])
    a, b = np.arange(len(proteins), dtype=np.int32).reshape(-1, 2).T.copy()
    for _ in ("load the kernels", "time them"):
        started = time.process_time()
        describe_pairs(sequences, a, b, *np.empty((2, len(a), len(FEATURES)), np.float32))
    return (time.process_time() - started) / len(a)


def aligners(scratch):
    """CPU seconds to align every pair with traceback, from the pairs of some first members.

    Only the aligners' own calls are timed: making profiles and reading results are left out.
    """
    import parasail
    import pyopal

    pairs, proteins = searched(scratch)
    pairs = pairs[pairs.id_a.isin(proteins) & pairs.id_b.isin(proteins)]
    queries = pairs.id_a.drop_duplicates().sample(frac=min(1, 5000 / len(pairs)), random_state=0)
    sample = pairs[pairs.id_a.isin(queries)]
    matrix = parasail.matrix_create(RESIDUES, 0, 0)
    for (row, column), score in np.ndenumerate(alignment.SCORES):
        matrix.set_value(row, column, int(score))
    # pyopal's traceback divides by the price of extending a gap, so it cannot take our 0.
    scores = ScoringMatrix(alignment.SCORES.tolist(), RESIDUES)
    opal = pyopal.Aligner(scores, gap_open=GAP, gap_extend=1)
    seconds, differing, cells = Counter(), Counter(), alignment.scratch_cells()

    def clocked(name, function, *arguments, **options):
        started = time.process_time()
        result = function(*arguments, **options)
        seconds[name] += time.process_time() - started
        return result

    def by_parasail(name, mode, profile, b):
        align = getattr(parasail, f"{mode}_trace_scan_profile_16")
        rows = clocked(name, lambda: align(profile, b, GAP, 0).traceback)
        in_a, in_b = (np.array(list(row)) != "-" for row in (rows.query, rows.ref))
        return np.where(in_a, in_a.cumsum() - 1, -1)[in_b]

    for name, others in sample.groupby("id_a").id_b:
        a, targets = proteins[name], [proteins[other] for other in others]
        codes, profile = encode(a), parasail.profile_create_16(a, matrix)
        words = index_words(codes, WORD)
        query = codes, words, alignment.score_profile(codes)
        alignment.align(*query, codes, cells)  # Loads the kernels.
        database = pyopal.Database(targets, RESIDUES)
        clocked("pyopal, whole pairs", opal.align, a, database, mode="full", algorithm="ov")
        for b in targets:
            ours = clocked("ours", alignment.align, *query, encode(b), cells)
            whole = by_parasail("parasail, whole pairs", "sg", profile, b)
            differing["parasail, whole pairs"] += (whole != ours).any()
            name, i, j, differs = "parasail, between anchors", 0, 0, False
            runs = clocked(name, shared_runs, codes, words, encode(b), WORD, alignment.ANCHOR)
            for x, y, length in [*runs.tolist(), (len(a), len(b), 0)]:
                if i < x and j < y:
                    mode = ["nw", "sg_qb_db", "sg_qe_de", "sg"][(i + j == 0) + 2 * (length == 0)]
                    part = by_parasail(
                        name, mode, parasail.profile_create_16(a[i:x], matrix), b[j:y]
                    )
                    differs |= (np.where(part < 0, -1, part + i) != ours[j:y]).any()
                i, j = x + length, y + length
            differing[name] += differs
    table = {"CPU s": pd.Series(seconds) * len(pairs), "share differing": pd.Series(differing)}
    print(f"{len(pairs):,} pairs", (pd.DataFrame(table) / len(sample)).round(2), sep="\n")


def make(scratch, count):
    write_transcriptome(scratch / count, transcripts=int(count))


def scale(scratch, count):
    folder = scratch / count
    inputs = [
        "--transcripts",
        folder / "transcripts.fasta",
        "--expression",
        folder / "expression.tsv",
    ]
    timed(f"{count} transcripts", [*CLASSIFY, *inputs, "--out", folder / "out"])
    clusters = pd.read_csv(folder / "out/clusters.tsv", sep="\t")
    print(score_genes(clusters, folder / "truth.tsv"))


if __name__ == "__main__":
    job = {job.__name__: job for job in (search, damaged, mafft, aligners, make, scale)}[
        sys.argv[1]
    ]
    job(Path(sys.argv[2]).resolve(), *sys.argv[3:])
