"""Testing a cube, from a sample sheet to tables in a folder."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from upath import UPath

from isoshift.inputs.sample_sheet import SampleSheet
from isoshift.options import ComputeOptions, Options
from isoshift.results.folder import REPORT_FILE, ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform, write_json, write_table
from isoshift.usage.cautions import warnings_about
from isoshift.usage.eligibility import STATUSES
from isoshift.usage.engine import Findings, NothingToTestError, find
from isoshift.usage.events import sample_psi
from isoshift.usage.events.consequences import with_consequences
from isoshift.usage.events.describing import PLOT_FILES, describe_calls
from isoshift.usage.events.table import all_events, catalogue_table, event_table
from isoshift.usage.importance import importance_tables
from isoshift.usage.multiqc import multiqc_section
from isoshift.usage.options import PUBLISHED
from isoshift.usage.plan import UsagePlan
from isoshift.usage.quality import quality_tables
from isoshift.usage.tables import TEST, make_tables, with_headlines
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import commit
from isoshift_schemas.comparison_tables import IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.event_tables import CATALOGUE, EVENTS, FORMS_FILE, MULTIQC_FILE
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import (
    GENES,
    MODELS,
    NULLS,
    SAMPLES,
    SHARED_CHANGES,
    WINDOWS,
    Status,
)

log = logging.getLogger("isoshift")

TABLES = (
    GENES,
    EVENTS,
    CATALOGUE,
    MODELS,
    WINDOWS,
    SAMPLES,
    SHARED_CHANGES,
    NULLS,
    IMPORTANCE_BY_POSITION,
    IMPORTANCE_TESTS,
)
FILES = (
    *(table.file_name for table in (*TABLES, *sample_psi.TABLES)),
    *PLOT_FILES,
    MULTIQC_FILE,
    REPORT_FILE,
)
LIKELY_CAUSES = {
    Status.LOW_COUNTS: "too few reads fall in genes; check the annotation and the strandedness, "
    "or that the table holds raw counts",
    Status.ONE_GROUP: "only one group has reads; check the other's files and strandedness",
    Status.MASKED: "genes lie on each other's exons; check that gene ids name genes and not "
    "transcripts",
    Status.ONE_WINDOW: "genes have one feature each; check that gene ids name genes and not "
    "exons or transcripts",
    Status.CONFOUNDED: "blocks or covariates fix the group; adjust for fewer",
    Status.MIXED: "each holds a second gene's reads; `isoshift test` tests the cube regardless",
}


def usage_folder(path: UPath, has_reference: bool = False) -> ResultsFolder:
    return ResultsFolder(path, "test", (*FILES, FORMS_FILE) if has_reference else FILES)


def run_test(
    plan: UsagePlan,
    sheet: SampleSheet,
    out: UPath,
    compute: ComputeOptions,
    recorded: Sequence[Options],
    tabulate: Callable[[UsagePlan, Findings, Steps], dict[Table, pd.DataFrame]] | None = None,
) -> pd.DataFrame:
    """Write the results and return the gene table. Another protocol may `tabulate` its own."""
    folder = usage_folder(out, plan.reference is not None)
    options = (*recorded, plan.options, compute)
    with folder.working(compute, plan.seconds, plan.key) as steps:
        try:
            findings = find(plan, steps)
            tables = tabulate(plan, findings, steps) if tabulate else make_tables(plan, findings)
            if not tables[GENES]["status"].isin([Status.TESTED, Status.NO_REPLICATES]).any():
                raise NothingToTestError(tables[GENES]["status"].map(STATUSES.index))
        except NothingToTestError as error:
            steps.workspace.discard()
            raise _nothing_tested(plan, *error.args) from None
        fdr = plan.options.fdr
        findings.features.clear()  # The tables hold it now, and a cohort's is large.
        events = all_events(plan, findings.events, tables[GENES]["q_value"].to_numpy(float))
        events, records = with_consequences(plan, events, findings.events, steps)
        findings.events.clear()
        genes = tables[GENES] = with_headlines(plan, tables[GENES], events)
        tables |= {
            CATALOGUE: catalogue_table(events),
            EVENTS: event_table(events, genes.index, fdr),
        }
        pa.default_memory_pool().release_unused()
        tables |= quality_tables(findings.quality, plan.design)
        tables |= importance_tables(tables[WINDOWS], genes, fdr, plan.cube.exons)
        summary = _summary(plan, findings, genes)
        if not plan.cube.is_unchanged():
            steps.workspace.discard()
            raise IsoshiftError(f"{plan.cube.path}: another run changed it; run this again")
        inputs = {str(plan.cube.path): plan.cube.identity, sheet.name: sheet.fingerprint}
        inputs |= fingerprints(plan.reference.path) if plan.reference else {}
        with folder.writing(provenance("test", inputs, *options) | {"summary": summary}):
            describe_calls(plan, sheet, recorded, findings.read_length, tables, steps, out)
            sample_psi.write_sample_psi(
                events, plan.design.samples, findings.psi_keys, steps.workspace, out
            )
            if plan.reference is not None:
                listed = records.reindex(tables[EVENTS].index).dropna()
                commit(out / FORMS_FILE, "".join(listed).encode())
            write_json(multiqc_section(tables[SAMPLES], summary, fdr), out / MULTIQC_FILE)
            for table in reversed(TABLES):  # Whoever sees the genes can trust the rest.
                write_table(tables[table], table, out)
    _log_summary(plan, summary)
    return conform(tables[GENES], GENES)


def _nothing_tested(plan: UsagePlan, codes: np.ndarray) -> IsoshiftError:
    statuses = (
        pd.Series(np.array(STATUSES, str)[codes])
        .value_counts()
        .drop(Status.NOT_CHOSEN, errors="ignore")
        .to_dict()
    )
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
    design, quality, published = plan.design, findings.quality, plan.options.protocol == PUBLISHED
    return {
        "groups": dict(zip(design.group_names, design.group_sizes.tolist(), strict=True)),
        "models": list(plan.options.models if published else plan.models),
        "test": PUBLISHED if published else TEST,
        "design": design.formula,
        "term": design.term,
        "kind": design.kind,
        "statuses": genes["status"].value_counts().to_dict(),
        "called": int((genes["q_value"] < plan.options.fdr).sum()),
        "artefacts_removed": quality.is_learned and plan.options.remove_artefacts and not published,
        "artefacts_tracking_groups": quality.differences["property"].tolist(),
        "warnings": warnings_about(quality, design, not published, plan.options.remove_artefacts),
    }


def _log_summary(plan: UsagePlan, summary: dict[str, Any]) -> None:
    for line in summary["warnings"]:
        log.warning("%s", line)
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
