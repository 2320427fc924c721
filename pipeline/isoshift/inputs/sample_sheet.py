"""The sample sheet: a row for each sample, or for each of its lanes."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.tables import column_key, read_pieces
from isoshift_cluster.digests import digest, fingerprint
from isoshift_cluster.storage import Location, is_local, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

SheetSource: TypeAlias = Location | pd.DataFrame

LANE_COLUMNS = ("fastq_1", "lane", "run")
KNOWN = ("sample", "group", "bam", "genome_bam", "fastq_2", *LANE_COLUMNS)
MAX_SAMPLES = 20_000
PIECE_BYTES = 2**22
BETWEEN_FILES = re.compile(
    r"(?i)(?:(?<=\.[bs]am|\.bz2)|(?<=\.cram)|(?<=\.fastq)|(?<=\.fq|\.gz|\.xz))\s*[;,|]|\n"
)


@dataclass(frozen=True)
class SampleSheet:
    name: str
    """What to call the sheet in a message."""
    fingerprint: str
    samples: pd.DataFrame
    """A row a sample, in the sheet's order and indexed by line. Text; no `bam` column."""
    files: dict[str, tuple[UPath, ...]]
    """The alignment files of each sample that names any."""
    differing_lanes: dict[str, int]
    """Columns in which a sample's rows differ, with the first line that does."""
    lanes: pd.DataFrame
    """Every row, where `samples` has each sample's first."""
    folder: UPath
    """What paths in the sheet are relative to."""

    def column(self, name: str) -> pd.Series:
        """The column that the user means, in whatever letter case."""
        alike = (own for own in self.samples if column_key(own) == column_key(name))
        if (own := name if name in self.samples else next(alike, None)) is None:
            raise IsoshiftError(
                f"{self.name}: no column {name!r}; add it, or name one of {', '.join(self.samples)}"
            )
        if own in self.differing_lanes:
            raise IsoshiftError(
                f"{self.name}, line {self.differing_lanes[own]}: {own!r} differs from an earlier "
                "row of the same sample; correct it, or give the rows different sample ids"
            )
        return self.samples[own]

    def require_files(self) -> dict[str, tuple[UPath, ...]]:
        if not self.files:
            raise IsoshiftError(
                f"{self.name}: no alignment files; add a column named bam with each sample's path"
            )
        for line, sample in self.samples["sample"].items():
            if sample not in self.files:
                raise IsoshiftError(
                    f"{self.name}, line {line}: sample {sample!r} has no alignment file; "
                    "give its path in a column named bam"
                )
        return self.files


def read_sample_sheet(source: SheetSource | SampleSheet) -> SampleSheet:
    if isinstance(source, SampleSheet):
        return source
    if isinstance(source, pd.DataFrame):
        name, folder = "the sample table", locate(".")
        refuse_too_many_samples(len(source), name)
        rows = _rows_of_frame(source)
        content = digest(rows)
    else:
        path = locate(source)
        name, folder = str(path), path.parent
        rows = _rows_of_file(path)
        content = fingerprint(path)
    if "sample" not in rows and "run" in rows:
        rows = _of_run_table(rows, name)
    if "sample" not in rows:
        raise IsoshiftError(f"{name}: no column named sample; add one with each sample's id")
    if rows.empty:
        raise IsoshiftError(f"{name}: no samples; add a row for each")
    if (unnamed := rows["sample"] == "").any():
        raise IsoshiftError(f"{name}, line {unnamed.idxmax()}: no sample id; fill it in")
    _refuse_repeats(rows, name)
    files = _files(rows["sample"], rows.get("bam", rows.get("genome_bam")), folder, name)
    rows = rows.drop(columns=["bam", "genome_bam"], errors="ignore")
    samples = rows.drop_duplicates("sample")
    if len(samples) < len(rows):
        log.info("%s: its %d rows are the lanes of %d samples", name, len(rows), len(samples))
    differs = rows != samples.set_index("sample", drop=False).loc[rows["sample"]].to_numpy()
    differing = differs.idxmax()[differs.any()].to_dict()
    return SampleSheet(name, content, samples, files, differing, rows, folder)


def refuse_too_many_samples(count: int, source: UPath | str) -> None:
    if count > MAX_SAMPLES:
        raise IsoshiftError(f"{source}: over {MAX_SAMPLES:,} samples, the limit; split the study")


def find_samples(wanted: Sequence[str], present: Sequence[str], source: UPath) -> np.ndarray:
    """Where each of a sheet's samples is among a table's, which may be spelled as R spells them."""
    rows = pd.Index(present).get_indexer(pd.Index(wanted))
    for respell in (str.casefold, _as_r_name):
        ours, theirs = (pd.Index([respell(name) for name in own]) for own in (wanted, present))
        if (rows < 0).any() and ours.is_unique and theirs.is_unique:
            rows = np.where(rows < 0, theirs.get_indexer(ours), rows)
    if (absent := (rows < 0) | pd.Index(rows).duplicated()).any():
        raise IsoshiftError(
            f"{source}: lacks {absent.sum()} of the sheet's samples, the first being "
            f"{wanted[absent.argmax()]!r}; correct the ids (its own look like {present[-1]!r})"
        )
    return rows


def _as_r_name(name: str) -> str:
    return re.sub(r"^(?=\d)", "X", re.sub(r"\W", ".", name))


def _rows_of_file(path: UPath) -> pd.DataFrame:
    pieces = []
    for piece in read_pieces(path, KNOWN, piece_bytes=PIECE_BYTES):
        pieces.append(piece)
        refuse_too_many_samples(sum(map(len, pieces)), path)
    return pd.concat(pieces).fillna("")


def _rows_of_frame(frame: pd.DataFrame) -> pd.DataFrame:
    if column_key(str(frame.index.name)) == "sample":
        frame = frame.reset_index()
    names = [column_key(name) if column_key(name) in KNOWN else name for name in map(str, frame)]
    rows = frame.set_axis(names, axis=1).astype("string").fillna("")
    return rows.apply(lambda column: column.str.strip()).set_axis(range(2, len(rows) + 2))


def _of_run_table(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """The SRA's run selector puts a backslash before a comma."""
    rows = rows.apply(lambda column: column.str.replace("\\,", ",", regex=False))
    if "Experiment" in rows and rows["Experiment"].duplicated().any():
        log.warning(
            "%s: some runs share an Experiment, so they are lanes and no replicates; "
            "to join them, rename that column to sample",
            name,
        )
    return rows.assign(sample=rows["run"])


def _refuse_repeats(rows: pd.DataFrame, name: str) -> None:
    """A repeated id is more often a slip than a second lane, unless a column tells the lanes."""
    lanes = [column for column in (*LANE_COLUMNS, "genome_bam") if column in rows]
    if (repeated := rows.duplicated(["sample", *lanes])).any():
        line = repeated.idxmax()
        raise IsoshiftError(
            f"{name}, line {line}: duplicate sample id {rows['sample'][line]!r}; correct it, or "
            "if the rows are lanes of one library, number them in a column named lane"
        )


def _files(
    samples: pd.Series, cells: pd.Series | None, folder: UPath, name: str
) -> dict[str, tuple[UPath, ...]]:
    if cells is None:
        return {}
    files: dict[str, tuple[UPath, ...]] = {}
    owners: dict[str, str] = {}
    # nf-core merges a sample's lanes, and names the one BAM in the row of each.
    listed = pd.DataFrame({"sample": samples, "cell": cells}).drop_duplicates()
    for line, sample, cell in listed.itertuples():
        for path in paths_in(cell, folder):
            claim_file(path, sample, owners, f"{name}, line {line}")
            files[sample] = (*files.get(sample, ()), path)
    return files


def claim_file(path: UPath, sample: str, owners: dict[str, str], place: str) -> None:
    identity = str(path.resolve() if is_local(path) else path)
    if identity in owners:
        raise IsoshiftError(
            f"{place}: {path} is repeated, being a file of sample "
            f"{owners[identity]!r} already; list each file once"
        )
    owners[identity] = sample


def paths_in(cell: str, folder: UPath) -> list[UPath]:
    pieces = BETWEEN_FILES.split(cell)
    names = [piece.strip().replace("\\", "/") for piece in pieces if piece.strip()]
    return [
        locate(name) if "://" in name or name.startswith(("/", "~")) else folder / name
        for name in names
    ]
