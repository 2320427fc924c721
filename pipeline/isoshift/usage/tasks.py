"""What a worker does with a block of genes."""

from dataclasses import dataclass, replace

import numpy as np

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.features import Counts, GeneBlock
from isoshift.splicing.reading import Source
from isoshift.usage.classifying import classify_genes
from isoshift.usage.crosstalk import Surroundings
from isoshift.usage.eligibility import STATUSES
from isoshift.usage.events.rows import event_rows
from isoshift.usage.model import Genes, Model, Scan
from isoshift.usage.options import ModelOptions
from isoshift.usage.survey import read_own
from isoshift_cluster.workspace import Part, Workspace
from isoshift_schemas.usage_tables import Status


@dataclass(frozen=True)
class Task:
    block: GeneBlock
    chosen: np.ndarray
    """The genes to test."""
    annotation: Annotation
    surroundings: Surroundings


@dataclass(frozen=True)
class Job:
    source: Source
    model: Model
    options: ModelOptions
    classifiers: tuple[str, ...]
    strata: np.ndarray
    orders: np.ndarray
    """(permutation, sample): whose label each sample takes."""
    seed: int
    workspace: Workspace
    key: str

    def psi_key(self, block: GeneBlock) -> str:
        return f"psi-{self.key}-{block.first_gene}+{len(block.genes)}"


def evaluate_block(task: Task, job: Job) -> Part:
    """Arrays with a row for each gene, feature or event, as their names begin."""
    counts, model = (
        read_own(task.block, task.annotation, job.source).of_genes(task.chosen),
        job.model,
    )
    scaled = replace(counts, reads=counts.reads / model.duplication)
    scan = Scan(Genes.of(scaled, task.annotation, model.geometry), model, task.surroundings)
    p_values = np.column_stack([scan.p_values(), *map(scan.p_values, job.orders)])
    gene_ids = np.array(task.block.gene_ids)[task.chosen].tolist()
    found = classify_genes(
        counts,
        scan,
        gene_ids,
        p_values,
        job.classifiers,
        job.options.screen,
        job.strata,
        job.orders,
        job.seed,
    )
    events, samples = event_rows(scan, counts, job.options.fdr)
    # Each sample's PSI is too much for the client to hold, so it goes apart.
    job.workspace.save(job.psi_key(task.block), samples)
    genes = {
        "number": counts.genes["number"],
        "status": _statuses(scan, p_values[:, 0]),
        "scan_p": p_values,
        "odds": np.bincount(scan.gene, scan.odds, len(counts.genes)),
        "uneven": found.is_uneven,
        "auc": found.auc,
    }
    tables = {
        "gene": genes,
        "feature": _feature_rows(scan, counts, found.importance),
        "event": events,
    }
    return {
        f"{table}.{name}": values for table, own in tables.items() for name, values in own.items()
    }


def _statuses(scan: Scan, p_values: np.ndarray) -> np.ndarray:
    def has(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(scan.gene, chosen & scan.takes_part, len(p_values)) > 0

    reasons = {
        Status.TESTED: np.isfinite(p_values),
        Status.NO_REPLICATES: has(np.isfinite(scan.estimates.statistic)),
        Status.CONFOUNDED: has(scan.takes_part),
    }
    codes = [STATUSES.index(status) for status in reasons]
    return np.select(list(reasons.values()), codes, STATUSES.index(Status.ONE_WINDOW))


def _feature_rows(scan: Scan, counts: Counts, by_classifiers: np.ndarray) -> dict[str, np.ndarray]:
    """Of the windows and junctions, from the entry that sets each against its gene."""
    design, size = scan.model.design, len(counts.features)
    singles = np.flatnonzero((scan.entries["feature"] >= 0) & np.isfinite(scan.estimates.statistic))
    feature = scan.entries["feature"][singles]
    usage, importance = np.full((size, len(design.group_names)), np.nan), np.full(size, np.nan)
    usage[feature], importance[feature] = (
        scan.estimates.group_psi[singles],
        -np.log10(scan.tests.p_value[singles]),
    )
    is_silent = counts.depth @ design.averaging < 1
    rows = {
        **{name: counts.features[name] for name in ("gene", "kind", "row", "start", "end")},
        "mean": counts.reads @ design.averaging,
        "usage": np.where(is_silent[counts.owner], np.nan, usage).astype(np.float32),
        "importance": np.column_stack([importance, by_classifiers]).astype(np.float32),
    }
    return {name: values[~counts.features["is_part"]] for name, values in rows.items()}
