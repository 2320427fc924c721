"""A trained model: plain arrays in a NumPy archive, whichever library trained it."""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.files import open_input
from isoshift_cluster.storage import Location, commit, locate
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import FEATURES

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("shipped_model.npz")
TREE_ARRAYS = ("roots", "columns", "values", "children")
VOTE_MARGIN = 1e-3
ROWS_AT_ONCE = 1000


@dataclass(frozen=True)
class Model:
    kind: str
    """`boosting` sums trees' log odds, `forest` their votes, and `svm` its RBF kernels."""
    features: tuple[str, ...]
    arrays: dict[str, np.ndarray]
    calibration: tuple[float, float] = (1.0, 0.0)
    """The slope and intercept that turn a score into log odds."""

    def log_odds(self, pairs: pd.DataFrame) -> np.ndarray:
        """Of two genes against one."""
        values = np.array(pairs[list(self.features)], np.float32, order="C")
        slope, intercept = self.calibration
        return slope * self._scores(values) + intercept

    def _scores(self, values: np.ndarray) -> np.ndarray:
        if self.kind == "svm":
            return _kernel_sums(values, self.arrays)
        from isoshift.pairs.kernels.trees import sum_trees

        totals = sum_trees(values, *(self.arrays[name].copy() for name in TREE_ARRAYS))
        if self.kind == "forest":
            return np.log((totals + VOTE_MARGIN) / (1 - totals + VOTE_MARGIN))
        return totals

    def save(self, path: UPath) -> None:
        buffer = io.BytesIO()
        header = {"kind": self.kind, "features": self.features, "calibration": self.calibration}
        content = {"format_version": FORMAT_VERSION, **header, **self.arrays}
        np.savez_compressed(buffer, allow_pickle=False, **content)  # type: ignore[arg-type]
        commit(path, buffer.getvalue())


def probability(log_odds: np.ndarray) -> np.ndarray:
    return (1 + np.tanh(np.asarray(log_odds, float) / 2)) / 2


def model_path(location: Location | None) -> UPath:
    return locate(SHIPPED if location in (None, "shipped") else location)


def load_model(path: UPath) -> Model:
    with open_input(path) as file:
        content = io.BytesIO(file.read())
    try:
        with np.load(content, allow_pickle=False) as archive:
            arrays = dict(archive)
        if (version := int(arrays.pop("format_version"))) != FORMAT_VERSION:
            raise IsoshiftError(
                f"{path}: a model of format {version}, and this isoshift reads "
                f"{FORMAT_VERSION}; train it again"
            )
        kind, features = str(arrays.pop("kind")), tuple(arrays.pop("features").tolist())
        slope, intercept = arrays.pop("calibration").tolist()
        model = Model(kind, features, arrays, (slope, intercept))
        _check(model)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError, IndexError) as error:
        raise IsoshiftError(f"{path}: not a model; give a file from `pairs train`") from error
    return model


def _check(model: Model) -> None:
    """The tree kernel trusts its arrays, so a damaged file must stop here."""
    if not set(model.features) <= set(FEATURES):
        raise ValueError("unknown features")
    if model.kind == "svm":
        _kernel_sums(np.zeros((1, len(model.features))), model.arrays)
        return
    roots, columns, values, children = (model.arrays[name] for name in TREE_ARRAYS)
    nodes = len(values)
    if not (
        model.kind in ("boosting", "forest")
        and roots.dtype == columns.dtype == children.dtype == np.uint32
        and (roots.ndim, values.ndim, columns.shape, children.shape) == (1, 1, (nodes,), (nodes, 3))
        and max(roots.max(), children.max()) < nodes
        and columns.max() < len(model.features)
        and (children >= np.arange(nodes)[:, None]).all()
    ):
        raise ValueError("broken trees")


def _kernel_sums(values: np.ndarray, arrays: dict[str, np.ndarray]) -> np.ndarray:
    from scipy.spatial.distance import cdist

    scaled = np.nan_to_num((values - arrays["centres"]) / arrays["scales"])
    sums = [
        np.exp(-arrays["gamma"] * cdist(block, arrays["vectors"], "sqeuclidean"))
        @ arrays["coefficients"]
        for block in np.array_split(scaled, len(scaled) // ROWS_AT_ONCE + 1)
    ]
    return np.concatenate(sums) + arrays["intercept"]
