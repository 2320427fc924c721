"""What a worker does with a block of genes under the published protocol."""

import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from isoshift.splicing.features import GeneBlock
from isoshift.splicing.reading import Source, read_windows
from isoshift.usage.plan import UsagePlan
from isoshift.usage.published.models import MODELS
from isoshift.usage.published.resampling import (
    MIN_GROUP,
    draw_folds,
    draw_training,
    near_zero_variance,
)
from isoshift.usage.published.tuning import evaluate
from isoshift_cluster.workspace import Part
from isoshift_schemas.usage_tables import Status

MIN_READS = 10


@dataclass(frozen=True)
class Job:
    source: Source
    labels: np.ndarray
    """True for the second group."""
    seed: int

    @classmethod
    def of(cls, plan: UsagePlan) -> "Job":
        return cls(plan.source, plan.design.group == 1, plan.seed)


@dataclass(frozen=True)
class Gene:
    number: int
    gene_id: str
    features: np.ndarray
    counts: np.ndarray
    """(window, sample)"""


def read_genes(block: GeneBlock, source: Source) -> Iterator[Gene]:
    counts = read_windows(block, source)
    for index, gene_id in enumerate(block.gene_ids):
        own = slice(*block.bounds[index : index + 2])
        yield Gene(block.first_gene + index, gene_id, block.features[own], counts[own])


@dataclass(frozen=True)
class Fits:
    block: GeneBlock
    model: str
    labelings: range
    """The real one is 0."""


@dataclass(frozen=True)
class Matrix:
    """A gene's proportions in the samples that express it."""

    values: np.ndarray
    labels: np.ndarray
    training: np.ndarray
    entropy: tuple[int, int]

    @classmethod
    def of(cls, gene: Gene, job: Job) -> "Matrix":
        # The cube's own proportions are single precision, which would merge distinct values.
        counts = gene.counts.T.astype(float)
        totals = counts.sum(axis=1, keepdims=True)
        enough = totals[:, 0] >= MIN_READS
        values = (
            counts[enough] / totals[enough] / (gene.features["end"] - gene.features["start"] + 1)
        )
        entropy = (job.seed, zlib.crc32(gene.gene_id.encode()))
        training = draw_training(job.labels[enough], np.random.default_rng([*entropy, 0]))
        return cls(values, job.labels[enough], training, entropy)

    @property
    def status(self) -> Status:
        small_groups = (np.bincount(self.labels, minlength=2) < MIN_GROUP).sum()
        if small_groups:
            return Status.ONE_GROUP if small_groups == 1 else Status.LOW_COUNTS
        for values in (self.values, self.values[self.training]):
            if (~near_zero_variance(values)).sum() < 2:
                return Status.ONE_WINDOW
        return Status.TESTED


def admit_block(block: GeneBlock, job: Job) -> Part:
    """Each gene's status and size, and each window's mean count in the two groups."""
    statuses, cells, means = [], [], []
    for gene in read_genes(block, job.source):
        matrix = Matrix.of(gene, job)
        statuses.append(str(matrix.status))
        cells.append(matrix.training.sum() * matrix.values.any(axis=0).sum())
        means.append([gene.counts[:, job.labels == label].mean(axis=1) for label in (False, True)])
    return {"status": np.array(statuses), "cells": np.array(cells), "mean": np.hstack(means).T}


def fit_block(task: Fits, job: Job) -> Part:
    """A row for each tested gene and labeling; `row` and `importance` have one a window."""
    model = MODELS[task.model]
    results: dict[str, list[Any]] = defaultdict(list)
    for gene in read_genes(task.block, job.source):
        matrix = Matrix.of(gene, job)
        for labeling in task.labelings if matrix.status == Status.TESTED else ():
            random = np.random.default_rng([*matrix.entropy, 1, labeling])
            labels, training = matrix.labels.copy(), matrix.training
            if labeling:
                labels[training] = random.permutation(labels[training])
            folds = draw_folds(labels[training], random)
            outcome = evaluate(model, matrix.values, labels, training, folds, random)
            tuning = ", ".join(
                f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
                for name, value in outcome.setting.items()
            )
            own = {"gene": gene.number, "labeling": labeling, "tuning": tuning}
            for name, value in (own | outcome.measures).items():
                results[name].append(value)
            if not labeling:
                results["row"].extend(gene.features["row"])
                results["importance"].extend(outcome.importance)
    return {name: np.array(values) for name, values in results.items()}
