"""The steps of a test: survey all genes, learn the model from some, and apply it to each."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.coverage import pool_coverage
from isoshift.splicing.features import Counts, GeneBlock
from isoshift.splicing.geometry import Geometry, infer_read_length
from isoshift.usage.crossfit import make_strata, permutations
from isoshift.usage.crosstalk import Surroundings, library_background, survey_surroundings
from isoshift.usage.eligibility import STATUSES, TESTED
from isoshift.usage.model import learn_model
from isoshift.usage.plan import UsagePlan
from isoshift.usage.quality import Quality, judge_samples
from isoshift.usage.survey import SurveyJob, survey_block
from isoshift.usage.tasks import Job, Task, evaluate_block
from isoshift_cluster.steps import Steps
from isoshift_schemas.usage_tables import Status

Arrays: TypeAlias = dict[str, np.ndarray]

PILOT_FEATURES, PILOT_CELLS = 150_000, 4_000_000
"""About 1,200 human genes. With many samples, fewer genes teach as much."""


@dataclass(frozen=True)
class Findings:
    status: np.ndarray
    mean_counts: np.ndarray
    """Of every gene of the cube."""
    genes: Arrays
    features: Arrays
    events: Arrays
    """As `evaluate_block` gives them, for the genes that it was given."""
    psi_keys: list[str]
    quality: Quality
    read_length: float


class NothingToTestError(Exception):
    """It holds the genes' statuses."""


def by_name(blocks: list[GeneBlock]) -> dict[str, GeneBlock]:
    return {f"{block.first_gene}+{len(block.gene_ids)}": block for block in blocks}


def find(plan: UsagePlan, steps: Steps) -> Findings:
    design, options, annotation = plan.design, plan.options, Annotation.of(plan.cube, plan.genes)
    share = min(PILOT_FEATURES, PILOT_CELLS / len(design.samples)) / len(plan.genes.features)
    survey_job = SurveyJob(plan.source, design, Geometry.of(plan.samples), share)
    blocks = {
        name: (own, annotation.within(own)) for name, own in by_name(plan.survey_blocks()).items()
    }
    survey = steps.gather("surveying", survey_block, blocks, survey_job)
    status = np.where(plan.chosen, survey["status"], STATUSES.index(Status.NOT_CHOSEN))
    status[plan.mixed & (status == TESTED)] = STATUSES.index(Status.MIXED)
    if not (status == TESTED).any():
        raise NothingToTestError(status)

    counts = Counts(*(survey.pop(f"pilot_{name}") for name in ("genes", "features", "reads")))
    geometry = Geometry.of(plan.samples, infer_read_length(counts))
    surroundings = _surroundings(
        plan, survey, library_background(counts, pool_coverage(counts, geometry))
    )
    pilot = learn_model(
        counts,
        annotation,
        geometry,
        design,
        surroundings,
        options.remove_artefacts,
        options.min_change,
    )
    quality = judge_samples(pilot, plan.samples, survey["library_sizes"].sum(axis=0))

    strata = make_strata(design, quality.properties.dropna(axis=1).to_numpy())
    orders = permutations(strata, options.permutations if plan.classifiers else 1, plan.seed)
    job = Job(
        plan.source,
        pilot.scan.model,
        options,
        plan.classifiers,
        strata,
        orders,
        plan.seed,
        steps.workspace,
        steps.key,
    )
    tasks = {
        name: Task(block, chosen, annotation.within(block), surroundings.within(block))
        for name, block in by_name(plan.test_blocks()).items()
        if (chosen := status[block.genes["number"]] == TESTED).any()
    }
    arrays = steps.gather("testing", evaluate_block, tasks, job)
    genes, features, events = (
        {name.partition(".")[2]: own for name, own in arrays.items() if name.startswith(table)}
        for table in ("gene.", "feature.", "event.")
    )
    status[genes["number"]] = genes["status"]
    keys = [job.psi_key(task.block) for task in tasks.values()]
    return Findings(
        status,
        survey["mean_counts"],
        genes,
        features,
        events,
        keys,
        quality,
        float(geometry.read_length.mean()),
    )


def _surroundings(plan: UsagePlan, survey: Arrays, background: float) -> Surroundings:
    strandedness = plan.samples.get("strandedness")
    stranded = strandedness is not None and strandedness.isin(["forward", "reverse"]).all()
    contigs = pd.factorize(plan.cube.windows["chrom"].iloc[plan.genes.bounds[:-1]])[0]
    columns = survey["level"], survey["expression"], survey["status"] == TESTED
    return survey_surroundings(plan.genes, contigs, *columns, background, stranded)
