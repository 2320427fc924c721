"""The split, folds, filter and accuracy test, against their definitions and caret itself."""

import os
import shutil
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from isoshift.usage.published import resampling
from isoshift.usage.published.tables import empirical_p_values

CARET = """
values <- read.table("values.txt")
write(as.integer(caret::nearZeroVar(values, saveMetrics = TRUE)$nzv), "flagged.txt", 1)
calls <- as.matrix(read.table("calls.txt"))
p_values <- sapply(seq(1, nrow(calls), 2), function(row) {
  sides <- lapply(row + 0:1, function(own) factor(calls[own, ], 0:1))
  caret::confusionMatrix(sides[[1]], sides[[2]])$overall[["AccuracyPValue"]]
})
writeLines(sprintf("%.17g", p_values), "p_values.txt")
"""


@given(st.integers(5, 90), st.integers(5, 90))
def test_split_and_folds_keep_each_groups_share(first, second):
    labels, random = np.arange(first + second) >= first, np.random.default_rng(first)
    training = resampling.draw_training(labels, random)
    assert np.bincount(labels[~training]).tolist() == [first // 5, second // 5]
    folds = resampling.draw_folds(labels, random).reshape(5, 10, -1)
    assert (folds.sum(axis=1) == 1).all()
    assert np.ptp(folds[..., labels].sum(axis=2)) <= 1


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 60)), min_size=1, max_size=8))
def test_near_zero_variance_follows_its_definition(runs):
    column = np.repeat(*np.transpose(runs)).astype(float)
    times = sorted(Counter(column).values(), reverse=True)
    expected = len(times) == 1 or (times[0] > 19 * times[1] and 10 * len(times) <= len(column))
    assert resampling.near_zero_variance(column[:, None]).tolist() == [expected]


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_accuracy_is_tested_against_the_larger_class(pairs):
    predicted, labels = np.transpose(pairs)
    right, share = int((predicted == labels).sum()), max(labels.mean(), 1 - labels.mean())
    expected = binomtest(right, len(labels), share, alternative="greater").pvalue
    assert resampling.accuracy_test(predicted, labels) == pytest.approx(
        (right / len(pairs), expected)
    )


def test_ties_with_the_null_count_against_a_gene():
    p_values = empirical_p_values(np.array([0.001, 0.2, 1]), np.array([0.5, 0.2, 0.2, 0.9]))
    assert p_values.tolist() == [1 / 5, 3 / 5, 1]


def test_filter_and_accuracy_test_agree_with_caret(real_data, tmp_path):
    rscript = shutil.which(os.environ.get("ISOSHIFT_CARET_RSCRIPT", "Rscript"))
    probe = [rscript, "-e", "find.package('caret')"]
    if not rscript or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs R's caret; name its Rscript in ISOSHIFT_CARET_RSCRIPT")
    table = pd.read_csv(real_data / "usage/geuvadis_armc10/counts.tsv", sep="\t")
    random, lengths = np.random.default_rng(0), (table["end"] - table["start"] + 1).to_numpy()
    thinned = [random.binomial(table.iloc[:, 6:].T, kept) for kept in (1, 0.1, 0.02, 0.005, 0.002)]
    values = np.hstack([own / own.sum(axis=1, keepdims=True).clip(1) / lengths for own in thinned])
    labels = random.random((200, 91)) < random.uniform(0.1, 0.9, (200, 1))
    predicted = labels ^ (random.random((200, 91)) < random.uniform(0, 0.6, (200, 1)))
    np.savetxt(tmp_path / "values.txt", values, "%.17g")
    np.savetxt(tmp_path / "calls.txt", np.hstack([predicted, labels]).reshape(-1, 91), "%d")
    subprocess.run([rscript, "-"], input=CARET, text=True, cwd=tmp_path, check=True)

    flagged = np.loadtxt(tmp_path / "flagged.txt") == 1
    assert 30 < flagged.sum() < len(flagged) - 30
    assert (resampling.near_zero_variance(values) == flagged).all()
    p_values = [resampling.accuracy_test(*pair)[1] for pair in zip(predicted, labels, strict=True)]
    np.testing.assert_allclose(p_values, np.loadtxt(tmp_path / "p_values.txt"), rtol=1e-11)
