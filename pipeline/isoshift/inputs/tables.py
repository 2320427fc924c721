"""The one reader of users' tables: delimited text or a workbook, as people really save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from upath import UPath

from isoshift.inputs.cells import LIKE_A_NUMBER
from isoshift.inputs.files import MAX_LINE_BYTES, line_blocks, open_input
from isoshift_schemas.errors import IsoshiftError

SEPARATORS = ("\t", ",", ";", "|", " ")
HEADER_SEARCH_LINES = 100
HEAD_BYTES, THREAD_BYTES = 2**16, 2**22


def column_key(name: str) -> str:
    """`Gene ID`, `gene-id` and `gene_id` are one name."""
    return re.sub(r"[\s._-]+", "_", name.strip().lstrip("#").strip().casefold())


def read_table(
    path: UPath,
    known: Collection[str],
    *,
    is_header: Callable[[list[str]], bool] | None = None,
    other_columns_are_numbers: bool = False,
) -> pd.DataFrame:
    """A table indexed by line number, without its title, empty rows and stray spaces.

    The header is the line with most `known` names, among those that `is_header` accepts if
    that is given. Known columns get their known spelling and stay text, so that `001` and `NA`
    survive. So do the others, unless they are said to be numbers: pass those to `numbers`.
    """
    (table,) = read_pieces(
        path, known, is_header=is_header, other_columns_are_numbers=other_columns_are_numbers
    )
    return table


def read_pieces(
    path: UPath,
    known: Collection[str],
    *,
    is_header: Callable[[list[str]], bool] | None = None,
    other_columns_are_numbers: bool = False,
    piece_bytes: int = -1,
    names: list[str] | None = None,
    repeatable: Collection[str] = (),
) -> Iterator[pd.DataFrame]:
    """`read_table`, some rows at a time.

    With `names` the file has no header, and `is_header` recognises its first row.
    Of several columns with one `repeatable` name, the first keeps it.
    """
    if piece_bytes < 0 and not is_workbook(path):
        # A large file of another kind is refused before it is read whole.
        _find_header(first_lines(path), known, is_header, path)
    with open_input(path) as file:
        blocks = _text_blocks(file, piece_bytes, path)
        first = next(blocks, b"\n")
        lines_before, separator, names = _layout(first, known, is_header, names, repeatable, path)
        text_columns = [name in known or not other_columns_are_numbers for name in names]
        skip = lines_before
        for content in chain([first], blocks):
            if separator == " ":
                # Columns typed by hand are padded to line up.
                lines = content.decode("utf-8-sig").splitlines()
                content = "".join(" ".join(line.split()) + "\n" for line in lines).encode()
            table, rows, line_count = _parse(
                content, path, skip, lines_before, separator, text_columns
            )
            yield _tidy(table, names, rows)
            lines_before, skip = lines_before + line_count, 0


def first_lines(path: UPath) -> list[str]:
    """The lines among which a header is sought, from which a format can be told."""
    with open_input(path) as file:
        return _head(next(_text_blocks(file, HEAD_BYTES, path), b""))


def usual_rows(lines: list[str]) -> list[list[str]]:
    """The lines' cells, from the first line that is about as wide as most, which a title is not."""
    lines = [line for line in lines if line.strip() and not _is_comment(line)]
    tables = [[_cells(line, separator) for line in lines] for separator in SEPARATORS]
    shapes = Counter(
        (n, len(row)) for n, rows in enumerate(tables) for row in rows[::-1] if row[1:]
    )
    if not shapes:
        return tables[0]
    (best, width), _ = shapes.most_common(1)[0]
    # R's header is one cell short.
    return list(dropwhile(lambda row: not 0 <= width - len(row) <= 1, tables[best]))


def describe(lines: list[str]) -> str:
    """What a file of unknown form holds, for a message."""
    if not (rows := usual_rows(lines)):
        return "is empty"
    width = len(rows[-1])
    cells = next((row for row in rows if sum(map(bool, row)) > 1), rows[0])
    shown = ", ".join(repr(cell[:30]) for cell in cells[:4])
    is_data = any(re.fullmatch(LIKE_A_NUMBER, cell) for cell in cells[1:])
    columns = f"{width} column{'s' * (width > 1)}"
    return f"has {columns}{' and no header' * is_data}, beginning {shown}"


def is_workbook(path: UPath) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _text_blocks(file: IO[bytes], size: int, path: UPath) -> Iterator[bytes]:
    if is_workbook(path):
        return iter([_workbook_as_text(file.read(), path)])
    return line_blocks(file, size, path)


def _head(content: bytes) -> list[str]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig")
    return list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), HEADER_SEARCH_LINES))


def _layout(
    content: bytes,
    known: Collection[str],
    is_header: Callable[[list[str]], bool] | None,
    names: list[str] | None,
    repeatable: Collection[str],
    path: UPath,
) -> tuple[int, str, list[str]]:
    """The lines before the first row, the separator and the columns' names."""
    head = _head(content)
    header_line, separator, cells = _find_header(head, known, is_header, path)
    if names is not None:
        return header_line - 1, separator, names + [""] * (len(cells) - len(names))
    names = [column_key(name) if column_key(name) in known else name for name in cells]
    names = [
        "" if name in repeatable and name in names[:n] else name for n, name in enumerate(names)
    ]
    widths = {len(_cells(line.rstrip(), separator)) for line in head[header_line : header_line + 3]}
    if separator in "\t " and widths == {len(names) + 1} and names[0] not in known:
        names.insert(0, "")  # R writes no name above a matrix's row names.
    if repeated := [name for name, times in Counter(names).items() if name and times > 1]:
        raise IsoshiftError(
            f"{path}, line {header_line}: two columns are named {repeated[0]!r}; rename one"
        )
    return header_line, separator, names


def _workbook_as_text(content: bytes, path: UPath) -> bytes:
    try:
        sheet = pd.read_excel(
            io.BytesIO(content), engine="openpyxl", header=None, dtype=str, keep_default_na=False
        )
    except Exception as error:
        raise IsoshiftError(f"{path}: not a readable workbook; save it again") from error
    return sheet.to_csv(sep="\t", header=False, index=False).encode()


def _find_header(
    head: list[str],
    known: Collection[str],
    is_header: Callable[[list[str]], bool] | None,
    path: UPath,
) -> tuple[int, str, list[str]]:
    def claim(cells: list[str]) -> int | None:
        """The number of known names in a line that could be the header."""
        matches = len({column_key(cell) for cell in cells}.intersection(known))
        return matches if (is_header(cells) if is_header else matches) else None

    def heads_rows(number: int, separator: str, width: int) -> bool:
        """A line that begins with # is a remark, unless rows of its width follow at once."""
        below = (line for line in head[number:] if line.strip() and not _is_comment(line))
        row = _cells(next(below, ""), separator)
        return len(row) == width and claim(row) is None

    in_most = {each: 2 * sum(each in line for line in head) > len(head) for each in SEPARATORS}
    candidates = []
    for number, line in enumerate(head, start=1):
        for separator in SEPARATORS:
            cells = _cells(line, separator)
            if (matches := claim(cells)) is not None:
                likely = not _is_comment(line) or heads_rows(number, separator, len(cells))
                # Spaces come last, because titles and names contain them too.
                several = len(cells) > 1
                split = (several, several and separator != " ", several and in_most[separator])
                rank = (likely, split, matches, -number, len(cells))
                candidates.append((rank, (number, separator, cells)))
    if not candidates:
        subject = "its first sheet " if is_workbook(path) else ""
        raise IsoshiftError(
            f"{path}: {subject}{describe(head)}; it needs columns with names such as "
            + ", ".join(list(known)[:3])
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _is_comment(line: str) -> bool:
    return line.lstrip(' "').startswith("#")


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
    except csv.Error:
        return []


def _parse(
    content: bytes,
    path: UPath,
    skip: int,
    lines_before: int,
    separator: str,
    text_columns: list[bool],
) -> tuple[pa.Table, np.ndarray, int]:
    """The rows after `skip` lines, their line numbers, and how many lines were read."""
    skipped: list[int] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged_row(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(separator + ' \t"\x1a') and not row.text.startswith("#"):
            ragged.append(row)
            return "error"
        skipped.append(row.number - skip)
        return "skip"

    positions = [str(position) for position in range(len(text_columns))]
    types = {key: pa.string() for key, text in zip(positions, text_columns, strict=True) if text}

    def read(threaded: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(
                skip_rows=skip,
                column_names=positions,
                block_size=THREAD_BYTES if threaded else MAX_LINE_BYTES,
                use_threads=threaded,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                ignore_empty_lines=False,
                invalid_row_handler=None if threaded else on_ragged_row,
            ),
            pyarrow.csv.ConvertOptions(column_types=types, true_values=[], false_values=[]),
        )

    # Threads do not know a row's number, so text with an odd row is read again without them.
    with suppress(pa.ArrowInvalid):
        table = read(threaded=True)
        return table, np.arange(1, table.num_rows + 1) + lines_before, table.num_rows
    try:
        table = read(threaded=False)
    except pa.ArrowInvalid as error:
        if ragged:
            raise IsoshiftError(
                f"{path}, line {ragged[0].number - skip + lines_before}: "
                f"{ragged[0].actual_columns} cells under a header of {len(positions)}; "
                "give every row one cell for each column"
            ) from error
        if "Empty CSV" in str(error):
            raise IsoshiftError(f"{path}: no rows under the header; add them") from error
        raise IsoshiftError(f"{path}: not a UTF-8 table ({error}); save it again") from error
    line_count = table.num_rows + len(skipped)
    rows = np.delete(np.arange(1, line_count + 1), np.array(skipped, int) - 1)
    return table, rows + lines_before, line_count


def _tidy(table: pa.Table, names: list[str], lines: np.ndarray) -> pd.DataFrame:
    columns = {}
    has_content = np.zeros(table.num_rows, bool)
    for position, (name, column) in enumerate(zip(names, table.columns, strict=True)):
        if pa.types.is_string(column.type):
            column = pc.utf8_trim_whitespace(column)
            filled = pc.not_equal(column, "").to_numpy()
        else:
            filled = pc.is_valid(column).to_numpy()
        has_content |= filled
        if name or filled.any():
            columns[name or f"column_{position + 1}"] = column
    table = pa.table(columns)
    frame = (table if has_content.all() else table.filter(has_content)).to_pandas(split_blocks=True)
    return frame.set_axis(pd.Index(lines[has_content], name="line"))
