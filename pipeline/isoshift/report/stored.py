"""What a finished test keeps for its figures."""

import difflib
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from operator import itemgetter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from isoshift.report.events import read_events
from isoshift.report.figure.subject import Columns, Gene, Junction, Study, Subject, Transcript
from isoshift.report.wording import records
from isoshift.results.reading import Results
from isoshift.usage.events.profiles import PartDepths, Profile, load_profiles
from isoshift_cluster.storage import read_json
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.event_tables import (
    FORMAT_VERSION,
    PLOT_EXONS,
    PLOT_FOLDER,
    PLOT_GENES,
    PLOT_INDEX,
    PLOT_SAMPLES,
    PLOT_TRANSCRIPTS,
    PSI,
)
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, STATUS_MEANINGS, WINDOWS

USUAL_READ_LENGTH = 100.0
"""For imported tables in results of version 0.1, which did not keep it."""

Request = tuple[str, int | None]
"""A gene's id, and a row of `events` or None."""


class StoredGenes:
    def __init__(self, results: Results) -> None:
        self.results, self.folder = results, results.folder
        self.index = read_json(self.folder / PLOT_INDEX)
        if self.index.get("format_version") != FORMAT_VERSION:
            raise IsoshiftError(
                f"{self.folder / PLOT_INDEX}: missing, damaged or of another format version; "
                "run isoshift test again"
            )
        self.groups: list[str] = self.index["groups"]
        self.genes = results.table(GENES)
        self.samples = results.table(PLOT_SAMPLES)
        self.places = results.table(PLOT_GENES).set_index("gene_id")

    @cached_property
    def events(self) -> pd.DataFrame:
        return read_events(self.results, self.groups)

    @cached_property
    def headlines(self) -> pd.Series:
        """By gene, a row of `events`. An uncalled gene has none if a lone window leads it."""
        first = self.events.drop_duplicates("gene_id")
        effect = self.genes.set_index("gene_id")["effect_size"][first["gene_id"]].to_numpy()
        leads = first["is_listed"] | np.isclose(first["difference"].clip(upper=1), effect, 1e-4)
        return pd.Series(first.index[leads], first["gene_id"][leads])

    @cached_property
    def transcripts(self) -> pd.DataFrame:
        table = PLOT_TRANSCRIPTS if self.results.has(PLOT_TRANSCRIPTS) else PLOT_EXONS
        return self.results.table(table)[["gene_id", "transcript_id"]].drop_duplicates()

    @cached_property
    def study(self) -> Study:
        samples, index = self.samples, self.index
        group = pd.Index(self.groups).get_indexer(samples["group"])
        trait, pairs = index.get("trait"), None
        if "block" in samples and not trait and not samples.duplicated(["block", "group"]).any():
            pairs = np.full((samples["block"].max() + 1, len(self.groups)), -1)
            pairs[samples["block"].to_numpy(int), group] = np.arange(len(samples))
        measured = samples["read_length"].mean() if "read_length" in samples else np.nan
        return Study(
            self.groups,
            group,
            pairs,
            trait,
            samples["trait"].to_numpy(float) if trait else None,
            index.get("rows_are", "windows" if index["has_junctions"] else "features"),
            index.get("read_length", measured if measured > 0 else USUAL_READ_LENGTH),
            "pairs_folder" in self.results.record["options"],
        )

    def find(self, gene: str) -> str:
        """The id of a gene that can be drawn, from its id, its name or a transcript's id."""
        ids, names, wanted = self.genes["gene_id"], self.genes["gene_name"], gene.strip()

        def is_wanted(ids: pd.Series) -> pd.Series:
            return (ids == wanted) | (ids.str.replace(r"\.\d+$", "", regex=True) == wanted)

        spellings = (
            lambda: ids == wanted,
            lambda: names == wanted,
            lambda: (ids.str.lower() == wanted.lower()) | (names.str.lower() == wanted.lower()),
            lambda: is_wanted(ids),
            lambda: ids.isin(
                self.transcripts["gene_id"][is_wanted(self.transcripts.transcript_id)]
            ),
        )
        found = next((self.genes[match] for test in spellings if (match := test()).any()), None)
        if found is None:
            near = difflib.get_close_matches(wanted.upper(), names.dropna().tolist(), 3, 0.7)
            remedy = f"did you mean {' or '.join(near)}?" if near else "see genes.tsv"
            raise IsoshiftError(f"{self.folder}: no gene has the id or name {gene!r}; {remedy}")
        if len(found) > 1:
            raise IsoshiftError(
                f"{len(found)} genes are named {gene!r}; give one's id, such as "
                + " or ".join(found["gene_id"][:4])
            )
        gene_id, status = found[["gene_id", "status"]].iloc[0]
        if gene_id not in self.places.index:
            reason = STATUS_MEANINGS.get(status, "").rstrip(".")
            raise IsoshiftError(
                f"{gene} has no effect size to draw ({status}: {reason}); choose another gene"
            )
        return gene_id

    def subjects(self, requests: list[Request]) -> Iterator[Subject]:
        """In the requests' order. Each table is read once."""
        if not requests:
            return
        gene_ids = list(dict.fromkeys(gene_id for gene_id, _ in requests))
        windows, exons = (
            _by_gene(self._rows(t, "gene_id", gene_ids)) for t in (WINDOWS, PLOT_EXONS)
        )
        rows = records(self.genes.set_index("gene_id", drop=False).loc[gene_ids])
        genes, profiles = dict(zip(gene_ids, rows, strict=True)), self._profiles(gene_ids)
        numbers = [number for _, number in requests if number is not None]
        events = dict(zip(numbers, records(self.events.iloc[numbers]), strict=True))
        psi = self._psi([event["event_id"] for event in events.values()])
        for gene_id, own in groupby(requests, itemgetter(0)):
            if gene_id not in windows:
                raise IsoshiftError(f"windows.parquet lacks {gene_id}; run isoshift test again")
            gene = self._gene(
                genes[gene_id], windows[gene_id], exons.get(gene_id), profiles[gene_id]
            )
            for _, number in own:
                event = None if number is None else events[number]
                yield Subject(gene, event, psi.get(event["event_id"]) if event else None)

    def _gene(
        self,
        row: dict,
        features: Columns,
        exons: Columns | None,
        profiles: tuple[Profile, PartDepths | None],
    ) -> Gene:
        features = features | {"start": features["start"] - 1}
        counts = np.column_stack([features[f"mean_{group}"] for group in self.groups])
        is_window = features["kind"] != "junction"
        is_arc = (~is_window | (self.study.rows_are == "junctions")) & (features["start"] >= 0)
        bounds = (features[name][is_arc].astype(int).tolist() for name in ("start", "end"))
        junctions = list(map(Junction, *bounds, counts[is_arc].tolist()))
        windows = {name: values[is_window] for name, values in features.items()}
        transcripts = _transcripts(exons) if exons else []
        return Gene(row, windows, counts[is_window], junctions, transcripts, *profiles)

    def _psi(self, event_ids: list[str]) -> dict[str, np.ndarray]:
        if not event_ids or not self.results.has(PSI):
            return {}
        table = self._rows(PSI, "event_id", event_ids)
        values = np.column_stack([column.to_numpy() for column in table.columns[1:]])
        return dict(zip(table["event_id"].to_pylist(), values, strict=True))

    def _rows(self, table: Table, key: str, wanted: list[str]) -> pa.Table:
        """A batch at a time, since a whole study's rows are millions."""
        with (self.folder / table.file_name).open("rb") as file:
            parquet, values = pyarrow.parquet.ParquetFile(file), pa.array(wanted)

            def is_wanted(rows: pa.Table | pa.RecordBatch) -> pa.Array:
                return pyarrow.compute.is_in(rows[key], values)

            groups = [
                group
                for group in range(parquet.num_row_groups)
                if pyarrow.compute.any(is_wanted(parquet.read_row_group(group, [key]))).as_py()
            ]
            batches = parquet.iter_batches(2**15, groups, use_threads=False) if groups else ()
            kept = [batch.filter(is_wanted(batch)) for batch in batches]
        return pa.Table.from_batches(kept, parquet.schema_arrow)

    def _profiles(self, gene_ids: list[str]) -> dict[str, tuple[Profile, PartDepths | None]]:
        profiles: dict[str, tuple[Profile, PartDepths | None]] = {}
        for archive, own in self.places.loc[gene_ids].groupby("archive"):
            loaded = load_profiles(self.folder / PLOT_FOLDER / archive, own["place"].tolist())
            profiles.update(zip(own.index, loaded, strict=True))
        return profiles


def _by_gene(rows: pa.Table) -> dict[str, Columns]:
    """Plain arrays, because slicing frames would cost more than drawing."""
    frame = rows.to_pandas(ignore_metadata=True, use_threads=False)
    columns = {
        name: values.to_numpy(float, na_value=np.nan)
        if pd.api.types.is_numeric_dtype(values)
        else values.to_numpy(object, na_value="")
        for name, values in frame.items()
    }
    return {
        gene_id: {name: values[rows] for name, values in columns.items()}
        for gene_id, rows in frame.groupby("gene_id", sort=False).indices.items()
    }


def _transcripts(exons: Columns) -> list[Transcript]:
    numbers = [name for name in ("start", "end", "coding_start", "coding_end") if name in exons]
    rows = np.column_stack([exons[name] for name in numbers]).astype(int).tolist()
    found: dict[str, Transcript] = {}
    for name, (start, end, *coding) in zip(exons["transcript_id"].tolist(), rows, strict=True):
        if name not in found:
            found[name] = Transcript(
                name, [], (max(0, coding[0] - 1), coding[1]) if coding else None
            )
        found[name].exons.append((start - 1, end))
    for transcript in found.values():
        transcript.exons.sort()
    return list(found.values())
