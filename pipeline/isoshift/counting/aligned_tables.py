"""Joining count tables that list the same features, for the same samples or for others."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.spill import CELLS_A_BLOCK, Spill, SpilledCounts, distinct_samples
from isoshift.inputs.count_tables.rows import CountRows, Form
from isoshift_schemas.errors import IsoshiftError

IDS = ["gene_id", "feature_id"]


@dataclass
class _Panel:
    """Tables of the same samples, one under another."""

    samples: tuple[str, ...]
    spill: Spill
    paths: list[UPath] = field(default_factory=list)
    features: list[pd.DataFrame] = field(default_factory=list)
    pieces: list[int] = field(default_factory=list)
    """Their numbers in the spill."""

    def rows(self) -> pd.DataFrame:
        """All the features, indexed by piece and line."""
        return pd.concat(self.features, keys=range(len(self.features)))

    def place(self, label: tuple[int, int]) -> str:
        return f"{self.paths[label[0]]}, line {label[1]}"

    def read(self, rows: np.ndarray) -> np.ndarray:
        """These rows' counts, as (sample, row)."""
        counts = np.empty((len(self.samples), len(rows)), np.int32)
        first_row = 0
        for number in self.pieces:
            piece = self.spill.view(number)
            length = piece.shape[1]
            inside = np.flatnonzero((rows >= first_row) & (rows < first_row + length))
            counts[:, _as_slice(inside)] = piece[:, _as_slice(rows[inside] - first_row)]
            first_row += length
        return counts


def _as_slice(index: np.ndarray) -> np.ndarray | slice:
    """A table that is already in order can be copied many times faster by slices."""
    return slice(index[0], index[-1] + 1) if len(index) and (np.diff(index) == 1).all() else index


def align_tables(pieces: Iterable[CountRows], form: Form, spill: Spill) -> SpilledCounts:
    by_samples: dict[tuple[str, ...], _Panel] = {}
    for piece in pieces:
        panel = by_samples.setdefault(piece.samples, _Panel(piece.samples, spill))
        # One sample's file is usually labelled like the next one's, so keep one copy.
        twins = next(iter(by_samples.values())).features[len(panel.features) :][:1]
        panel.features.append(next(filter(piece.features.equals, twins), piece.features))
        panel.paths.append(piece.path)
        panel.pieces.append(spill.add(piece.counts))
    panels = list(by_samples.values())
    samples = distinct_samples([(panel.paths[0], panel.samples) for panel in panels])
    features, rows = _align(panels, form)

    def read(wanted: np.ndarray) -> np.ndarray:
        return np.vstack([panel.read(own[wanted]) for panel, own in zip(panels, rows, strict=True)])

    return SpilledCounts(samples, features.reset_index(drop=True), read)


def _align(panels: list[_Panel], form: Form) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """The first panel's distinct features, and each panel's row for each of them."""
    first = panels[0]
    features, own_rows = _distinct(first, form)
    rows = [own_rows]
    for panel in panels[1:]:
        if list(map(id, panel.features)) == list(map(id, first.features)):
            rows.append(own_rows)
            continue
        others, other_rows = _distinct(panel, form)
        ours, theirs = (pd.MultiIndex.from_frame(each[IDS]) for each in (features, others))
        for holder, lacker, held, extra in (
            (first, panel, features, ~ours.isin(theirs)),
            (panel, first, others, ~theirs.isin(ours)),
        ):
            if extra.any():
                row = held[extra].iloc[0]
                raise IsoshiftError(
                    f"{holder.place(row.name)}: {_name(row)} is not in "
                    f"{lacker.paths[0]}; count all samples with one annotation"
                )
        rows.append(other_rows[theirs.get_indexer(ours)])
    return features, rows


def _distinct(panel: _Panel, form: Form) -> tuple[pd.DataFrame, np.ndarray]:
    """featureCounts repeats an exon for each transcript. Any other repeat is a mistake."""
    features = panel.rows()
    feature = features.groupby(IDS, sort=False).ngroup().to_numpy()
    firsts = np.unique(feature, return_index=True)[1]
    repeats = np.flatnonzero(firsts[feature] != np.arange(len(feature)))
    for batch in np.array_split(repeats, len(repeats) * len(panel.samples) // CELLS_A_BLOCK + 1):
        same = (panel.read(batch) == panel.read(firsts[feature[batch]])).all(axis=0)
        if not (harmless := same & features["is_exon"].to_numpy()[batch]).all():
            row = features.iloc[batch[harmless.argmin()]]
            remedy = "give each feature of a gene one row"
            if form == Form.EVENTS:
                remedy = "give either the JC or the JCEC table of each kind, from one run of rMATS"
            raise IsoshiftError(f"{panel.place(row.name)}: {_name(row)} is repeated; {remedy}")
    return features.iloc[firsts], firsts


def _name(row: pd.Series) -> str:
    return ":".join(filter(None, row[IDS]))
