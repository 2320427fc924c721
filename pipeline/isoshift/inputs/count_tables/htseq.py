"""Counts from DEXSeq, HTSeq or QoRTs: rows such as `GENE:001  12`, with or without a header."""

import logging
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.cells import is_prose
from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    CountRows,
    checked,
    mostly,
    named_for_files,
    spaced,
)
from isoshift.inputs.tables import first_lines, read_pieces, usual_rows
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COUNT = r" \d[\d.eE+]*"
PART = r"(?!transcript:)[^\s,;]+:[^\s,;]+"
PART_ROW = rf"{PART}( .*)?{COUNT}"
ANY_ROW = rf"\S+( \S+)?({COUNT})+"
# The counter's own totals, which early HTSeq wrote without an underscore, and QoRTs' of each gene.
TOTALS = r"_.*|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique|.*:A000"


def recognises(lines: list[str]) -> bool:
    if re.search("feature.?id", "".join(lines), re.IGNORECASE):
        return False
    if mostly(PART_ROW, lines):
        return True
    # Whole genes' counts are taken in too, so that they are refused for the right reason.
    ids = [row.partition(" ")[0] for row in spaced(lines)]
    return len(set(ids)) == len(ids) and mostly(ANY_ROW, lines) and not _header(lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    lines = first_lines(path)
    pieces = partial(read_pieces, path, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    if header := _header(lines):
        headed = pieces([""], is_header=header.__eq__)
        return checked((_split_headed(piece, path) for piece in headed), path)
    rows = partial(pieces, ["id"], is_header=_is_row, names=["id", "column_2"])
    is_narrow = all(row.count(" ") == 1 for row in spaced(lines)[-3:])
    columns = ["column_2"] if is_narrow else _count_columns(deque(rows(), maxlen=1)[0])
    samples = dict.fromkeys(columns, name)
    if len(columns) > 1:
        samples = {column: f"{name}_{number}" for number, column in enumerate(columns, start=1)}
        names = list(samples.values())
        log.info(
            "%s names no samples; in the BAMs' order they are %s to %s", path, names[0], names[-1]
        )
    return checked((_split(piece, samples, path) for piece in rows()), path)


def split_ids(ids: pd.Series, path: UPath) -> pd.DataFrame:
    ids = ids.str.replace('"', "")
    if not (has_part := ids.str.contains(":", regex=False)).all():
        raise IsoshiftError(
            f"{path}, line {has_part.idxmin()}: {ids[has_part.idxmin()]!r} names no part of a "
            "gene, and whole genes show no isoforms; count exons, with ids such as GENE:001"
        )
    parts = pc.split_pattern(pa.array(ids), ":", max_splits=1, reverse=True)
    features = pa.table(
        {"gene_id": pc.list_element(parts, 0), "feature_id": pc.list_element(parts, 1)}
    )
    return features.to_pandas().set_axis(ids.index)


def _header(lines: list[str]) -> list[str]:
    """The line that names samples. One that heads a single column `count` does not."""
    rows = usual_rows(lines)
    above = list(takewhile(lambda cells: not _is_row(cells), rows))
    cells = next((cells for cells in above[::-1] if any(cells)), [])
    width = len(rows[-1]) if rows else 0
    names_samples = any(cells[1:]) and (not cells[0] or width > 2)
    return cells if names_samples and width - len(cells) in (0, 1) else []


def _is_row(cells: list[str]) -> bool:
    """A first row with a bad count must be refused, not passed over as a title."""
    if len(cells) < 2 or not cells[0]:
        return False
    return bool(re.fullmatch(PART, cells[0])) or mostly(ANY_ROW, [" ".join(cells)])


def _count_columns(last: pd.DataFrame) -> list[str]:
    """Columns of --additional-attr hold text, or are empty beside the totals that end the file."""
    totals = last[last["id"].str.startswith("__")]
    blank = (totals.isna() | totals.isin([""])).any()
    return [name for name in last.columns[1:] if not blank[name] and not is_prose(last[name])]


def _split_headed(piece: pd.DataFrame, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    samples = {name: name for name in piece.columns[1:] if not re.fullmatch(r"column_\d+", name)}
    features, counts = _split(piece.rename(columns={piece.columns[0]: "id"}), samples, path)
    return features, named_for_files(counts)


def _split(
    piece: pd.DataFrame, samples: dict[str, str], path: UPath
) -> tuple[pd.DataFrame, pd.DataFrame]:
    piece = piece[~piece["id"].str.fullmatch(TOTALS)]
    features = split_ids(piece["id"], path)
    for name in piece.columns[1:].difference(list(samples)):
        # An attribute that has about one value for each gene is its name.
        if (
            is_prose(piece[name])
            and 0.8 < piece[name].nunique() / features["gene_id"].nunique() <= 1
        ):
            features["gene_name"] = piece[name]
    return features, piece[list(samples)].rename(columns=samples)
