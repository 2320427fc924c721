"""The commands whose results must not depend on where they ran, or on what befell them."""

import io
import json

import pandas as pd
from upath import UPath

from isoshift.cube.store import read_counts

JOBS = ["run", "pairs"]


def words(job, inputs, out):
    if job == "run":
        study = ["--samples", f"{inputs}/samples.tsv", "--annotation", f"{inputs}/genes.gtf"]
        return ["run", *study, "--models", "scan", "--out", str(out)]
    return ["pairs", "classify", "--transcripts", f"{inputs}/contigs.fasta", "--out", str(out)]


def results(out):
    """Every table in the folder, and the cube's counts."""
    out, found = UPath(out), {}
    for path in out.iterdir():
        if path.suffix == ".parquet":
            found[path.name] = pd.read_parquet(io.BytesIO(path.read_bytes())).to_csv()
        elif path.suffix in (".tsv", ".bed"):
            found[path.name] = path.read_text()
    if (out / "cube.zarr").exists():
        found["counts"] = read_counts(out / "cube.zarr", 0, 2**31).tobytes()
    return found


def steps(out):
    record = json.loads((UPath(out) / ".isoshift-status.json").read_bytes())
    return {step["label"]: step for step in record["steps"]}
