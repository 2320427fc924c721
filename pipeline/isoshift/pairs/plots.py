"""The figures of `pairs evaluate`."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import auc, roc_curve
from upath import UPath

from isoshift_cluster.storage import committing

ROC_FILE = "roc.png"
FEATURES_FILE = "features.png"
CLASSES = {False: ("isoform", "#D55E00"), True: ("paralog", "#0072B2")}


def plot_roc(scored: dict[str, tuple[np.ndarray, np.ndarray]], folder: UPath) -> None:
    figure = Figure(figsize=(5.5, 5), layout="constrained")
    axes = figure.subplots()
    for name, (is_paralog, p_paralog) in scored.items():
        if 0 < is_paralog.sum() < len(is_paralog):
            false, true, _ = roc_curve(is_paralog, p_paralog)
            label = f"{name.rpartition('/')[2]} (AUC {auc(false, true):.4f})"
            axes.plot(false, true, label=label.replace("$", r"\$"))
    axes.plot([0, 1], [0, 1], color="grey", linestyle=":", label="chance")
    axes.set(xlabel="Share of isoforms called paralogs", ylabel="Share of paralogs found")
    axes.legend(loc="lower right")
    _save(figure, folder / ROC_FILE)


def plot_features(pairs: pd.DataFrame, features: Sequence[str], folder: UPath) -> None:
    shown = [name for name in features if pairs[name].notna().any()]
    columns = min(5, len(shown))
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(3 * columns, 2.2 * rows), layout="tight")
    for place, name in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, place, title=name, yticks=[])
        values = pairs[name].dropna()
        values = values.clip(upper=values.quantile(0.99))
        bins = np.histogram_bin_edges(values, 40)
        for is_paralog, own in values.groupby(pairs.is_paralog):
            label, colour = CLASSES[is_paralog]
            shares = np.histogram(own, bins)[0] / len(own)
            axes.stairs(shares, bins, fill=True, alpha=0.55, color=colour, label=label)
    figure.axes[0].legend()
    _save(figure, folder / FEATURES_FILE)


def _save(figure: Figure, path: UPath) -> None:
    with committing(path) as file:
        figure.savefig(file, format="png", dpi=110)
