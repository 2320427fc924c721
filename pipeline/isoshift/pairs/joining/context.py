"""Each pair's log odds of two genes, once the genes are known."""

import numpy as np
import pandas as pd

from isoshift.pairs.joining.evidence import MOST_LOG_ODDS
from isoshift.pairs.joining.genes import Groups
from isoshift.pairs.joining.links import JOINING_MARGIN, KINDS, pair_codes

CONTEXT_SHARE = 0.8
PARTED_LOG_ODDS = JOINING_MARGIN / 2
PAIRS_AT_ONCE = 2**20


def in_context(pairs: pd.DataFrame, groups: Groups, has_bases: bool) -> np.ndarray:
    a, b, alone = (pairs[name].to_numpy() for name in ("a", "b", "log_odds"))
    own = alone.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    log_odds = alone + CONTEXT_SHARE * (_means(a, b, own, groups.genes) - own)
    # From proteins alone, too many isoforms are left apart for that to say much.
    if has_bases:
        log_odds[_parted(a, b, own, log_odds, groups.genes)] = PARTED_LOG_ODDS
    if groups.peak and groups.peak.is_allelic:
        log_odds = np.fmin(log_odds, _most_among_alleles(a, b, groups))
    return log_odds


def _means(a: np.ndarray, b: np.ndarray, own: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """The mean log odds of either sequence with the other's gene.

    Two fragments may overlap only where their genes agree; their other pairs tell.
    """
    totals, counts = -own, np.full(len(own), -1, np.float32)
    for share in range(shares := len(own) // PAIRS_AT_ONCE + 1):
        from_a, from_b = (np.flatnonzero(side % shares == share) for side in (a, b))
        sequences, others = np.append(a[from_a], b[from_b]), np.append(b[from_a], a[from_b])
        links = pd.factorize(sequences.astype(np.int64) << 32 | genes[others])[0]
        rows = np.append(from_a, from_b)
        np.add.at(totals, rows, np.bincount(links, own[rows]).astype(np.float32)[links])
        np.add.at(counts, rows, np.bincount(links).astype(np.float32)[links])
    return totals / counts


def _parted(
    a: np.ndarray, b: np.ndarray, own: np.ndarray, log_odds: np.ndarray, genes: np.ndarray
) -> np.ndarray:
    """The pairs that look like isoforms, but lie in two genes that a clear paralog pair parts."""
    alike = np.flatnonzero((log_odds < PARTED_LOG_ODDS) & (genes[a] != genes[b]))
    is_near = np.isin(genes, genes[a[alike]])
    unlike = np.flatnonzero((own > JOINING_MARGIN) & (is_near[a] | is_near[b]))
    doubted, parted = (pair_codes(genes[a[rows]], genes[b[rows]]) for rows in (alike, unlike))
    return alike[np.isin(doubted, parted)]


def _most_among_alleles(a: np.ndarray, b: np.ndarray, groups: Groups) -> np.ndarray:
    """Limits on the log odds, since the model takes alleles for young paralogs."""
    genes, partners = groups.genes, groups.partners
    most = np.full(len(a), np.nan, np.float32)
    most[pd.Index(pair_codes(a, b)).isin(pair_codes(partners.a, partners.b))] = 0
    joins = groups.links[groups.links.kind == KINDS.index("allele")]
    surest = joins.log_odds.groupby(genes[joins.a]).max()
    is_joined = genes[a] == genes[b]
    most[is_joined] = np.fmin(most[is_joined], -surest.reindex(genes[a[is_joined]]))
    return most
