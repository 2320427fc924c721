"""The work of `count`, less what earlier runs have finished."""

from dataclasses import dataclass

import pandas as pd

from isoshift.counting.assembly import stripes
from isoshift.counting.execution import stale_layouts
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.plan import SECONDS_A_BAM_BYTE, CountInputs, CountPlan, plan_counting
from isoshift.cube.store import Cube, open_cube
from isoshift.cube.writer import CubeWriter
from isoshift.inputs.sample_sheet import SampleSheet, SheetSource, read_sample_sheet
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.storage import Location, locate

SECONDS_A_DECODED_BYTE = 6e-8
SECONDS_A_TASK, SECONDS_A_CELL = 0.01, 6e-8
WORKER_BYTES_A_ROW, CLIENT_BYTES_A_ROW, STRIPE_BYTES_A_CELL = 70, 250, 20
TALLY_BYTES_A_CELL, REGION_BYTES_A_CELL, CUBE_BYTES_A_CELL = 2, 8, 4


def counting_steps(
    samples: SheetSource | SampleSheet,
    annotation: Location,
    out: Location,
    layout: WindowOptions,
    options: CountOptions,
) -> tuple[list[StepEstimate], Cube]:
    """The steps, and a cube with the windows and samples that counting would give it."""
    inputs = CountInputs.gather(read_sample_sheet(samples), locate(annotation), options)
    stale = stale_layouts(inputs, {locate(out): layout})
    if not stale:
        return [StepEstimate("counting (done)", 0, 0, 0, 0, 0)], open_cube(out)
    plan = plan_counting(inputs, stale)
    (own,) = plan.layouts
    writer = CubeWriter(own.cube, len(own.sources.samples), len(own.windows), len(own.parts.ends))
    has = dict.fromkeys(["has_junctions", "has_exons", "has_contigs"], True)
    cube = _PlannedCube(writer.path, {"identity": "", **has}, plan)
    return [_reading(plan, writer.windows + writer.parts), _assembling(writer)], cube


def _reading(plan: CountPlan, rows: int) -> StepEstimate:
    """`rows` are the windows and the parts."""
    pending, saved = plan.pending_jobs(), plan.layouts[0].work.finished()
    tasks, seconds, regions = len(pending), 0.0, 0
    for key, job in pending.items():
        keys = plan.region_keys(key)
        left = len(set(keys) - saved)
        rate = SECONDS_A_BAM_BYTE if job.file.is_bam else SECONDS_A_DECODED_BYTE
        seconds += job.file.size * rate * (left / len(keys) if keys else 1)
        tasks, regions = tasks + left, regions + bool(left)
    return StepEstimate(
        "counting",
        tasks,
        seconds + tasks * (SECONDS_A_TASK + rows * SECONDS_A_CELL),
        rows * WORKER_BYTES_A_ROW,
        rows * CLIENT_BYTES_A_ROW,
        rows * (len(pending) * TALLY_BYTES_A_CELL + regions * REGION_BYTES_A_CELL),
    )


def _assembling(writer: CubeWriter) -> StepEstimate:
    rows = writer.windows + writer.parts
    tasks, cells = len(stripes(writer)), writer.samples * rows
    return StepEstimate(
        "writing the cube",
        tasks,
        cells * SECONDS_A_CELL + tasks * writer.samples * 1e-3,
        cells / tasks * STRIPE_BYTES_A_CELL,
        rows * CLIENT_BYTES_A_ROW,
        cells * CUBE_BYTES_A_CELL,
    )


@dataclass(frozen=True)
class _PlannedCube(Cube):
    plan: CountPlan

    def _table(self, name: str) -> pd.DataFrame:
        layout = self.plan.layouts[0]
        alike, opposite = layout.foreign_exons
        tables = {
            "windows": layout.windows.assign(masked=alike | opposite),
            "samples": pd.DataFrame({"sample": list(layout.sources.samples)}),
            "exons": self.plan.exons,
            "contigs": self.plan.contigs,
        }
        return tables[name]
