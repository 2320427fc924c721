"""The figures of `compare` and `enrich`, as PNG."""

import io

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

MOST_BARS = 40
INK, FAINT = "#0072B2", "#DDDDDD"


def upset_plot(called: pd.DataFrame) -> bytes:
    """A bar for each combination of methods: the genes that just those call."""
    bars = called[called.any(axis=1)].value_counts().head(MOST_BARS)
    members = bars.index.to_frame().to_numpy(bool)
    columns, rows = np.arange(len(bars)), np.arange(called.shape[1])
    figure = Figure(figsize=(4.5 + 0.28 * len(bars), 3.5 + 0.3 * len(rows)), layout="constrained")
    (corner, counts), (sizes, dots) = figure.subplots(
        2, 2, sharex="col", width_ratios=[5, len(bars) + 3], height_ratios=[10, len(rows)]
    )
    corner.axis("off")
    counts.bar_label(counts.bar(columns, bars, color=INK), fontsize=8, rotation=90, padding=2)
    counts.set(ylabel="Genes called by just these", xticks=[], ymargin=0.15)
    for column, own in zip(columns, members, strict=True):
        dots.plot(np.full(len(rows), column), rows, "o", color=FAINT)
        dots.plot(np.full(own.sum(), column), rows[own], "o-", color="black")
    dots.set_yticks(rows, [_literal(name) for name in called])
    sizes.barh(rows, called.sum(), color=INK)
    sizes.set(xlabel="Genes called", yticks=[])
    sizes.invert_xaxis()
    for axes in (sizes, dots):
        axes.set(ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    counts.spines[["top", "right"]].set_visible(False)
    return _png(figure)


def concordance_plot(log_p_values: pd.DataFrame) -> bytes:
    """Each pair of methods' enrichments against each other, and each one's own spread."""
    scores, count = log_p_values / -np.log(10), log_p_values.shape[1]
    correlations = scores.corr().to_numpy()
    figure = Figure(figsize=(1.5 + 1.7 * count, 1.5 + 1.7 * count), layout="tight")
    figure.suptitle("Gene sets' -log10 p-values")
    for row, column in zip(*np.tril_indices(count), strict=True):
        axes = figure.add_subplot(count, count, row * count + column + 1)
        if row == column:
            axes.hist(scores.iloc[:, row], bins=30, log=True, color=INK)
            axes.set_title(_literal(scores.columns[row]), fontsize=10)
        else:
            axes.plot(scores.iloc[:, column], scores.iloc[:, row], ".", color=INK, markersize=2)
            axes.text(0.05, 0.88, f"r = {correlations[row, column]:.2f}", transform=axes.transAxes)
    return _png(figure)


def _literal(name: str) -> str:
    return name.replace("$", r"\$")


def _png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=110)
    return buffer.getvalue()
