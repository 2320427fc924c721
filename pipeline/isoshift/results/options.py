"""Options of export."""

from dataclasses import dataclass

from isoshift.options import Options, option


@dataclass(frozen=True)
class ExportOptions(Options):
    max_missing: float = option(
        0.25,
        "Leave out an event that has no PSI in a larger share of the samples.",
        metavar="SHARE",
        least=0,
        most=1,
    )
