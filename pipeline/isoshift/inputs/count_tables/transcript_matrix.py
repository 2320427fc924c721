"""Transcripts' counts with a column a sample, as Trinity, tximport or nf-core write them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.htseq import PART_ROW
from isoshift.inputs.count_tables.plain import CONTIG_NAMES, IGNORED
from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    TITLE_LINES,
    CountRows,
    Form,
    checked,
    mostly,
)
from isoshift.inputs.tables import column_key, first_lines, read_pieces, usual_rows
from isoshift.inputs.transcript_tables import GENE_COLUMNS, ID_COLUMNS
from isoshift_schemas.errors import IsoshiftError

IDS = [*ID_COLUMNS, "txname"]
KNOWN = [*IDS, *GENE_COLUMNS, *CONTIG_NAMES, *IGNORED, "chrom", "start", "end", "strand", "coord"]
NORMALISED = re.compile(r"(?<![a-z])(tpm|tmm|fpkm|rpkm)(?![a-z])", re.IGNORECASE)
REMEDY = "which hide the number of reads; give estimated counts, such as isoform.counts.matrix"


def recognises(lines: list[str]) -> bool:
    return bool(_header(lines)) and not mostly(PART_ROW, lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    header = _header(first_lines(path))
    units = [cell for cell in header if NORMALISED.fullmatch(cell)]
    if unit := NORMALISED.search(" ".join([*units, path.name * ("count" not in path.name)])):
        raise IsoshiftError(f"{path}: holds {unit[0].upper()} values, {REMEDY}")
    pieces = read_pieces(
        path,
        [*KNOWN, ""],
        is_header=header.__eq__,
        other_columns_are_numbers=True,
        piece_bytes=PIECE_BYTES,
    )
    totals, rows = np.zeros(1), 0
    for piece in checked(map(_split, pieces), path, Form.TRANSCRIPTS):
        totals, rows = totals + piece.counts.sum(axis=1), rows + len(piece.features)
        yield piece
    # Rounding moves each value by up to a half, and drops the many that are under it.
    if np.allclose(totals, 1e6, rtol=0, atol=min(rows / 2, 2e4) + 1):
        raise IsoshiftError(f"{path}: every sample sums to a million, so these are TPM, {REMEDY}")


def transcript_labels(piece: pd.DataFrame, id_column: str) -> pd.DataFrame:
    """Ids, without the rest of a GENCODE header, and the genes that the table gives."""
    ids = piece[id_column].str.replace(r"^(ENS[A-Z]*T[\w.]+)\|.*", r"\1", regex=True)
    genes = [piece[name] for name in GENE_COLUMNS if name in piece] or [""]
    return pd.DataFrame({"feature_id": ids, "gene_id": genes[0], "gene_name": genes[-1]})


def _header(lines: list[str]) -> list[str]:
    """A line that names a column of transcripts, or leaves the first column unnamed."""
    rows = [cells for cells in usual_rows(lines) if any(cells)]
    for cells in rows[:TITLE_LINES]:
        keys = set(map(column_key, cells))
        # A GTF's lines say "transcript" too, beside a strand.
        if {"gene_id", "feature_id"} <= keys or not {*"+-."}.isdisjoint(cells):
            break
        is_unnamed = not cells[0] or (len(cells) > 1 and len(cells) == len(rows[-1]) - 1)
        if not keys.isdisjoint(IDS) or (is_unnamed and "gene_id" not in keys):
            return cells
    return []


def _split(piece: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    id_column = next((name for name in IDS if name in piece), piece.columns[0])
    counts = piece.drop(columns=[*KNOWN, id_column, "column_1"], errors="ignore")
    return transcript_labels(piece, id_column), counts
