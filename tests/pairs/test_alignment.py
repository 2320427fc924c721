import re
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from isoshift.pairs import alignment_text
from isoshift.pairs.alphabets import RESIDUES, encode
from isoshift.pairs.display import aligned_rows
from isoshift.pairs.kernels.alignment import ANCHOR, GAP, SCORES
from isoshift.pairs.kernels.protein_features import MATCH, MISMATCH, published_features
from tests.pairs.made_up import Maker


def score(row_a, row_b):
    """Of an alignment as text. Only the outermost gap at each end is free."""
    gaps = [gap for row in (row_a, row_b) for gap in re.finditer("-+", row)]
    inner = sum(gap.start() > 0 and gap.end() < len(row_a) for gap in gaps)
    columns = [column for column in zip(row_a, row_b, strict=True) if "-" not in column]
    return sum(int(SCORES[RESIDUES.index(a), RESIDUES.index(b)]) for a, b in columns) - GAP * inner


def best_score(a, b):
    """The textbook recurrence, cell by cell."""
    a, b = encode(a.encode()), encode(b.encode())
    cells = np.zeros((len(a) + 1, len(b) + 1), int)
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            gapped = max(cells[:i, j].max(), cells[i, :j].max()) - GAP
            cells[i, j] = max(gapped, cells[i - 1, j - 1] + SCORES[a[i - 1], b[j - 1]])
    return max(cells[-1].max(), cells[:, -1].max())


def test_the_papers_example():
    blocks = [4, 2, 3, 3, 4, 1, 3, 4, 3, 2, 3]
    kinds = np.repeat(np.resize(np.uint8([MATCH, MISMATCH]), 11), blocks)
    assert (len(kinds), (kinds == MATCH).sum()) == (32, 20)
    assert np.round(published_features(kinds), 3).tolist() == [0.625, 0.091, 0.656]


@given(
    st.text("AWCLKX", min_size=1, max_size=70), st.text("AWCLKX", min_size=1, max_size=ANCHOR - 1)
)
def test_alignments_are_optimal(a, b):
    for first, second in ((a, b), (b, a)):
        rows = aligned_rows(first, second)
        assert [row.replace("-", "") for row in rows] == [first, second]
        assert score(*rows) == best_score(first, second)


@pytest.mark.parametrize("seed", range(3))
def test_diverged_homologs_align_optimally(seed):
    make = Maker(seed)
    a = make.protein(170)
    b = make.mutated(a[20:70] + make.protein(9) + a[70:120] + a[131:], 0.45)
    assert score(*aligned_rows(a, b)) == best_score(a, b)


@given(st.lists(st.sampled_from(["A" * 30, "HTGEKPY" * 5, "MKVLW", "QP" * 20]), min_size=2))
def test_repeats_keep_every_residue_in_order(pieces):
    a, b = "".join(pieces[::2]), "".join(pieces[1::2])
    assert [row.replace("-", "") for row in aligned_rows(a, b)] == [a, b]


def test_reported_features_are_those_of_the_shown_alignment(classify, make):
    a = make.protein(300)
    b = make.mutated(a[10:150] + a[180:], 0.2)
    pair = classify({"a": a, "b": b})[1]["a b"]
    is_match = [x == y for x, y in zip(*aligned_rows(a, b), strict=True)]
    length, blocks = len(is_match), len(list(groupby(is_match)))
    expected = sum(is_match) / length, 1 / blocks, (length - blocks) / length
    assert (pair.ss, pair.iccb, pair.mmf) == pytest.approx(expected)


def test_alignment_text():
    assert alignment_text("MKWVTFISLL", "kwvtyisl*", width=6).splitlines() == [
        "     1 MKWVTF 6",
        "        ||||:",
        "     1 -KWVTY 5",
        "",
        "     7 ISLL 10",
        "       ||| ",
        "     6 ISL- 8",
    ]
