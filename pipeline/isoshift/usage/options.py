"""What to compare, and with which models."""

from dataclasses import dataclass

from isoshift.options import Options, option
from isoshift.usage.classifiers import CLASSIFIERS, SCAN

DEFAULT, PUBLISHED = "default", "published"
USUAL_MODELS = {
    DEFAULT: (SCAN, "elastic-net", "xgboost"),
    PUBLISHED: ("logistic", "elastic-net", "random-forest", "xgboost"),
}


@dataclass(frozen=True)
class DesignOptions(Options):
    group: str = option("group", "The sheet's column that holds the groups.", metavar="COLUMN")
    contrast: tuple[str, ...] = option(
        (),
        "Compare only these groups. Repeat it for several contrasts, each in OUT/B_vs_A.",
        metavar="A,B",
        split=False,
    )
    merge: tuple[str, ...] = option(
        (), "Join groups under one name.", metavar="NAME=A+B", split=False
    )
    covariates: tuple[str, ...] = option((), "Columns to adjust for.", metavar="COLUMN,...")
    block: str | None = option(
        None, "Column of subjects or batches within which to compare.", metavar="COLUMN"
    )


@dataclass(frozen=True)
class ModelOptions(Options):
    models: tuple[str, ...] = option(
        (),
        f"Any of {', '.join([SCAN, *CLASSIFIERS])}.  [default: {','.join(USUAL_MODELS[DEFAULT])}]",
        metavar="NAME,...",
        choices=(SCAN, *CLASSIFIERS),
    )
    protocol: str = option(
        DEFAULT,
        "published repeats Zhang et al. 2022 with their four models, at a far higher cost.",
        choices=tuple(USUAL_MODELS),
    )
    screen: float = option(
        0.1,
        "Fit classifiers only to labelings with a scan p-value under this; 1 fits all.",
        metavar="P",
        least=1e-6,
        most=1,
    )
    permutations: int = option(
        10, "Label permutations a gene for the classifiers.", metavar="N", least=1, most=10_000
    )
    remove_artefacts: bool = option(
        True, "Keep each library's 3' bias and intronic and flanking background out of the calls."
    )
    fdr: float = option(0.05, "Call genes with a q-value under this.", metavar="Q", least=0, most=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        chosen = self.models or USUAL_MODELS[self.protocol]
        ordered = tuple(name for name in (SCAN, *CLASSIFIERS) if name in chosen)
        object.__setattr__(self, "models", ordered)
