"""Options of the commands that assemble reads."""

from dataclasses import dataclass

from isoshift.options import Options, option


@dataclass(frozen=True)
class AssembleOptions(Options):
    assembler: str = option(
        "rnaspades", "The installed program that assembles.", choices=("rnaspades", "trinity")
    )
