"""Reading what a cube of format 1 keeps in another form. Such a cube is never changed in place."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import scipy
from upath import UPath

from isoshift.cube.archives import read_archive
from isoshift.cube.junctions import COLUMNS, GROUP
from isoshift_cluster.storage import read_json


def read_junctions(
    cube: UPath, start: int, stop: int, samples: int, window_chunk: int
) -> tuple[pd.DataFrame, scipy.sparse.csc_array]:
    """They are in an archive for each chunk of windows."""
    frames, counts = [], []
    for chunk in range(start // window_chunk, -(-stop // window_chunk)):
        arrays = read_archive(cube / GROUP.name / f"{chunk}.zip")
        own = slice(*np.searchsorted(arrays["window"], [start, stop]))
        arrays["gene_id"] = arrays["gene_ids"][arrays["gene"]]
        frames.append(pd.DataFrame({name: arrays[name][own] for name in COLUMNS}).astype(COLUMNS))
        compressed = (arrays["counts"], arrays["samples"], arrays["offsets"])
        counts.append(
            scipy.sparse.csc_array(compressed, shape=(samples, len(arrays["gene"])))[:, own]
        )
    return pd.concat(frames, ignore_index=True), scipy.sparse.hstack(counts, format="csc")


def sources(cube: UPath) -> dict[str, Any]:
    """The provenance lists the sheet, the annotation and then the samples' files in order."""
    attributes = read_json(cube / "zarr.json").get("attributes", {})
    table = cube / "tables" / "samples.parquet"
    if not attributes.get("request") or not table.exists():
        return {}
    with table.open("rb") as file:
        names = pd.read_parquet(file)["sample"].tolist()
    files = [
        [{"path": path, "size": None, "fingerprint": fingerprint, "tally": ""}]
        for path, fingerprint in list(attributes["provenance"]["inputs"].items())[2:]
    ]
    if len(files) != len(names):
        files = [[]] * len(names)
    return {"samples": dict(zip(names, files, strict=True))}
