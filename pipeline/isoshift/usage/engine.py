"""The passes of a test, each a set of resumable tasks: survey, pilot, genes, refinement."""

from dataclasses import dataclass, replace

import numpy as np

from isoshift.usage.artefacts import Libraries, judge_libraries
from isoshift.usage.crossfit import make_strata
from isoshift.usage.crosstalk import doubt_of_windows
from isoshift.usage.fdr import benjamini_hochberg
from isoshift.usage.genes import GeneBlock, part_of
from isoshift.usage.plan import UsagePlan
from isoshift.usage.scan.gene_scan import Scanner
from isoshift.usage.scan.permutation import USUAL_PERMUTATIONS
from isoshift.usage.scan.priors import learn_priors
from isoshift.usage.survey import SurveyJob, survey_block
from isoshift.usage.tasks import Job, evaluate_block, pilot_block, refine_gene
from isoshift_cluster.steps import Steps

Arrays = dict[str, np.ndarray]

MOST_GAUGED_GENES, GAUGED_CELLS = 3000, 2_000_000
PILOT_GENES_MODERATED, PILOT_GENES = 6000, 600
"""Expressed ones. The moderated test learns variances as well as weights."""
MOST_PERMUTATIONS = 2**20


@dataclass(frozen=True)
class Findings:
    libraries: Libraries
    library_sizes: np.ndarray
    arrays: Arrays
    """As `evaluate_block` gives them, for all genes."""


def by_name(blocks: list[GeneBlock]) -> dict[str, GeneBlock]:
    return {f"{block.first_gene}+{len(block.gene_ids)}": block for block in blocks}


def find(plan: UsagePlan, steps: Steps) -> Findings:
    design = plan.design
    gauged = min(MOST_GAUGED_GENES, GAUGED_CELLS / len(design.samples)) / len(plan.genes.gene_ids)
    survey_job = SurveyJob(plan.source, design, gauged)
    survey = steps.gather("surveying", survey_block, by_name(plan.survey_blocks()), survey_job)
    libraries = judge_libraries(survey.pop("readings"), plan.options.remove_artefacts)
    strandedness = plan.cube.samples.get("strandedness")
    stranded = strandedness is not None and strandedness.isin(["forward", "reverse"]).all()
    plan.genes.features["doubt"] = doubt_of_windows(
        plan.genes, plan.cube.windows, survey["mean_counts"], survey["group_depths"], stranded
    )

    scanner = Scanner(design, libraries, plan.seed)
    job = Job(plan.source, scanner, plan.options, plan.classifiers, make_strata(design, libraries))
    pilot_blocks = by_name(_pilot_blocks(plan, survey["group_depths"]))
    pilot = steps.gather("learning priors", pilot_block, pilot_blocks, job)
    if pilot:
        job = replace(
            job, scanner=replace(scanner, priors=learn_priors(pilot, design.has_few_labelings))
        )
    arrays = steps.gather("testing", evaluate_block, by_name(plan.test_blocks()), job)
    if not design.has_few_labelings:
        _refine(arrays["scan_p"][:, 0], plan, steps, job)
    return Findings(libraries, survey["library_sizes"].sum(axis=0), arrays)


def _pilot_blocks(plan: UsagePlan, group_depths: np.ndarray) -> list[GeneBlock]:
    """Evenly spaced blocks, and always the one with the most expressed gene."""
    blocks, depth = plan.survey_blocks(), group_depths.min(axis=1)
    wanted = PILOT_GENES_MODERATED if plan.design.has_few_labelings else PILOT_GENES
    step = max(1, round((depth >= 10).sum() / wanted))
    deepest = np.searchsorted([block.first_gene for block in blocks], depth.argmax(), "right") - 1
    return blocks[deepest % step :: step]


def _refine(p_values: np.ndarray, plan: UsagePlan, steps: Steps, job: Job) -> None:
    """Draw more permutations where few genes are called, and the cut-off is hence very low."""
    tested = np.isfinite(p_values)
    if not tested.any():
        return
    level = min(plan.options.fdr, 0.05) or 0.05
    called = (benjamini_hochberg(p_values[tested]) < level).sum()
    cut_off = level * max(1, called) / tested.sum()
    permutations = min(MOST_PERMUTATIONS, int(5 / cut_off))
    genes = np.flatnonzero(p_values < 4 / USUAL_PERMUTATIONS)
    if permutations > USUAL_PERMUTATIONS and len(genes):
        tasks = {str(g): (part_of(plan.genes, g, g + 1), permutations) for g in genes.tolist()}
        p_values[genes] = steps.gather("refining p-values", refine_gene, tasks, job)["p_value"]
