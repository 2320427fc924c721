"""From reads to genes to differential usage, with no genome."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import (
    CLASSIFYING,
    COMPARING_PAIRS,
    COUNTING,
    TESTING,
    Names,
    warming,
    with_options,
)
from isoshift.options import ComputeOptions, DryRunOptions
from isoshift.pairs.assembly_options import AssembleOptions
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.usage.options import DesignOptions, ModelOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from isoshift_cluster.storage import Location


@with_options(
    DesignOptions,
    ModelOptions,
    AssembleOptions,
    CompareOptions,
    CallOptions,
    ComputeOptions,
    DryRunOptions,
)
def denovo(
    samples: Location | DataFrame,
    out: Location,
    *,
    transcripts: Location | None = None,
    relative: Location | None = None,
    model: Location | None = None,
    group: str = DesignOptions.group,
    contrast: Names = DesignOptions.contrast,
    merge: Names = DesignOptions.merge,
    covariates: Names = DesignOptions.covariates,
    block: str | None = DesignOptions.block,
    design: str | None = DesignOptions.design,
    term: str | None = DesignOptions.term,
    models: Names = ModelOptions.models,
    protocol: str = ModelOptions.protocol,
    screen: float = ModelOptions.screen,
    permutations: int = ModelOptions.permutations,
    remove_artefacts: bool = ModelOptions.remove_artefacts,
    min_change: float = ModelOptions.min_change,
    genes: Location | Names = ModelOptions.genes,
    fdr: float = ModelOptions.fdr,
    assembler: str = AssembleOptions.assembler,
    min_orf: int = CompareOptions.min_orf,
    neighbours: int = CompareOptions.neighbours,
    duplicate_identity: float = CompareOptions.duplicate_identity,
    genetic_code: int = CompareOptions.genetic_code,
    confidence: float = CallOptions.confidence,
    allele_divergence: float | None = CallOptions.allele_divergence,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
    dry_run: bool = DryRunOptions.dry_run,
) -> DataFrame:
    """From FASTQ to a gene list with no genome: assemble, find genes, test and report.

    Run it again to go on after an interruption, or with another design: the reads are not mapped
    again. The genes, as `pairs classify` gives them, are in the folder `pairs`.

    Returns:
        The same as `test`.

    Args:
        samples: Sheet with the columns sample, fastq_1, fastq_2 if paired, and group or those
            of the design.
        out: The folder for the results.
        transcripts: An assembly of these reads.  [default: assemble them]
        relative: A related species' proteins, to join pieces that match parts of one.
        model: A model from `pairs train`.  [default: the shipped one]
    """
    with warming(given := dict(locals()), *COMPARING_PAIRS, *COUNTING, *TESTING, *CLASSIFYING):
        from isoshift.api.denovo_study import DenovoStudy

        study = DenovoStudy(samples, out, given)
        return study.estimate() if dry_run else study.start_from_reads()
