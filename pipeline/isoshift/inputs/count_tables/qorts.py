"""One sample's files from QoRTs that have a header. Its others are read as HTSeq's."""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.cells import numbers
from isoshift.inputs.count_tables.htseq import TOTALS, split_ids
from isoshift.inputs.count_tables.rows import PIECE_BYTES, CountRows, Form, checked, spaced
from isoshift.inputs.tables import first_lines, read_pieces

NOVEL_SPLICES = "chrom strand start end CT"
HEADERS = {
    NOVEL_SPLICES,
    f"spliceName {NOVEL_SPLICES}",
    "featureID featurType chrom start end strand geneID binID readCount",
}
KNOWN = ["chrom", "start", "end", "strand", "featureid", "splicename", "readcount", "ct"]


def recognises(lines: list[str]) -> bool:
    return not HEADERS.isdisjoint(spaced(lines))


def read(path: UPath, name: str) -> Iterator[CountRows]:
    form = Form.JUNCTIONS if NOVEL_SPLICES in spaced(first_lines(path)) else Form.PARTS
    pieces = read_pieces(path, KNOWN, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, name, path) for piece in pieces), path, form)


def _split(piece: pd.DataFrame, name: str, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    if "ct" in piece:  # The files of junctions count bases from 0.
        piece["start"] = numbers(piece["start"], path) + 1
    piece = piece.rename(columns={"splicename": "featureid", "ct": "readcount"})
    if "featureid" in piece:
        piece = piece[~piece["featureid"].str.fullmatch(TOTALS)]
        piece = piece.join(split_ids(piece["featureid"], path))
    return piece, piece["readcount"].to_frame(name)
