"""Where finished tasks keep their results until a stage has put them together."""

import io
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd
import pyarrow.parquet
from upath import UPath

from isoshift_cluster.storage import commit, committing, list_names, remove_tree
from isoshift_schemas.errors import IsoshiftError

Part: TypeAlias = Mapping[str, Any]
"""A task's result: named arrays of numbers or fixed-width text."""


@dataclass(frozen=True)
class Workspace:
    """A folder of parts, one a task.

    A key holds a digest of all that its part depends on. A part made from other inputs
    therefore has another name, and is never taken for this one.
    """

    root: UPath
    suffix: ClassVar[str] = ".npz"

    def finished(self) -> set[str]:
        names = list_names(self.root)
        return {name.removesuffix(self.suffix) for name in names if name.endswith(self.suffix)}

    def save(self, key: str, part: Part) -> None:
        # A zip archive checks its own length and checksums, so damage cannot pass for data.
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **part)
        commit(self.root / f"{key}{self.suffix}", buffer.getvalue())

    def load(self, key: str, names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        with self._reading(key) as file, np.load(file, allow_pickle=False) as archive:
            return {name: archive[name] for name in names or archive}

    def join(self, keys: Sequence[str], names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """The parts' arrays, end to end."""
        parts = [self.load(key, names) for key in keys]
        if len(parts) == 1:
            return parts[0]
        found = dict.fromkeys(name for part in parts for name in part)
        return {n: np.concatenate([part.pop(n) for part in parts if n in part]) for n in found}

    def discard(self) -> None:
        remove_tree(self.root)

    @contextmanager
    def _reading(self, key: str) -> Iterator[io.BytesIO]:
        path, content = self.root / f"{key}{self.suffix}", None
        try:
            content = path.read_bytes()
            yield io.BytesIO(content)
        except (zipfile.BadZipFile, ValueError, EOFError, OSError) as error:
            if content is None and not isinstance(error, FileNotFoundError):
                raise
            path.unlink(missing_ok=True)
            raise IsoshiftError(
                f"{path}: this saved step is damaged or gone; run the same command to redo it"
            ) from error


class Partitions(Workspace):
    """The same for the partitions of a data frame."""

    suffix = ".parquet"

    def save(self, key: str, part: Any) -> None:
        plain = {"compression": None, "use_dictionary": False, "write_statistics": False}
        with committing(self.root / f"{key}{self.suffix}") as file:
            part.to_parquet(file, index=False, write_page_checksum=True, **plain)

    def table(self, key: str, names: list[str] | None = None) -> pyarrow.Table:
        with self._reading(key) as file:
            parquet = pyarrow.parquet.ParquetFile(file, page_checksum_verification=True)
            return parquet.read(names, use_threads=False)

    def read(self, key: str, names: list[str]) -> pd.DataFrame:
        return self.table(key, names).to_pandas(use_threads=False)
