"""A first pass over the cube, for what each gene's test needs to know of the others."""

from dataclasses import dataclass

import numpy as np

from isoshift.splicing.annotation import Annotation
from isoshift.splicing.coverage import pool_coverage
from isoshift.splicing.features import Counts, GeneBlock
from isoshift.splicing.geometry import Geometry
from isoshift.splicing.neighbours import without_foreign_junctions
from isoshift.splicing.reading import Source, read_block
from isoshift.usage.design import Design
from isoshift.usage.eligibility import TESTED, statuses, window_depth
from isoshift.usage.regression import least_squares
from isoshift_cluster.workspace import Part

GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class SurveyJob:
    source: Source
    design: Design
    geometry: Geometry
    pilot_share: float
    """How many features a block gives to the pilot, for each of its windows."""


def read_own(block: GeneBlock, annotation: Annotation, source: Source) -> Counts:
    return without_foreign_junctions(read_block(block, source), annotation.exons)


def survey_block(task: tuple[GeneBlock, Annotation], job: SurveyJob) -> Part:
    counts, design = read_own(*task, job.source), job.design
    status, depth = statuses(counts, design), window_depth(counts)
    fit = least_squares(np.log(counts.depth + 0.5), np.ones_like(counts.depth), design)
    sizes = np.diff(counts.bounds) * (status == TESTED)
    # Evenly spaced genes. The fraction varies by block, so that tiny shares add up rightly.
    share = min(1, job.pilot_share * len(task[0].features) / max(1, sizes.sum()))
    drawn = np.cumsum(np.append(task[0].first_gene * GOLDEN % 1, share * (sizes > 0))) // 1
    pilot = counts.of_genes(np.diff(drawn) > 0)
    return {
        "status": status,
        "mean_counts": depth.mean(axis=1),
        "level": pool_coverage(counts, job.geometry).level,
        "expression": fit.coefficients @ design.contrasts.T,
        "library_sizes": depth.sum(axis=0, dtype=float)[None],
        **{f"pilot_{name}": values for name, values in vars(pilot).items()},
    }
