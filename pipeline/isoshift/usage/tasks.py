"""What a worker does with a block of genes."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from isoshift.usage.classifiers import fit_function
from isoshift.usage.crossfit import classifier_values, cross_fit, deal_folds, is_uneven
from isoshift.usage.design import Design
from isoshift.usage.eligibility import testable
from isoshift.usage.genes import Gene, GeneBlock
from isoshift.usage.options import ModelOptions
from isoshift.usage.reading import Source, read_genes
from isoshift.usage.scan.gene_scan import GeneScan, Scanner
from isoshift.usage.scan.permutation import permute_within
from isoshift_cluster.workspace import Part
from isoshift_schemas.cube import Kind
from isoshift_schemas.usage_tables import Status

STATUSES = list(Status)
TESTED = Status.TESTED


@dataclass(frozen=True)
class Job:
    source: Source
    scanner: Scanner
    options: ModelOptions
    classifiers: tuple[str, ...]
    strata: np.ndarray


def pilot_block(block: GeneBlock, job: Job) -> Part:
    """Every template's scores, from which the priors are learned."""
    genes = (gene.only(kept) for gene, status, kept in _judged(block, job) if status == TESTED)
    rows = [
        (scan.gene.number, scan.boost, replace(scan.scores, values=np.empty(0)))
        for scan in job.scanner.scan(genes)
        if scan.status == TESTED
    ]
    if not rows:
        return {}
    numbers, boosts, scores = zip(*rows, strict=True)
    sizes = [len(boost) for boost in boosts]
    part = {"gene": np.repeat(numbers, sizes), "boost": np.concatenate(boosts)}
    for name in ("classes", "between", "within"):
        part[name] = np.concatenate([getattr(own, name) for own in scores])
    for name in ("df_between", "df_within"):
        part[name] = np.repeat([getattr(own, name) for own in scores], sizes)
    return part


def evaluate_block(block: GeneBlock, job: Job) -> Part:
    """Arrays with a row a gene, and others with a row for each feature of those with an effect."""
    design, size = job.scanner.design, len(block.gene_ids)
    labelings = 1 + job.options.permutations if job.classifiers else 2
    genes = {
        "status": np.zeros(size, np.int8),
        "traits": np.full((size, 3), np.nan),
        "mean_counts": np.zeros(size),
        "scan_p": np.full((size, labelings), np.nan),
        "uneven": np.zeros(size, bool),
        "auc": np.full((size, len(job.classifiers), labelings), np.nan),
    }
    judged = list(_judged(block, job))
    genes["status"][:] = [STATUSES.index(status) for _, status, _ in judged]
    genes["mean_counts"][:] = np.mean([gene.depth for gene, _, _ in judged], axis=1)
    features = {}
    testable_genes = (gene.only(kept) for gene, status, kept in judged if status == TESTED)
    for scan in job.scanner.scan(testable_genes):
        index = scan.gene.number - block.first_gene
        gene, _, kept = judged[index]
        genes["status"][index] = STATUSES.index(scan.status)
        if scan.status == Status.CONFOUNDED:
            continue
        own = features[index] = _feature_rows(gene, design, len(job.classifiers))
        own["usage"][kept] = _usage(scan)
        if scan.status != TESTED:
            own["clarity"][kept] = scan.residuals.clarity
            continue
        genes["traits"][index] = scan.promise, genes["mean_counts"][index], len(scan.gene.features)
        genes["uneven"][index] = bool(job.classifiers) and is_uneven(scan.residuals, design)
        own["importance"][kept, 0] = own["clarity"][kept] = scan.importance
        own["importance"][kept, 1:] = _test_gene(
            scan, job, genes["scan_p"][index], genes["auc"][index]
        )
    genes["traits"] = np.log(genes["traits"])
    rows = [features[index] for index in sorted(features)]
    names = rows[0] if rows else ()
    return genes | {name: np.concatenate([own[name] for own in rows]) for name in names}


def refine_gene(task: tuple[GeneBlock, int], job: Job) -> Part:
    """One gene's scan p-value again, from more permutations."""
    block, permutations = task
    [(gene, _, kept)] = _judged(block, job)
    [scan] = job.scanner.scan([gene.only(kept)])
    return {"p_value": np.array([scan.p_value(permutations)])}


def _judged(block: GeneBlock, job: Job) -> Iterator[tuple[Gene, Status, np.ndarray]]:
    for gene in read_genes(block, job.source):
        yield gene, *testable(gene, job.scanner.design)


def _feature_rows(gene: Gene, design: Design, classifiers: int) -> dict[str, np.ndarray]:
    """What is known of the features, and room for what the test finds."""
    size = len(gene.features)
    return {
        "gene": np.full(size, gene.number, np.int32),
        **{name: gene.features[name] for name in ("kind", "row", "start", "end")},
        "mean": gene.counts @ design.averaging,
        "usage": np.full((size, len(design.group_names)), np.nan, np.float32),
        "importance": np.full((size, 1 + classifiers), np.nan, np.float32),
        "clarity": np.full(size, np.nan, np.float32),
    }


def _usage(scan: GeneScan) -> np.ndarray:
    features, design = scan.gene.features, scan.scanner.design
    reach = features["reach"]
    as_share = np.where(features["kind"] == Kind.FEATURE, reach / reach[scan.gene.mature].sum(), 1)
    silent = np.bincount(design.group, scan.gene.depth) < design.group_sizes
    return np.where(silent, np.nan, scan.residuals.usage * as_share[:, None])


def _test_gene(scan: GeneScan, job: Job, scan_p: np.ndarray, auc: np.ndarray) -> np.ndarray:
    """Fill in `scan_p` and `auc`, the real labeling first. Return the classifiers' importances."""
    design, gene = job.scanner.design, scan.gene
    importance = np.full((len(gene.features), len(job.classifiers)), np.nan)
    scan_p[0] = scan.p_value()
    if scan.moderated and not job.classifiers:
        return importance
    entropy = [job.scanner.seed, zlib.crc32(gene.gene_id.encode())]
    random = np.random.default_rng([*entropy, 0])
    permuted = permute_within(design.group, job.strata, len(scan_p) - 1, random)
    scan_p[1:] = scan.p_values_of(permuted)
    chosen = np.flatnonzero((scan_p < job.options.screen) | (job.options.screen == 1))
    if not job.classifiers or not len(chosen):
        return importance
    random = np.random.default_rng([*entropy, 1])
    values, usable = classifier_values(gene, design, job.scanner.libraries, random)
    for labeling in chosen if len(usable) else ():
        labels = permuted[labeling - 1] if labeling else design.group
        random = np.random.default_rng([*entropy, 2, int(labeling)])
        folds, seed = deal_folds(labels, design.block, random), int(random.integers(2**31))
        for model, name in enumerate(job.classifiers):
            auc[model, labeling], own = cross_fit(
                fit_function(name), values, labels, folds, job.strata, seed
            )
            if labeling == 0:
                importance[usable, model] = own
    return importance
