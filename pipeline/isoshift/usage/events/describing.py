"""After a test: write the tracks, and keep what the pictures need."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.layout import positions_in
from isoshift.cube.sources import Sources
from isoshift.inputs.cells import parse_numbers
from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.options import Options
from isoshift.results.tables import conform, write_json, write_table
from isoshift.usage.design import TRAIT
from isoshift.usage.events.tasks import NOTE, Job, Task, describe_block
from isoshift.usage.events.tracks import write_tracks
from isoshift.usage.formula import read_terms
from isoshift.usage.options import DesignOptions
from isoshift.usage.plan import UsagePlan
from isoshift_cluster.steps import Steps
from isoshift_schemas.counting_tables import READ_FATES
from isoshift_schemas.event_tables import (
    EVENTS,
    FORMAT_VERSION,
    PLOT_EXONS,
    PLOT_FOLDER,
    PLOT_GENES,
    PLOT_INDEX,
    PLOT_SAMPLES,
    PLOT_TRANSCRIPTS,
    TRACKS_FOLDER,
)
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, WINDOWS

CELLS_A_TASK, MOST_WINDOWS_A_TASK = 8_000_000, 40_000
GENES_IN_PCA = 200
PLOT_TABLES = (PLOT_EXONS, PLOT_GENES, PLOT_SAMPLES, PLOT_TRANSCRIPTS)
PLOT_FILES = (PLOT_INDEX, *(table.file_name for table in PLOT_TABLES))
ANNOTATION = re.compile(r"(?i)[^/]*\.(gtf|gff3?)(\.\w+)?$")
ARCHIVE = re.compile(r"profiles-[0-9a-f]+-\d+\.zip")


def describe_calls(
    plan: UsagePlan,
    sheet: SampleSheet,
    recorded: Sequence[Options],
    read_length: float,
    tables: dict[Table, pd.DataFrame],
    steps: Steps,
    out: UPath,
) -> None:
    gene_ids, design = pd.Series(plan.genes.gene_ids, dtype=str), plan.design
    genes = tables[GENES].set_axis(positions_in(gene_ids, tables[GENES]["gene_id"]))
    notes = _notes(plan, genes.sort_index())
    exons = plan.cube.exons
    if exons is None:
        exons = conform(pd.DataFrame(columns=[c.name for c in PLOT_EXONS.columns]), PLOT_EXONS)
    exon_genes = positions_in(gene_ids, exons["gene_id"])
    tasks = _tasks(plan, notes, steps.key, out)
    arrays = steps.gather("drawing", describe_block, tasks, Job(plan.source, design, read_length))

    windows, events = tables[WINDOWS], conform(tables[EVENTS], EVENTS)
    called = windows[windows["gene_id"].isin(events["gene_id"])]
    write_tracks(events, called, design.group_names, out / TRACKS_FOLDER)

    drawn = (exon_genes >= 0) & (notes["top"][exon_genes] >= 0)
    write_table(exons[drawn].filter([c.name for c in PLOT_EXONS.columns]), PLOT_EXONS, out)
    write_table(_transcripts(plan, exons), PLOT_TRANSCRIPTS, out)
    write_table(_places(list(tasks.values())), PLOT_GENES, out)
    components, explained = _pca(arrays.get("shares", np.zeros((0, len(design.samples)))))
    columns, trait = _design_columns(plan, sheet, recorded)
    write_table(_samples(plan, components).join(columns), PLOT_SAMPLES, out)
    index = {
        "format_version": FORMAT_VERSION,
        "groups": design.group_names,
        "pca_genes": int(notes["in_pca"].sum()),
        "explained": explained,
        "trait": trait,
        "read_length": read_length,
        **_counting(plan),
    }
    write_json(index, out / PLOT_INDEX)
    current = {task.archive.name for task in tasks.values()}
    for path in (out / PLOT_FOLDER).glob("*.zip"):
        if ARCHIVE.fullmatch(path.name) and path.name not in current:
            path.unlink()


def _counting(plan: UsagePlan) -> dict[str, Any]:
    """How the counts were made: for the methods paragraph, and to find the alignments again."""
    record, sources = plan.cube.provenance, Sources.load(plan.cube.path).samples
    names = (ANNOTATION.search(path) for path in record.get("inputs", ()))
    return {
        "has_junctions": plan.cube.has_junctions,
        "rows_are": plan.cube.rows_are,
        "made_by": record.get("command"),
        "counting": record.get("options", {}),
        "annotation": next((name[0] for name in names if name), None),
        "alignments": [
            [(file.path, file.size) for file in sources.get(sample, ())]
            for sample in plan.samples["sample"]
        ],
    }


def _design_columns(
    plan: UsagePlan, sheet: SampleSheet, recorded: Sequence[Options]
) -> tuple[pd.DataFrame, str | None]:
    """The samples' part in the design, and the column of the trait if one is tested.

    The sheet's other columns stay out, since a report is passed around.
    """
    design = plan.design
    options = next((own for own in recorded if isinstance(own, DesignOptions)), DesignOptions())
    tested, others = read_terms(sheet, options)
    names = dict.fromkeys(variable.column for term in (tested, *others) for variable in term)
    cells = sheet.samples.set_index("sample", drop=False).loc[design.samples, list(names)]
    columns = cells.reset_index(drop=True).add_prefix("sheet_")
    if design.block.any():
        columns["block"] = design.block
    if trait := tested[0].column if design.kind == TRAIT else None:
        columns["trait"] = parse_numbers(cells[trait])[0]
    return columns, trait


def _transcripts(plan: UsagePlan, exons: pd.DataFrame) -> pd.DataFrame:
    if plan.cube.rows_are == "transcripts":
        exons = plan.cube.windows.rename(columns={"feature_id": "transcript_id"})
    return exons[["gene_id", "transcript_id"]].drop_duplicates()


def _notes(plan: UsagePlan, genes: pd.DataFrame) -> np.ndarray:
    windows, bounds = plan.cube.windows, plan.genes.bounds
    label, labels = pd.factorize(windows["feature_id"])
    wanted = pd.Index(np.asarray(labels)).get_indexer(genes["top_window"])
    rows = np.flatnonzero(label == np.repeat(wanted, np.diff(bounds)))
    owner = bounds.searchsorted(rows, side="right") - 1
    notes = np.zeros(len(genes), NOTE)
    notes["top"] = -1
    notes["top"][owner] = rows - bounds[owner]
    drawn = np.flatnonzero(notes["top"] >= 0)
    deepest = np.argsort(-genes["mean_counts"].to_numpy(float)[drawn], kind="stable")
    notes["in_pca"][drawn[deepest[:GENES_IN_PCA]]] = True
    return notes


def _tasks(plan: UsagePlan, notes: np.ndarray, key: str, out: UPath) -> dict[str, Task]:
    width = min(MOST_WINDOWS_A_TASK, CELLS_A_TASK // len(plan.cube.samples))
    tasks = {}
    for block in plan.genes.split(width):
        first, last = block.first_gene, block.first_gene + len(block.gene_ids)
        if (notes["top"][first:last] >= 0).any():
            archive = out / PLOT_FOLDER / f"profiles-{key}-{first}.zip"
            tasks[str(first)] = Task(block, notes[first:last], archive)
    return tasks


def _places(tasks: list[Task]) -> pd.DataFrame:
    rows = [
        (task.block.gene_ids[index], name, place)
        for task in tasks
        for name in [task.archive.name]
        for place, index in enumerate(np.flatnonzero(task.notes["top"] >= 0).tolist())
    ]
    return pd.DataFrame(rows, columns=[column.name for column in PLOT_GENES.columns])


def _pca(shares: np.ndarray) -> tuple[np.ndarray, list[float]]:
    """(component, sample) scores of the first two components, and their shares of variance."""
    scores = np.zeros((2, shares.shape[1]))
    if not shares.any():
        return scores, [0.0, 0.0]
    wide = shares.shape[0] < shares.shape[1]
    values, vectors = np.linalg.eigh(shares @ shares.T if wide else shares.T @ shares)
    for index, vector in enumerate(vectors.T[:-3:-1]):
        score = vector @ shares if wide else vector * np.sqrt(max(0, values[-1 - index]))
        scores[index] = score * np.sign(score[np.abs(score).argmax()])
    return scores, (np.square(scores).sum(axis=1) / values.sum()).tolist()


def _samples(plan: UsagePlan, components: np.ndarray) -> pd.DataFrame:
    return plan.samples.filter([column.name for column in READ_FATES.columns]).assign(
        group=np.array(plan.design.group_names, object)[plan.design.group],
        pc1=components[0],
        pc2=components[1],
    )
