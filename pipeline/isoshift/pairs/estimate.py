"""The work of `pairs classify`. How many pairs there are is known only after the search."""

import math

from isoshift.pairs.candidates import MOST_BLOCKS, RESIDUES_A_BLOCK, SEEDS_A_SHARE
from isoshift.pairs.features import MOST_PARTITIONS, PAIRS_A_PARTITION
from isoshift.pairs.sources import Source
from isoshift_cluster.estimates import StepEstimate

RESIDUES_A_BASE, PAIRS_A_SEQUENCE = 0.2, 10
SEARCH_SECONDS_A_RESIDUE, SECONDS_A_PAIR = 2e-6, 2e-4
BYTES_A_RESIDUE, BYTES_A_PAIR = 15, 150


def pairs_seconds(source: Source) -> float:
    return sum(step.cpu_seconds for step in pairs_steps(source))


def pairs_steps(source: Source) -> list[StepEstimate]:
    letters, sequences = int(source.lengths.sum()), len(source.lengths)
    has_bases = source.kind != "proteins"
    residues = letters * RESIDUES_A_BASE if has_bases else letters
    pairs = min(PAIRS_A_SEQUENCE * sequences, sequences * (sequences - 1) // 2)
    searches = residues // SEEDS_A_SHARE + 1 + min(MOST_BLOCKS, residues / RESIDUES_A_BLOCK)
    index = residues * BYTES_A_RESIDUE * (1 + has_bases)
    return [
        StepEstimate(
            "finding candidates",
            math.ceil(searches) * (3 if has_bases else 1),
            residues * SEARCH_SECONDS_A_RESIDUE * (1 + has_bases),
            index,
            4 * letters,
            index,
        ),
        StepEstimate(
            "comparing pairs",
            min(MOST_PARTITIONS, pairs // PAIRS_A_PARTITION + 1),
            pairs * SECONDS_A_PAIR,
            2 * letters,
            4 * letters + pairs * BYTES_A_PAIR,
            2 * pairs * BYTES_A_PAIR,
        ),
    ]
