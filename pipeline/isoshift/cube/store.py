"""Opening and reading a cube, and writing one from blocks of genes."""

import hashlib
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from scipy import sparse
from upath import UPath

from isoshift.cube import sources
from isoshift.cube.arrays import damaged, read_chunk
from isoshift.cube.junctions import Junctions
from isoshift.cube.writer import (
    MARKER,
    ROOT,
    CubeWriter,
    check_destination,
    proportions,
    stored_bytes,
)
from isoshift.provenance import digest
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, is_local, locate, remove_tree
from isoshift_schemas.cube import COUNTS, FORMAT_VERSION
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
    identity: str
    """A digest that changes when the content does."""
    window_chunk: int
    has_junctions: bool
    provenance: dict[str, Any] = field(repr=False)
    attributes: dict[str, Any] = field(repr=False)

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

    def is_whole(self) -> bool:
        """Whether no file is lost or cut, judged from a listing alone."""
        folders = json.loads((self.path / MARKER).read_bytes())["folders"]
        return stored_bytes(self.path, folders) == self.attributes["stored_bytes"]

    def is_unchanged(self) -> bool:
        """Whether no run has begun to rewrite the cube since it was opened."""
        try:
            return open_cube(self.path).attributes == self.attributes
        except IsoshiftError:
            return False

    def to_xarray(self) -> "xarray.Dataset":
        import xarray

        if is_local(self.path):
            return xarray.open_zarr(self.path.path)
        # zarr refuses options, even an empty set of them, for a store that takes none.
        options = dict(self.path.storage_options) or None
        return xarray.open_zarr(str(self.path), storage_options=options)

    def _table(self, name: str) -> pd.DataFrame:
        path = self.path / "tables" / f"{name}.parquet"
        try:
            content = io.BytesIO(path.read_bytes())
        except FileNotFoundError as error:
            raise damaged(path) from error
        try:
            table = pyarrow.parquet.ParquetFile(content, page_checksum_verification=True).read()
        except (pa.ArrowException, OSError) as error:
            raise damaged(path) from error
        return table.to_pandas()


def open_cube(location: Location) -> Cube:
    path = locate(location)
    path.fs.invalidate_cache()
    try:
        attributes = json.loads((path / ROOT).read_bytes()).get("attributes", {})
    except (FileNotFoundError, NotADirectoryError):
        attributes = {}
    except ValueError as error:
        raise damaged(path / ROOT) from error
    if "format_version" not in attributes:
        if (path / MARKER).exists():
            raise IsoshiftError(f"{path}: unfinished cube; run the command that began it again")
        problem = "not an isoshift cube" if path.exists() else "no such cube"
        raise IsoshiftError(f"{path}: {problem}; make one with isoshift count or isoshift import")
    if attributes["format_version"] != FORMAT_VERSION:
        raise IsoshiftError(
            f"{path}: cube format version {attributes['format_version']}, but this isoshift "
            f"reads version {FORMAT_VERSION}; use the isoshift that made it, or make it again"
        )
    return Cube(
        path,
        attributes["identity"],
        _geometry(path)[2],
        attributes["has_junctions"],
        attributes["provenance"],
        attributes,
    )


def read_counts(location: Location, start: int, stop: int) -> np.ndarray:
    """The (sample, window) counts of windows start:stop."""
    path = locate(location)
    samples, windows, width = _geometry(path)
    stop = min(stop, windows)
    counts = np.empty((samples, max(0, stop - start)), COUNTS.dtype)
    for offset in range(start - start % width, stop, width):
        chunk = read_chunk(path / COUNTS.name, [0, offset // width], COUNTS.dtype)
        first, last = max(start, offset), min(stop, offset + width)
        piece = chunk.reshape(samples, width)[:, first - offset : last - offset]
        counts[:, first - start : last - start] = piece
    return counts


def read_junctions(
    location: Location, start: int, stop: int
) -> tuple[pd.DataFrame, sparse.csc_array]:
    """The junctions of the genes that begin in start:stop, and their (sample, junction) counts."""
    path = locate(location)
    samples, windows, width = _geometry(path)
    chunks = range(start // width, -(-min(stop, windows) // width))
    try:
        pieces = [Junctions.load(path, chunk, samples).between(start, stop) for chunk in chunks]
    except IsoshiftError:
        if open_cube(path).has_junctions:
            raise
        pieces = []
    junctions = Junctions.join(pieces or [Junctions.none(samples)])
    return junctions.frame.drop(columns="window"), junctions.counts


def write_cube(
    location: Location,
    windows: pd.DataFrame,
    samples: pd.DataFrame,
    blocks: Iterable[CubeBlock],
    provenance: dict[str, Any],
    exons: pd.DataFrame | None = None,
) -> None:
    """Write a cube from consecutive blocks, holding one block and one chunk at a time."""
    writer = CubeWriter(locate(location), len(samples), len(windows))
    check_destination(writer.path)
    with owning(writer.path, provenance.get("command", "write a cube")):
        writer.begin(list(samples))
        remove_tree(writer.path / sources.FILE)
        stream = _Stream(writer, windows)
        for block in blocks:
            stream.add(block)
        stream.close()
        writer.finish(
            windows,
            samples,
            exons,
            identity=digest(windows, samples, exons, stream.hasher.hexdigest()),
            provenance=provenance,
            has_junctions=stream.has_junctions,
        )


class _Stream:
    """Regroups blocks of whole genes into chunks."""

    def __init__(self, writer: CubeWriter, windows: pd.DataFrame) -> None:
        self.writer = writer
        gene, gene_ids = pd.factorize(windows["gene_id"])
        self.gene_ids = pd.Index(np.asarray(gene_ids))
        self.gene_bounds = np.flatnonzero(np.diff(gene, prepend=-1, append=-1))
        self.lengths = (windows["end"] - windows["start"] + 1).to_numpy()
        self.hasher = hashlib.sha256()
        self.received = self.written = self.junction_chunks = 0
        self.pending: list[tuple[np.ndarray, np.ndarray]] = []
        self.junctions = [Junctions.none(writer.samples)]
        self.has_junctions = False

    def add(self, block: CubeBlock) -> None:
        counts = np.ascontiguousarray(block.counts, COUNTS.dtype)
        start, stop = self.received, self.received + counts.shape[1]
        if len(counts) != self.writer.samples or stop not in self.gene_bounds:
            raise ValueError("a block must hold every sample, and whole genes")
        first, last = np.searchsorted(self.gene_bounds, [start, stop])
        shares = proportions(counts, self.gene_bounds[first:last] - start, self.lengths[start:stop])
        self.pending.append((counts, shares))
        self.hasher.update(counts.data)
        if block.junctions is not None:
            self._add_junctions(block.junctions, sparse.csc_array(block.junction_counts))
        self.received = stop
        self._write_until(stop - stop % self.writer.window_chunk)

    def close(self) -> None:
        if self.received != self.writer.windows:
            raise ValueError(f"the blocks hold {self.received} of {self.writer.windows} windows")
        self._write_until(self.received)

    def _add_junctions(self, frame: pd.DataFrame, counts: sparse.csc_array) -> None:
        window = self.gene_bounds[self.gene_ids.get_indexer(frame["gene_id"])]
        order = np.argsort(window, kind="stable")
        frame = frame.assign(window=window).iloc[order].reset_index(drop=True)
        self.junctions.append(Junctions(frame, counts[:, order]))
        self.hasher.update(digest(frame, counts.data, counts.indices, counts.indptr).encode())
        self.has_junctions = True

    def _write_until(self, stop: int) -> None:
        if ready := max(0, stop - self.written):
            counts, shares = (np.hstack(pieces) for pieces in zip(*self.pending, strict=True))
            self.writer.write(self.written, counts[:, :ready], shares[:, :ready])
            self.pending = [(counts[:, ready:], shares[:, ready:])]
            self.written = stop
        width = self.writer.window_chunk
        if self.has_junctions and self.junction_chunks * width < stop:
            junctions = Junctions.join(self.junctions)
            for start in range(self.junction_chunks * width, stop, width):
                junctions.between(start, start + width).save(self.writer.path, start // width)
                self.junction_chunks += 1
            self.junctions = [junctions.between(stop, self.writer.windows)]


def _geometry(path: UPath) -> tuple[int, int, int]:
    """Samples, windows and chunk width, without reading the root's long provenance."""
    metadata_path = path / COUNTS.name / "zarr.json"
    try:
        metadata = json.loads(metadata_path.read_bytes())
    except (FileNotFoundError, ValueError) as error:
        raise damaged(metadata_path) from error
    samples, windows = metadata["shape"]
    return samples, windows, metadata["chunk_grid"]["configuration"]["chunk_shape"][1]
