"""Options of the Pairs commands."""

from dataclasses import dataclass

from isoshift.options import Options, option
from isoshift.pairs.genetic_codes import REASSIGNED, STANDARD
from isoshift_schemas.errors import IsoshiftError

LEARNERS = ("lightgbm", "xgboost", "random-forest", "svm", "isosvm")


@dataclass(frozen=True)
class CompareOptions(Options):
    min_orf: int = option(100, "Shortest open reading frame, in amino acids.", least=20)
    neighbours: int = option(
        48, "Most diverged homologs that each protein is compared with.", least=1, most=1000
    )
    duplicate_identity: float = option(
        0.99, "Identity over both whole proteins that makes a near-duplicate.", least=0.9, most=1
    )
    genetic_code: int = option(
        STANDARD, "NCBI's number of the genetic code, such as 6 for ciliates.", metavar="N"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.genetic_code not in REASSIGNED:
            known = ", ".join(map(str, REASSIGNED))
            raise IsoshiftError(
                f"--genetic-code {self.genetic_code} is unknown; choose from {known}"
            )


@dataclass(frozen=True)
class CallOptions(Options):
    confidence: float = option(
        0.8, "Probability that a call needs; under it a pair is uncertain.", least=0.5, most=1
    )
    allele_divergence: float | None = option(
        None,
        "Share of bases in which two alleles differ; 0 joins none.  [default: learn it]",
        least=0,
        most=0.1,
    )


@dataclass(frozen=True)
class LabelOptions(Options):
    min_identity: float = option(
        0.9, "Identity with its best hit that a sequence needs for a label.", least=0, most=1
    )
    damaged_copies: int = option(
        1, "Fragmented, erroneous copies of the input to label as well.", least=0, most=20
    )


@dataclass(frozen=True)
class TrainOptions(Options):
    learner: str = option("lightgbm", "Kind of model.", choices=LEARNERS)
    features: str = option(
        "all", "All features, PIC-Me's or IsoSVM's.", choices=("all", "published", "isosvm")
    )


@dataclass(frozen=True)
class EvaluateOptions(Options):
    split: str = option(
        "family",
        "Hold out whole families, each labelled folder, or half of the pairs as PIC-Me does.",
        choices=("family", "folder", "half"),
    )
