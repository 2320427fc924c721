"""The nine columns that GTF and GFF3 share, read a block of lines at a time."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from upath import UPath

from isoshift.inputs.files import line_blocks, open_input
from isoshift_schemas.errors import IsoshiftError

Result = TypeVar("Result")

COLUMNS = ["chrom", "source", "type", "start", "end", "score", "strand", "frame", "attributes"]
USED = ["chrom", "type", "start", "end", "strand", "frame", "attributes"]
BLOCK_BYTES = 2**22
MOST_THREADS = 4
NOT_FEATURES = ("#", "track ", "browser ")
SEQUENCE_REGION = re.compile(rb"##sequence-region[ \t]+(\S+)[ \t]+1[ \t]+(\d{1,18})")
EXTRA_COLUMNS = re.compile(rb"^((?:[^\t\n]*\t){8}[^\t\r\n]*)\t[^\r\n]*", re.MULTILINE)


class Role:
    """What a line is to a gene, from the best evidence of an exon to none.

    Plain integers, since NumPy would widen a whole column to compare it with an enum.
    """

    EXON = 0
    EXON_PART = 1
    TRANSCRIPT = 2
    GENE = 3
    CIRCULAR_CONTIG = 4
    OTHER = 5


# Types are compared in lower case and without punctuation, so 5'-UTR is 5utr.
TYPES = {
    Role.EXON: r"(pseudogenic|noncoding)?exon",
    Role.EXON_PART: r"(pseudogenic)?cds|(start|stop)codon|((five|three|5|3)(prime|p)?)?utr[53]?",
    Role.TRANSCRIPT: r".*(rna|transcript)",
    Role.GENE: r".*gene",
}


def map_blocks(path: UPath, function: Callable[[pa.Table], Result]) -> Iterator[Result]:
    """`function` of each block's table of text, in order. Arrow lets threads share the work."""
    try:
        yield from _map_in_threads(path, function)
    except IsoshiftError:
        # A block does not know its first line until those before it are parsed.
        for table in feature_lines(path):
            function(table)
        raise


def feature_lines(path: UPath) -> Iterator[pa.Table]:
    """Tables of text with each `line` number."""
    lines_before = 0
    for block in _feature_blocks(path):
        table, line_count = _parse(block, lines_before, path)
        lines_before += line_count
        yield table


def declared_lengths(path: UPath) -> dict[str, int]:
    """The contig lengths that a GFF3 file states."""
    found = (pair for block in _feature_blocks(path) for pair in SEQUENCE_REGION.findall(block))
    return {unquote(name.decode()): int(length) for name, length in found}


def _map_in_threads(path: UPath, function: Callable[[pa.Table], Result]) -> Iterator[Result]:
    threads = min(pa.cpu_count(), MOST_THREADS)
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in _feature_blocks(path):
            running.append(pool.submit(lambda text: function(_parse(text, 0, path)[0]), block))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _feature_blocks(path: UPath) -> Iterator[bytes]:
    """Whole lines, up to the FASTA section if there is one."""
    with open_input(path) as file:
        for block in line_blocks(file, BLOCK_BYTES, path):
            fasta = 0 if block.startswith(b">") else block.find(b"\n>") if b">" in block else -1
            if not block.isascii():
                block.decode()  # Raises what `open_input` explains.
            if fasta:
                yield block[: fasta + 1] if fasta > 0 else block
            if fasta >= 0:
                return


def column_of(table: pa.Table, name: str) -> pa.Array:
    """Without the copy that `combine_chunks` makes even of one chunk."""
    column = table[name]
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def of_types(table: pa.Table, patterns: list[str]) -> np.ndarray:
    return _by_type(table, lambda name: _is_type(name, "|".join(patterns)), bool)


def with_roles(table: pa.Table) -> pa.Table:
    return table.append_column("role", pa.array(_by_type(table, _role, np.int8)))


def _by_type(table: pa.Table, function: Callable[[str], int], dtype: type) -> np.ndarray:
    column = column_of(table, "type")
    values: np.ndarray = np.array([function(name) for name in column.dictionary.to_pylist()], dtype)
    return values.take(column.indices.to_numpy())


@cache
def _role(name: str) -> int:
    return next((role for role, pattern in TYPES.items() if _is_type(name, pattern)), Role.OTHER)


def _is_type(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern.replace("_", ""), re.sub(r"[\W_]", "", name.lower())))


def group_numbers(ids: pa.Array) -> np.ndarray:
    """A number for each distinct id, from 0 without gaps. Each missing id has one of its own."""
    encoded = pc.dictionary_encode(ids)
    numbers = np.array(encoded.indices.fill_null(-1), np.int64)
    numbers[numbers < 0] = len(encoded.dictionary) + np.arange(ids.null_count)
    return numbers


def first_rows(group: np.ndarray) -> np.ndarray:
    """Where each group is first met, for groups numbered without gaps."""
    first = np.full(group.max(initial=-1) + 1, len(group))
    np.minimum.at(first, group, np.arange(len(group)))
    return first


def has_exon_lines(group: np.ndarray, role: np.ndarray) -> np.ndarray:
    return (np.bincount(group, role == Role.EXON) > 0)[group]


def shared_value(
    text: pa.Array, group: np.ndarray, search: Callable[[pa.Array], pa.Array]
) -> pa.Array:
    """For each group, what `search` finds in any of its lines. Mostly the first settles it."""
    values = search(text.take(first_rows(group)))
    if values.null_count:
        rows = np.flatnonzero(np.array(values.is_null())[group])
        return values.fill_null(first_of_groups(search(text.take(rows)), group[rows], len(values)))
    return values


def first_of_groups(values: pa.Array, group: np.ndarray, group_count: int) -> pa.Array:
    """Each group's first value that is not null."""
    rows = np.flatnonzero(np.array(values.is_valid()))
    first = np.full(group_count, len(values))
    np.minimum.at(first, group[rows], rows)
    return values.take(pa.array(first, mask=first == len(values)))


def first_capture(text: pa.Array, patterns: list[str]) -> pa.Array:
    """For each line, the `value` of the first pattern that gives one, or null."""
    if text.null_count == len(text):
        return text
    values = pc.utf8_trim(pc.struct_field(pc.extract_regex(text, patterns[0]), 0), '" ')
    values = pc.if_else(pc.equal(values, ""), None, values)
    if values.null_count and patterns[1:]:
        lacking = values.is_null()
        others = first_capture(text.filter(lacking), patterns[1:])
        return pc.replace_with_mask(values, lacking, others)
    return values


def placed_with_roles(table: pa.Table, path: UPath) -> dict[str, pa.Array]:
    """Gene and transcript lines are seldom needed, so a fault in one refuses no file."""
    role = column_of(table, "role")
    return placed(table, path, role.to_numpy() > Role.EXON_PART) | {"role": role}


def placed(
    table: pa.Table, path: UPath, optional: np.ndarray | bool = False
) -> dict[str, pa.Array]:
    """The checked chrom, start, end and strand. A faulty `optional` line gets an end of 0."""
    faulty = np.zeros(len(table), bool)
    columns = {
        name: pc.utf8_trim_whitespace(column_of(table, name))
        for name in ("chrom", "start", "end", "strand")
    }

    def require(good: pa.Array, problem: str) -> None:
        if good.false_count:
            faulty[~np.array(good)] = True
            if (row := pc.index(pc.or_(good, optional), False).as_py()) < 0:
                return
            cells = {name: column[row].as_py() for name, column in columns.items()}
            raise IsoshiftError(f"{path}, line {table['line'][row]}: {problem.format(**cells)}")

    for name in ("start", "end"):
        digits = pc.ascii_is_decimal(columns[name])
        require(
            pc.and_(digits, pc.less_equal(pc.binary_length(columns[name]), 18)),
            f"{name} {{{name}!r}} is not a position; write it as a whole number",
        )
        numbers = pc.if_else(faulty, "0", columns[name]) if faulty.any() else columns[name]
        columns[name] = numbers.cast(pa.int64())
    require(pc.greater(columns["start"], 0), "start is 0; positions count from 1")
    require(
        pc.less_equal(columns["start"], columns["end"]),
        "start {start} is after end {end}; give the lower one first, on either strand",
    )
    require(
        pc.less(columns["end"], 2**31),
        "end {end} is past 2^31, the limit of BAM and of isoshift; split the contig",
    )
    require(pc.not_equal(columns["chrom"], ""), "no contig; name it in the first column")
    require(
        pc.is_in(columns["strand"], pa.array(["+", "-", ".", "?"])),
        "strand {strand!r} is unknown; give +, - or .",
    )
    columns["strand"] = pc.if_else(pc.equal(columns["strand"], "?"), ".", columns["strand"])
    if faulty.any():
        columns["end"] = pc.if_else(faulty, 0, columns["end"])
    return columns


def _parse(block: bytes, lines_before: int, path: UPath) -> tuple[pa.Table, int]:
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        text = row.text.strip(" \t\x1a\ufeff")
        if text and not text.startswith(NOT_FEATURES):
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    types = dict.fromkeys(USED, pa.string()) | {"type": pa.dictionary(pa.int32(), pa.string())}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(block),
            pyarrow.csv.ReadOptions(
                column_names=COLUMNS, block_size=len(block) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(
                delimiter="\t",
                quote_char=False,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=USED, check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise IsoshiftError(f"{path}: not GTF or GFF3; give a gene annotation") from error
        trimmed = EXTRA_COLUMNS.sub(rb"\1", block)
        if len(trimmed) < len(block):
            return _parse(trimmed, lines_before, path)
        raise IsoshiftError(
            f"{path}, line {lines_before + ragged[0].number}: {ragged[0].actual_columns} "
            "tab-separated columns, where GTF and GFF3 have 9; mend the line, or give a GTF"
        ) from error
    line_count = table.num_rows + len(skipped)
    lines = np.delete(np.arange(1, line_count + 1), np.array(skipped, int) - 1)
    table = table.append_column("line", pa.array(lines + lines_before))
    is_comment = pc.starts_with(table["chrom"], "#")
    return table.filter(pc.invert(is_comment)) if pc.any(is_comment).as_py() else table, line_count
