"""The published protocol beside R's caret on ARMC10: AUC, top window and CPU time on one core.

Both sides get the same training samples, folds and settings. Needs ISOSHIFT_TEST_DATA, and an
Rscript with caret, glmnet, ranger and xgboost 1.7.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from isoshift.usage.published.models import MODELS
from isoshift.usage.published.resampling import FOLDS, REPEATS, draw_folds, draw_training
from isoshift.usage.published.tuning import evaluate


def armc10():
    folder = Path(os.environ["ISOSHIFT_TEST_DATA"]) / "usage" / "geuvadis_armc10"
    table = pd.read_csv(folder / "counts.tsv", sep="\t", index_col="feature_id")
    groups = pd.read_csv(folder / "samples.tsv", sep="\t", index_col="sample")["group"]
    counts = table[groups.index].T
    return counts.div(counts.sum(axis=1), axis=0) / (table["end"] - table["start"] + 1), groups


def boosting_slice(boosters, split):
    """Some of the 108 boosters with all their rounds: every depth alike, and others each split."""
    grid = pd.DataFrame(MODELS["xgboost"].grid(0))
    others = grid.groupby(["eta", "colsample_bytree", "subsample"]).ngroup()
    order = np.random.default_rng(0).permutation(others.max() + 1)
    wanted = max(1, boosters // grid["max_depth"].nunique())
    return grid[others.isin(np.roll(order, -split * wanted)[:wanted])]


def run_caret(rscript, name, samples, folds, grid):
    with tempfile.TemporaryDirectory() as folder:
        samples.to_csv(f"{folder}/values.tsv", sep="\t", index=False)
        np.savetxt(f"{folder}/folds.tsv", folds, "%d", "\t")
        grid.to_csv(f"{folder}/grid.tsv", sep="\t", index=False)
        words = [rscript, Path(__file__).with_name("published_caret.R"), folder, name]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        output = subprocess.run(words, stdout=subprocess.PIPE, check=True, env=one_thread).stdout
    auc, seconds, top = output.decode().splitlines()[-1].split("\t")
    return {"caret_auc": float(auc), "caret_seconds": float(seconds), "caret_top": top}


def compare(name, split, options):
    proportions, groups = armc10()
    values, labels = proportions.to_numpy(), (groups == "YRI").to_numpy()
    random, model = np.random.default_rng(split), MODELS[name]
    training = draw_training(labels, random)
    repeats = options.tree_repeats if name in ("random-forest", "xgboost") else REPEATS
    folds = draw_folds(labels[training], random)[: repeats * FOLDS]
    grid = boosting_slice(options.boosters, split)
    settings = grid.to_dict("records") if name == "xgboost" else None
    # Loading the kernels is left out, as is loading R's packages.
    evaluate(model, values, labels, training, folds[:0], random, settings)
    start = time.process_time()
    outcome = evaluate(model, values, labels, training, folds, random, settings)
    row = {
        "model": name,
        "split": split,
        "auc": outcome.measures["cv_auc"],
        "seconds": time.process_time() - start,
        "top": proportions.columns[np.nanargmax(outcome.importance)],
    }
    if options.rscript:
        samples = proportions.assign(group=groups)[training]
        row |= run_caret(options.rscript, name, samples, folds, grid)
        row["speed_up"] = row["caret_seconds"] / row["seconds"]
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="empty to run isoshift alone")
    parser.add_argument("--models", default=",".join(MODELS))
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--tree-repeats", type=int, default=1, help=f"of the {REPEATS}")
    parser.add_argument("--boosters", type=int, default=12, help="of XGBoost's 108")
    options = parser.parse_args()
    with threadpool_limits(1):
        rows = [
            compare(name, split, options)
            for name in options.models.split(",")
            for split in range(options.splits)
        ]
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
