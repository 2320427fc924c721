"""Commands that span several stages, as Python functions."""

import math
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.cube.sources import refuse_other_files
from isoshift.cube.store import Cube, open_cube
from isoshift.estimates.steps import announce
from isoshift.estimates.usage import testing_steps
from isoshift.inputs.sample_sheet import SampleSheet, SheetSource, read_sample_sheet
from isoshift.lazy import load
from isoshift.options import ComputeOptions, DryRunOptions, Options, split_options
from isoshift.report.api import report
from isoshift.usage.api import run_test, usage_folder
from isoshift.usage.design import Design, make_design
from isoshift.usage.groups import by_contrast
from isoshift.usage.options import PUBLISHED, DesignOptions, ModelOptions
from isoshift.usage.plan import UsagePlan, plan_test
from isoshift_cluster.client import connect, is_brief
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, locate


def test(cube: Location, samples: SheetSource, out: Location, **options: Any) -> pd.DataFrame:
    """Test a cube's genes for differential isoform usage. Returns the table in `genes.tsv`.

    Options: `DesignOptions`, `ModelOptions`, `ComputeOptions`, `dry_run`.
    """
    *chosen, dry = split_options(
        options, DesignOptions, ModelOptions, ComputeOptions, DryRunOptions
    )
    design_options, model_options, compute = chosen
    sheet, folder, opened = read_sample_sheet(samples), locate(out), open_cube(cube)
    contrasts = _contrasts(sheet, design_options, folder)
    refuse_other_files(opened.path, sheet.files, sheet.name)
    plans = _plans(opened, contrasts, model_options, compute.seed)
    if dry.dry_run:
        return announce(step for plan in plans.values() for step in testing_steps(plan))
    with owning(folder, "test"):
        genes = _test(plans, sheet, compute, chosen[1:])
        for _, path in plans:
            report(path)
    return genes


test.__test__ = False  # type: ignore[attr-defined]  # Keeps pytest off it in users' suites.


def run(samples: SheetSource, annotation: Location, out: Location, **options: Any) -> pd.DataFrame:
    """Count the sheet's BAMs into `out/cube.zarr`, and test it. Returns the gene table.

    Options: those of `count` and of `test`.
    """
    # Late, so that `test` does not wait for the libraries that read alignments.
    from isoshift.counting.execution import count_layouts
    from isoshift.counting.plan import counting_seconds
    from isoshift.estimates.counting import counting_steps

    kinds = (DesignOptions, ModelOptions, WindowOptions, CountOptions, ComputeOptions)
    *chosen, dry = split_options(options, *kinds, DryRunOptions)
    design_options, model_options, layout, counting, compute = chosen
    sheet, folder = read_sample_sheet(samples), locate(out)
    contrasts = _contrasts(sheet, design_options, folder)
    for design in contrasts.values() if model_options.protocol == PUBLISHED else ():
        load("isoshift.usage.published.protocol:refuse_unsuitable")(design, model_options.models)
    cube_path = folder / "cube.zarr"
    if dry.dry_run:
        steps, cube = counting_steps(sheet, annotation, cube_path, layout, counting)
        plans = _plans(cube, contrasts, model_options, compute.seed)
        return announce(steps + [step for plan in plans.values() for step in testing_steps(plan)])
    # The stages share one cluster, unless counting is too brief to need one.
    brief = is_brief(compute.cluster, compute.workers, counting_seconds(sheet, locate(annotation)))
    with owning(folder, "run"):
        with nullcontext() if brief else connect(compute.cluster, compute.workers):
            inner = replace(compute, cluster=None)
            [cube] = count_layouts(sheet, annotation, {cube_path: layout}, counting, inner)
            plans = _plans(cube, contrasts, model_options, compute.seed)
            genes = _test(plans, sheet, inner, chosen[1:])
        for _, path in plans:
            report(path)
    return genes


Contrast = tuple[DesignOptions, UPath]


def _contrasts(sheet: SampleSheet, options: DesignOptions, out: UPath) -> dict[Contrast, Design]:
    contrasts = [(own, out / name) for name, own in by_contrast(sheet, options).items()]
    for _, path in contrasts:
        usage_folder(path).check([sheet.name])
    return {contrast: make_design(sheet, contrast[0]) for contrast in contrasts}


def _plans(
    cube: Cube, contrasts: dict[Contrast, Design], options: ModelOptions, seed: int
) -> dict[Contrast, UsagePlan]:
    return {key: plan_test(cube, design, options, seed) for key, design in contrasts.items()}


def _test(
    plans: dict[Contrast, UsagePlan],
    sheet: SampleSheet,
    compute: ComputeOptions,
    chosen: list[Options],
) -> pd.DataFrame:
    seconds = sum(
        math.inf if plan.options.protocol == PUBLISHED else plan.cpu_seconds
        for plan in plans.values()
    )
    with connect(compute.cluster, compute.workers, seconds) as client:
        tables = {
            path.name: run_test(plan, sheet, path, client, options, *chosen)
            for (options, path), plan in plans.items()
        }
    if len(tables) == 1:
        return tables.popitem()[1]
    return pd.concat(tables, names=["contrast"]).reset_index(0).reset_index(drop=True)
