"""Making up data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import COUNTING, TESTING, Numbers, warming, with_options
from isoshift.options import ComputeOptions
from isoshift.simulate.options import SimulationOptions

if TYPE_CHECKING:
    from pandas import DataFrame

    from isoshift.api.demonstration import Demo
    from isoshift_cluster.storage import Location


@with_options(SimulationOptions, ComputeOptions)
def simulate(
    out: Location,
    *,
    genes: int = SimulationOptions.genes,
    groups: Numbers = SimulationOptions.groups,
    depth: float = SimulationOptions.depth,
    depth_range: float = SimulationOptions.depth_range,
    changed: float = SimulationOptions.changed,
    min_shift: float = SimulationOptions.min_shift,
    max_shift: float = SimulationOptions.max_shift,
    affected: float = SimulationOptions.affected,
    expression_changed: float = SimulationOptions.expression_changed,
    overlapping: float = SimulationOptions.overlapping,
    background: float = SimulationOptions.background,
    degraded: float = SimulationOptions.degraded,
    noise_ratio: float = SimulationOptions.noise_ratio,
    outliers: int = SimulationOptions.outliers,
    covariates: bool = SimulationOptions.covariates,
    paired: bool = SimulationOptions.paired,
    stranded: bool = SimulationOptions.stranded,
    read_length: int = SimulationOptions.read_length,
    cube: bool = SimulationOptions.cube,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Simulate a study with a known truth, as BAMs or a cube.

    Returns:
        The table in truth.tsv.

    Args:
        out: The folder for the study.
    """
    with warming(given := dict(locals()), "isoshift.simulate.alignments"):
        from isoshift.simulate.writing import write_study

        return write_study(out, SimulationOptions.of(given), ComputeOptions.of(given))


@with_options(ComputeOptions)
def demo(
    out: Location,
    *,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> Demo:
    """Simulate a small study, analyse it, and compare with the truth.

    A small assembly is simulated and classified too.

    Returns:
        `genes`, the gene table joined with the truth, and `clusters`, the assembly's gene map.

    Args:
        out: The folder for the study and its results.
    """
    with warming(given := dict(locals()), *COUNTING, *TESTING):
        from isoshift.api.demonstration import demonstrate

        return demonstrate(out, ComputeOptions.of(given))
