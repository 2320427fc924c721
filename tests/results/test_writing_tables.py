"""TSV files hold what pandas would write with six digits, and read back as they were."""

import numpy as np
import pandas as pd
import pytest
from upath import UPath

from isoshift import IsoshiftError
from isoshift.results import tables
from isoshift_schemas.tables import Column, Table

TABLE = Table(
    "t.tsv", "", tuple(Column(kind, kind, "") for kind in ("text", "integer", "real", "boolean"))
)
TEXTS = [
    "plain",
    None,
    "NA",
    "-",
    "=1+1",
    "'=kept",
    'a "b"',
    "tab\tin",
    "two\nlines",
    "cr\rin",
    "é",
]


def written(frame, folder):
    tables.write_table(frame, TABLE, UPath(folder))
    return tables.read_output(TABLE, UPath(folder))


def test_reals_keep_six_digits_at_every_size(tmp_path):
    chance = np.random.default_rng(0)
    values = chance.normal(size=5000) * 10.0 ** chance.integers(-30, 12, 5000)
    values = np.append(values, [0, np.nan, np.inf, -np.inf, 1e-310, 1e300, 0.9999999, 1e6])
    written(pd.DataFrame({"text": "a", "integer": 1, "real": values, "boolean": True}), tmp_path)
    cells = [line.split("\t")[2] for line in (tmp_path / "t.tsv").read_text().splitlines()[1:]]
    expected = [float(f"{value:.6g}") for value in values]
    np.testing.assert_array_equal([float(cell or "nan") for cell in cells], expected)


@pytest.mark.parametrize("count", [0, 1, len(TEXTS)])
def test_awkward_cells_read_back_across_blocks(tmp_path, monkeypatch, count):
    monkeypatch.setattr(tables, "ROWS_A_BLOCK", 4)
    rows = [
        (text, [None, 2**40][row % 2], [0.25, None][row % 2], [True, None, False][row % 3])
        for row, text in enumerate(TEXTS[:count])
    ]
    frame = tables.conform(pd.DataFrame(rows, columns=[own.name for own in TABLE.columns]), TABLE)
    pd.testing.assert_frame_equal(written(pd.concat([frame[:2], frame[2:]]), tmp_path), frame)
    assert "\n=" not in (tmp_path / "t.tsv").read_text()


@pytest.mark.parametrize("row", [b"a\t1", b"a\tone\t0.5\tTrue", b"\xff\t1\t0.5\tTrue"])
def test_a_damaged_table_gets_one_line(tmp_path, row):
    (tmp_path / "t.tsv").write_bytes(b"text\tinteger\treal\tboolean\n" + row)
    with pytest.raises(IsoshiftError, match=r"t\.tsv: is damaged"):
        tables.read_output(TABLE, UPath(tmp_path))
