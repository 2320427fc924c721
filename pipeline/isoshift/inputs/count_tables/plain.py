"""isoshift's own table: gene_id, feature_id, optional coordinates, and a column a sample."""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import PIECE_BYTES, CountRows, checked
from isoshift.inputs.tables import read_pieces
from isoshift_schemas.errors import IsoshiftError

KNOWN = ["gene_id", "feature_id", "gene_name", "chrom", "start", "end", "strand"]
CONTIG_NAMES = ["chr", "chromosome", "seqnames"]
# These would otherwise pass for samples.
IGNORED = ["length", "width", "kind", "masked"]


def recognises(lines: list[str]) -> bool:
    """The last resort, whose messages say what a count table needs."""
    return True


def read(path: UPath, name: str) -> Iterator[CountRows]:
    known = KNOWN + CONTIG_NAMES + IGNORED
    pieces = read_pieces(path, known, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, known, path) for piece in pieces), path)


def _split(piece: pd.DataFrame, known: list[str], path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    for needed in KNOWN[:2]:
        if needed not in piece:
            raise IsoshiftError(
                f"{path}: no column named {needed}; a count table has gene_id, feature_id and "
                "a column for each sample"
            )
    # R and pandas write row numbers in an unnamed first column.
    samples = [name for name in piece if name not in known and name != "column_1"]
    for position, name in enumerate(piece, start=1):
        if name == f"column_{position}" and name in samples:
            raise IsoshiftError(f"{path}: column {position} has no name; give its sample's id")
    features = piece[[name for name in known if name in piece]]
    alias = next((name for name in ["chrom", *CONTIG_NAMES] if name in features), "chrom")
    return features.rename(columns={alias: "chrom"}), piece[samples]
