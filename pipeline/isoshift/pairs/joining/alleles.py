"""Alleles, which differ by much the same share of their bases in all of an assembly's genes.

Paralogs are of every age. So the divergences between contigs and their closest partners are
fitted as a flat background of paralogs, with or without a peak of alleles on it.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import gammainc, gammaln

from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.identity import ERROR_RATE, NEARLY_ALL, differ_by_errors, share_coding
from isoshift.pairs.joining.links import JOINING_MARGIN, make_links, pair_codes

LEAST_ALIGNED = 150
MOST_DIVERGENCE = 0.12
"""Beyond it, too few exact runs are left to measure it."""
MOST_ALLELIC = 0.036
"""Hardly any species is more heterozygous in its transcripts. Homoeologs usually differ more."""
PEAKS = np.geomspace(0.004, 0.1, 66)
SHAPES = (4, 12, 40, 400)
"""Of the gamma distribution of genes' own divergences."""
PEAK_SHARES = np.linspace(0.05, 0.95, 10)
LEAST_GAIN, LEAST_RUN_CHANCE, MOST_FITTED = 10, 0.05, 2000
LEAST_ALLELIC_SHARE, LEAST_DOUBLED_SHARE = 0.1, 0.3
"""Of the genes. Alleles and homoeologs are all over a genome, unlike a family's duplicates."""
MOST_ODDS = 20
"""Of two partners that both lie in the peak, neither is preferred for lying nearer its top."""
MOST_PARTNERS = 8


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
    """Poisson counts at a rate that is spread evenly, half of it on a log scale."""
    low, high = ERROR_RATE * bases, MOST_DIVERGENCE * bases
    young = (gammainc(changes, high) - gammainc(changes, low)) / (changes * np.log(high / low))
    return np.log((young + gammainc(changes + 1, high) / high) / 2)


def diverged_partners(pairs: pd.DataFrame, groups: np.ndarray) -> pd.DataFrame:
    """For each sequence `a` and each group, the longest alignment that errors do not explain."""
    is_close = (pairs.aligned >= LEAST_ALIGNED) & (pairs.changes <= MOST_DIVERGENCE * pairs.aligned)
    pairs = pairs.loc[is_close & ~differ_by_errors(pairs)]
    swapped = {"a": "b", "b": "a", "in_orf_a": "in_orf_b", "in_orf_b": "in_orf_a"}
    columns = [*swapped, "aligned", "changes", "in_both_orfs", "longest_base_run"]
    both = pd.concat([pairs[columns], pairs[columns].rename(columns=swapped)], ignore_index=True)
    both = both.assign(group=groups[both.b]).sort_values("aligned", ascending=False, kind="stable")
    return both.drop_duplicates(["a", "group"]).groupby("a").head(MOST_PARTNERS)


def fit_peak(
    partners: pd.DataFrame, groups: np.ndarray, genes: int, given: float | None
) -> Peak | None:
    """The peak, if there is one among this many `genes`. A `given` divergence is alleles'."""
    # An assembler's errors come in bursts, and so leave a longer exact run than variants would.
    unbroken = 1 - partners.longest_base_run / partners.aligned
    partners = partners[partners.changes * unbroken**partners.changes > LEAST_RUN_CHANCE]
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
    least = LEAST_ALLELIC_SHARE if mean <= MOST_ALLELIC else LEAST_DOUBLED_SHARE
    if gain < LEAST_GAIN or share * len(closest) < least * genes:
        return None
    return Peak(mean, shape, share, given is None and mean <= MOST_ALLELIC)


def allele_links(partners: pd.DataFrame, peak: Peak, contigs: Contigs) -> pd.DataFrame:
    """A sequence has at most one other allele, so its partners compete."""
    odds = pd.Series(np.exp(peak.log_odds(partners)), partners.index).clip(upper=MOST_ODDS)
    # A partner's rivals cover about as much of the sequence, or more.
    each = partners[["a", "aligned"]].assign(odds=odds).reset_index()
    rivals = each.merge(each, on="a", suffixes=("", "_rival"))
    is_rival = rivals.aligned_rival >= NEARLY_ALL * rivals.aligned
    is_rival &= rivals["index"] != rivals.index_rival
    against = (rivals.odds_rival * is_rival).groupby(rivals["index"]).sum()
    log_odds = np.log(odds / (1 + against.reindex(odds.index)) + 1e-30)
    return make_links("allele", partners.a, partners.b, log_odds, share_coding(partners, contigs))


def could_be_alleles(partners: pd.DataFrame, peak: Peak | None) -> pd.Series:
    if peak is None:
        return partners.changes <= MOST_ALLELIC * partners.aligned
    is_closer = partners.changes <= peak.divergence * partners.aligned
    return is_closer | (peak.log_odds(partners) > -JOINING_MARGIN)
