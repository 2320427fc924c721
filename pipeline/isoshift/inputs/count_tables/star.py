"""One sample's SJ.out.tab from STAR: each intron's first and last base, and its unique reads."""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import (
    CountRows,
    Form,
    checked,
    mostly,
    read_intervals,
)

NAMES = ["chrom", "start", "end", "strand", "motif", "annotated", "unique", "multiple", "overhang"]
ROW = r"\S+ [1-9]\d* [1-9]\d+ [012] [0-6] [01] \S+ \d+ \d+"
STRANDS = {"0": ".", "1": "+", "2": "-"}


def recognises(lines: list[str]) -> bool:
    return mostly(ROW, lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    pieces = read_intervals(path, NAMES, ["chrom", "strand"])
    return checked((_split(piece, name) for piece in pieces), path, Form.JUNCTIONS)


def _split(piece: pd.DataFrame, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    introns = piece[NAMES[:3]].assign(strand=piece["strand"].replace(STRANDS))
    return introns, piece["unique"].to_frame(name)
