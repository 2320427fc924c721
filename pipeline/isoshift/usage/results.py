"""Testing a cube, from a sample sheet to tables in a folder."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.options import ComputeOptions, Options
from isoshift.results.folder import REPORT_FILE, ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform, write_table
from isoshift.usage.artefacts import MIN_GENES, tracking_groups
from isoshift.usage.engine import Findings, find
from isoshift.usage.events.describing import EVENT_FILES, describe_calls
from isoshift.usage.importance import importance_tables
from isoshift.usage.options import PUBLISHED
from isoshift.usage.plan import UsagePlan
from isoshift.usage.tables import make_tables
from isoshift_cluster.steps import Steps
from isoshift_schemas.comparison_tables import IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS
from isoshift_schemas.cube import Kind
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import (
    GENES,
    MODELS,
    NULLS,
    SAMPLES,
    WINDOWS,
    Status,
)

log = logging.getLogger("isoshift")

TABLES = (GENES, MODELS, WINDOWS, SAMPLES, NULLS, IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS)
FILES = (*(table.file_name for table in TABLES), *EVENT_FILES, REPORT_FILE)
LIKELY_CAUSES = {
    Status.LOW_COUNTS: "too few reads fall in genes; check the annotation and the strandedness, "
    "or that the table holds raw counts",
    Status.ONE_GROUP: "only one group has reads; check the other's files and strandedness",
    Status.MASKED: "genes lie on each other's exons; check that gene ids name genes and not "
    "transcripts",
    Status.ONE_WINDOW: "genes have one feature each; check that gene ids name genes and not "
    "exons or transcripts",
    Status.CONFOUNDED: "blocks or covariates fix the group; adjust for fewer",
}


def usage_folder(path: UPath) -> ResultsFolder:
    return ResultsFolder(path, "test", FILES)


def run_test(
    plan: UsagePlan,
    sheet: SampleSheet,
    out: UPath,
    compute: ComputeOptions,
    recorded: Sequence[Options],
    tabulate: Callable[[UsagePlan, Findings, Steps], dict[Table, pd.DataFrame]] | None = None,
) -> pd.DataFrame:
    """Write the results and return the gene table. Another protocol may `tabulate` its own."""
    folder, options = usage_folder(out), (*recorded, plan.options, compute)
    with folder.working(compute, plan.seconds, plan.key) as steps:
        findings = find(plan, steps)
        tables = tabulate(plan, findings, steps) if tabulate else make_tables(plan, findings)
        exons = plan.cube.exons
        tables |= importance_tables(tables[WINDOWS], tables[GENES], plan.options.fdr, exons)
        summary = _summary(plan, findings, tables[GENES])
        if summary["statuses"].keys() <= LIKELY_CAUSES.keys():
            steps.workspace.discard()
            raise _nothing_tested(plan, summary["statuses"])
        if not plan.cube.is_unchanged():
            steps.workspace.discard()
            raise IsoshiftError(f"{plan.cube.path}: another run changed it; run this again")
        inputs = {str(plan.cube.path): plan.cube.identity, sheet.name: sheet.fingerprint}
        with folder.writing(provenance("test", inputs, *options) | {"summary": summary}):
            describe_calls(plan, findings, tables, steps, out)
            for table in reversed(TABLES):  # Whoever sees the genes can trust the rest.
                write_table(tables[table], table, out)
    _log_summary(plan, summary)
    return conform(tables[GENES], GENES)


def _nothing_tested(plan: UsagePlan, statuses: dict[Status, int]) -> IsoshiftError:
    # Most genes of any study have low counts, so another reason says more.
    reason = max(statuses, key=lambda status: (status != Status.LOW_COUNTS, statuses[status]))
    if np.diff(plan.genes.bounds).max() == 1:
        reason = Status.ONE_WINDOW
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    return IsoshiftError(
        f"{plan.cube.path}: no gene can be tested ({counts}), most likely because "
        f"{LIKELY_CAUSES[reason]}"
    )


def _summary(plan: UsagePlan, findings: Findings, genes: pd.DataFrame) -> dict[str, Any]:
    design, published = plan.design, plan.options.protocol == PUBLISHED
    return {
        "groups": dict(zip(design.group_names, design.group_sizes.tolist(), strict=True)),
        "models": list(plan.options.models if published else plan.models),
        "test": PUBLISHED if published else plan.test,
        "statuses": genes["status"].value_counts().to_dict(),
        "called": int((genes["q_value"] < plan.options.fdr).sum()),
        "artefacts_removed": bool(findings.libraries.artefacts.any()) and not published,
        "artefacts_tracking_groups": tracking_groups(findings.libraries, design),
    }


def _log_summary(plan: UsagePlan, summary: dict[str, Any]) -> None:
    removed = summary["artefacts_removed"]
    for name in summary["artefacts_tracking_groups"]:
        remedy = "it was kept out of the calls" if removed else "it may cause calls"
        log.warning("%s differs between the groups; %s (see sample_qc.tsv)", name, remedy)
    has_windows = (plan.genes.features["kind"] == Kind.EXON).any()
    wanted = plan.options.remove_artefacts and plan.options.protocol != PUBLISHED
    if wanted and has_windows and not removed:
        log.warning("library artefacts were not removed: that takes %d expressed genes", MIN_GENES)
    statuses = dict(summary["statuses"])
    tested = statuses.pop(Status.TESTED, 0)
    others = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    log.info(
        "%s of %s tested genes differ in isoform usage at q < %g%s",
        f"{summary['called']:,}",
        f"{tested:,}",
        plan.options.fdr,
        f" (not tested: {others})" if others else "",
    )
