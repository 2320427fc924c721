"""Checking, costing and running the published protocol."""

import logging

import numpy as np
import pandas as pd

from isoshift.usage.design import Design
from isoshift.usage.engine import Arrays, Findings, by_name
from isoshift.usage.plan import UsagePlan
from isoshift.usage.published.models import MODELS
from isoshift.usage.published.resampling import MIN_GROUP, training_size
from isoshift.usage.published.tables import assemble_tables
from isoshift.usage.published.tasks import Fits, Job, admit_block, fit_block
from isoshift_cluster.steps import Steps
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import Status

log = logging.getLogger("isoshift")

SECONDS_A_TASK, MOST_TASKS = 40, 50_000
FEWEST_CELLS = 4000
"""Smaller genes cost about as much as this, in overheads."""
MOST_GENES_A_TASK = 200


def announce_cost(plan: UsagePlan) -> None:
    """Say what the protocol costs and what it gets wrong."""
    options, genes = plan.options, len(plan.genes.gene_ids)
    training = sum(training_size(size) for size in plan.design.group_sizes)
    cells = np.diff(plan.genes.bounds) * training
    seconds = {name: _seconds(name, cells).sum() * _labelings(plan) for name in options.models}
    log.info(
        "the published protocol will take about %s of CPU time if every gene is expressed (%s); "
        "fewer --models or --permutations take less",
        _duration(sum(seconds.values())),
        ", ".join(f"{name} {_duration(own)}" for name, own in seconds.items()),
    )
    log.warning(
        "the published protocol keeps the paper's response to expression changes: a gene can be "
        "called because its expression, a neighbour's or the libraries' quality differs"
    )
    if (floor := 1 / (genes * options.permutations + 1)) >= options.fdr:
        log.warning(
            "so few genes and permutations give no p-value under %.2g; raise --permutations, or "
            "read accuracy_p_value in models.tsv",
            floor,
        )


def published_tables(
    plan: UsagePlan, findings: Findings, steps: Steps
) -> dict[Table, pd.DataFrame]:
    """The tables of a test. `findings`, from the scan alone, lend effect sizes and sample QC."""
    job = Job.of(plan)
    admitted = steps.gather("choosing genes", admit_block, by_name(plan.survey_blocks()), job)
    fits = {
        model: steps.gather(f"tuning {model}", fit_block, _tasks(plan, model, admitted), job)
        for model in plan.options.models
    }
    return assemble_tables(plan, findings, admitted, fits)


def refuse_unsuitable(
    design: Design, models: tuple[str, ...], instead: str = "or use the default protocol"
) -> None:
    """Needs no cube, so it can come before counting."""
    if foreign := [name for name in models if name not in MODELS]:
        raise IsoshiftError(
            f"the published protocol has no model {foreign[0]}; "
            f"choose from {', '.join(MODELS)}, {instead}"
        )
    if design.covariates.shape[1] or design.block.any():
        raise IsoshiftError(
            f"the published protocol adjusts for nothing; drop --covariates and --block, {instead}"
        )
    if len(design.group_names) != 2:
        raise IsoshiftError(
            f"the published protocol compares two groups, not {len(design.group_names)}; "
            f"choose them with --contrast or --merge, {instead}"
        )
    if (smallest := design.group_sizes.min()) < MIN_GROUP:
        raise IsoshiftError(
            f"the published protocol needs {MIN_GROUP} samples a group to hold one out, and "
            f"{design.group_names[design.group_sizes.argmin()]} has {smallest}; add some, {instead}"
        )


def _labelings(plan: UsagePlan) -> int:
    return 1 + plan.options.permutations


def _seconds(model: str, cells: np.ndarray) -> np.ndarray:
    """To tune the model on one labeling of each gene."""
    return MODELS[model].seconds_a_cell * np.maximum(cells, FEWEST_CELLS)


def _tasks(plan: UsagePlan, model: str, admitted: Arrays) -> dict[str, Fits]:
    """Runs of genes if they are cheap, and runs of one gene's labelings if not."""
    labelings = _labelings(plan)
    seconds = _seconds(model, admitted["cells"]) * labelings * (admitted["status"] == Status.TESTED)
    target = max(np.clip(seconds.sum() / 16, 1, SECONDS_A_TASK), seconds.sum() / MOST_TASKS)
    batch = (np.cumsum(seconds) - seconds) // target + np.arange(len(seconds)) // MOST_GENES_A_TASK
    firsts = np.flatnonzero(np.diff(batch, prepend=-1)).tolist()
    tasks = {}
    for first, last in zip(firsts, [*firsts[1:], len(seconds)], strict=True):
        if cost := seconds[first:last].sum():
            block = plan.genes.part(first, last)
            step = int(np.clip(round(labelings * target / cost), 1, labelings))
            for start in range(0, labelings, step):
                own = range(start, min(labelings, start + step))
                tasks[f"{model}-{first}-{last}-{own.start}-{own.stop}"] = Fits(block, model, own)
    return tasks


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(2, seconds):.0f} seconds"
