"""The simulation study of Zhang et al. (2022), on isoshift's own simulator.

513 genes in 250, 500 and 1,000 samples, at three depths and three splits: 27 studies in which
every gene changes, and 27 in which none does. The default runs on all. The published protocol
runs on the study most like GEUVADIS, on as many of its genes as the budget allows.
"""

import argparse
import json
import tempfile
import time
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import isoshift
from isoshift.cube.store import open_cube
from isoshift.inputs.sample_sheet import read_sample_sheet
from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.study import make_study
from isoshift.usage.design import make_design
from isoshift.usage.fdr import benjamini_hochberg
from isoshift.usage.options import DesignOptions, ModelOptions
from isoshift.usage.plan import plan_test
from isoshift.usage.published.models import MODELS
from isoshift.usage.published.resampling import TRAINING_SHARE
from isoshift.usage.published.tables import empirical_p_values
from isoshift.usage.published.tasks import Fits, Job, fit_block
from isoshift_cluster.client import connect

GENES = 513
SAMPLES, READS, PERCENTS = (250, 500, 1000), (100_000, 400_000, 1_000_000), (60, 70, 80)
LIKE_GEUVADIS = (500, 400_000, 80)
# The paper changes no gene's expression, and does not say how far its isoforms shift.
SETTINGS = {"genes": GENES, "min_shift": 0.1, "max_shift": 0.5, "expression_changed": 0}
SPECIFICITY, LEVEL = 0.995, 0.05


@cache
def reads_at_unit_depth(changed, seed):
    options = SimulationOptions(depth=1, changed=changed, **SETTINGS)
    return make_study(options, seed).truth["depth"].sum()


def simulate(folder, study, changed, seed):
    """As in the paper, the same genes have the same events in every study."""
    samples, reads, percent = study
    first = samples * percent // 100
    depth = reads / reads_at_unit_depth(changed, seed)
    settings = {"groups": (first, samples - first), "depth": depth, "changed": changed}
    isoshift.simulate(folder, cube=True, seed=seed, **settings, **SETTINGS)
    return folder / "cube.zarr", folder / "samples.tsv"


def rates(changed, null):
    """From the two studies' p- and q-values. A gene that was not tested is not called."""
    null_p_values = np.sort(null["p_value"].fillna(1))
    cut_off = null_p_values[int(len(null) * (1 - SPECIFICITY))]
    return {
        "genes": len(changed),
        "tested": int(changed["p_value"].notna().sum()),
        "sensitivity_at_99.5": (changed["p_value"] < cut_off).mean(),
        "sensitivity_q": (changed["q_value"] < LEVEL).mean(),
        "specificity_q": 1 - (null["q_value"] < LEVEL).mean(),
        "null_p_under_0.05": (null["p_value"].dropna() < LEVEL).mean(),
    }


def run_default(study, options):
    tables = []
    for changed in (1, 0):
        with tempfile.TemporaryDirectory() as folder:
            inputs = simulate(Path(folder), study, changed, options.seed)
            tables.append(isoshift.test(*inputs, f"{folder}/out", models=options.models))
    return dict(zip(("samples", "reads", "percent"), study, strict=True)) | rates(*tables)


def run_published(options):
    """Each model gets an equal share of what is left of the budget, the cheapest first."""
    with tempfile.TemporaryDirectory() as folder:
        plans = []
        for changed in (1, 0):
            cube, samples = simulate(
                Path(folder, str(changed)), LIKE_GEUVADIS, changed, options.seed
            )
            sheet = read_sample_sheet(samples)
            design = make_design(sheet, DesignOptions())
            plans.append(plan_test(open_cube(cube), design, ModelOptions(), 0))
        end = time.process_time() + 60 * options.published_minutes
        for done, model in enumerate(MODELS):
            seconds = (end - time.process_time()) / (len(MODELS) - done)
            yield {"model": model} | fit_within(seconds, model, plans, options.permutations)


def fit_within(seconds, model, plans, permutations):
    """A gene at a time, in random order, from both studies alike."""
    start, fitted = time.process_time(), [[] for _ in plans]
    for gene in np.random.default_rng(0).permutation(GENES).tolist():
        cells = sum(np.diff(plan.genes.bounds)[gene] * len(plan.design.samples) for plan in plans)
        cost = MODELS[model].seconds_a_cell * cells * TRAINING_SHARE * (1 + permutations)
        if time.process_time() - start + cost > seconds:
            break
        for plan, own in zip(plans, fitted, strict=True):
            task = Fits(plan.genes.part(gene, gene + 1), model, range(1 + permutations))
            part = fit_block(task, Job.of(plan))
            own.append(part.get("accuracy_p_value", np.full(1 + permutations, np.nan)))
    if not fitted[0]:
        return {"genes": 0}
    changed, null = (calls_of(np.array(own)) for own in fitted)
    return rates(changed, null) | {
        "sensitivity_p": (changed["p_value"] < LEVEL).mean(),
        "specificity_p": 1 - (null["p_value"] < LEVEL).mean(),
        "cpu_seconds": time.process_time() - start,
    }


def calls_of(statistics):
    tested = np.isfinite(statistics[:, 0])
    p_values = empirical_p_values(statistics[tested, 0], statistics[tested, 1:].ravel())
    columns = {"p_value": p_values, "q_value": benjamini_hochberg(p_values)}
    return pd.DataFrame(columns, np.flatnonzero(tested)).reindex(range(len(statistics)))


def show(rows):
    """Each row as it comes, since they take a while, and then the table."""
    table = []
    for row in rows:
        print(json.dumps(row), flush=True)
        table.append(row)
    print(pd.DataFrame(table).to_string(index=False, float_format="{:.3f}".format))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, values in (("samples", SAMPLES), ("reads", READS), ("percents", PERCENTS)):
        parser.add_argument(f"--{name}", type=int, nargs="*", default=values)
    parser.add_argument("--models", default="", help="of the default protocol")
    parser.add_argument("--published-minutes", type=float, default=60, help="of CPU time")
    parser.add_argument("--permutations", type=int, default=10, help="of the published protocol")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    studies = list(product(options.samples, options.reads, options.percents))
    with connect(None, options.workers):
        if studies:
            show(run_default(study, options) for study in studies)
        if options.published_minutes:
            show(run_published(options))


if __name__ == "__main__":
    main()
