"""From input records to the distinct sequences that are compared."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from isoshift.inputs.fasta import Kind
from isoshift.pairs.alphabets import BASE_NUMBERS, RESIDUE_NUMBERS, encode
from isoshift.pairs.options import CompareOptions
from isoshift.pairs.orfs import Reading, find_orfs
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
FRAME_COLUMNS = ("base_counts", "orf_starts", "is_reverse", "coding_scores", "second_codons")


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
    coding_scores: np.ndarray
    """For each distinct sequence, the log odds that its ORF is a gene's."""
    second_codons: np.ndarray
    """The length of a second ORF that looks like a gene's, or 0."""
    reading: Reading


def collect(
    steps: Steps, batches: Iterable[list[bytes]], kind: Kind, comparing: CompareOptions
) -> Collection:
    if kind == "proteins":
        parts: Iterable[Part] = map(_proteins, batches)
        reading = Reading()
    else:
        keys, bases = [], 1
        for batch in batches:
            keys.append(steps.keep("bases", _flat(batch, BASE_NUMBERS)))
            bases += sum(map(len, batch))
        distinct = list(dict.fromkeys(keys))
        found, reading = find_orfs(steps, distinct, bases, comparing)
        translated = dict(zip(distinct, found, strict=True))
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
    scores, seconds = (records[name].to_numpy() for name in ("coding_scores", "second_codons"))
    return Collection(sequences, key, numbers, order[is_new], orfs, scores, seconds, reading)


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
        "coding_scores": np.zeros(len(batch), np.float32),
        "second_codons": np.zeros(len(batch), np.int32),
    }


def _table(part: Part) -> pa.Table:
    return pa.table(
        {
            "protein": to_arrow(part["residues"], part["residue_offsets"]),
            "transcript": to_arrow(part["packed"], part["packed_offsets"]),
            "protein_length": np.diff(part["residue_offsets"]),
            **{name: part[name] for name in FRAME_COLUMNS},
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
