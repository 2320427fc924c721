"""What to compare, and with which models."""

from collections.abc import Iterable
from dataclasses import dataclass

from isoshift.options import Options, option
from isoshift.usage.classifiers import CLASSIFIERS, SCAN
from isoshift_schemas.errors import IsoshiftError

DEFAULT, PUBLISHED = "default", "published"
USUAL_MODELS = {
    DEFAULT: (SCAN, "elastic-net", "xgboost"),
    PUBLISHED: ("logistic", "elastic-net", "random-forest", "xgboost"),
}


@dataclass(frozen=True)
class GroupOptions(Options):
    """All that a command needs if it can only compare groups."""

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
class DesignOptions(GroupOptions):
    design: str | None = option(
        None,
        "A formula of the sheet's columns, such as '~ batch + genotype * treatment'.",
        metavar="FORMULA",
    )
    term: str | None = option(
        None, "The term of the formula to test.  [default: its last]", metavar="TERM"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.design is None and self.term is not None:
            raise IsoshiftError(f"--term needs a formula; add one, as in --design '~ {self.term}'")
        if self.design is not None and self.group != GroupOptions.group:
            raise IsoshiftError(
                f"--group and --design both say what to test; put {self.group} in the formula, "
                "and name it with --term"
            )


@dataclass(frozen=True)
class ReferenceOptions(Options):
    reference: str | None = option(
        None,
        "The genome, gzipped or not. It adds splice motifs, premature stop codons and "
        "nonsense-mediated decay to the events, and writes their sequences.",
        metavar="FASTA",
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
        True,
        "Keep changes that most genes share, such as 3' bias or more intronic reads, out of the "
        "calls.",
    )
    min_change: float = option(
        0.0, "Test that a share changes by more than this.", metavar="SHARE", least=0, most=1
    )
    genes: tuple[str, ...] = option(
        (),
        "Test only these genes: a file that lists them, or ids or names with commas.",
        metavar="LIST",
        split=False,
    )
    fdr: float = option(0.05, "Call genes with a q-value under this.", metavar="Q", least=0, most=1)

    def __post_init__(self) -> None:
        if self.genes is not None and not isinstance(self.genes, Iterable):
            object.__setattr__(self, "genes", str(self.genes))  # A path.
        super().__post_init__()
        chosen = self.models or USUAL_MODELS[self.protocol]
        ordered = tuple(name for name in (SCAN, *CLASSIFIERS) if name in chosen)
        object.__setattr__(self, "models", ordered)
