"""The figures of a finished test's genes."""

import difflib
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute
import pyarrow.parquet

from isoshift.report.axis import Columns
from isoshift.report.gene_figure import GeneFigure, make_figure
from isoshift.report.wording import event_sentences
from isoshift.results.reading import Results
from isoshift.usage.events.profiles import Profile, load_profiles
from isoshift_cluster.storage import read_json
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.event_tables import (
    EVENTS,
    FORMAT_VERSION,
    PLOT_EXONS,
    PLOT_FOLDER,
    PLOT_GENES,
    PLOT_INDEX,
    PLOT_SAMPLES,
)
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, STATUS_MEANINGS, WINDOWS


class GeneFigures:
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
        self.sample_groups = pd.Index(self.groups).get_indexer(self.samples["group"])
        self.places = results.table(PLOT_GENES).set_index("gene_id")

    @cached_property
    def events(self) -> pd.DataFrame:
        events = self.results.table(EVENTS)
        return events.assign(sentence=event_sentences(events, self.groups))

    def find(self, gene: str) -> str:
        """The id of a gene that can be drawn, from its id or name."""
        ids, names, wanted = self.genes["gene_id"], self.genes["gene_name"], gene.strip()
        spellings = (
            lambda: ids == wanted,
            lambda: names == wanted,
            lambda: (ids.str.lower() == wanted.lower()) | (names.str.lower() == wanted.lower()),
            lambda: ids.str.replace(r"\.\d+$", "", regex=True) == wanted,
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

    def of(self, gene_ids: list[str], region: tuple[int, int] | None = None) -> list[GeneFigure]:
        if not gene_ids:
            return []
        windows, exons = (_by_gene(self._rows(t, gene_ids)) for t in (WINDOWS, PLOT_EXONS))
        events = _by_gene(self.events[self.events["gene_id"].isin(gene_ids)])
        rows = self.genes.set_index("gene_id", drop=False).loc[gene_ids].to_dict("records")
        profiles = self._profiles(gene_ids)
        return [
            make_figure(
                row,
                windows.get(gene_id),
                exons.get(gene_id),
                events.get(gene_id),
                profiles[gene_id],
                self.groups,
                self.sample_groups,
                region,
            )
            for gene_id, row in zip(gene_ids, rows, strict=True)
        ]

    def _rows(self, table: Table, gene_ids: list[str]) -> pd.DataFrame:
        """A batch at a time, since a whole study's windows are millions."""
        with (self.folder / table.file_name).open("rb") as file:
            parquet, wanted = pyarrow.parquet.ParquetFile(file), pyarrow.array(gene_ids)
            batches = [
                batch.filter(pyarrow.compute.is_in(batch["gene_id"], wanted))
                for batch in parquet.iter_batches(use_threads=False)
            ]
        rows = pyarrow.Table.from_batches(batches, parquet.schema_arrow)
        return rows.to_pandas(ignore_metadata=True, use_threads=False)

    def _profiles(self, gene_ids: list[str]) -> dict[str, Profile]:
        profiles: dict[str, Profile] = {}
        for archive, own in self.places.loc[gene_ids].groupby("archive"):
            loaded = load_profiles(self.folder / PLOT_FOLDER / archive, own["place"].tolist())
            profiles.update(zip(own.index, (p for p, _ in loaded), strict=True))
        return profiles


def _by_gene(frame: pd.DataFrame) -> dict[str, Columns]:
    """Plain arrays, because slicing frames would cost more than drawing."""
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
