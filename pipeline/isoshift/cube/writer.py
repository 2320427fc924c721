"""Writing a cube: begin, write chunks from any number of workers, finish.

The group's own `zarr.json` is removed first and written last, so no reader, xarray included,
can open an unfinished cube.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.cube import junctions, parts
from isoshift.cube.arrays import METADATA, create_array, open_array, write_column, write_group
from isoshift.cube.labels import window_names
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.storage import commit, committing, remove_partial_files, remove_tree
from isoshift_schemas.cube import COUNTS, FORMAT_VERSION, PROPORTION, WINDOWS

MARKER = ".isoshift-cube"
"""Says that the folder is ours, and lists what a rewrite may remove."""
FOLDERS = (COUNTS.name, PROPORTION.name, junctions.GROUP.name, parts.GROUP.name, "tables", "window")
WINDOW_COLUMNS = [column.name for column in WINDOWS.columns]
CELLS_A_CHUNK, LABELS_A_CHUNK = 2**20, 2**18


def check_destination(path: UPath) -> None:
    require_replaceable(path, MARKER, "exists and is not an isoshift cube")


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


def typed(windows: pd.DataFrame) -> pd.DataFrame:
    types = {"text": "category", "integer": np.int64, "boolean": bool}
    return windows[WINDOW_COLUMNS].astype({own.name: types[own.kind] for own in WINDOWS.columns})


def coordinate_tasks(windows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each coordinate of the windows, the columns that it is made of. The slowest are first."""
    labels = {"window": ["gene_id", "feature_id"], **{name: [name] for name in WINDOW_COLUMNS}}
    windows = typed(windows)
    return {name: windows[columns] for name, columns in labels.items()}


def write_coordinate(columns: pd.DataFrame, cube: UPath) -> dict[str, Any]:
    column = window_names(columns).rename("window") if columns.shape[1] > 1 else columns.iloc[:, 0]
    write_column(cube / str(column.name), "window", column, LABELS_A_CHUNK)
    return {}


@dataclass(frozen=True)
class CubeWriter:
    path: UPath
    samples: int
    windows: int
    parts: int = 0

    @property
    def junction_chunk(self) -> int:
        return max(512, min(1 << (CELLS_A_CHUNK // self.samples).bit_length() - 1, 2**15))

    @property
    def window_chunk(self) -> int:
        return min(self.junction_chunk, self.windows)

    @property
    def part_chunk(self) -> int:
        return min(self.junction_chunk, self.parts)

    def begin(self, sample_columns: list[str], request: str | None = None) -> str:
        """Clear what was there, unless it is an unfinished build of the same request.

        Returns the build's name, under which its written chunks may be recorded.
        """
        claim(self.path)
        before = json.loads((self.path / MARKER).read_bytes())
        root = self.path / METADATA
        if request is not None and before["request"] == request and not root.exists():
            return before["build"]
        folders = [*FOLDERS, *WINDOW_COLUMNS, *sample_columns]
        marker: dict[str, Any] = {"request": None, "folders": [*before["folders"], *folders]}
        commit(self.path / MARKER, json.dumps(marker).encode())
        remove_tree(root)
        for entry in list(self.path.iterdir()):
            if entry.name in marker["folders"]:
                remove_tree(entry)
        coordinates = " ".join(n for n in [*WINDOW_COLUMNS, *sample_columns] if n != "sample")
        for variable in (COUNTS, PROPORTION):
            sizes = {"sample": self.samples, "window": self.windows}
            attributes = {"coordinates": coordinates, "description": variable.meaning}
            path = self.path / variable.name
            create_array(path, variable.dtype, sizes, self.window_chunk, **attributes)
        if self.parts:
            parts.GROUP.create_values(self.path, self.samples, self.parts, self.part_chunk)
        build = uuid.uuid4().hex
        marker = {"request": request, "build": build, "folders": folders}
        commit(self.path / MARKER, json.dumps(marker).encode())
        return build

    def write(self, start: int, counts: np.ndarray, proportion: np.ndarray) -> None:
        """Tasks that run at the same time must keep to whole chunks."""
        for variable, values in ((COUNTS, counts), (PROPORTION, proportion)):
            array = open_array(self.path / variable.name, writing=True)
            array[:, start : start + values.shape[1]] = values

    def finish(
        self,
        windows: pd.DataFrame,
        samples: pd.DataFrame,
        exons: pd.DataFrame | None,
        junction_rows: pd.DataFrame | None,
        part_rows: pd.DataFrame | None = None,
        contigs: pd.DataFrame | None = None,
        forms: pd.DataFrame | None = None,
        **attributes: Any,
    ) -> None:
        """After `write` and `write_coordinate`. `attributes` are those that `Cube` reads."""
        optional = {"exons": exons, "contigs": contigs, "forms": forms}
        tables = {"windows": typed(windows), "samples": samples, **optional}
        with ThreadPoolExecutor() as pool:
            list(pool.map(self._write_table, tables, tables.values()))
        for name in samples:
            write_column(self.path / name, "sample", samples[name], LABELS_A_CHUNK)
        if junction_rows is not None:
            junctions.write_rows(self.path, junction_rows, windows, samples["sample"])
        if part_rows is not None:
            parts.GROUP.write_rows(self.path, part_rows, len(windows), samples["sample"])
        folders = [*FOLDERS, *WINDOW_COLUMNS, *samples]
        for folder in folders:
            remove_partial_files(self.path / folder, within=True)
        attributes |= {
            "format_version": FORMAT_VERSION,
            "has_junctions": junction_rows is not None,
            "has_parts": part_rows is not None,
            **{f"has_{name}": table is not None for name, table in optional.items()},
            "stored_bytes": stored_bytes(self.path, folders),
        }
        write_group(self.path, attributes)

    def _write_table(self, name: str, table: pd.DataFrame | None) -> None:
        """Labels repeat, so they load many times faster from Parquet than from the coordinates."""
        if table is None:
            return
        text = [column for column in table if not pd.api.types.is_numeric_dtype(table[column])]
        settings = {"use_dictionary": text, "write_statistics": False}
        with committing(self.path / "tables" / f"{name}.parquet") as file:
            table.to_parquet(file, index=False, write_page_checksum=True, **settings)
