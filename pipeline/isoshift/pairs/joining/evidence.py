"""What joining needs to know of the compared pairs, in a tenth of their features' memory."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from isoshift.pairs.features import META, OVERLAP_COLUMNS
from isoshift.pairs.joining.alleles import MOST_DIVERGENCE
from isoshift.pairs.joining.links import JOINING_MARGIN
from isoshift_cluster.steps import Steps
from isoshift_schemas.pairs_tables import TWILIGHT_SS

# No single pair is trusted beyond about 400 to 1.
MOST_LOG_ODDS = 6
WEIGHT_AGAINST = 4
# About an E-value of 1e-10 in a proteome.
HOMOLOG_SCORE = 140
CHANCE_RUN = 10
"""Unrelated proteins share no exact run this long."""
LEAST_ALIGNED = 60
_OVERLAP = ["a", "b", *OVERLAP_COLUMNS, "unshared_ends", "longest_base_run"]
_PROTEIN = [
    *("a", "b", "number", "log_odds", "ss", "matches", "local_score", "longest_run"),
    *("synonymous_rate", "shared_bases", "aligned", "in_both_orfs"),
]


class Evidence(NamedTuple):
    proteins: pd.DataFrame
    """The pairs of two proteins. `weight` is positive for one gene and negative for two."""
    overlaps: pd.DataFrame
    """The pairs whose bases align."""


def read_evidence(steps: Steps, features: tuple[str, ...], duplicate_identity: float) -> Evidence:
    weigh = partial(_weigh_proteins, duplicate_identity)
    proteins = steps.restore(features, META[_PROTEIN]).map_partitions(weigh, meta=weigh(META))
    overlaps = steps.restore(features, META[_OVERLAP]).map_partitions(_close, meta=META[_OVERLAP])
    return Evidence(steps.collect(proteins), steps.collect(overlaps))


def _close(pairs: pd.DataFrame) -> pd.DataFrame:
    is_long = pairs.aligned >= LEAST_ALIGNED
    return pairs[is_long & (pairs.changes <= MOST_DIVERGENCE * pairs.aligned)]


def _weigh_proteins(identity: float, pairs: pd.DataFrame) -> pd.DataFrame:
    pairs = pairs[pairs.ss.notna()]
    weights = -JOINING_MARGIN - pairs.log_odds.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS)
    weights *= np.fmax(pairs.matches, pairs.shared_bases / 3)
    weights = weights.mask(weights < 0, WEIGHT_AGAINST * weights)
    is_homologous = pairs.local_score >= HOMOLOG_SCORE
    # Where little but bases is alike, it matters where they lie and whether they are a repeat.
    # The model sees neither, so such pairs are left to the links.
    is_aligned = pairs.aligned >= LEAST_ALIGNED
    is_unrelated = ~is_homologous & (pairs.longest_run < CHANCE_RUN)
    is_slight = (~is_homologous & pairs.shared_bases.notna()) | (
        is_aligned & (pairs.in_both_orfs == 0)
    )
    rests_on_bases = (is_unrelated & is_aligned) | ((weights > 0) & (is_unrelated | is_slight))
    bases_agree = (pairs.synonymous_rate <= 3 * (1 - identity) + 0.01) & (pairs.log_odds < 0)
    is_alike = pairs.ss >= np.float32(identity)
    return pairs[["a", "b", "log_odds"]].assign(
        number=pairs.number.astype(np.int32),
        weight=weights.mask(rests_on_bases, 0).astype(np.float32),
        is_homologous=is_homologous,
        is_related=is_homologous & (pairs.ss >= TWILIGHT_SS),
        is_duplicate=is_alike & (pairs.synonymous_rate.isna() | bases_agree),
    )
