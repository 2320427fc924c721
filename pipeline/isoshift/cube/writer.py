"""Writing a cube: begin, write chunks from any number of workers, finish.

The group's own `zarr.json` is removed first and written last, so no reader, xarray included,
can open an unfinished cube.
"""

import json
import uuid
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.cube.arrays import describe_array, write_chunk, write_coordinate
from isoshift_cluster.storage import commit, committing, remove_partial_files, remove_tree
from isoshift_schemas.cube import COUNTS, FORMAT_VERSION, PROPORTION, WINDOWS
from isoshift_schemas.errors import IsoshiftError

ROOT = "zarr.json"
MARKER = ".isoshift-cube"
"""Says that the folder is ours, and lists what a rewrite may remove."""
FOLDERS = (COUNTS.name, PROPORTION.name, "junctions", "tables")
CELLS_A_CHUNK = 2**20
WRITING_THREADS = 4


def check_destination(path: UPath) -> None:
    if not path.exists() or (path / MARKER).exists():
        return
    if not path.is_dir() or any(not entry.name.startswith(".") for entry in path.iterdir()):
        raise IsoshiftError(f"{path}: exists and is not an isoshift cube; give another --out")


def claim(path: UPath) -> None:
    check_destination(path)
    if not (path / MARKER).exists():
        commit(path / MARKER, json.dumps({"request": None, "folders": []}).encode())


def stored_bytes(path: UPath, folders: list[str]) -> int:
    """The size of the cube's content, which changes if a file is lost or cut."""
    path.fs.invalidate_cache()
    found = (path.fs.find((path / folder).path, detail=True) for folder in folders)
    return sum(
        file["size"]
        for files in found
        for name, file in files.items()
        if not name.rpartition("/")[2].startswith(".")
    )


def proportions(counts: np.ndarray, gene_starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Equation 1 of Zhang et al. (2022), for whole genes that begin at `gene_starts`."""
    totals = np.add.reduceat(counts, gene_starts, axis=1, dtype=np.int64).astype(np.float32)
    shares = np.repeat(totals, np.diff(gene_starts, append=counts.shape[1]), axis=1)
    shares *= lengths.astype(np.float32)
    with np.errstate(invalid="ignore"):
        return np.divide(counts, shares, out=shares, dtype=np.float32)


@dataclass(frozen=True)
class CubeWriter:
    path: UPath
    samples: int
    windows: int

    @property
    def window_chunk(self) -> int:
        power_of_two = 1 << (CELLS_A_CHUNK // self.samples).bit_length() - 1
        return min(max(512, min(power_of_two, 2**15)), self.windows)

    def begin(self, sample_columns: list[str], request: str | None = None) -> str:
        """Clear what was there, unless it is an unfinished build of the same request.

        Returns the build's name, under which its written chunks may be recorded.
        """
        claim(self.path)
        before = json.loads((self.path / MARKER).read_bytes())
        if request is not None and before["request"] == request and not (self.path / ROOT).exists():
            return before["build"]
        commit(self.path / MARKER, json.dumps({**before, "request": None}).encode())
        remove_tree(self.path / ROOT)
        for entry in list(self.path.iterdir()):
            if entry.name in before["folders"]:
                remove_tree(entry)
        build = uuid.uuid4().hex
        marker = {"request": request, "build": build, "folders": _folders(sample_columns)}
        commit(self.path / MARKER, json.dumps(marker).encode())
        return build

    def write(self, start: int, counts: np.ndarray, proportion: np.ndarray) -> None:
        """Write the chunks from window `start`, which is the first of a chunk."""
        width = self.window_chunk
        for variable, values in ((COUNTS, counts), (PROPORTION, proportion)):
            for offset in range(0, values.shape[1], width):
                piece = values[:, offset : offset + width].astype(variable.dtype, copy=False)
                write_chunk(self.path / variable.name, [0, (start + offset) // width], piece, width)

    def finish(
        self,
        windows: pd.DataFrame,
        samples: pd.DataFrame,
        exons: pd.DataFrame | None,
        *,
        identity: str,
        provenance: dict[str, Any],
        has_junctions: bool,
        request: str | None = None,
    ) -> None:
        windows = _lean(windows[[column.name for column in WINDOWS.columns]])
        tables = {"windows": windows, "samples": samples, "exons": exons}
        with ThreadPoolExecutor(WRITING_THREADS) as pool:
            written = pool.map(self._write_table, tables, tables.values())
            arrays = self._write_coordinates(windows, samples, pool)
            list(written)
        for folder in _folders(list(samples)):
            remove_partial_files(self.path / folder)
        attributes = {
            "format_version": FORMAT_VERSION,
            "identity": identity,
            "request": request,
            "has_junctions": has_junctions,
            "has_exons": exons is not None,
            "stored_bytes": stored_bytes(self.path, _folders(list(samples))),
            "provenance": provenance,
        }
        root = {
            "zarr_format": 3,
            "node_type": "group",
            "attributes": attributes,
            "consolidated_metadata": {
                "kind": "inline",
                "must_understand": False,
                "metadata": arrays,
            },
        }
        commit(self.path / ROOT, json.dumps(root).encode())

    def _write_table(self, name: str, table: pd.DataFrame | None) -> None:
        if table is not None:
            text = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
            settings = {"use_dictionary": text, "write_statistics": False}
            with committing(self.path / "tables" / f"{name}.parquet") as file:
                table.to_parquet(file, index=False, write_page_checksum=True, **settings)

    def _write_coordinates(
        self, windows: pd.DataFrame, samples: pd.DataFrame, pool: Executor
    ) -> dict[str, Any]:
        """Returns the metadata of every array."""
        coordinates = {"window": windows.assign(window=window_names(windows)), "sample": samples}
        writing = {
            name: pool.submit(write_coordinate, self.path / name, dimension, frame[name])
            for dimension, frame in coordinates.items()
            for name in frame
        }
        arrays = {name: future.result() for name, future in writing.items()}
        others = " ".join(name for name in arrays if name not in coordinates)
        for variable in (COUNTS, PROPORTION):
            arrays[variable.name] = describe_array(
                self.path / variable.name,
                variable.dtype,
                {"sample": self.samples, "window": self.windows},
                [self.samples, self.window_chunk],
                variable.missing,
                {"coordinates": others, "description": variable.meaning},
            )
        return arrays


def window_names(windows: pd.DataFrame) -> pd.Series:
    gene, label = (
        pd.array(values.categories, "string[pyarrow]").take(values.codes)
        for values in (pd.Categorical(windows[name]) for name in ("gene_id", "feature_id"))
    )
    return pd.Series(gene + ":" + label, windows.index)


def _lean(windows: pd.DataFrame) -> pd.DataFrame:
    types = {"text": "category", "integer": np.int64, "boolean": bool}
    return windows.astype({column.name: types[column.kind] for column in WINDOWS.columns})


def _folders(sample_columns: list[str]) -> list[str]:
    return [*FOLDERS, "window", *(column.name for column in WINDOWS.columns), *sample_columns]
