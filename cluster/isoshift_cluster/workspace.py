"""Where finished tasks keep their results until a stage has put them together."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from upath import UPath

from isoshift_cluster.storage import commit, list_names, remove_tree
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

    def finished(self) -> set[str]:
        return {name[:-4] for name in list_names(self.root) if name.endswith(".npz")}

    def save(self, key: str, part: Part) -> None:
        # A zip archive checks its own length and checksums, so damage cannot pass for data.
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **part)
        commit(self._path(key), buffer.getvalue())

    def load(self, key: str) -> dict[str, np.ndarray]:
        path = self._path(key)
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as archive:
                return dict(archive)
        except (zipfile.BadZipFile, ValueError, EOFError, FileNotFoundError) as error:
            path.unlink(missing_ok=True)
            raise IsoshiftError(
                f"{path}: this saved step is damaged or gone; run the same command to redo it"
            ) from error

    def discard(self) -> None:
        remove_tree(self.root)

    def _path(self, key: str) -> UPath:
        return self.root / f"{key}.npz"
