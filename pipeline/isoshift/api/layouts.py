"""Joining the stages of `sweep`: the same study under several window layouts."""

import logging
import math
from contextlib import ExitStack
from dataclasses import asdict
from itertools import product
from typing import Any

import pandas as pd
from upath import UPath

from isoshift.api.studies import plan_protocol, refuse_unpublished, run_protocol
from isoshift.compare.options import SweepOptions
from isoshift.counting.execution import count_layouts
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.plan import counting_seconds
from isoshift.cube.store import Cube
from isoshift.inputs.sample_sheet import SheetSource, read_sample_sheet
from isoshift.options import ComputeOptions
from isoshift.results.folder import ResultsFolder, write_folder
from isoshift.results.provenance import provenance
from isoshift.results.reading import Results
from isoshift.results.tables import conform
from isoshift.usage.classifiers import SCAN
from isoshift.usage.design import make_design
from isoshift.usage.options import DEFAULT, PUBLISHED, DesignOptions, ModelOptions
from isoshift.usage.plan import SCAN_SECONDS_A_WINDOW
from isoshift_cluster.client import connect
from isoshift_cluster.digests import digest
from isoshift_cluster.runs import owning
from isoshift_cluster.storage import Location, locate
from isoshift_schemas.comparison_tables import SWEEP
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.usage_tables import MODELS

log = logging.getLogger("isoshift")

MOST_LAYOUTS = 36
ACCURACY_LEVEL = 0.05


def sweep_layouts(
    samples: SheetSource, annotation: Location, out: Location, **given: Any
) -> pd.DataFrame:
    sweeping, design_options = SweepOptions.of(given), DesignOptions.of(given)
    counting, compute = CountOptions.of(given), ComputeOptions.of(given)
    sheet, folder = read_sample_sheet(samples), locate(out)
    design, tests = make_design(sheet, design_options), _tests(sweeping)
    if PUBLISHED in tests:
        refuse_unpublished(design, tests[PUBLISHED], f"or sweep with --models {SCAN}")
    ResultsFolder(folder, "sweep", (SWEEP.file_name,)).check()
    if len(sweeping.windows_per_region) * len(sweeping.flank) > MOST_LAYOUTS:
        raise IsoshiftError(f"over {MOST_LAYOUTS} layouts, the limit; sweep fewer settings")
    layouts: dict[Location, WindowOptions] = {
        folder / f"windows{windows}_flank{flank}" / "cube.zarr": WindowOptions(windows, flank)
        for windows, flank in product(sweeping.windows_per_region, sweeping.flank)
    }
    with owning(folder, "sweep"), ExitStack() as clusters:
        # The stages share one cluster, unless counting is too brief to need one.
        seconds = counting_seconds(sheet, locate(annotation))
        clusters.enter_context(connect(compute.cluster, compute.workers, seconds))
        cubes = count_layouts(sheet, annotation, layouts, counting, compute)
        seconds = SCAN_SECONDS_A_WINDOW * len(cubes[0].windows) * len(cubes)
        seconds = math.inf if PUBLISHED in tests else seconds
        clusters.enter_context(connect(compute.cluster, compute.workers, seconds))
        rows = []
        for cube, layout in zip(cubes, layouts.values(), strict=True):
            for protocol, testing in tests.items():
                results = cube.path.parent / protocol
                inputs = {str(cube.path): cube.identity, sheet.name: sheet.fingerprint}
                wanted = provenance("test", inputs, design_options, testing, compute)
                if not _is_done(results, wanted):
                    log.info("%s, %s protocol", cube.path.parent.name, protocol)
                    plan = plan_protocol(cube, design, testing, compute.seed)
                    run_protocol(plan, sheet, results, compute, design_options)
                rows += [asdict(layout) | row for row in _summaries(cube, results, testing)]
    table = pd.DataFrame(rows, columns=[column.name for column in SWEEP.columns])
    record = provenance(
        "sweep", cubes[0].provenance["inputs"], sweeping, design_options, counting, compute
    )
    write_folder(folder, record, {SWEEP: table}, {})
    return conform(table, SWEEP)


def _tests(options: SweepOptions) -> dict[str, ModelOptions]:
    models = {
        DEFAULT: tuple(name for name in options.models if name == SCAN),
        PUBLISHED: tuple(name for name in options.models if name != SCAN),
    }
    return {
        protocol: ModelOptions(
            models=own, protocol=protocol, permutations=options.permutations, fdr=options.fdr
        )
        for protocol, own in models.items()
        if own
    }


def _is_done(results: UPath, wanted: dict[str, Any]) -> bool:
    """Whether an interrupted sweep has finished this very test, on whatever cores."""

    def essence(record: dict[str, Any]) -> str:
        options = record["options"] | {"workers": None, "cluster": None}
        return digest(record["versions"], record["inputs"], options)

    try:
        return essence(Results(results, "test").record) == essence(wanted)
    except IsoshiftError:
        return False


def _summaries(cube: Cube, results: UPath, options: ModelOptions) -> list[dict[str, Any]]:
    windows, models = cube.windows["gene_id"].value_counts(), Results(results).table(MODELS)
    rows = []
    for name in options.models:
        own = models[models["model"] == name]
        row = {
            "model": name,
            "mean_windows": windows.mean(),
            "windows_95th_percentile": windows.quantile(0.95),
            "tested": len(own),
            "called": (own["q_value"] < options.fdr).sum(),
            "results": f"{results.parent.name}/{results.name}",
        }
        if name != SCAN:
            row |= {
                "significant_in_training": (own["training_p_value"] < ACCURACY_LEVEL).sum(),
                "significant_in_test": (own["accuracy_p_value"] < ACCURACY_LEVEL).sum(),
                "training_accuracy": own["training_accuracy"].mean(),
                "test_accuracy": own["accuracy"].mean(),
                "gap": (own["training_accuracy"] - own["accuracy"]).mean(),
            }
        rows.append(row)
    return rows
