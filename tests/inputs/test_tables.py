import numpy as np
import pandas as pd
import pytest
from upath import UPath

from isoshift import IsoshiftError
from isoshift.inputs.cells import numbers
from isoshift.inputs.tables import read_pieces, read_table

KNOWN = ["sample", "group"]
CLEAN = "sample\tgroup\tage\n001\tNA\t1.5\n002\tb\t\n"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "t.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
        return UPath(tmp_path / "t.txt")

    return save


def assert_clean(table):
    assert table[KNOWN].values.tolist() == [["001", "NA"], ["002", "b"]]
    np.testing.assert_equal(numbers(table["age"], "t"), [1.5, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip("\n"),
        "#" + CLEAN,
        "# sample, group, age\n" + CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\t", ";").replace(".", ","),
        "The sample list, by group\n\n" + CLEAN.replace("\t", " , ") + ",,\n\n",
        CLEAN.replace("sample", " Sample").replace("group", "GROUP"),
        "sample  group  age\n001     NA     1.5\n002     b      NA\n",
    ],
)
def test_tables_as_people_save_them(saved, text):
    assert_clean(read_table(saved(text), KNOWN))


def test_workbook(tmp_path):
    rows = [
        ["Title", "", ""],
        [""] * 3,
        ["Sample", "Group", "age"],
        ["001", "NA", 1.5],
        ["002", "b", ""],
    ]
    pd.DataFrame(rows).to_excel(tmp_path / "t.xlsx", header=False, index=False)
    assert_clean(read_table(UPath(tmp_path / "t.xlsx"), KNOWN))


@pytest.mark.parametrize("piece_bytes", [-1, 25, 31])
def test_rows_keep_their_line_numbers(saved, piece_bytes):
    path = saved("title\nsample,group\n" + "a,b\n\n# note\n" * 5)
    table = pd.concat(read_pieces(path, KNOWN, piece_bytes=piece_bytes))
    assert table.index.tolist() == [3, 6, 9, 12, 15]
    with pytest.raises(IsoshiftError, match="line 18: 3 cells under a header of 2"):
        list(read_pieces(saved(path.read_text() + "a,b,c\n"), KNOWN, piece_bytes=piece_bytes))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (
            "My runs\nRun,Age,Sex\nA1,6,f\n",
            "has 3 columns, beginning 'Run', 'Age', 'Sex'; it needs",
        ),
        ("A1\t6\nA2\t7\n", "has 2 columns and no header, beginning 'A1', '6'"),
        ("sample,Sample\na,b\n", "two columns are named 'sample'"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.replace("1.5", "1,500"), "line 2: '1,500' in column 'age'"),
    ],
)
def test_refusals(saved, text, message):
    with pytest.raises(IsoshiftError, match=message):
        numbers(read_table(saved(text), KNOWN)["age"], "t")


@pytest.mark.parametrize("separator", ["\t", ",", " "])
def test_a_remark_with_a_comma_is_no_header(saved, separator):
    path = saved(
        "#\n# share: of all reads, placed or not\n#\n" + "pbid n\nt 1\n".replace(" ", separator)
    )
    table = read_table(path, ["id"], is_header=lambda cells: cells[1:] and not cells[1].isdigit())
    assert table.to_dict("list") == {"pbid": ["t"], "n": ["1"]}


def test_a_matrix_as_r_writes_it(saved):
    path = saved("one\ttwo\nt1\t1\t2\nt2\t3\t4\n")
    table = read_table(path, ["id"], is_header=lambda cells: "two" in cells)
    assert table.to_numpy().tolist() == [["t1", "1", "2"], ["t2", "3", "4"]]
    assert list(table) == ["column_1", "one", "two"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,250.5", "2,000", "7"], [1250.5, 2000, 7]),
        (["1,250,000", "2,000", "7"], [1250000, 2000, 7]),
        (["1\u00a0250,5", "2 000", "7,125"], [1250.5, 2000, 7.125]),
        (["1\u202f250", "", "7"], [1250, np.nan, 7]),
    ],
)
def test_thousands_separators(cells, expected):
    np.testing.assert_equal(numbers(pd.Series(cells, dtype="string"), "t"), expected)


@pytest.mark.parametrize("cells", [["1,250", "7"], ["12 34"], ["1.250,5"], ["1,250.5", "2,5"]])
def test_doubtful_separators_are_refused(cells):
    with pytest.raises(IsoshiftError, match="write it like"):
        numbers(pd.Series(cells, dtype="string"), "t")
