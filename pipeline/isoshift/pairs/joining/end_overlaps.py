"""Overlaps of contigs' ends that were too short, or too thinly covered, for the assembler."""

from itertools import pairwise

import numpy as np
import pandas as pd

from isoshift.pairs.collection import Collection
from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.links import make_links
from isoshift.pairs.sequences import Sequences
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace

ENDS_A_TASK = 2**19
# A random base is worth log(4), but a genome repeats itself.
LOG_ODDS_A_BASE, LENGTHS_TRIED = 1.0, 20
MOST_LOG_ODDS = 6


def search_ends(steps: Steps, collection: Collection) -> np.ndarray:
    """Rows of two ends and the score of their overlap."""
    ends = 2 * collection.sequences.size
    blocks = list(pairwise([*range(0, ends, ENDS_A_TASK), ends]))
    found = steps.gather(
        "Overlapping ends", _overlap_ends, blocks, steps.workspace, collection.keys
    )
    steps.release()
    return found["overlaps"]


def _overlap_ends(block: tuple[int, int], workspace: Workspace, keys: tuple[str, str]) -> Part:
    from isoshift.pairs.kernels.end_overlaps import find_overlaps, last_words

    sequences = Sequences(**loaded(workspace, *keys))
    words = last_words(sequences)
    found = find_overlaps(sequences, np.sort(words[words >= 0]), *block)
    return {"overlaps": np.array(found, np.int32).reshape(-1, 3)}


def end_links(overlaps: np.ndarray, contigs: Contigs, groups: np.ndarray) -> pd.DataFrame:
    """An end that fits several groups lies in a repeat, and gives no link."""
    ends, scores = overlaps[:, :2], overlaps[:, 2]
    log_odds = LOG_ODDS_A_BASE * scores - np.log(2 * len(groups) * LENGTHS_TRIED)
    ends, log_odds = ends[log_odds > 0], log_odds[log_odds > 0]
    partners = pd.Series(groups[ends[:, ::-1] // 2].ravel()).groupby(ends.ravel())
    is_unique = (partners.transform("nunique").to_numpy().reshape(-1, 2) == 1).all(axis=1)
    numbers, is_last = np.divmod(ends[is_unique], 2)
    in_a, in_b = contigs.codes_at(numbers, is_last * contigs.lengths[numbers]).T
    a, b = numbers.T
    in_orf = contigs.continue_coding(a, b, in_a, in_b, is_last[:, 0] == is_last[:, 1])
    log_odds = np.minimum(log_odds[is_unique], MOST_LOG_ODDS)
    return make_links("end_overlap", a, b, log_odds, in_orf)
