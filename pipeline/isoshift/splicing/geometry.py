"""Effective lengths: at how many places a library's reads can start and count in a feature."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from isoshift.splicing.features import Counts

USUAL_FRAGMENT = 220
"""Single reads do not show the length of their fragments."""
FRAGMENT_SPREAD = 0.3
"""The standard deviation of fragment lengths over their mean, in usual libraries."""
END_BLUR = 10
"""Bases by which a transcript's end is uncertain."""
LEAST_END_FACTOR = 0.02
"""Ends are too uncertain to expect less than this share of the reads near one."""
READ_LENGTHS = np.geomspace(20, 300, 40)
"""Those that are tried for a table that does not say."""

PLACEMENT = np.dtype(
    [
        ("feature", "i4"),
        ("is_part", "?"),
        ("is_junction", "?"),
        ("length", "f4"),  # bases of the feature that the transcript has
        ("to_five_prime", "f4"),
        ("to_three_prime", "f4"),
    ]
)


@dataclass(frozen=True)
class Geometry:
    """A value for each library."""

    read_length: np.ndarray
    anchor: np.ndarray
    fragment_length: np.ndarray
    paired_share: np.ndarray
    five_prime_share: np.ndarray
    """Of the reads, those at their fragment's 5' end."""

    @classmethod
    def of(
        cls, samples: pd.DataFrame, read_length: float = float(np.median(READ_LENGTHS))
    ) -> "Geometry":
        """What the cube does not hold is the same in all samples, and so corrects nothing."""

        def column(name: str, default: float) -> np.ndarray:
            values = samples.get(name, pd.Series(np.nan, samples.index)).astype(float)
            usual = values.median() if values.notna().any() else default
            return values.fillna(usual).to_numpy(np.float32)

        length, paired = column("read_length", read_length), column("paired_share", 0)
        strandedness = samples.get("strandedness", pd.Series("", samples.index)).astype(str)
        sign = (strandedness == "forward").to_numpy(np.float32) - (strandedness == "reverse")
        is_measured = "paired_share" in samples
        return cls(
            length,
            np.clip(column("anchor", 1), 1, length / 3),
            np.maximum(column("fragment_length", USUAL_FRAGMENT), length),
            paired,
            0.5 + is_measured * sign.to_numpy(np.float32) * (1 - paired) / 2,
        )

    @property
    def mates(self) -> np.ndarray:
        return 2 / (2 - self.paired_share)

    @property
    def junction_length(self) -> np.ndarray:
        return self.read_length - 2 * self.anchor + 1

    @property
    def distinct_share(self) -> np.ndarray:
        """Of the bases that are read, since mates may overlap."""
        overlap = _ramp(
            2 * self.read_length - self.fragment_length, FRAGMENT_SPREAD * self.fragment_length
        )
        return 1 - self.paired_share * np.minimum(overlap / (2 * self.read_length), 0.5)

    def mean(self) -> "Geometry":
        return Geometry(*self._table().mean(axis=1, keepdims=True))

    def distinct(self) -> tuple["Geometry", np.ndarray]:
        """The different geometries to the nearest base or so, and which of them each sample has."""
        steps = np.array([[0.5], [0.5], [10], [0.1], [0.1]], np.float32)
        table, index = np.unique(np.round(self._table() / steps), axis=1, return_inverse=True)
        return Geometry(*table * steps), index.ravel()

    def _table(self) -> np.ndarray:
        return np.stack([getattr(self, field.name) for field in fields(self)])


def lengths(counts: Counts) -> np.ndarray:
    """Bases of transcript in each feature."""
    bases = counts.features["end"] - counts.features["start"] + 1
    return np.where(counts.is_junction | counts.in_table, 0, bases).astype(np.float32)


def full_lengths(counts: Counts, geometry: Geometry) -> np.ndarray:
    """(feature, library): effective lengths far from any end. An imported row's is 1."""
    reach = _reach(lengths(counts), counts.features["is_part"], counts.is_junction, geometry)
    reach *= np.where(counts.features["is_part"][:, None], geometry.distinct_share, 1)
    return np.where(counts.in_table[:, None], 1, reach)


def placed_lengths(placed: np.ndarray, geometry: Geometry, with_ends: bool = True) -> np.ndarray:
    """(placement, library): effective lengths in a transcript.

    A fragment must fit in the transcript, so the reads from its 5' end stop short of the
    transcript's 3' end, and the other way round.
    """
    length, read = placed["length"][:, None], geometry.read_length
    reach = _reach(placed["length"], placed["is_part"], placed["is_junction"], geometry)
    scale = np.where(placed["is_part"][:, None], geometry.distinct_share, 1)
    scale = scale * ((length > 0) | placed["is_junction"][:, None])
    if not with_ends:
        return reach * scale
    # The feature counts the reads whose middle lies in a stretch as long as its reach.
    first = placed["to_five_prime"][:, None] + (length - reach) / 2
    transcript = (placed["to_five_prime"] + placed["to_three_prime"])[:, None] + length
    fragment = np.minimum(geometry.fragment_length, (transcript + read) / 2)
    spread = FRAGMENT_SPREAD * geometry.fragment_length
    blur = END_BLUR + placed["is_part"][:, None] * read / np.sqrt(12)

    def after(place: np.ndarray, softness: np.ndarray) -> np.ndarray:
        return _ramp(first + reach - place, softness) - _ramp(first - place, softness)

    leading = after(read / 2, blur) - after(transcript - fragment + read / 2, spread)
    trailing = after(fragment - read / 2, spread) - after(transcript - read / 2, blur)
    share = geometry.five_prime_share
    left = share * leading.clip(0) + (1 - share) * trailing.clip(0)
    return (LEAST_END_FACTOR * reach + (1 - LEAST_END_FACTOR) * left) * scale


def _reach(
    length: np.ndarray, is_part: np.ndarray, is_junction: np.ndarray, geometry: Geometry
) -> np.ndarray:
    """A part counts bases, and a window every read that overlaps it."""
    added = np.stack(
        [geometry.read_length - geometry.anchor, 0 * geometry.anchor, geometry.junction_length]
    )
    return length[:, None] + added[is_part + 2 * is_junction]


def infer_read_length(counts: Counts) -> float:
    """For a table of windows: the length at which each gene's exons have the most even coverage."""
    features, mean_counts = counts.features, counts.reads.mean(axis=1)
    usable = counts.is_window & counts.is_mature & ~counts.in_table & (mean_counts > 0)
    if not usable.any():
        return float(np.median(READ_LENGTHS))
    gene, reads = pd.factorize(features["gene"][usable])[0], mean_counts[usable]
    length = (features["end"] - features["start"])[usable]
    weight = reads / np.bincount(gene, reads)[gene]

    def unevenness(read_length: float) -> float:
        coverage = np.log(reads / (length + read_length))
        return float(weight @ np.abs(coverage - np.bincount(gene, weight * coverage)[gene]))

    return float(min(READ_LENGTHS, key=unevenness))


def _ramp(values: np.ndarray, softness: np.ndarray) -> np.ndarray:
    """The mean of max(0, value + noise), for uniform noise with this standard deviation."""
    width = np.sqrt(3) * softness
    return np.maximum(values, 0) + np.square(np.maximum(0, width - np.abs(values))) / (4 * width)
