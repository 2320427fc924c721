"""Links from nearly identical bases, whatever the ORFs say."""

import numpy as np
import pandas as pd

from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.links import make_links

ERROR_RATE, MOST_ERRORS = 0.002, 0.01
"""Of the bases in which two contigs of one haplotype overlap: as a rule, and at the worst."""
LEAST_SHARED, LONG_SHARED, FRAGMENT_COVER, RAGGED_END = 100, 300, 0.75, 30
NEARLY_ALL = 0.9
BASES_AT_EVEN_ODDS = 6


def differ_by_errors(pairs: pd.DataFrame) -> pd.Series:
    expected = ERROR_RATE * pairs.aligned
    return pairs.changes <= expected + np.sqrt(expected) + 1


def share_coding(pairs: pd.DataFrame, contigs: Contigs) -> pd.Series:
    """Whether the aligned bases lie in every ORF that the two have, or are nearly all of both.

    One indel or nonsense variant can give two copies of a transcript different main ORFs.
    """
    longer = np.maximum(contigs.lengths[pairs.a], contigs.lengths[pairs.b])
    codes_a, codes_b = contigs.is_coding[pairs.a], contigs.is_coding[pairs.b]
    inside = pairs.in_orf_a.where(codes_a, pairs.in_orf_b).mask(
        codes_a & codes_b, pairs.in_both_orfs
    )
    is_inside = inside >= np.minimum(LEAST_SHARED, pairs.aligned / 2)
    return is_inside | ~(codes_a | codes_b) | (pairs.aligned >= NEARLY_ALL * longer)


def identity_links(pairs: pd.DataFrame, contigs: Contigs, groups: np.ndarray) -> pd.DataFrame:
    """A stretch after which two contigs part may be a repeat, or what two paralogs have kept.

    So only a contig's longest such stretch counts, and a short one only as far as the assembly's
    genes have isoforms at all.
    """
    pairs = pairs[groups[pairs.a] != groups[pairs.b]]
    pairs = pairs[(pairs.changes <= MOST_ERRORS * pairs.aligned) & (pairs.aligned >= LEAST_SHARED)]
    shorter = np.minimum(contigs.lengths[pairs.a], contigs.lengths[pairs.b])
    is_end_to_end = (pairs.unshared_ends <= RAGGED_END) & (pairs.aligned < shorter - RAGGED_END)
    is_long = pairs.aligned >= np.minimum(FRAGMENT_COVER * shorter, LONG_SHARED)
    sizes = np.bincount(groups[contigs.is_coding])
    spliced = (sizes > 1).sum() / ((sizes > 0).sum() + 1)
    odds = (pairs.aligned - pairs.changes / MOST_ERRORS / 2) / BASES_AT_EVEN_ODDS
    odds = odds.where(is_long | is_end_to_end, odds * spliced)
    is_best = odds.groupby(pairs.b).rank("first", ascending=False) == 1
    kept = (odds > 1) & (is_best | (is_end_to_end & differ_by_errors(pairs)))
    pairs, odds = pairs[kept], odds[kept]
    return make_links("nucleotides", pairs.a, pairs.b, np.log(odds), share_coding(pairs, contigs))
