"""Joining the stages of `run` and `test`."""

from dataclasses import replace
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.reference import Reference
from isoshift.cube.sources import refuse_other_files
from isoshift.cube.store import Cube, cube_of_dataset, open_cube
from isoshift.inputs.sample_sheet import SampleSheet, SheetSource, read_sample_sheet
from isoshift.options import ComputeOptions, Options
from isoshift.report.writing import write_report
from isoshift.usage.design import GROUPS, Design, make_design
from isoshift.usage.estimate import testing_steps
from isoshift.usage.groups import by_contrast
from isoshift.usage.options import PUBLISHED, DesignOptions, ModelOptions, ReferenceOptions
from isoshift.usage.plan import UsagePlan, plan_test
from isoshift.usage.results import run_test, usage_folder
from isoshift_cluster.client import connect
from isoshift_cluster.estimates import StepEstimate, announce
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, is_location, locate
from isoshift_schemas.errors import IsoshiftError


class Study:
    """A sheet and its contrasts, checked before any work."""

    def __init__(self, samples: SheetSource, out: Location, given: dict[str, Any]) -> None:
        self.given, self.folder, self.sheet = given, locate(out), read_sample_sheet(samples)
        self.models, self.compute = ModelOptions.of(given), ComputeOptions.of(given)
        self.sequence = ReferenceOptions.of(given)
        genome = self.sequence.reference
        self.reference = None if genome is None else Reference(genome)
        self.contrasts: dict[UPath, tuple[DesignOptions, Design]] = {}
        for name, options in by_contrast(self.sheet, DesignOptions.of(given)).items():
            inputs = [self.sheet.name, *([str(self.reference.path)] if self.reference else [])]
            usage_folder(self.folder / name, self.reference is not None).check(inputs)
            design = make_design(self.sheet, options)
            self.contrasts[self.folder / name] = options, design
            if self.models.protocol == PUBLISHED:
                refuse_unpublished(design, self.models, "or use the default protocol")

    def test(self, source: Any) -> pd.DataFrame:
        samples = self.sheet.samples["sample"].tolist()
        cube = open_cube(source) if is_location(source) else cube_of_dataset(source, samples)
        refuse_other_files(cube.path, self.sheet.files, self.sheet.name)
        plans = self._plans(cube)
        if self.given["dry_run"]:
            return _estimate([], plans)
        with owning(self.folder, "test"):
            return self._report(self._test(plans))

    def run(self, annotation: Location) -> pd.DataFrame:
        # Late, so that `test` does not wait for the libraries that read alignments.
        from isoshift.counting.estimate import counting_steps
        from isoshift.counting.execution import count_layouts
        from isoshift.counting.plan import counting_seconds

        layout, counting = WindowOptions.of(self.given), CountOptions.of(self.given)
        sheet, path, compute = self.sheet, self.folder / "cube.zarr", self.compute
        if self.given["dry_run"]:
            steps, cube = counting_steps(sheet, annotation, path, layout, counting)
            return _estimate(steps, self._plans(cube))
        seconds = counting_seconds(sheet, locate(annotation))
        with owning(self.folder, "run"):
            # The stages share one cluster, unless counting is too brief to need one.
            with connect(compute.cluster, compute.workers, seconds):
                [cube] = count_layouts(
                    sheet, annotation, {path: layout}, counting, compute, self.reference
                )
                tables = self._test(self._plans(cube), layout, counting)
            return self._report(tables)

    def _plans(self, cube: Cube) -> list[UsagePlan]:
        designs = (design for _, design in self.contrasts.values())
        plans = [plan_protocol(cube, design, self.models, self.compute.seed) for design in designs]
        if self.reference is not None:
            self.reference.check_cube(cube)
        return [replace(plan, reference=self.reference) for plan in plans]

    def _test(self, plans: list[UsagePlan], *recorded: Options) -> list[pd.DataFrame]:
        compute = self.compute
        with connect(compute.cluster, compute.workers, sum(plan.seconds for plan in plans)):
            return [
                run_protocol(plan, self.sheet, out, compute, options, self.sequence, *recorded)
                for plan, (out, (options, _)) in zip(plans, self.contrasts.items(), strict=True)
            ]

    def _report(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        for out in self.contrasts:
            write_report(out)
        if len(tables) == 1:
            return tables[0]
        named = pd.concat(tables, keys=[out.name for out in self.contrasts], names=["contrast"])
        return named.reset_index(0).reset_index(drop=True)


def refuse_unpublished(design: Design, options: ModelOptions, instead: str) -> None:
    """Refuse what the published protocol cannot do."""
    from isoshift.usage.published.protocol import refuse_unsuitable

    if design.kind != GROUPS:
        raise IsoshiftError(
            f"the published protocol compares groups, not the {design.kind} {design.term}; "
            f"test a column of groups, {instead}"
        )
    if options.min_change:
        raise IsoshiftError(f"the published protocol has no --min-change; drop it, {instead}")
    refuse_unsuitable(design, options.models, instead)


def plan_protocol(cube: Cube, design: Design, options: ModelOptions, seed: int) -> UsagePlan:
    plan = plan_test(cube, design, options, seed)
    if options.protocol == PUBLISHED:
        from isoshift.usage.published.protocol import announce_cost

        announce_cost(plan)
    return plan


def run_protocol(
    plan: UsagePlan, sheet: SampleSheet, out: UPath, compute: ComputeOptions, *recorded: Options
) -> pd.DataFrame:
    if plan.options.protocol == PUBLISHED:
        from isoshift.usage.published.protocol import published_tables

        return run_test(plan, sheet, out, compute, recorded, published_tables)
    return run_test(plan, sheet, out, compute, recorded)


def _estimate(steps: list[StepEstimate], plans: list[UsagePlan]) -> pd.DataFrame:
    return announce(steps + [step for plan in plans for step in testing_steps(plan)])
