"""A sample sheet that names FASTQ files."""

import re
from dataclasses import dataclass
from typing import TypeAlias

import pandas as pd
from upath import UPath

from isoshift.inputs.fastq import read_fragments
from isoshift.inputs.sample_sheet import (
    SampleSheet,
    SheetSource,
    claim_file,
    paths_in,
    read_sample_sheet,
)
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.storage import file_details
from isoshift_schemas.errors import IsoshiftError

Lane: TypeAlias = tuple[UPath, ...]
"""A file of single reads, or the files of the first and the second mates."""

CHECKED_FRAGMENTS = 1000
_FIRST_MATES = re.compile(r"(?<=[._])(R?)1(?=(_\d+)?\.f(ast)?q)")
BYTES_A_BASE, COMPRESSED_BYTES_A_BASE = 2.5, 0.6


@dataclass(frozen=True)
class Libraries:
    lanes: dict[str, list[Lane]]
    """Of each sample, in the sheet's order."""
    fingerprints: dict[str, str]
    """Of the FASTQ files."""

    @property
    def files(self) -> list[UPath]:
        return [file for lanes in self.lanes.values() for lane in lanes for file in lane]

    @property
    def contents(self) -> list[tuple[str, list[list[str]]]]:
        """All that a result made from the reads depends on, wherever the files lie."""
        return [
            (sample, [[self.fingerprints[str(file)] for file in lane] for lane in lanes])
            for sample, lanes in self.lanes.items()
        ]

    def bases(self) -> float:
        """A guess from the files' sizes."""
        return sum(
            file_details(file)["size"]
            / (BYTES_A_BASE if file.suffix in (".fq", ".fastq") else COMPRESSED_BYTES_A_BASE)
            for file in self.files
        )


def read_libraries(source: SheetSource | SampleSheet) -> Libraries:
    sheet = read_sample_sheet(source)
    if "fastq_1" not in sheet.lanes:
        raise IsoshiftError(
            f"{sheet.name}: no column named fastq_1; add it with each sample's reads, "
            "and fastq_2 with their mates"
        )
    lanes: dict[str, list[Lane]] = {}
    owners: dict[str, str] = {}
    rows = sheet.lanes.reindex(columns=["sample", "fastq_1", "fastq_2"], fill_value="")
    for line, sample, *cells in rows.itertuples():
        place = f"{sheet.name}, line {line}"
        reads, mates = (paths_in(cell, sheet.folder) for cell in cells)
        if not reads:
            raise IsoshiftError(f"{place}: sample {sample!r} has no reads; fill in fastq_1")
        if mates and len(mates) != len(reads):
            raise IsoshiftError(
                f"{place}: fastq_1 has {len(reads)} files and fastq_2 {len(mates)}; "
                "give one of each a lane"
            )
        for file in (*reads, *mates):
            claim_file(file, sample, owners, place)
        lanes.setdefault(sample, []).extend(zip(*filter(None, (reads, mates)), strict=True))
    found: dict[str, str] = {}
    for lane in (lane for own in lanes.values() for lane in own):
        next(read_fragments(lane, CHECKED_FRAGMENTS))  # So that a wrong file stops all work early.
        found |= fingerprints(*lane)
    return Libraries(lanes, found)


def sheet_of_files(reads: list[UPath], mates: list[UPath]) -> pd.DataFrame:
    """A sample for each file of `reads`, named after it."""
    if mates and len(mates) != len(reads):
        raise IsoshiftError(
            f"--reads has {len(reads)} files and --mates {len(mates)}; give one of each a sample"
        )
    if len({*reads, *mates}) < len(reads) + len(mates):
        raise IsoshiftError("a FASTQ file is given twice; give each once")
    for file in reads:
        mate = file.with_name(_FIRST_MATES.sub(r"\g<1>2", file.name))
        if mate != file and mate in reads:
            raise IsoshiftError(f"{mate}: holds the mates of {file.name}; give it with --mates")
    ending = r"(?i)([._]R?1(_\d+)?)?\.f(ast)?q.*" if mates else r"(?i)\.f(ast)?q.*"
    names = [re.sub(ending, "", file.name) for file in reads]
    if len(set(filter(None, names))) < len(names):
        names = [f"{number}_{name}" for number, name in enumerate(names, start=1)]
    files = {"fastq_1": list(map(str, reads)), "fastq_2": list(map(str, mates)) or ""}
    return pd.DataFrame({"sample": names, **files})
