"""The .jcounts file of featureCounts -J, which places a junction by its exons' nearest bases."""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.cells import numbers
from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    CountRows,
    Form,
    checked,
    named_for_files,
    words_in,
)
from isoshift.inputs.tables import read_pieces

SITES = [f"site{end}_{name}" for end in "12" for name in ("chr", "location", "strand")]
KNOWN = [*SITES, "primarygene", "secondarygenes"]


def recognises(lines: list[str]) -> bool:
    return {*SITES} <= words_in(lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    pieces = read_pieces(path, KNOWN, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, path) for piece in pieces), path, Form.JUNCTIONS)


def _split(piece: pd.DataFrame, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    introns = pd.DataFrame({"chrom": piece["site1_chr"], "strand": piece["site1_strand"]})
    introns["start"] = numbers(piece["site1_location"], path) + 1
    introns["end"] = numbers(piece["site2_location"], path) - 1
    return introns, named_for_files(piece.drop(columns=KNOWN, errors="ignore"))
