"""Commands that span several stages, as Python functions."""

from dataclasses import replace
from typing import Any

import pandas as pd

from isoshift.counting.execution import count_layouts
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.cube.store import open_cube
from isoshift.inputs.sample_sheet import SheetSource, read_sample_sheet
from isoshift.options import ComputeOptions, split_options
from isoshift.usage.api import run_test
from isoshift.usage.design import make_design
from isoshift.usage.options import DesignOptions, ModelOptions
from isoshift.usage.plan import plan_test
from isoshift_cluster.client import connect
from isoshift_cluster.storage import Location, locate


def test(cube: Location, samples: SheetSource, out: Location, **options: Any) -> pd.DataFrame:
    """Test a cube's genes for differential isoform usage. Returns the table in `genes.tsv`."""
    chosen = split_options(options, DesignOptions, ModelOptions, ComputeOptions)
    design_options, model_options, compute = chosen
    sheet = read_sample_sheet(samples)
    design = make_design(sheet, design_options)
    plan = plan_test(open_cube(cube), sheet, design, model_options, compute.seed)
    with connect(compute.cluster, compute.workers) as client:
        return run_test(plan, sheet, locate(out), client, *chosen)


test.__test__ = False  # type: ignore[attr-defined]  # Keeps pytest off it in users' suites.


def run(samples: SheetSource, annotation: Location, out: Location, **options: Any) -> pd.DataFrame:
    """Count the sheet's BAMs into `out/cube.zarr`, and test it. Returns the gene table."""
    chosen = split_options(
        options, DesignOptions, ModelOptions, WindowOptions, CountOptions, ComputeOptions
    )
    design_options, model_options, layout, counting, compute = chosen
    sheet, folder = read_sample_sheet(samples), locate(out)
    design = make_design(sheet, design_options)
    with connect(compute.cluster, compute.workers) as client:
        cubes: dict[Location, WindowOptions] = {folder / "cube.zarr": layout}
        [cube] = count_layouts(sheet, annotation, cubes, counting, replace(compute, cluster=None))
        plan = plan_test(cube, sheet, design, model_options, compute.seed)
        return run_test(plan, sheet, folder, client, *chosen)
