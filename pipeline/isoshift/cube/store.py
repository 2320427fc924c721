"""Opening and reading a cube, and writing one from blocks of genes."""

from __future__ import annotations

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import scipy
from upath import UPath

from isoshift.cube import format1, junctions, parts, sources
from isoshift.cube.archives import damaged
from isoshift.cube.arrays import METADATA, open_array, read_slice, store_at
from isoshift.cube.writer import (
    MARKER,
    CubeWriter,
    check_destination,
    coordinate_tasks,
    proportions,
    stored_bytes,
    write_coordinate,
)
from isoshift_cluster.digests import digest
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, locate, read_json, remove_tree
from isoshift_schemas.cube import COUNTS, FORMAT_VERSION, RowsAre
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True)
class CubeBlock:
    """A run of whole genes. The junction fields are as `read_junctions` gives them."""

    counts: np.ndarray
    junctions: pd.DataFrame | None = None
    junction_counts: Any = None


@dataclass(frozen=True)
class Cube:
    path: UPath
    attributes: dict[str, Any] = field(repr=False)

    @property
    def identity(self) -> str:
        """A digest that changes when the content does."""
        return self.attributes["identity"]

    @property
    def has_junctions(self) -> bool:
        return self.attributes["has_junctions"]

    @property
    def has_parts(self) -> bool:
        return self.attributes.get("has_parts", False)

    @property
    def rows_are(self) -> RowsAre:
        if recorded := self.attributes.get("rows_are"):
            return recorded
        return "features" if (self.windows["kind"] == "feature").any() else "windows"

    @property
    def provenance(self) -> dict[str, Any]:
        return self.attributes["provenance"]

    @cached_property
    def windows(self) -> pd.DataFrame:
        """A row a window. Its text columns are categorical."""
        return self._table("windows")

    @cached_property
    def samples(self) -> pd.DataFrame:
        return self._table("samples")

    @cached_property
    def exons(self) -> pd.DataFrame | None:
        return self._table("exons") if self.attributes["has_exons"] else None

    @cached_property
    def contig_lengths(self) -> dict[str, int]:
        """As in the alignments' headers, under the annotation's names. Empty if not recorded."""
        if not self.attributes.get("has_contigs"):
            return {}
        return dict(self._table("contigs").itertuples(index=False))

    @cached_property
    def forms(self) -> pd.DataFrame | None:
        return self._table("forms") if self.attributes.get("has_forms") else None

    def is_whole(self) -> bool:
        """Whether no file is lost or cut, judged from a listing alone."""
        folders = read_json(self.path / MARKER).get("folders", [])
        return stored_bytes(self.path, folders) == self.attributes["stored_bytes"]

    def is_unchanged(self) -> bool:
        """Whether no run has begun to rewrite the cube since it was opened."""
        try:
            return open_cube(self.path).attributes == self.attributes
        except IsoshiftError:
            return False

    def to_xarray(self) -> xarray.Dataset:
        import xarray

        dataset = xarray.open_zarr(store_at(self.path))
        dataset.encoding["source"] = str(self.path)
        return dataset

    def _table(self, name: str) -> pd.DataFrame:
        path = self.path / "tables" / f"{name}.parquet"
        try:
            content = io.BytesIO(path.read_bytes())
            table = pyarrow.parquet.ParquetFile(content, page_checksum_verification=True).read()
        except (pa.ArrowException, OSError) as error:
            raise damaged(path) from error
        return table.to_pandas()


def open_cube(location: Location) -> Cube:
    path = locate(location)
    path.fs.invalidate_cache()
    attributes = read_json(path / METADATA).get("attributes", {})
    if "format_version" not in attributes:
        if (path / MARKER).exists():
            raise IsoshiftError(f"{path}: unfinished cube; run the command that began it again")
        problem = "not an isoshift cube" if path.exists() else "no such cube"
        raise IsoshiftError(f"{path}: {problem}; make one with isoshift count or isoshift import")
    if (version := attributes["format_version"]) not in range(1, FORMAT_VERSION + 1):
        raise IsoshiftError(
            f"{path}: cube format version {version}, but this isoshift reads up to version "
            f"{FORMAT_VERSION}; use the isoshift that made it, or make it again"
        )
    return Cube(path, attributes)


def cube_of_dataset(dataset: xarray.Dataset, samples: list[str]) -> Cube:
    """The stored cube that this shows. Workers read that, so the two must agree."""
    if (source := dataset.encoding.get("source")) is not None:
        cube = open_cube(source)
        stored = cube.to_xarray()[COUNTS.name]
        shown = dataset.indexes.get("sample", pd.Index([]))
        if not shown.equals(stored.indexes["sample"]) and set(samples) <= set(shown):
            stored = stored.reindex(sample=shown)
        if dataset.attrs.get("identity") == cube.identity and stored.variable.equals(
            dataset[COUNTS.name].variable
        ):
            return cube
    raise IsoshiftError(
        "the Dataset is not a stored cube as it stands; give the one that count or import_ "
        "returned with a sheet of the samples to test, or import the changed counts"
    )


def read_counts(location: Location, start: int, stop: int) -> np.ndarray:
    """The (sample, window) counts of windows start:stop."""
    path = locate(location) / COUNTS.name
    return read_slice(open_array(path), path, start, stop)


def read_junctions(
    location: Location, start: int, stop: int
) -> tuple[pd.DataFrame, scipy.sparse.csc_array]:
    """The junctions of the genes that begin in start:stop, and their (sample, junction) counts."""
    path = locate(location)
    if (path / junctions.GROUP.name / METADATA).exists():
        return junctions.read(path, start, stop)
    cube, counts = open_cube(path), open_array(path / COUNTS.name)
    samples, stop = counts.shape[0], min(stop, counts.shape[1])
    if not cube.has_junctions or start >= stop:
        none = pd.DataFrame(columns=list(junctions.COLUMNS)).astype(junctions.COLUMNS)
        return none, scipy.sparse.csc_array((samples, 0), dtype=COUNTS.dtype)
    if cube.attributes["format_version"] == 1:
        return format1.read_junctions(path, start, stop, samples, counts.chunks[1])
    raise damaged(path / junctions.GROUP.name / METADATA)


def read_parts(location: Location, start: int, stop: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The parts of the genes that begin in start:stop, and their (sample, part) aligned bases."""
    path = locate(location)
    if not (path / parts.GROUP.name / METADATA).exists() and not open_cube(path).has_parts:
        raise IsoshiftError(f"{path}: holds no parts; make it with isoshift count")
    return parts.read(path, start, stop)


def write_cube(
    location: Location,
    windows: pd.DataFrame,
    samples: pd.DataFrame,
    blocks: Iterable[CubeBlock],
    provenance: dict[str, Any],
    exons: pd.DataFrame | None = None,
    rows_are: RowsAre | None = None,
    forms: pd.DataFrame | None = None,
) -> None:
    """Write a cube from consecutive blocks, holding one at a time."""
    writer = CubeWriter(locate(location), len(samples), len(windows))
    gene, gene_ids = pd.factorize(windows["gene_id"])
    bounds = np.flatnonzero(np.diff(gene, prepend=-1, append=-1))
    first_windows = pd.Series(bounds[:-1], np.asarray(gene_ids))
    lengths = (windows["end"] - windows["start"] + 1).to_numpy()
    hasher, start = hashlib.sha256(), 0
    rows: list[pd.DataFrame] = []
    check_destination(writer.path)
    with owning(writer.path, provenance.get("command", "write a cube")):
        writer.begin(list(samples))
        remove_tree(writer.path / sources.FILE)
        for block in blocks:
            counts = np.ascontiguousarray(block.counts, COUNTS.dtype)
            stop = start + counts.shape[1]
            if len(counts) != writer.samples or stop not in bounds:
                raise ValueError("a block must hold every sample, and whole genes")
            genes = bounds[slice(*np.searchsorted(bounds, [start, stop]))] - start
            writer.write(start, counts, proportions(counts, genes, lengths[start:stop]))
            hasher.update(counts.data)
            if block.junctions is not None:
                window = first_windows[block.junctions["gene_id"]].to_numpy()
                order = np.argsort(window, kind="stable")
                reads = scipy.sparse.csc_array(block.junction_counts)[:, order]
                junctions.GROUP.create_values(writer.path, writer.samples, 0, writer.junction_chunk)
                junctions.write_counts(writer.path, sum(map(len, rows)), reads)
                rows.append(block.junctions.assign(window=window).iloc[order])
                hasher.update(digest(rows[-1], reads.data, reads.indices, reads.indptr).encode())
            start = stop
        if start != writer.windows:
            raise ValueError(f"the blocks hold {start} of {writer.windows} windows")
        for columns in coordinate_tasks(windows).values():
            write_coordinate(columns, writer.path)
        writer.finish(
            windows,
            samples,
            exons,
            pd.concat(rows, ignore_index=True) if rows else None,
            forms=forms,
            identity=digest(windows, samples, exons, rows_are, hasher.hexdigest()),
            rows_are=rows_are,
            provenance=provenance,
            request=None,
        )
