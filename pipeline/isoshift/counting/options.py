"""Options of windows, count and import."""

from dataclasses import dataclass

from isoshift.options import Options, option
from isoshift_schemas.cube import STRANDEDNESS


@dataclass(frozen=True)
class WindowOptions(Options):
    windows_per_region: int = option(
        3, "Windows in each exon, intron and flank.", least=1, most=1000
    )
    flank: int = option(1500, "Bases before and after each gene.", least=0, most=1_000_000)


@dataclass(frozen=True)
class CountOptions(Options):
    strandedness: str = option(
        "auto",
        "Library type; auto infers it for each file. A sheet column of this name overrides it.",
        choices=("auto", *STRANDEDNESS),
    )
    multimappers: bool = option(False, "Count reads that map to several places.")
    unique_mapq: int = option(
        10, "A read with no NH tag is unique from this MAPQ.", least=0, most=255
    )
    min_mapq: int = option(0, "Leave out every read under this MAPQ.", least=0, most=255)
    secondary: bool = option(False, "Count secondary and supplementary alignments.")
    duplicates: bool = option(True, "Count reads that are marked as duplicates.")
    whole_span: bool = option(
        False, "Count a spliced read in the introns that it skips too, as the paper did."
    )
    reference: str | None = option(
        None, "Local genome of CRAM files. Optional: counting decodes no bases.", metavar="FASTA"
    )


@dataclass(frozen=True)
class ImportOptions(Options):
    stranded: bool = option(
        False, "The counts are strand-specific, so exons on the other strand mask no window."
    )
