"""Contigs that run from one gene into another."""

import numpy as np
import pandas as pd

from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.identity import differ_by_errors

LEAST_CODING_BASES = 60


def find_chimeras(
    overlaps: pd.DataFrame, contigs: Contigs, genes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Which contigs are chimeric, and a contig of the second gene or -1.

    A chimera has a second ORF, or holds part of another gene's outside its own. If a contig of
    its own gene reads that stretch as part of one protein, it only retains an intron.
    """
    overlaps = overlaps.assign(is_identical=differ_by_errors(overlaps))
    sides = (
        overlaps.rename(columns={own: "contig", other: "other", f"in_orf_{other}": "theirs"})
        for own, other in ("ab", "ba")
    )
    held = pd.concat(side[side.theirs - side.in_both_orfs >= LEAST_CODING_BASES] for side in sides)
    held = held[contigs.is_surely_coding[held.contig] & contigs.is_surely_coding[held.other]]
    is_own = genes[held.contig] == genes[held.other]
    own = held[is_own & (held.in_both_orfs > 0)]
    # Both are in bases, so half of the second ORF suffices.
    explained = own.contig[
        2 * (own.theirs - own.in_both_orfs) >= 3 * contigs.second_codons[own.contig]
    ]
    is_chimeric = contigs.second_codons > 0
    is_chimeric[explained] = False
    foreign = held[~is_own & held.is_identical & (held.in_both_orfs == 0)].sort_values("theirs")
    is_chimeric[foreign.contig] = True
    others = np.full(len(genes), -1)
    others[foreign.contig] = foreign.other
    return is_chimeric, others
