"""What every format of count table is read into, and the checks that they share."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.cells import is_prose, numbers
from isoshift.inputs.sample_sheet import refuse_too_many_samples
from isoshift.inputs.tables import first_lines, read_pieces
from isoshift_schemas.cube import EVENT_FORMS
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

PIECE_BYTES = 2**25
TITLE_LINES = 5
FORM_COLUMNS = [column.name for column in EVENT_FORMS.columns]
ENDINGS = re.compile(
    r"([._](gz|bz2|xz|txt|tsv|csv|tab|xlsx|counts?|dexseq|htseq|bam|cram|sam|junc|bed|sf))+$",
    re.IGNORECASE,
)
# What STAR, TopHat, salmon, kallisto, RSEM and QoRTs call their files, after any prefix.
TOOLS_NAMES = re.compile(
    r"[._-]?SJ\.out\.tab.*|(^|[._-])(junctions\.bed|quant\.sf|abundance\.tsv|isoforms\.results"
    r"|(QC\.)?((anno)?[sS]pliceJunction(AndExon)?Counts|exonCounts\.formatted)\.).*"
)
STRANDS = {"+": "+", "-": "-", "1": "+", "-1": "-", "\u2212": "-", "": "", "NA": ""}
STRANDS |= dict.fromkeys(".*?0", ".")


class Form(StrEnum):
    """What a table's rows count, which decides how they get their genes."""

    PARTS = "parts of genes"
    EVENTS = "rMATS events"
    CLUSTERS = "LeafCutter clusters"
    JUNCTIONS = "splice junctions"
    TRANSCRIPTS = "transcripts"


NEEDED = {Form.JUNCTIONS: ["chrom"], Form.TRANSCRIPTS: ["feature_id"]}
"""The labels that a row must have, where they are not gene_id and feature_id."""


@dataclass(frozen=True)
class CountRows:
    path: UPath
    form: Form
    features: pd.DataFrame
    """gene_id, gene_name, feature_id, chrom, start, end, strand and `is_exon`, by line.

    Events have the `FORM_COLUMNS` too.
    """
    samples: tuple[str, ...]
    counts: np.ndarray
    """(sample, feature)."""


def sample_names(paths: list[str]) -> list[str]:
    """Files' names without their endings; or their folders' names, if only those differ."""
    parts = [re.split(r"[/\\]", path) for path in paths]
    for own in parts:
        own[-1] = TOOLS_NAMES.sub("", own[-1])
        if not own[-1] and any(own):
            own.pop()
    for depth in range(1, min(map(len, parts)) + 1):
        names = [ENDINGS.sub("", own[-depth]) for own in parts]
        if len(set(names)) == len(names):
            return names
    return [ENDINGS.sub("", own[-1]) for own in parts]


def named_for_files(counts: pd.DataFrame) -> pd.DataFrame:
    """Columns that are headed by the paths of BAM files, headed by their samples instead."""
    names = sample_names(list(counts)) if counts.shape[1] else []
    return counts.set_axis(names, axis=1) if len(set(names)) == len(names) else counts


def place_names(rows: pd.DataFrame) -> pd.Series:
    chrom, start, end = (rows[name].astype(str) for name in ("chrom", "start", "end"))
    return chrom + ":" + start + "-" + end


def words_in(lines: list[str]) -> set[str]:
    """The words outside remarks, in lower case, from which a header can be recognised."""
    text = " ".join(line for line in lines if not line.startswith("# "))
    return set(re.findall(r"[a-z]\w*", text.lower()))


def spaced(lines: list[str]) -> list[str]:
    """The filled lines, with one space for any separator, so that one pattern fits them all."""
    rows = (re.sub(r"[\s,;]+", " ", line.replace('"', "")).strip() for line in lines)
    return [row for row in rows if row and not row.startswith("#")]


def mostly(pattern: str, lines: list[str]) -> bool:
    """Whether most lines fit, from the first that does, which titles may precede."""
    fits = [bool(re.fullmatch(pattern, row)) for row in spaced(lines)]
    return any(fits) and 2 * sum(fits) > len(fits) - min(fits.index(True), TITLE_LINES)


def read_intervals(path: UPath, names: list[str], text: list[str]) -> Iterator[pd.DataFrame]:
    """A file without a header, whose rows begin with a contig, a start and an end."""

    def is_row(cells: list[str]) -> bool:
        """A first row with a bad position must be refused, not passed over as a title."""
        return len(cells) >= len(names) and any(cell.isdigit() for cell in cells[1:3])

    return read_pieces(
        path,
        text,
        is_header=is_row,
        other_columns_are_numbers=True,
        piece_bytes=PIECE_BYTES,
        names=names,
    )


def require_columns(piece: pd.DataFrame, names: Iterable[str], path: UPath, remedy: str) -> None:
    if absent := [name for name in names if name not in piece]:
        raise IsoshiftError(f"{path}: no column named {absent[0]}; {remedy}")


def checked(
    pieces: Iterable[tuple[pd.DataFrame, pd.DataFrame]], path: UPath, form: Form = Form.PARTS
) -> Iterator[CountRows]:
    """From pairs of text about features and a column a sample."""
    fractional, head = False, "".join(first_lines(path))
    # Transcripts' counts are estimates, so their fractions are no surprise.
    could_be_thousands, example = form != Form.TRANSCRIPTS, None
    remarks: list[str] | None = None
    for features, columns in pieces:
        if remarks is None:
            refuse_too_many_samples(columns.shape[1], path)
            if remarks := [str(name) for name, column in columns.items() if is_prose(column)]:
                log.info("%s: columns of text are no samples: %s", path, ", ".join(remarks))
        columns = columns.drop(columns=remarks)
        if columns.columns.empty:
            raise IsoshiftError(f"{path}: no counts; add a column for each sample")
        counts = np.empty((columns.shape[1], len(columns)), np.int32)
        for row, (_, column) in zip(counts, columns.items(), strict=True):
            values = _counts(column, path)
            row[:] = np.rint(values) if values.dtype.kind == "f" else values
            fractions = values[values != row]
            fractional |= len(fractions) > 0
            could_be_thousands &= values.max(initial=0) < 1000 and _look_grouped(fractions)
            if could_be_thousands and example is None and _has_three_decimals(fractions, head):
                example = (column.index[values != row][0], fractions[0])
        if len(features):
            yield CountRows(path, form, _features(features, path, form), tuple(columns), counts)
    if could_be_thousands and example is not None:
        raise IsoshiftError(
            f"{path}, line {example[0]}: {example[1]:.3f} may be a fraction or have a thousands "
            "separator; write the counts as whole numbers without separators"
        )
    if fractional and form != Form.TRANSCRIPTS:
        log.info("%s: fractional counts are rounded to the nearest whole number", path)


def _look_grouped(fractions: np.ndarray) -> bool:
    return bool(
        (fractions > 1).all() and np.allclose(fractions * 1000, np.rint(fractions * 1000), 0, 1e-6)
    )


def _has_three_decimals(fractions: np.ndarray, head: str) -> bool:
    """A final zero is lost in parsing, and shows only in the text."""
    return len(fractions) > 0 and bool(
        (np.rint(fractions * 1000) % 10).any() or f"{fractions[0]:.3f}" in head
    )


def _counts(column: pd.Series, path: UPath) -> np.ndarray:
    values = column.to_numpy() if column.dtype == np.int64 else numbers(column, path)
    if len(values) and not (values.min() >= 0 and values.max() < 2**31 - 1):
        row = np.argmin((values >= 0) & (values < 2**31 - 1))
        found = "no count" if np.isnan(values[row]) else f"{values[row]:g}"
        raise IsoshiftError(
            f"{path}, line {column.index[row]}: {found} in column {column.name!r}; "
            "give raw read counts, from 0 to 2^31"
        )
    return values


def _strands(cells: pd.Series) -> pd.Series:
    codes, spellings = pd.factorize(cells, use_na_sentinel=False)
    return pd.Series(spellings.map(STRANDS).take(codes), cells.index)


def _features(text: pd.DataFrame, path: UPath, form: Form) -> pd.DataFrame:
    def require(good: pd.Series, problem: str) -> None:
        if not good.all():
            raise IsoshiftError(f"{path}, line {good.idxmin()}: {problem}")

    features = text.reindex(columns=["gene_id", "gene_name", "feature_id", "chrom"], fill_value="")
    for name in NEEDED.get(form, ["gene_id", "feature_id"]):
        require(features[name] != "", f"no {name}; fill it in, or remove the row")
    features["gene_name"] = features["gene_name"].where(
        ~features["gene_name"].isin(["", "NA"]), features["gene_id"]
    )
    for name in ("start", "end"):
        values = np.nan_to_num(numbers(text[name], path)) if name in text else np.zeros(len(text))
        whole = pd.Series((values % 1 == 0) & (values >= 0) & (values < 2**31), text.index)
        require(whole, f"{name} is not a position; write it as a whole number under 2^31")
        features[name] = values.astype(np.int64)
    require(
        (features["start"] <= features["end"]) & ((features["start"] > 0) | (features["end"] == 0)),
        "start and end are no interval; count from 1 and give the lower one first",
    )
    features["strand"] = _strands(text["strand"]) if "strand" in text else ""
    require(features["strand"].notna(), "unknown strand; give +, - or .")
    return features.assign(is_exon=text.get("is_exon", False), **text.filter(FORM_COLUMNS))
