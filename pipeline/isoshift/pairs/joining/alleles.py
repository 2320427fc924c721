"""Alleles, which differ by much the same share of their bases in all of an assembly's genes.

Paralogs are of every age. So the divergences between contigs and their closest partners are
fitted as a flat background of paralogs, with or without a peak of alleles on it.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaln

from isoshift.pairs.joining.links import JOINING_MARGIN, pair_codes

LEAST_ALIGNED = 150
ERROR_RATE = 0.002
"""Of the bases in which two contigs of one haplotype overlap."""
MOST_DIVERGENCE = 0.12
"""Beyond it, too few exact runs are left to measure it."""
MOST_ALLELIC = 0.036
"""Hardly any species is more heterozygous in its transcripts. Homoeologs usually differ more."""
PEAKS = np.geomspace(0.004, 0.1, 66)
SHAPES = (4, 12, 40, 400)
"""Of the gamma distribution of genes' own divergences."""
PEAK_SHARES = np.linspace(0.05, 0.95, 10)
LEAST_GAIN, LEAST_GENES_SHARE, MOST_FITTED = 10, 0.03, 2000


@dataclass(frozen=True)
class Peak:
    divergence: float
    shape: float
    share: float
    """Of the contigs that have a diverged partner."""
    is_allelic: bool

    def log_odds(self, pairs: pd.DataFrame) -> np.ndarray:
        """Of belonging to the peak, against the background."""
        counts = pairs.changes.to_numpy(float), pairs.aligned.to_numpy(float)
        prior = np.log(self.share / (1 - self.share))
        return prior + _log_peak(*counts, self.divergence, self.shape) - _log_background(*counts)


def _log_peak(changes: np.ndarray, bases: np.ndarray, mean: float, shape: float) -> np.ndarray:
    """The negative binomial distribution."""
    p = shape / (shape + mean * bases)
    ways = gammaln(changes + shape) - gammaln(shape) - gammaln(changes + 1)
    return ways + shape * np.log(p) + changes * np.log1p(-p)


def _log_background(changes: np.ndarray, bases: np.ndarray) -> np.ndarray:
    """Poisson counts at a rate that is spread evenly over the orders of magnitude."""
    mass = gammainc(changes, MOST_DIVERGENCE * bases) - gammainc(changes, ERROR_RATE * bases)
    return np.log(mass / changes / np.log(MOST_DIVERGENCE / ERROR_RATE))


def differ_by_errors(pairs: pd.DataFrame) -> pd.Series:
    expected = ERROR_RATE * pairs.aligned
    return pairs.changes <= expected + np.sqrt(expected) + 1


def diverged_partners(pairs: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """For each sequence `a` and each group, the longest alignment that errors do not explain."""
    is_close = (pairs.aligned >= LEAST_ALIGNED) & (pairs.changes <= MOST_DIVERGENCE * pairs.aligned)
    pairs = pairs.loc[is_close & ~differ_by_errors(pairs)]
    swapped = {"a": "b", "b": "a", "in_orf_a": "in_orf_b", "in_orf_b": "in_orf_a"}
    columns = [*swapped, "aligned", "changes"]
    both = pd.concat([pairs[columns], pairs[columns].rename(columns=swapped)], ignore_index=True)
    both = both.assign(group=groups[both.b]).sort_values("aligned", ascending=False, kind="stable")
    return both.drop_duplicates(["a", "group"])


def fit_peak(
    partners: pd.DataFrame, groups: np.ndarray, genes: int, given: float | None
) -> Peak | None:
    """The peak, if there is one among this many `genes`. A `given` divergence is alleles'."""
    closest = partners.iloc[np.argsort(partners.changes / partners.aligned, kind="stable")]
    closest = closest.drop_duplicates("a").sort_values("aligned", ascending=False, kind="stable")
    # Two groups count once, however many isoforms they have.
    closest = closest[~pd.Index(pair_codes(groups[closest.a], closest.group)).duplicated()]
    if closest.empty:
        return None
    fitted = closest[:: len(closest) // MOST_FITTED + 1]
    counts = fitted.changes.to_numpy(float), fitted.aligned.to_numpy(float)
    background, shares, fits = _log_background(*counts), PEAK_SHARES[:, None], []
    for mean, shape in product([given] if given else PEAKS, SHAPES):
        ratios = np.exp(_log_peak(*counts, mean, shape) - background)
        gains = np.log(1 - shares + shares * ratios).sum(axis=1)
        fits.append((gains.max(), float(mean), shape, float(PEAK_SHARES[gains.argmax()])))
    gain, mean, shape, share = max(fits)
    if given:
        return Peak(given, shape, max(share, 0.5), True)
    if gain < LEAST_GAIN or share * len(closest) < LEAST_GENES_SHARE * genes:
        return None
    return Peak(mean, shape, share, given is None and mean <= MOST_ALLELIC)


def weigh_partners(partners: pd.DataFrame, peak: Peak | None) -> pd.DataFrame:
    """Add the `log_odds` that each partner is the other allele, of which there is at most one,
    and whether sequence leaves that `undecided`."""
    if peak is None:
        could_be = partners.changes <= MOST_ALLELIC * partners.aligned
        return partners.assign(log_odds=-np.inf, undecided=could_be)
    odds = pd.Series(np.exp(peak.log_odds(partners)), partners.index)
    log_odds = np.log(odds / (1 + odds.groupby(partners.a).transform("sum") - odds) + 1e-30)
    could_be = odds > np.exp(-JOINING_MARGIN)
    could_be |= partners.changes <= peak.divergence * partners.aligned
    return partners.assign(log_odds=log_odds if peak.is_allelic else -np.inf, undecided=could_be)
