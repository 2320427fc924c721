"""Setting results beside other methods, gene sets and window layouts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import COUNTING, TESTING, Names, Numbers, warming, with_options
from isoshift.compare.options import CallOptions, CompareOptions, EnrichOptions, SweepOptions
from isoshift.counting.options import CountOptions
from isoshift.options import ComputeOptions
from isoshift.usage.options import DesignOptions, GroupOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from isoshift.compare.methods import Sources
    from isoshift_cluster.storage import Location, Locations


@with_options(CallOptions, CompareOptions, GroupOptions, ComputeOptions)
def compare(
    sources: Sources,
    out: Location,
    *,
    transcripts: Locations = None,
    edger: Location | None = None,
    samples: Location | DataFrame | None = None,
    annotation: Location | None = None,
    background: Location | None = None,
    fdr: float = CallOptions.fdr,
    models: Names = CallOptions.models,
    call_by: str = CallOptions.call_by,
    background_size: int | None = CompareOptions.background_size,
    dispersion: float | None = CompareOptions.dispersion,
    group: str = GroupOptions.group,
    contrast: Names = GroupOptions.contrast,
    merge: Names = GroupOptions.merge,
    covariates: Names = GroupOptions.covariates,
    block: str | None = GroupOptions.block,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Overlap calls with those of other methods.

    A source is a results folder, a list of genes, or another tool's table with q-values.

    Returns:
        The table in overlaps.tsv.

    Args:
        sources: Their paths, each with NAME= in front if you like, or a mapping of names to paths.
        out: The folder for the tables.
        transcripts: Add the transcript-ratio test, from one table or from salmon, kallisto or
            RSEM files. Repeat it, or quote a pattern such as 'salmon/*/quant.sf'.
        edger: Add edgeR's test of this cube's exons.
        samples: The groups for those two tests.
        annotation: Tells genes' symbols and transcripts.
        background: A list of the genes that could have been called.
    """
    from isoshift.compare.comparison import compare_methods

    return compare_methods(**locals())


@with_options(CallOptions, EnrichOptions, ComputeOptions)
def enrich(
    sources: Sources,
    out: Location,
    *,
    gene_sets: Locations = None,
    annotation: Location | None = None,
    background: Location | None = None,
    fdr: float = CallOptions.fdr,
    models: Names = CallOptions.models,
    call_by: str = CallOptions.call_by,
    min_size: int = EnrichOptions.min_size,
    max_size: int = EnrichOptions.max_size,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Find gene sets rich in called genes, and write lists for FUMA.

    A source is a folder of results or from compare, a list of genes, or a table with q-values.

    Returns:
        The table in enrichment.tsv.

    Args:
        sources: As for `compare`.
        out: The folder for the tables.
        gene_sets: GMT files, by id or symbol. Repeatable.
        annotation: Tells genes' symbols.
        background: A list of the genes that could have been called.
    """
    from isoshift.compare.pathways import enrich_methods

    return enrich_methods(**locals())


@with_options(SweepOptions, DesignOptions, CountOptions, ComputeOptions)
def sweep(
    samples: Location | DataFrame,
    annotation: Location,
    out: Location,
    *,
    windows_per_region: Numbers = SweepOptions.windows_per_region,
    flank: Numbers = SweepOptions.flank,
    models: Names = SweepOptions.models,
    permutations: int = SweepOptions.permutations,
    fdr: float = SweepOptions.fdr,
    group: str = DesignOptions.group,
    contrast: Names = DesignOptions.contrast,
    merge: Names = DesignOptions.merge,
    covariates: Names = DesignOptions.covariates,
    block: str | None = DesignOptions.block,
    design: str | None = DesignOptions.design,
    term: str | None = DesignOptions.term,
    strandedness: str = CountOptions.strandedness,
    multimappers: bool = CountOptions.multimappers,
    unique_mapq: int = CountOptions.unique_mapq,
    min_mapq: int = CountOptions.min_mapq,
    secondary: bool = CountOptions.secondary,
    duplicates: bool = CountOptions.duplicates,
    whole_span: bool = CountOptions.whole_span,
    reference: str | None = CountOptions.reference,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Try several window layouts, counted in one pass over the BAMs.

    Returns:
        The table in sweep.tsv.

    Args:
        samples: Sample sheet with the columns sample, group and bam.
        annotation: Genes, as GTF or GFF3, gzipped or not.
        out: The folder for the tables.
    """
    with warming(given := dict(locals()), *COUNTING, *TESTING):
        from isoshift.api.layouts import sweep_layouts

        return sweep_layouts(**given)
