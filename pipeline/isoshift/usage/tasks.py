"""What a worker does with a block of genes."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from isoshift.lazy import load
from isoshift.usage.crossfit import classifier_values, cross_fit, deal_folds, is_uneven
from isoshift.usage.eligibility import testable
from isoshift.usage.genes import Gene, GeneBlock, Kind, Source, read_genes
from isoshift.usage.models import CLASSIFIERS
from isoshift.usage.options import ModelOptions
from isoshift.usage.scan.gene_scan import GeneScan, Scanner
from isoshift.usage.scan.permutation import permute_within
from isoshift_cluster.workspace import Part
from isoshift_schemas.usage_tables import Status

STATUSES = list(Status)


@dataclass(frozen=True)
class Job:
    source: Source
    scanner: Scanner
    options: ModelOptions
    classifiers: tuple[str, ...]
    strata: np.ndarray


def pilot_block(block: GeneBlock, job: Job) -> Part:
    """Every template's scores, from which the priors are learned."""
    pieces = defaultdict(list)
    for gene, status, _, scan in _scans(block, job):
        if scan is not None and status == Status.TESTED:
            scores = scan.scores
            names = ("classes", "between", "within", "df_between", "df_within")
            row = {name: getattr(scores, name) for name in names}
            for name, value in {**row, "gene": gene.number, "boost": scan.boost}.items():
                pieces[name].append(np.broadcast_to(value, scores.within.shape))
    return {name: np.concatenate(arrays) for name, arrays in pieces.items()}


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
    features: dict[str, list[np.ndarray]] = defaultdict(list)
    for index, (gene, status, kept, scan) in enumerate(_scans(block, job)):
        genes["status"][index] = STATUSES.index(status)
        genes["mean_counts"][index] = depth = gene.depth.mean()
        if scan is None:
            continue
        importance = np.full((len(gene.features), 1 + len(job.classifiers)), np.nan, np.float32)
        if status == Status.TESTED:
            genes["traits"][index] = np.log([scan.promise, depth, kept.sum()])
            importance[kept, 0] = scan.importance
            genes["uneven"][index] = bool(job.classifiers) and is_uneven(scan.residuals, design)
            importance[kept, 1:] = _test_gene(
                scan, job, genes["scan_p"][index], genes["auc"][index]
            )
        usage = np.full((len(gene.features), len(design.group_names)), np.nan, np.float32)
        usage[kept] = _usage(scan)
        clarity = np.full(len(gene.features), np.nan, np.float32)
        clarity[kept] = scan.importance if status == Status.TESTED else scan.residuals.clarity
        features["gene"].append(np.full(len(usage), gene.number, np.int32))
        for name in ("kind", "row", "start", "end"):
            features[name].append(gene.features[name])
        features["mean"].append(gene.counts @ design.averaging)
        features["usage"].append(usage)
        features["importance"].append(importance)
        features["clarity"].append(clarity)
    return genes | {name: np.concatenate(arrays) for name, arrays in features.items()}


def refine_gene(task: tuple[GeneBlock, int], job: Job) -> Part:
    """One gene's scan p-value again, from more permutations."""
    block, permutations = task
    [(_, _, _, scan)] = _scans(block, job)
    assert scan is not None
    return {"p_value": np.array([scan.p_value(permutations)])}


def _scans(
    block: GeneBlock, job: Job
) -> Iterator[tuple[Gene, Status, np.ndarray, GeneScan | None]]:
    for gene in read_genes(block, job.source):
        status, kept = testable(gene, job.scanner.design)
        scan = GeneScan(gene.only(kept), job.scanner) if status == Status.TESTED else None
        if scan is not None and not scan.has_contrast:
            status, scan = Status.CONFOUNDED, None
        if scan is not None and not scan.has_replicates:
            status = Status.NO_REPLICATES
        yield gene, status, kept, scan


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
                load(CLASSIFIERS[name]), values, labels, folds, job.strata, seed
            )
            if labeling == 0:
                importance[usable, model] = own
    return importance
