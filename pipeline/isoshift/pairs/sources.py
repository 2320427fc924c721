"""The sequences and expression that a command was given, checked before any work starts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.expression import quantified_ids, read_levels_and_counts
from isoshift.inputs.fasta import Kind, read_batches
from isoshift.inputs.sequence_ids import transcript_ids
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.storage import Location, Locations, locate_all
from isoshift_schemas.errors import IsoshiftError

MOST_SEQUENCES = 10_000_000


@dataclass(frozen=True)
class Source:
    path: UPath
    kind: Kind
    ids: pd.Series
    transcripts: pd.Series
    """The id under which each sequence's transcript is quantified."""
    lengths: np.ndarray
    expression: np.ndarray
    """A row for each sequence and a column for each sample."""
    counts: pd.DataFrame | None
    """The same for fragments, if the tables give them."""
    fingerprints: dict[str, str]

    def batches(self) -> Iterator[list[bytes]]:
        return (batch.sequences for batch in read_batches(self.path, self.kind))


def read_source(
    transcripts: Location | None, proteins: Location | None, expression: Locations
) -> Source:
    if (transcripts is None) == (proteins is None):
        raise IsoshiftError("give either --transcripts or --proteins")
    kind: Kind = "proteins" if transcripts is None else "transcripts"
    [path] = locate_all(proteins if transcripts is None else transcripts)
    tables = locate_all(expression)
    inputs = fingerprints(path, *tables)
    batches, count = [], 0
    for batch in read_batches(path, kind):
        if (count := count + len(batch.ids)) > MOST_SEQUENCES:
            raise IsoshiftError(
                f"{path}: over the limit of {MOST_SEQUENCES:,} sequences; drop the shortest"
            )
        is_described = tables or kind == "proteins"
        columns = {"id": batch.ids, "description": batch.descriptions if is_described else ""}
        lengths = np.array(list(map(len, batch.sequences)), np.int64)
        batches.append(pd.DataFrame(columns, dtype="string").assign(length=lengths))
    records = pd.concat(batches, ignore_index=True)
    if not records.length.any():
        raise IsoshiftError(f"{path}: every record is empty; put each sequence under its header")
    levels, counts = read_levels_and_counts(tables, records.id, records.description)
    names = records.id
    if kind == "proteins":
        names = transcript_ids(records.id, records.description)
        if tables:
            names = quantified_ids(tables[0], records.id, records.description).fillna(names)
    lengths = records.length.to_numpy()
    return Source(path, kind, records.id, names.astype("string"), lengths, levels, counts, inputs)
