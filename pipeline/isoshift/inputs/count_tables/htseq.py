"""One sample's counts from DEXSeq or HTSeq: no header, and rows such as `GENE:001  12`."""

import re
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.count_tables.rows import PIECE_BYTES, CountRows, checked
from isoshift.inputs.tables import read_pieces
from isoshift_schemas.errors import IsoshiftError

ROW = re.compile(r'\s*[^\s,;]+[\s,;]+"?\d[\d.,eE+]*"?[\s,;]*')
PART = re.compile(r"[^\s,;]+:[^\s,;]+")
# The counter's own totals. Early HTSeq wrote them without an underscore.
TOTALS = r"_.*|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"


def recognises(lines: list[str]) -> bool:
    rows = [line for line in lines if line.strip(" \t\r\n,;")]
    has_header = any(re.search("feature.?id", line, re.IGNORECASE) for line in rows)
    return not has_header and 2 * sum(bool(ROW.fullmatch(line)) for line in rows) > len(rows)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    pieces = read_pieces(
        path,
        ["id"],
        is_header=_is_row,
        other_columns_are_numbers=True,
        piece_bytes=PIECE_BYTES,
        names=["id", "count"],
    )
    return checked((_split(piece, name, path) for piece in pieces), path)


def _is_row(cells: list[str]) -> bool:
    """A first row with a bad count must be refused, not passed over as a title."""
    return len(cells) > 1 and bool(PART.fullmatch(cells[0]) or ROW.fullmatch(" ".join(cells)))


def _split(piece: pd.DataFrame, name: str, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    piece = piece[~piece["id"].str.fullmatch(TOTALS)]
    ids = piece["id"].str.replace('"', "")
    if not (has_part := ids.str.contains(":", regex=False)).all():
        raise IsoshiftError(
            f"{path}, line {has_part.idxmin()}: {ids[has_part.idxmin()]!r} names no part of a "
            "gene; count exons or windows, with ids such as GENE:001"
        )
    parts = pc.split_pattern(pa.array(ids), ":", max_splits=1, reverse=True)
    features = pa.table(
        {"gene_id": pc.list_element(parts, 0), "feature_id": pc.list_element(parts, 1)}
    )
    return features.to_pandas().set_axis(piece.index), piece[["count"]].set_axis([name], axis=1)
