"""Junction counts in the cube: one archive for the genes that begin in each window chunk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from upath import UPath

from isoshift.cube.archives import read_archive, write_archive

COLUMNS = {"gene_id": str, "start": np.int64, "end": np.int64, "annotated": bool}


@dataclass(frozen=True)
class Junctions:
    frame: pd.DataFrame
    """The declared columns, and `window`: the gene's first window, which never decreases."""
    counts: sparse.csc_array

    @classmethod
    def none(cls, samples: int) -> "Junctions":
        columns = {**COLUMNS, "window": np.int64}
        frame = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in columns.items()})
        return cls(frame, sparse.csc_array((samples, 0), dtype=np.int32))

    @classmethod
    def join(cls, pieces: Sequence["Junctions"]) -> "Junctions":
        filled = [piece for piece in pieces if len(piece.frame)] or [pieces[0]]
        if len(filled) == 1:
            return filled[0]
        frame = pd.concat([piece.frame for piece in filled], ignore_index=True)
        return cls(frame, sparse.hstack([piece.counts for piece in filled], format="csc"))

    def between(self, start: int, stop: int) -> "Junctions":
        """Those of the genes whose first window is in start:stop."""
        first, last = np.searchsorted(self.frame["window"].to_numpy(), [start, stop])
        if last - first == len(self.frame):
            return self
        return Junctions(
            self.frame.iloc[first:last].reset_index(drop=True), self.counts[:, first:last]
        )

    def save(self, cube: UPath, chunk: int) -> None:
        gene, gene_ids = pd.factorize(self.frame["gene_id"])
        arrays = {name: self.frame[name].to_numpy(np.int64) for name in ("window", "start", "end")}
        arrays |= {
            "annotated": self.frame["annotated"].to_numpy(bool),
            "gene": gene.astype(np.int32),
            "gene_ids": np.array(list(gene_ids), str),
            "counts": self.counts.data.astype(np.int32),
            "samples": self.counts.indices.astype(np.int32),
            "offsets": self.counts.indptr,
        }
        write_archive(_path(cube, chunk), arrays)

    @classmethod
    def load(cls, cube: UPath, chunk: int, samples: int) -> "Junctions":
        arrays = read_archive(_path(cube, chunk))
        arrays["gene_id"] = pd.Index(arrays["gene_ids"], dtype=str).take(arrays["gene"])
        frame = pd.DataFrame({name: arrays[name] for name in [*COLUMNS, "window"]})
        compressed = (arrays["counts"], arrays["samples"], arrays["offsets"])
        return cls(frame, sparse.csc_array(compressed, shape=(samples, len(frame)), copy=True))


def _path(cube: UPath, chunk: int) -> UPath:
    return cube / "junctions" / f"{chunk}.zip"
