"""One sample's estimated counts of transcripts, from salmon, kallisto or RSEM."""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    CountRows,
    Form,
    checked,
    require_columns,
    words_in,
)
from isoshift.inputs.count_tables.transcript_matrix import transcript_labels
from isoshift.inputs.tables import read_pieces
from isoshift_schemas.errors import IsoshiftError

ID_BESIDE = {"numreads": "name", "est_counts": "target_id", "expected_count": "transcript_id"}
OF_RSEM_GENES = "transcript_id(s)"
KNOWN = [*ID_BESIDE, *ID_BESIDE.values(), "gene_id", OF_RSEM_GENES]


def recognises(lines: list[str]) -> bool:
    return not words_in(lines).isdisjoint(ID_BESIDE)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    pieces = read_pieces(path, KNOWN, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, name, path) for piece in pieces), path, Form.TRANSCRIPTS)


def _split(piece: pd.DataFrame, name: str, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    if OF_RSEM_GENES in piece:
        raise IsoshiftError(
            f"{path}: RSEM's counts of whole genes, which show no isoforms; "
            "give the isoforms.results files"
        )
    counts = next((column for column in ID_BESIDE if column in piece), "numreads")
    require_columns(piece, [counts, ID_BESIDE[counts]], path, "give the file as the tool wrote it")
    return transcript_labels(piece, ID_BESIDE[counts]), piece[counts].to_frame(name)
