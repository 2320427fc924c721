"""One sample's junctions as BED, with reads as the score.

LeafCutter's six columns span the intron. The twelve of regtools and TopHat span its anchors too.
"""

from collections.abc import Iterator

import pandas as pd
from upath import UPath

from isoshift.inputs.cells import numbers
from isoshift.inputs.count_tables.rows import (
    CountRows,
    Form,
    checked,
    mostly,
    read_intervals,
)
from isoshift.inputs.tables import first_lines
from isoshift_schemas.errors import IsoshiftError

BED6 = ["chrom", "start", "end", "name", "score", "strand"]
BED12 = [*BED6, "thick_start", "thick_end", "colour", "blocks", "sizes", "offsets"]
ROW6 = r"\S+ \d+ \d+ \S+ \S+ [-+.?]"
ROW12 = ROW6 + r"( \d+){6,}"


def recognises(lines: list[str]) -> bool:
    return mostly(ROW6, lines) or mostly(ROW12, lines)


def read(path: UPath, name: str) -> Iterator[CountRows]:
    names = BED12 if mostly(ROW12, first_lines(path)) else BED6
    pieces = read_intervals(path, names, ["chrom", "strand", "sizes"])
    return checked((_split(piece, name, path) for piece in pieces), path, Form.JUNCTIONS)


def _split(piece: pd.DataFrame, name: str, path: UPath) -> tuple[pd.DataFrame, pd.DataFrame]:
    start, end = numbers(piece["start"], path) + 1, numbers(piece["end"], path)
    if "sizes" in piece:
        sizes = piece["sizes"]
        if not (is_pair := sizes.str.fullmatch(r"\d+,\d+,?")).all():
            raise IsoshiftError(
                f"{path}, line {is_pair.idxmin()}: block sizes {sizes[is_pair.idxmin()]!r} are not "
                "a junction's two anchors; give the BED file of regtools junctions extract"
            )
        start = start + numbers(sizes.str.replace(",.*", "", regex=True), path)
        end = end - numbers(sizes.str.replace(r"^\d+,|,$", "", regex=True), path)
    return piece[["chrom", "strand"]].assign(start=start, end=end), piece["score"].to_frame(name)
