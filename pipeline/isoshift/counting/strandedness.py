"""Telling a library's strandedness from its reads."""

import math

import numpy as np
import pandas as pd

STRANDED_SHARE = 0.8
STANDARD_ERRORS = 5
"""Generous, because a read counts in several windows and its mate on the same side."""


def strand_witnesses(windows: pd.DataFrame, faces_an_exon: np.ndarray) -> np.ndarray:
    """Exon windows of stranded genes with no exon on the opposite strand."""
    return ((windows["kind"] == "exon") & (windows["strand"] != ".")).to_numpy() & ~faces_an_exon


def infer_strandedness(sense: int, antisense: int) -> str:
    """In doubt it is unstranded, which loses no read and masks more windows."""
    reads = sense + antisense
    if reads == 0:
        return "unstranded"
    needed = max(STRANDED_SHARE, 0.5 + STANDARD_ERRORS * 0.5 / math.sqrt(reads))
    if max(sense, antisense) / reads < needed:
        return "unstranded"
    return "forward" if sense > antisense else "reverse"
