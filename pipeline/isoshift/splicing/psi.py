"""Each sample's fragments for the two sides of each entry, and from those its PSI."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.special import logit

from isoshift.splicing.catalogue import Catalogue
from isoshift.splicing.entries import Family
from isoshift.splicing.features import Counts
from isoshift.splicing.geometry import Geometry, lengths

TINY = 1e-12
MIN_FRAGMENTS = 2
"""On each side, in all samples together, for an entry to be measurable."""
LARGEST_OFFSET = 5


@dataclass(frozen=True)
class Measured:
    fragments: np.ndarray
    """(entry, side, sample): about how many independent fragments each side has."""
    offsets: np.ndarray
    """Likewise: the log factor by which the library raises a side over its gene."""
    log_lengths: np.ndarray
    """Of each entry: the log ratio of the two sides' effective lengths in an average library."""
    members: np.ndarray
    """(entry, side): the number of features that share each side's reads evenly, in effect."""
    measure: np.ndarray
    is_row: np.ndarray
    """Of a table. Its PSI is its share of the counts, however many rows hold the rest."""

    def only(self, chosen: np.ndarray) -> "Measured":
        return Measured(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @cached_property
    def total(self) -> np.ndarray:
        return self.fragments.sum(axis=1)

    @cached_property
    def offset(self) -> np.ndarray:
        """(entry, sample): what the library adds to the log odds of the first side."""
        return self.offsets[:, 0] - self.offsets[:, 1]

    @cached_property
    def pooled(self) -> np.ndarray:
        """The first side's most likely share of the fragments in an average library."""
        factor, seen = np.exp(self.offset), self.fragments.sum(axis=2)
        odds = np.ones(len(seen), np.float32)
        for _ in range(4):
            second = (self.total / (1 + odds[:, None] * factor)).sum(axis=1)
            first = np.einsum("es,es->e", self.total, 1 / (1 + 1 / (odds[:, None] * factor)))
            odds *= (seen[:, 0] + TINY) / (first + TINY) * (second + TINY) / (seen[:, 1] + TINY)
        return (odds / (1 + odds)).clip(1e-6, 1 - 1e-6)

    @cached_property
    def scale(self) -> np.ndarray:
        """The change in that share for a unit change in its log odds."""
        return self.pooled * (1 - self.pooled)

    @cached_property
    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        """(entry, sample): the share in an average library, and one over its binomial variance.

        It is linear in the counts, so that its mean does not depend on the sample's depth.
        """
        pooled, scale = self.pooled[:, None], self.scale[:, None]
        raised = pooled * np.exp(self.offset)
        whole = raised + (1 - pooled)
        slope = raised * (1 - pooled) / (whole * whole * scale)
        excess = (self.fragments[:, 0] - raised / whole * self.total) / np.maximum(self.total, TINY)
        return pooled + excess / slope, self.total * slope / scale

    @cached_property
    def balance(self) -> np.ndarray:
        """1 where PSI is a half, and near 0 where one form is all there is."""
        psi = self._psi(self.pooled[:, None], self.log_lengths)[:, 0]
        # Coverage is too uneven for a ratio near 1 to show that nothing is missing.
        psi = psi.clip(0.01, np.where(self.measure > 0, 0.9, 0.99))
        return 4 * psi * (1 - psi)

    def psi_of(self, share: np.ndarray) -> np.ndarray:
        """From (entry, any) shares of fragments. A ratio of coverages may pass 1."""
        return self._psi(share, self.log_lengths * ~self.is_row)

    def _psi(self, share: np.ndarray, log_lengths: np.ndarray) -> np.ndarray:
        share = share.astype(float).clip(TINY, 1 - TINY)
        ratio = share / (1 - share) * np.exp(-log_lengths)[:, None]
        by_measure = ratio / (1 + ratio), ratio, np.maximum(0, 1 - 1 / ratio)
        return np.choose(self.measure[:, None], by_measure)

    def sample_psi(self) -> np.ndarray:
        first, second = (self.fragments * np.exp(-self.offsets)).transpose(1, 0, 2)
        return self.psi_of(first / (first + second + TINY))


def measurable(
    counts: Counts,
    effective_length: np.ndarray,
    catalogue: Catalogue,
    effects: np.ndarray,
    geometry: Geometry,
) -> tuple[Catalogue, Measured]:
    """`effects` is (feature, sample): the factor by which each library raises each count."""
    sizes = np.column_stack(
        [effective_length, lengths(counts), effective_length * counts.is_junction]
    )
    by_side = np.stack([side @ catalogue.with_totals(sizes) for side in catalogue.sides])
    effective, bases, spliced = by_side.clip(TINY).T
    # One fragment can add to several of a side's features, with both of its mates.
    usual, entries = geometry.mean(), catalogue.entries
    at_edges = entries["places"][:, None] * usual.junction_length * usual.distinct_share
    independent = np.maximum(bases / usual.mates + at_edges, spliced / usual.mates / 2)
    gene = counts.genes["number"].searchsorted(entries["gene"])
    independent = np.where(
        counts.genes["is_table"][gene, None], effective, np.minimum(independent, effective)
    )
    a_read = (independent / effective).astype(np.float32)

    totals = counts.reads.sum(axis=1)
    chosen = (catalogue.sums(totals.astype(float)).T * a_read >= MIN_FRAGMENTS).all(axis=1)
    catalogue, independent = catalogue.only(chosen), independent[chosen]
    fragments = catalogue.sums(counts.reads).clip(0).transpose(1, 0, 2) * a_read[chosen, :, None]
    rate = (totals + TINY) / ((effects * counts.depth[counts.owner]).sum(axis=1) + TINY)
    expected = np.column_stack([rate, rate[:, None] * effects])
    of_genes = (counts.by_gene(counts.measures_depth) @ expected)[gene[chosen]]
    offsets = np.log(catalogue.sums(expected).clip(TINY) / of_genes.clip(TINY)).transpose(1, 0, 2)
    offsets = (offsets[..., 1:] - offsets[..., :1]).clip(-LARGEST_OFFSET, LARGEST_OFFSET)
    log_lengths = np.log(independent[:, 0] / independent[:, 1])
    is_pair, seen = catalogue.entries["psi"] > 0, fragments.sum(axis=2)
    log_lengths[is_pair] = np.log(seen[is_pair, 0] / seen[is_pair, 1]) - logit(
        catalogue.entries["psi"][is_pair]
    )
    is_row = (counts.genes["is_table"][gene] & (entries["family"] >= Family.EXONIC))[chosen]
    totals = totals.astype(float)
    members = (np.square(catalogue.sums(totals)) / catalogue.sums(totals**2).clip(TINY)).T
    return catalogue, Measured(
        fragments, offsets, log_lengths, members, catalogue.entries["measure"], is_row
    )
