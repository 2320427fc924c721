"""Groups have the same colours in tracks, pictures and the report."""

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's, which colour-blind readers can tell apart."""


def colour_of(group: int) -> str:
    return COLOURS[group % len(COLOURS)]
