"""What expression adds to a link: the pieces of a gene rise and fall together."""

import numpy as np
import pandas as pd

from isoshift.pairs.features import summarise_expression

BINS, PRIOR_LINKS = 5, 10
SURE_LOG_ODDS = 3
# Isoforms that switch are expressed unlike each other, and must still be able to join.
MOST_LOG_ODDS = 2


def expression_log_odds(links: pd.DataFrame, levels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """From the ratio of two groups' levels and their correlation across samples.

    Both are compared between the surest links, and the same groups paired at random.
    """
    is_sure = (links.log_odds > SURE_LOG_ODDS).to_numpy()
    log_odds = np.zeros(len(links), np.float32)
    if not levels.size or not is_sure.any():
        return log_odds
    used, ends = np.unique(groups[links[["a", "b"]].to_numpy()], return_inverse=True)
    is_used = np.isin(groups, used)
    sums = pd.DataFrame(levels[is_used]).groupby(groups[is_used]).sum(min_count=1)
    summary = summarise_expression(sums.to_numpy())
    logs, profiles = np.log(summary["means"] + 0.1), summary["profiles"]
    a, b = ends.reshape(-1, 2).T
    shuffled = np.random.default_rng(0).permutation(b)
    for measure in (
        lambda b: abs(logs[a] - logs[b]),
        lambda b: np.einsum("ij,ij->i", profiles[a], profiles[b]),
    ):
        linked, unlinked = measure(b), measure(shuffled)
        is_known, unlinked = np.isfinite(linked), unlinked[np.isfinite(unlinked)]
        if len(unlinked):
            bins = np.searchsorted(np.quantile(unlinked, np.arange(1, BINS) / BINS), linked)
            sure = np.bincount(bins[is_known & is_sure], minlength=BINS) + PRIOR_LINKS
            log_odds += is_known * np.log(BINS * sure / sure.sum())[bins]
    return log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
