"""The output of featureCounts -f, on exons or on isoshift's windows."""

import re
from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.count_tables.rows import (
    PIECE_BYTES,
    CountRows,
    checked,
    named_for_files,
    place_names,
    words_in,
)
from isoshift.inputs.tables import column_key, first_lines, read_pieces
from isoshift_schemas.errors import IsoshiftError

KNOWN = ["geneid", "chr", "start", "end", "strand", "length", "gene_name", "gene_id"]
WINDOW_NAME = r"^(.+):([a-z]+\d*_win\d+)$"
PARTS = (r"\1", r"\2")
EXTRA_ATTRIBUTES = re.compile(r'--extraAttributes[" =]+([^" ]+)')
ALIGNMENTS = re.compile(r"\.(bam|sam|cram)$", re.IGNORECASE)
SUMMARY = {"status", "assigned", "unassigned_unmapped"}


def recognises(lines: list[str]) -> bool:
    words = words_in(lines)
    return {*KNOWN[:6]} <= words or words >= SUMMARY


def read(path: UPath, name: str) -> Iterator[CountRows]:
    lines = first_lines(path)
    if words_in(lines) >= SUMMARY:
        raise IsoshiftError(
            f"{path}: featureCounts' summary, which counts no exons; leave out the .summary files"
        )
    extra = EXTRA_ATTRIBUTES.search("".join(lines))
    known = KNOWN + [column_key(name) for name in (extra[1].split(",") if extra else [])]
    pieces = read_pieces(path, known, other_columns_are_numbers=True, piece_bytes=PIECE_BYTES)
    return checked((_split(piece, known, path) for piece in pieces), path)


def _split(piece: pd.DataFrame, known: list[str], path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    if (joined := piece["start"].str.contains(";", regex=False)).any():
        raise IsoshiftError(
            f"{path}, line {joined.idxmax()}: a whole gene's count, which shows no isoforms; "
            "run featureCounts with -f -O"
        )
    if (nowhere := piece["chr"] == "").any():
        raise IsoshiftError(f"{path}, line {nowhere.idxmax()}: no contig; remove the row")
    features = piece[[name for name in KNOWN if name in piece]].rename(columns={"chr": "chrom"})
    is_window = piece["geneid"].str.match(WINDOW_NAME)
    gene_id, label = (piece["geneid"].str.replace(WINDOW_NAME, part, regex=True) for part in PARTS)
    if "gene_id" in piece:
        gene_id = piece["gene_id"].where(~piece["gene_id"].isin(["", "NA"]), gene_id)
    features = features.assign(
        gene_id=gene_id,
        feature_id=label.where(is_window, place_names(features)),
        is_exon=~is_window,
    )
    samples = [name for name in piece if name not in known]
    # Extra attributes stand before the BAMs, which shows them where the command line is lost.
    first = next((n for n, name in enumerate(samples) if ALIGNMENTS.search(name)), 0)
    return features, named_for_files(piece[samples[first:]])
