import gzip

import numpy as np
import pandas as pd
import pytest

from isoshift import IsoshiftError
from isoshift.inputs import fasta
from isoshift.inputs.expression import read_expression
from isoshift.inputs.sequence_ids import match_ids
from isoshift_cluster.storage import locate


def saved(tmp_path, text, name="file.txt"):
    content = text.encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    return locate(tmp_path / name)


@pytest.mark.parametrize("batch", [4, 7, 1000])
@pytest.mark.parametrize(
    "text",
    [">a x y\nMKV\nLW*\n>b|c\n>d\nA*A", "\ufeff\r\n> a x y\r\nmkv lw\r\n\r\n>b|c\r\n>d\ra*-a"],
)
def test_fasta(tmp_path, monkeypatch, text, batch):
    monkeypatch.setattr(fasta, "BATCH_CHARACTERS", batch)
    records = fasta.read_fasta(saved(tmp_path, text, "file.gz"), "proteins")
    assert records == fasta.Records(["a", "b|c", "d"], ["x y", "", ""], [b"MKVLW", b"", b"A*A"])


@pytest.mark.parametrize(
    ("text", "kind", "message"),
    [
        ("", "proteins", "is empty"),
        ("@read\nACGT\n", "transcripts", "pairs assemble"),
        (">a\nMK\n>a other\nMV\n", "proteins", "'a' is used twice, again in record 2"),
        (">\nMK\n", "proteins", "record 1 has no id"),
        (">a\n" + "ACGT" * 20, "proteins", "--transcripts"),
        (">a\nMKLLE\n", "transcripts", "--proteins"),
        (">a\nMKV>b\nMK", "proteins", "'>' does not belong"),
        (">a\n" + "L" * 60_001, "proteins", "limit of 60,000"),
        (">chr1\n" + "A" * 3_000_000, "transcripts", "'chr1': longer than the limit"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_fasta(tmp_path, text, kind, message):
    with pytest.raises(IsoshiftError, match=message):
        fasta.read_fasta(saved(tmp_path, text), kind)


@pytest.mark.parametrize(
    ("headers", "table", "rows"),
    [
        (["T_i1.p1", "T_i1.p2", "T_i2.p1"], ["T_i2", "T_i1"], [1, 1, 0]),
        (["T_i1|m.4", "cds.c0_seq1|m.1"], ["c0_seq1", "T_i1"], [1, 0]),
        (["Gene.1::T_i1::g.1::m.1", "m.2 g.2 ORF c0_seq1:3-302(-)"], ["T_i1", "c0_seq1"], [0, 1]),
        (["T_i1", "T_i2"], ["T_i1.p1", "T_i1.p2", "T_i2.p1"], [-1, 2]),
        (["T_i1.p1", "T_i1.p2"], ["T_i1.p1"], [0, -1]),
        (["T_i1.p2", "T_i2"], ["T_i1.p1", "T_i2"], [-1, 1]),
        (["ENST01", "ENST02.3", "ENST03.1"], ["ENST03", "ENST02.4", "ENST01.9"], [2, 1, 0]),
        (["ENSP01.1 transcript:ENST07.2"], ["ENST07.2|ENSG01.1|-|"], [0]),
        (["AT1G01010.1", "PB.7.1"], ["AT1G01010.2", "PB.7.2"], [-1, -1]),
        (["x.1", "x.2", "y"], ["x", "y.1", "y.2"], [-1, -1, -1]),
    ],
)
def test_ids_match_only_where_certain(headers, table, rows):
    parts = pd.Series(headers, dtype="string").str.partition(" ")
    assert match_ids(parts[0], parts[2], pd.Series(table, dtype="string")).tolist() == rows


def expression(tmp_path, text):
    ids = pd.Series(["001", "002", "absent"], dtype="string")
    return read_expression([saved(tmp_path, text)], ids, ids.str[:0])


@pytest.mark.parametrize(
    "text",
    [
        "Name\tLength\tEffectiveLength\tTPM\tNumReads\n002\t9\t8\t0\t0\n001\t9\t8\t1.5\t7\n",
        "target_id\tlength\teff_length\test_counts\ttpm\n001\t9\t8\t7\t1.5\n002\t9\t8\t0\t0\n",
        "transcript_id\tgene_id\tlength\tTPM\tFPKM\n001\tg\t9\t1.5\t3\n002\tg\t9\t0\t0\n",
        "id\tliver\tRemarks\n001\t1.5\tchecked\n002\t0\t\n",
        "\tliver\n001\t1.5\n002\t0\n",
        "\ufeffMy levels\r\n\r\ncontig;liver\r\n001;1,5\r\n002;0\r\n;\r\n",
        '"","id","7"\n"1","001",1.5\n"2","002",0\n',
    ],
)
def test_expression_tables(tmp_path, text, caplog):
    np.testing.assert_array_equal(expression(tmp_path, text), [[1.5], [0], [np.nan]])
    assert "2 of 3 sequences matched; 1 did not" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\ta\nother\t1\n", "none of its ids"),
        ("id\ta\n001\t1\n001\t2\n", "line 3: '001' has a second row"),
        ("id\ta\n001\t-1\n", "line 2: -1 in column 'a'"),
        ("id\ta\n001\thigh\n002\t1\n", "line 2: 'high'"),
        ("001\t1\n002\t2\n", "no header"),
    ],
)
def test_bad_expression_tables(tmp_path, text, message):
    with pytest.raises(IsoshiftError, match=message):
        expression(tmp_path, text)


def test_iso_seq_abundance(tmp_path):
    text = "#\n# norm_fl: a share of reads, placed or not\npbid\tcount_fl\tnorm_fl\n"
    path = saved(tmp_path, text + "PB.1.2\t8\t0.4\nPB.1.1\t12\t0.6\nTR1\t1\t0\n")
    ids = pd.Series(["PB.1.1|chr1:1-9(+)|t/0", "PB.1.2|chr1:1-9(+)|t/1", "TR1|c0_i1", "TR1|c0_i2"])
    levels = read_expression([path], ids, ids.str[:0])
    np.testing.assert_array_equal(levels, [[12], [8], [np.nan], [np.nan]])
