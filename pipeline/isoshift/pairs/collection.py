"""From input records to the distinct sequences that are compared."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from isoshift.inputs.fasta import Kind
from isoshift.pairs.alphabets import BASE_NUMBERS, RESIDUE_NUMBERS, encode
from isoshift.pairs.orfs import find_orfs
from isoshift.pairs.sequences import Sequences, from_arrow, offsets_of, to_arrow
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part

# By content alone, so that neither ids nor the file's order can sway a result.
ORDER = [
    ("protein_length", "descending"),
    ("base_counts", "descending"),
    ("protein", "ascending"),
    ("transcript", "ascending"),
]


@dataclass(frozen=True)
class Collection:
    sequences: Sequences
    """Distinct, with the longest protein first."""
    key: str
    """Their name in the workspace."""
    numbers: np.ndarray
    """Which of them each input record is."""
    first_records: np.ndarray
    """For each of them, the first input record."""
    orfs: pd.DataFrame
    """Each input record's reading frame."""


def collect(steps: Steps, batches: Iterable[list[bytes]], kind: Kind, min_orf: int) -> Collection:
    if kind == "proteins":
        parts: Iterable[Part] = map(_proteins, batches)
    else:
        keys = [steps.keep("bases", _flat(batch, BASE_NUMBERS)) for batch in batches]
        distinct = list(dict.fromkeys(keys))
        translated = dict(zip(distinct, find_orfs(steps, distinct, min_orf), strict=True))
        parts = (steps.workspace.load(translated[key]) for key in keys)
    records = pa.concat_tables(map(_table, parts)).combine_chunks()
    order = pc.sort_indices(records, ORDER).to_numpy().astype(np.int64)
    orfs = _orfs(records)
    records = records.take(order)
    is_new = np.ones(len(order), bool)
    differs = [pc.not_equal(records[name][1:], records[name][:-1]).to_numpy() for name, _ in ORDER]
    is_new[1:] = np.any(differs, axis=0)
    records = records.filter(is_new)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(is_new) - 1
    sequences = Sequences(
        *from_arrow(records["protein"]),
        *from_arrow(records["transcript"]),
        records["base_counts"].to_numpy(),
        records["orf_starts"].to_numpy(),
    )
    key = steps.keep("sequences", sequences._asdict())
    return Collection(sequences, key, numbers, order[is_new], orfs)


def _flat(batch: list[bytes], numbers: bytes) -> Part:
    return {
        "letters": encode(b"".join(batch), numbers),
        "offsets": offsets_of(list(map(len, batch))),
    }


def _proteins(batch: list[bytes]) -> Part:
    flat = _flat(batch, RESIDUE_NUMBERS)
    return {
        "residues": flat["letters"],
        "residue_offsets": flat["offsets"],
        "packed": np.empty(0, np.uint8),
        "packed_offsets": np.zeros(len(batch) + 1, np.int64),
        "base_counts": np.zeros(len(batch), np.int64),
        "orf_starts": np.zeros(len(batch), np.int64),
        "is_reverse": np.zeros(len(batch), bool),
    }


def _table(part: Part) -> pa.Table:
    return pa.table(
        {
            "protein": to_arrow(part["residues"], part["residue_offsets"]),
            "transcript": to_arrow(part["packed"], part["packed_offsets"]),
            "protein_length": np.diff(part["residue_offsets"]),
            **{name: part[name] for name in ("base_counts", "orf_starts", "is_reverse")},
        }
    )


def _orfs(records: pa.Table) -> pd.DataFrame:
    found = records.drop_columns(["protein", "transcript"]).to_pandas()
    bases = 3 * found.protein_length
    before = found.orf_starts.mask(found.is_reverse, found.base_counts - found.orf_starts - bases)
    strands = np.where(found.is_reverse, "-", "+")
    frames = pd.DataFrame({"strand": strands, "orf_start": before + 1, "orf_end": before + bases})
    frames = frames.where((bases > 0) & (found.base_counts > 0), axis=0)
    return frames.assign(protein_length=found.protein_length)
