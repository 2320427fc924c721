"""Running a count: regions, then a tally for each file, then the cubes."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting import assembly
from isoshift.counting.masking import masked
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.counting.plan import (
    CountInputs,
    CountPlan,
    Layout,
    counting_seconds,
    plan_counting,
    request_of,
)
from isoshift.counting.read_fates import (
    FATES_HEADER,
    fates_path,
    gather_fates,
    log_fates,
    write_fates,
)
from isoshift.counting.reference import Reference
from isoshift.counting.regions import count_region
from isoshift.counting.tallies import TallyContext, tally_file
from isoshift.cube import junctions
from isoshift.cube.store import Cube, open_cube
from isoshift.cube.writer import (
    CubeWriter,
    check_destination,
    claim,
    coordinate_tasks,
    write_coordinate,
)
from isoshift.inputs.sample_sheet import SampleSheet, SheetSource, read_sample_sheet
from isoshift.options import ComputeOptions
from isoshift.results.provenance import provenance
from isoshift_cluster.client import connect
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.runs import owning
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import Location, locate, remove_tree
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


def count_layouts(
    samples: SheetSource | SampleSheet,
    annotation: Location,
    cubes: Mapping[Location, WindowOptions],
    options: CountOptions,
    compute: ComputeOptions,
    reference: Reference | None = None,
) -> list[Cube]:
    """Make a cube for each window layout, in one pass over the alignments.

    A `reference` that a later stage needs is checked before any read is counted.
    """
    inputs = CountInputs.gather(read_sample_sheet(samples), locate(annotation), options)
    wanted = {locate(cube): layout for cube, layout in cubes.items()}
    with ExitStack() as held:
        for cube in wanted:
            check_destination(cube)
            require_replaceable(fates_path(cube), FATES_HEADER)
            held.enter_context(owning(cube, "count"))
        return _count(inputs, wanted, compute, reference)


def stale_layouts(
    inputs: CountInputs, wanted: Mapping[UPath, WindowOptions]
) -> dict[UPath, WindowOptions]:
    requests = {cube: request_of(inputs.sources(cube, own)) for cube, own in wanted.items()}
    return {cube: own for cube, own in wanted.items() if not _is_current(cube, requests[cube])}


def _count(
    inputs: CountInputs,
    wanted: Mapping[UPath, WindowOptions],
    compute: ComputeOptions,
    reference: Reference | None,
) -> list[Cube]:
    if stale := stale_layouts(inputs, wanted):
        plan = plan_counting(inputs, stale)
        if reference is not None:
            reference.check(plan.exons, plan.lengths)
        seconds = counting_seconds(inputs.sheet, inputs.annotation)
        with connect(compute.cluster, compute.workers, seconds) as client:
            for layout in plan.layouts:
                claim(layout.cube)
            _tally_files(Steps(client, plan.layouts[0].work), plan)
            for layout in plan.layouts:
                _build_cube(Steps(client, layout.work), plan, layout, compute)
    finished = [open_cube(cube) for cube in wanted]
    for cube in finished:
        if cube.path not in stale:
            log.info("%s is already counted", cube.path)
            inputs.sources(cube.path, wanted[cube.path]).save(cube.path)  # Files may have moved.
        remove_tree(cube.path / "work")
        write_fates(cube.samples, cube.path)
    log_fates(finished[0].samples)
    return finished


def _is_current(path: UPath, request: str) -> bool:
    try:
        cube = open_cube(path)
        return cube.attributes["request"] == request and cube.is_whole()
    except IsoshiftError:
        return False


def _tally_files(steps: Steps, plan: CountPlan) -> None:
    pending = plan.pending_jobs()
    region_keys = {key: plan.region_keys(key) for key in pending}
    regions = {
        region_key: (pending[key], region)
        for key, own in region_keys.items()
        for region, region_key in enumerate(own)
    }
    context = TallyContext(
        plan.context,
        [layout.owners for layout in plan.layouts],
        [layout.strand_witnesses for layout in plan.layouts],
        steps.workspace,
    )
    failure = None
    try:
        steps.run("Counting regions", count_region, regions, plan.context)
    except IsoshiftError as error:
        failure = error
    saved = steps.workspace.finished()
    files = {key: (pending[key], own) for key, own in region_keys.items() if saved.issuperset(own)}
    files |= {key: (job, []) for key, job in plan.jobs.items() if key not in pending}
    replace(steps, workspace=plan.shelf).run("Counting files", tally_file, files, context)
    if failure is not None:
        raise failure


def _build_cube(steps: Steps, plan: CountPlan, layout: Layout, compute: ComputeOptions) -> None:
    inputs, windows, index = plan.inputs, layout.windows, layout.index
    sample_keys = layout.sources.tallies
    fates = gather_fates(layout.tallies, sample_keys, inputs.annotation)
    request = request_of(layout.sources)
    writer = CubeWriter(layout.cube, len(fates), len(windows), len(layout.parts.ends))
    steps = replace(steps, key=writer.begin(list(fates), request))
    layout.sources.save(layout.cube)

    context = assembly.AssemblyContext(
        writer,
        layout.tallies,
        list(sample_keys.values()),
        np.minimum.reduceat(windows["start"].to_numpy(), index.gene_windows[:-1]),
        index.gene_windows,
        index.private_starts,
        (windows["end"] - windows["start"] + 1).to_numpy(np.float32),
        layout.owners.of_own_gene.keys,
    )
    stripes = {str(stripe[0]): stripe for stripe in assembly.stripes(writer)}
    keys = steps.run("Writing the cube", assembly.assemble_stripe, stripes, context)
    names = ["start", "end", "annotated", "window"]
    rows = {key: pd.DataFrame(steps.workspace.load(key, names)) for key in keys}
    sizes = {key: len(own) for key, own in rows.items()}
    total = sum(sizes.values())
    chunk = min(total, writer.junction_chunk)
    junctions.GROUP.create_values(writer.path, writer.samples, total, chunk)
    tasks = assembly.junction_tasks(writer, sizes)
    steps.run("Writing junctions", assembly.assemble_junctions, tasks, writer, steps.workspace)

    stranded = (fates["strandedness"] != "unstranded").all()
    fingerprints = {inputs.sheet.name: inputs.sheet.fingerprint, **inputs.fingerprints}
    for files in layout.sources.samples.values():
        fingerprints |= {file.path: file.fingerprint for file in files}
    windows = windows.assign(masked=masked(*layout.foreign_exons, stranded))
    steps.run("Labelling the windows", write_coordinate, coordinate_tasks(windows), writer.path)
    writer.finish(
        windows,
        fates,
        plan.exons,
        pd.concat(rows.values(), ignore_index=True),
        layout.parts.rows.assign(masked=masked(*layout.parts.foreign_exons, stranded)),
        plan.contigs,
        rows_are="windows",
        identity=request,
        provenance=provenance("count", fingerprints, layout.options, inputs.options, compute),
        request=request,
    )
    _drop_unused_tallies(layout, {key for keys in sample_keys.values() for key in keys})


def _drop_unused_tallies(layout: Layout, keys: set[str]) -> None:
    for folder in list(layout.tallies.parent.iterdir()):
        if folder.name != layout.digest:
            remove_tree(folder)
    for path in list(layout.tallies.iterdir()):
        if path.stem not in keys:
            remove_tree(path)
