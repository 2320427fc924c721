"""Options of compare, enrich and sweep."""

from dataclasses import dataclass

from isoshift.options import Options, flag_name, option
from isoshift.usage.classifiers import CLASSIFIERS, SCAN
from isoshift.usage.options import PUBLISHED, USUAL_MODELS
from isoshift_schemas.errors import IsoshiftError

PUBLISHED_MODELS = USUAL_MODELS[PUBLISHED]
FDR_HELP = "Call genes with a q-value under this."


@dataclass(frozen=True)
class CallOptions(Options):
    fdr: float = option(0.05, FDR_HELP, metavar="Q", least=0, most=1)
    models: tuple[str, ...] = option(
        (),
        "Take these models' own calls from a results folder, in place of its combined ones.",
        metavar="NAME,...",
        choices=(SCAN, *CLASSIFIERS),
    )
    call_by: str = option(
        "q_value",
        "The column of a results folder that --fdr cuts. The paper cut its empirical p_value.",
        choices=("q_value", "p_value"),
    )


@dataclass(frozen=True)
class CompareOptions(Options):
    background_size: int | None = option(
        None, "How many genes were tested, when only lists are compared.", metavar="N", least=1
    )
    dispersion: float | None = option(
        None, "Fix edgeR's dispersion, as the paper's script did at 0.05.", metavar="D", least=0
    )


@dataclass(frozen=True)
class EnrichOptions(Options):
    min_size: int = option(5, "Skip sets with fewer tested genes.", metavar="N", least=1)
    max_size: int = option(2000, "Skip sets with more tested genes.", metavar="N", least=1)


@dataclass(frozen=True)
class SweepOptions(Options):
    windows_per_region: tuple[int, ...] = option(
        (3, 4, 5), "Windows in each exon, intron and flank.", metavar="N,..."
    )
    flank: tuple[int, ...] = option(
        (1000, 1500, 2000), "Bases before and after each gene.", metavar="N,..."
    )
    models: tuple[str, ...] = option(
        (SCAN, "logistic"),
        f"{SCAN}, or under the published protocol any of {', '.join(PUBLISHED_MODELS)}.",
        metavar="NAME,...",
        choices=(SCAN, *PUBLISHED_MODELS),
    )
    permutations: int = option(
        10, "Permutations of a gene's training labels.", metavar="N", least=1, most=10_000
    )
    fdr: float = option(0.05, FDR_HELP, metavar="Q", least=0, most=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.models:
            raise IsoshiftError(f"--models is empty; name at least one, such as {SCAN}")
        for name in ("windows_per_region", "flank"):
            values = getattr(self, name)
            if not values or not all(str(value).isdecimal() for value in values):
                raise IsoshiftError(f"{flag_name(name)} needs whole numbers, with commas between")
            object.__setattr__(self, name, tuple(sorted({int(value) for value in values})))
