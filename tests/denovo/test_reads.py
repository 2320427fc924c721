"""FASTQ files, and the sheets that name them."""

import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isoshift import IsoshiftError
from isoshift.inputs.fastq import read_fragments
from isoshift.inputs.read_sheet import read_libraries, sheet_of_files
from isoshift_cluster.storage import locate
from tests.denovo.reads import write_fastq

RECORD = "@r1\nACGT\n+\nIIII\n"


@given(
    st.lists(st.text("ACGTN", max_size=400), min_size=1, max_size=30),
    st.integers(1, 8),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n", "\n\n\n"]),
)
def test_batches_hold_every_read_in_order(tmp_path_factory, reads, size, newline, ending):
    reads = [*reads, "A"]
    # A line of qualities may start as a name does.
    text = "\n".join(f"@r{n}\n{read}\n+\n{'@' * len(read)}" for n, read in enumerate(reads))
    path = tmp_path_factory.getbasetemp() / "reads.fq.gz"
    path.write_bytes(gzip.compress((text + ending).replace("\n", newline).encode()))
    batches = [own.to_pylist() for [own] in read_fragments([locate(path)], size)]
    assert [read.decode().strip() for own in batches for read in own] == reads
    assert {len(own) for own in batches[:-1]} <= {size}


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("", RECORD, "is empty"),
        (">r1\nACGT\n", RECORD, "no FASTQ file"),
        (RECORD + "@r2\nAC", RECORD * 2, "cut short in read 2"),
        (RECORD + "@r2\nACGT\n+\nII\n", RECORD * 2, "line 5"),
        (RECORD * 2, RECORD, "2.fq: ends after 1 reads"),
        (RECORD, RECORD.replace("r1", "r7"), "are no mates"),
        (f"@r1\n{'A' * 1001}\n+\n{'I' * 1001}\n", RECORD, "over 1,000 bases"),
    ],
    ids=range(7),
)
def test_bad_reads_are_refused_with_the_sheet(tmp_path, first, second, message):
    (tmp_path / "1.fq").write_text(first)
    (tmp_path / "2.fq").write_text(second)
    (tmp_path / "sheet.tsv").write_text("sample\tfastq_1\tfastq_2\na\t1.fq\t2.fq\n")
    with pytest.raises(IsoshiftError, match=message):
        read_libraries(tmp_path / "sheet.tsv")


def test_lanes_may_have_rows_or_share_a_cell(tmp_path):
    for name in "abcde":
        write_fastq(tmp_path / f"{name}.fq", ["ACGT" * ord(name)])
    rows = "sample,fastq_1,fastq_2\nx,a.fq,b.fq\ny,d.fq;e.fq,\nx,c.fq,\n"
    (tmp_path / "sheet.csv").write_text(rows)
    lanes = read_libraries(tmp_path / "sheet.csv").lanes
    stems = {name: ["".join(f.stem for f in lane) for lane in own] for name, own in lanes.items()}
    assert stems == {"x": ["ab", "c"], "y": ["d", "e"]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"bam": ["a.bam", "b.bam"]}, "no column named fastq_1"),
        ({"fastq_1": ["a.fq", ""]}, "'y' has no reads"),
        ({"fastq_1": ["a.fq", "a.fq"]}, "a.fq"),
        ({"fastq_1": ["a.fq;b.fq", "c.fq"], "fastq_2": ["d.fq", ""]}, "one of each a lane"),
    ],
)
def test_bad_sheets_are_refused(columns, message):
    with pytest.raises(IsoshiftError, match=f"the sample table.*{message}"):
        read_libraries(pd.DataFrame({"sample": ["x", "y"], **columns}))


def test_samples_are_named_after_their_files():
    reads, mates = ([locate(f"{s}_R{mate}_001.fastq.gz") for s in ("a", "b")] for mate in (1, 2))
    assert sheet_of_files(reads, mates)["sample"].tolist() == ["a", "b"]
    with pytest.raises(IsoshiftError, match="give it with --mates"):
        sheet_of_files(reads + mates, [])
