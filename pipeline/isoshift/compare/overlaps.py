"""What methods' calls share, and how surprising that is."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from isoshift_schemas.comparison_tables import TOP_WINDOWS


def overlap_table(called: pd.DataFrame, background: int) -> pd.DataFrame:
    """`called` has a row a gene, and a column of booleans a method."""
    names, sizes = list(called), called.sum().tolist()
    patterns = np.bincount(
        called.to_numpy() @ 2 ** np.arange(len(names)), minlength=2 ** len(names)
    )
    rows = []
    for degree in range(1, len(names) + 1):
        for members in combinations(range(len(names)), degree):
            pattern, own = sum(2**member for member in members), [sizes[m] for m in members]
            shared = int(patterns[np.arange(len(patterns)) & pattern == pattern].sum())
            expected = background * math.prod(size / background for size in own)
            log10_p = log10_overlap_p(shared, own, background) if degree > 1 else np.nan
            rows.append(
                {
                    "methods": " & ".join(names[member] for member in members),
                    "degree": degree,
                    "shared": shared,
                    "exclusive": patterns[pattern],
                    "background": background,
                    "expected": expected,
                    "fold_enrichment": shared / expected if expected else np.nan,
                    "p_value": 10**log10_p,
                    "log10_p_value": log10_p,
                }
            )
    return pd.DataFrame(rows)


def log10_overlap_p(shared: int, sizes: Sequence[int], background: int) -> float:
    """The chance that random sets of these sizes have at least `shared` genes in common.

    By inclusion and exclusion it is the alternating sum, over j from `shared`, of
    C(j - 1, shared - 1) times the expected number of j-gene subsets that all sets hold.
    No term is over 4 ** min(sizes) times the sum, so integers of that width lose nothing.
    """
    if shared == 0:
        return 0.0
    bits = 2 * min(sizes) + 128
    term, total = 1 << bits, 0
    for j in range(shared, min(sizes) + 1):
        total += -term if (j - shared) % 2 else term
        term *= j * math.prod(size - j for size in sizes)
        if not term:
            break
        term //= (j - shared + 1) * (j + 1) * (background - j) ** (len(sizes) - 1)
    first = sum(_log_choose(size, shared) for size in sizes)
    first -= (len(sizes) - 1) * _log_choose(background, shared)
    return min(0.0, (first + math.log(total) - bits * math.log(2)) / math.log(10))


def top_window_table(called: pd.DataFrame, top_windows: dict[str, pd.Series]) -> pd.DataFrame:
    """`top_windows` has the labels, by gene id, of the methods that name any."""
    rows = []
    for name, labels in top_windows.items():
        labels = labels[
            labels.index.isin(called.index) & labels.str.contains(r"_win\d+$", na=False)
        ]
        exonic = labels.str.startswith("exon").to_numpy(bool)
        for other in called.columns.drop(name) if len(labels) else ():
            shared = called.loc[labels.index, other].to_numpy()
            cells = [[(own & exonic).sum(), (own & ~exonic).sum()] for own in (shared, ~shared)]
            counts = [count for own in cells for count in (sum(own), own[0])]
            rows.append([name, other, *counts, fisher_exact(cells).pvalue])
    return pd.DataFrame(rows, columns=[column.name for column in TOP_WINDOWS.columns])


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
