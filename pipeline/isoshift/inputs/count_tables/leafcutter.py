"""LeafCutter's perind_numers.counts, and its perind.counts with cells such as `12/40`."""

import re
from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    CountRows,
    Form,
    checked,
    mostly,
    named_for_files,
    place_names,
    spaced,
)
from isoshift.inputs.tables import first_lines, read_pieces
from isoshift_schemas.errors import IsoshiftError

INTRON = r"(?P<chrom>\S+):(?P<left>\d{1,10}):(?P<right>\d{1,10}):(?P<gene_id>clu_[^\s:]+)"


def recognises(lines: list[str]) -> bool:
    return mostly(INTRON + r"( [\d./]+)+", lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    head = first_lines(path)
    first_row = next(n for n, line in enumerate(head) if re.search(INTRON, line))
    if not (header := spaced(head[:first_row])[-1:]):
        raise IsoshiftError(f"{path}: no line of samples above the introns; put it back")
    pieces = read_pieces(
        path,
        ["chrom"],
        is_header=lambda cells: spaced([" ".join(cells)]) == header,
        other_columns_are_numbers=True,
        piece_bytes=PIECE_BYTES,
    )
    return checked((_split(piece, path) for piece in pieces), path, Form.CLUSTERS)


def _split(piece: pd.DataFrame, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    ids = piece.iloc[:, 0].astype(str)
    introns = ids.str.extract(f"^{INTRON}")
    if (unread := introns["chrom"].isna()).any():
        raise IsoshiftError(
            f"{path}, line {unread.idxmax()}: {ids[unread.idxmax()]!r} is not an intron such as "
            "chr1:100:500:clu_1_+; remove the row"
        )
    # LeafCutter gives the exons' nearest bases.
    introns["start"], introns["end"] = (
        introns["left"].astype(int) + 1,
        introns["right"].astype(int) - 1,
    )
    introns["strand"] = introns["gene_id"].str.extract(r"_([+-])$")[0].fillna(".")
    counts = piece.iloc[:, 1:].apply(_numerators)
    return introns.assign(feature_id=place_names(introns)), named_for_files(counts)


def _numerators(cells: pd.Series) -> pd.Series:
    is_text = pd.api.types.is_string_dtype(cells)
    return cells.str.replace(r"/\d+$", "", regex=True) if is_text else cells
