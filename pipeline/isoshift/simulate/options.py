"""What a simulated study looks like."""

from dataclasses import dataclass

from isoshift.options import Options, option
from isoshift_schemas.errors import IsoshiftError


@dataclass(frozen=True)
class SimulationOptions(Options):
    genes: int = option(200, "Number of genes.", least=1, most=200_000)
    groups: tuple[int, ...] = option((12, 12), "Samples in each group.", metavar="N,N")
    depth: float = option(300.0, "Reads of a typical gene in a typical sample.", least=0.01)
    depth_range: float = option(
        4.0, "Orders of magnitude that genes' depths span.", least=0, most=6
    )
    changed: float = option(0.2, "Share of genes whose isoform usage differs.", least=0, most=1)
    min_shift: float = option(0.02, "Smallest shift in an isoform's share.", least=0.001, most=1)
    max_shift: float = option(0.5, "Largest shift in an isoform's share.", least=0.001, most=1)
    affected: float = option(1.0, "Share of a group's samples that shift.", least=0.01, most=1)
    expression_changed: float = option(
        0.3, "Share of genes whose expression differs.", least=0, most=1
    )
    overlapping: float = option(
        0.15, "Chance that a gene has a nested or adjacent neighbour.", least=0, most=1
    )
    background: float = option(
        1.0, "Reads a megabase that come from no gene, for each read of a typical gene.", least=0
    )
    degraded: float = option(
        0.0, "Extra 3' bias and pre-mRNA in the last group, in standard deviations.", least=0
    )
    noise_ratio: float = option(
        1.0, "Biological spread of the last group over that of the others.", least=0.1, most=10
    )
    outliers: int = option(0, "Samples with four times the biological spread.", least=0)
    covariates: bool = option(False, "Add batch and age, which act on usage and lean with group.")
    paired: bool = option(False, "Draw one sample of each group from every subject.")
    stranded: bool = option(False, "Make reverse-stranded libraries.")
    read_length: int = option(75, "Bases a read.", least=25, most=150)
    cube: bool = option(False, "Write a cube and no BAMs, for large cohorts.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.groups) < 2 or not all(str(n).isdigit() and int(n) for n in self.groups):
            raise IsoshiftError("--groups needs two or more sizes; write them like 12,12")
        object.__setattr__(self, "groups", tuple(int(size) for size in self.groups))
        if self.paired and len(set(self.groups)) > 1:
            raise IsoshiftError("--paired needs groups of one size; change --groups")
        if self.min_shift > self.max_shift:
            raise IsoshiftError("--min-shift is above --max-shift; swap them")
