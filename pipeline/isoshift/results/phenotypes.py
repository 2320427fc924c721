"""Each sample's PSI as the phenotypes that tensorQTL and QTLtools take, to map splicing QTLs."""

import io
import logging
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pysam
from upath import UPath

from isoshift.results.folder import ResultsFolder
from isoshift.results.options import ExportOptions
from isoshift.results.provenance import provenance
from isoshift.results.reading import Results
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.storage import commit, committing
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.event_tables import CATALOGUE, PSI

log = logging.getLogger("isoshift")

TENSORQTL, QTLTOOLS, GROUPS = "tensorqtl.bed.gz", "qtltools.bed.gz", "tensorqtl_groups.tsv"
HEADERS = {
    TENSORQTL: {"chrom": "#chr", "start": "start", "end": "end", "event_id": "phenotype_id"},
    QTLTOOLS: {
        **{"chrom": "#chr", "start": "start", "end": "end"},
        **{"event_id": "pid", "gene_id": "gid", "strand": "strand"},
    },
}
LONGEST_TBI_CONTIG = 2**29
CELLS_A_BLOCK = 2_000_000
NOT_IN_A_FIELD = r'[\s"]'


def write_phenotypes(folder: UPath, out: UPath, options: ExportOptions) -> None:
    results = Results(folder, "test")
    if not results.has(CATALOGUE):
        raise IsoshiftError(f"{folder}: has no {CATALOGUE.file_name}; run isoshift test again")
    samples, psi = _read_psi(folder / PSI.file_name)
    events = _phenotypes(results.table(CATALOGUE), psi, options, folder)
    index = ".csi" if events["end"].max() > LONGEST_TBI_CONTIG else ".tbi"
    files = (*(name + suffix for name in HEADERS for suffix in ("", index)), GROUPS)
    record = provenance("export", fingerprints(folder / PSI.file_name), options)
    with ResultsFolder(out, "export", files).writing(record), tempfile.TemporaryDirectory() as work:
        for name, header in HEADERS.items():
            path = str(Path(work, name))
            with pysam.BGZFile(path, "wb", index=None) as file:
                file.write("\t".join([*header.values(), *samples]).encode() + b"\n")
                for block in _blocks(events[list(header)], psi, takes_gaps=name == QTLTOOLS):
                    file.write(block)
            pysam.tabix_index(path, preset="bed", csi=index == ".csi")
            for suffix in ("", index):
                with open(path + suffix, "rb") as made, committing(out / (name + suffix)) as file:
                    shutil.copyfileobj(made, file)
        commit(out / GROUPS, _lines(_arrays(events[["event_id", "gene_id"]])))


def _read_psi(path: UPath) -> tuple[list[str], np.ndarray]:
    """The samples, and the (event, sample) values. A row group at a time, to hold them once."""
    with path.open("rb") as file:
        parquet = pyarrow.parquet.ParquetFile(file)
        samples = parquet.schema_arrow.names[1:]
        psi, done = np.empty((parquet.metadata.num_rows, len(samples)), np.float32), 0
        for group in range(parquet.num_row_groups):
            values = parquet.read_row_group(group).remove_column(0).to_pandas().to_numpy()
            psi[done : done + len(values)], done = values, done + len(values)
    return pd.Series(samples).str.replace(NOT_IN_A_FIELD, "_", regex=True).tolist(), psi


def _phenotypes(
    catalogue: pd.DataFrame, psi: np.ndarray, options: ExportOptions, folder: UPath
) -> pd.DataFrame:
    """Sorted. A gene's events share one place, since both programs ask that of a group."""
    faults = {
        "have no coordinates": (catalogue["start"].isna() | catalogue["chrom"].isna()).to_numpy(),
        "lack a PSI in too many samples": np.isnan(psi).mean(axis=1) > options.max_missing,
        "do not vary": ~(np.fmax.reduce(psi, axis=1) > np.fmin.reduce(psi, axis=1)),
    }
    kept, reasons = np.ones(len(catalogue), bool), []
    for reason, is_faulty in faults.items():
        if count := (kept & is_faulty).sum():
            reasons.append(f"{count:,} {reason}")
        kept &= ~is_faulty
    if not kept.any():
        raise IsoshiftError(
            f"{folder}: no event can be a phenotype ({', '.join(reasons) or 'it has none'}); "
            "test counts that have coordinates, or raise --max-missing"
        )
    left_out = f" (left out: {', '.join(reasons)})" if reasons else ""
    log.info("%s of %s events are phenotypes%s", f"{kept.sum():,}", f"{len(kept):,}", left_out)
    events = catalogue.loc[kept, list(HEADERS[QTLTOOLS])]
    gene = events.groupby(["gene_id", "chrom"])
    events = events.assign(
        start=gene["start"].transform("min") - 1,
        end=gene["end"].transform("max"),
        # QTLtools knows no third strand, and uses it only for the sign of distances.
        strand=events["strand"].fillna("+").replace(".", "+"),
        **{
            name: events[name].str.replace(NOT_IN_A_FIELD, "_", regex=True)
            for name in ("chrom", "event_id", "gene_id")
        },
    )
    return events.sort_values(["chrom", "start", "end", "gene_id"], kind="stable")


def _blocks(events: pd.DataFrame, psi: np.ndarray, takes_gaps: bool) -> Iterator[bytes]:
    """Where gaps are not allowed, the event's mean fills them, which favours no genotype."""
    step = max(1, CELLS_A_BLOCK // psi.shape[1])
    for first in range(0, len(events), step):
        rows = events.iloc[first : first + step]
        values = psi[rows.index]
        if not takes_gaps:
            values = np.where(np.isnan(values), np.nanmean(values, axis=1, keepdims=True), values)
        cells = (pa.array(own, from_pandas=True).cast(pa.string()) for own in values.round(4).T)
        yield _lines([*_arrays(rows), *(own.fill_null("NA") for own in cells)])


def _arrays(rows: pd.DataFrame) -> list[pa.Array]:
    return [pa.array(column) for _, column in rows.items()]


def _lines(columns: list[pa.Array]) -> bytes:
    buffer, table = io.BytesIO(), pa.table(columns, list(map(str, range(len(columns)))))
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(table, buffer, options)
    return buffer.getvalue()
