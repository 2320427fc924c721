"""Testing for differential isoform usage."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import CLASSIFYING, COUNTING, TESTING, Names, warming, with_options
from isoshift.counting.options import CountOptions, WindowOptions
from isoshift.options import ComputeOptions, DryRunOptions
from isoshift.usage.options import DesignOptions, ModelOptions, ReferenceOptions

if TYPE_CHECKING:
    from pandas import DataFrame
    from xarray import Dataset

    from isoshift_cluster.storage import Location


@with_options(
    DesignOptions,
    ModelOptions,
    WindowOptions,
    CountOptions,
    ReferenceOptions,
    ComputeOptions,
    DryRunOptions,
)
def run(
    samples: Location | DataFrame,
    annotation: Location,
    out: Location,
    *,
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
    windows_per_region: int = WindowOptions.windows_per_region,
    flank: int = WindowOptions.flank,
    strandedness: str = CountOptions.strandedness,
    multimappers: bool = CountOptions.multimappers,
    unique_mapq: int = CountOptions.unique_mapq,
    min_mapq: int = CountOptions.min_mapq,
    secondary: bool = CountOptions.secondary,
    duplicates: bool = CountOptions.duplicates,
    whole_span: bool = CountOptions.whole_span,
    reference: Location | None = ReferenceOptions.reference,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
    dry_run: bool = DryRunOptions.dry_run,
) -> DataFrame:
    """From BAMs to a gene list: count, test and report.

    Run it again to go on after an interruption, or with another design: counting is not redone.

    Returns:
        The same as `test`.

    Args:
        samples: Sample sheet with the columns sample, bam, and group or those of the design.
        annotation: Genes, as GTF or GFF3, gzipped or not.
        out: The folder for the results.
    """
    with warming(given := dict(locals()), *COUNTING, *TESTING, *CLASSIFYING):
        from isoshift.api.studies import Study

        return Study(samples, out, given).run(annotation)


@with_options(DesignOptions, ModelOptions, ReferenceOptions, ComputeOptions, DryRunOptions)
def test(
    cube: Location | Dataset,
    samples: Location | DataFrame,
    out: Location,
    *,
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
    reference: Location | None = ReferenceOptions.reference,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
    dry_run: bool = DryRunOptions.dry_run,
) -> DataFrame:
    """Test a cube's genes for differential isoform usage.

    Only the samples in the sheet are tested, so a shorter sheet tests a subset.

    Returns:
        The table in genes.tsv, with a column `contrast` if there are several; or, of a dry run,
        the estimate.

    Args:
        cube: The cube's path, or the Dataset that `count` or `import_` returned.
        samples: Sample sheet with the columns sample, and group or those of the design.
        out: The folder for the results.
    """
    with warming(given := dict(locals()), *TESTING, *CLASSIFYING):
        from isoshift.api.studies import Study

        return Study(samples, out, given).test(cube)


test.__test__ = False  # type: ignore[attr-defined]  # Keeps pytest off it in users' suites.
