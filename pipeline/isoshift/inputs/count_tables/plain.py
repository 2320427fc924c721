"""isoshift's own table: gene_id, feature_id, optional coordinates, and a column a sample."""

import re
from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import PIECE_BYTES, CountRows, checked, require_columns
from isoshift.inputs.tables import read_pieces
from isoshift_schemas.errors import IsoshiftError

KNOWN = ["gene_id", "feature_id", "gene_name", "chrom", "start", "end", "strand"]
CONTIG_NAMES = ["chr", "chromosome", "seqnames"]
# These would otherwise pass for samples.
IGNORED = ["length", "width", "kind", "masked"]
# In a GTF, a value and a semicolon follow.
ID_COLUMN = re.compile(r'\b(gene|feature)[ ._-]+id\b(?!=| +"[^"]*";)', re.IGNORECASE)


def recognises(lines: list[str]) -> bool:
    return bool(ID_COLUMN.search("".join(lines)))


def read(path: UPath, name: str) -> Iterator[CountRows]:
    known = KNOWN + CONTIG_NAMES + IGNORED
    pieces = read_pieces(path, known, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, known, path) for piece in pieces), path)


def _split(piece: pd.DataFrame, known: list[str], path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    remedy = "give gene_id, feature_id and a column a sample, as whole genes show no isoforms"
    require_columns(piece, KNOWN[:2], path, remedy)
    # R and pandas write row numbers in an unnamed first column.
    samples = [name for name in piece if name not in known and name != "column_1"]
    for position, name in enumerate(piece, start=1):
        if name == f"column_{position}" and name in samples:
            raise IsoshiftError(f"{path}: column {position} has no name; give its sample's id")
    features = piece[[name for name in known if name in piece]]
    alias = next((name for name in ["chrom", *CONTIG_NAMES] if name in features), "chrom")
    return features.rename(columns={alias: "chrom"}), piece[samples]
