"""From input records to the distinct sequences that are compared."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.inputs.fasta import Kind
from isoshift.pairs.alphabets import BASE_NUMBERS, RESIDUE_NUMBERS, encode
from isoshift.pairs.options import CompareOptions
from isoshift.pairs.orfs import Reading, find_orfs
from isoshift.pairs.sequences import Sequences, digests_of, offsets_of
from isoshift_cluster.steps import Steps
from isoshift_cluster.workspace import Part

# By content alone, so that neither ids nor the file's order can sway a result.
ORDER = ["codons", "base_counts", "digests", "orf_starts"]
DETAILS = (*ORDER, "is_reverse", "coding_scores", "second_codons")
"""The arrays of a part that have a value for each record."""


@dataclass(frozen=True)
class Collection:
    sequences: Sequences
    """Distinct, with the longest protein first. Their bases are only in the workspace."""
    keys: tuple[str, str]
    """The names of their proteins and of their transcripts in the workspace."""
    numbers: np.ndarray
    """Which of them each input record is."""
    first_records: np.ndarray
    """For each of them, the first input record."""
    orfs: pd.DataFrame
    """Each input record's reading frame."""
    digests: np.ndarray
    """Of each distinct sequence's letters."""
    coding_scores: np.ndarray
    """The log odds that its ORF is a gene's."""
    second_codons: np.ndarray
    """The length of a second ORF that looks like a gene's, or 0."""
    reading: Reading


def collect(
    steps: Steps, batches: Iterable[list[bytes]], kind: Kind, comparing: CompareOptions
) -> Collection:
    workspace = steps.workspace
    if kind == "proteins":
        keys, reading = [steps.keep("proteins", _proteins(batch)) for batch in batches], Reading()
    else:
        keys, bases = [], 1
        for batch in batches:
            keys.append(steps.keep("bases", _flat(batch, BASE_NUMBERS)))
            bases += sum(map(len, batch))
        distinct = list(dict.fromkeys(keys))
        found, reading = find_orfs(steps, distinct, bases, comparing)
        keys = list(map(dict(zip(distinct, found, strict=True)).__getitem__, keys))
    records = pd.DataFrame(workspace.join(keys, DETAILS))
    ordered = records.sort_values(ORDER, ascending=False, kind="stable")
    is_new = ~ordered.duplicated(ORDER).to_numpy()
    numbers = np.empty(len(records), np.int64)
    numbers[ordered.index] = np.cumsum(is_new) - 1
    firsts = ordered.index.to_numpy()[is_new]
    own = {name: column.to_numpy()[firsts] for name, column in records.items()}

    def gather(name: str, lengths: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        parts = (workspace.load(key, [name, "codons"]) for key in keys)
        pieces = ((part[name], len(part["codons"])) for part in parts)
        return _in_order(pieces, lengths.to_numpy(), numbers, firsts)

    sequences = Sequences(
        *gather("residues", records.codons),
        *gather("packed", (records.base_counts + 3) // 4),
        own["base_counts"],
        own["orf_starts"],
    )
    arrays = list(sequences._asdict().items())
    kept = steps.keep("residues", dict(arrays[:2])), steps.keep("packed", dict(arrays[2:]))
    sequences = sequences._replace(packed=np.empty(0, np.uint8))
    scores = own["digests"], own["coding_scores"], own["second_codons"]
    return Collection(sequences, kept, numbers, firsts, _orfs(records), *scores, reading)


def _in_order(
    pieces: Iterator[tuple[np.ndarray, int]],
    lengths: np.ndarray,
    numbers: np.ndarray,
    firsts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct sequences' letters and offsets, from some records' letters at a time."""
    offsets, record = offsets_of(lengths[firsts]), 0
    letters = np.empty(offsets[-1], np.uint8)
    is_first = firsts[numbers] == np.arange(len(numbers))
    for piece, count in pieces:
        own = slice(record, record := record + count)
        shifts = offsets[numbers[own]] - offsets_of(lengths[own])[:-1]
        places = shifts.repeat(lengths[own]) + np.arange(len(piece))
        is_wanted = is_first[own].repeat(lengths[own])
        letters[places[is_wanted]] = piece[is_wanted]
    return letters, offsets


def _flat(batch: list[bytes], numbers: bytes) -> Part:
    return {
        "letters": encode(b"".join(batch), numbers),
        "offsets": offsets_of(list(map(len, batch))),
    }


def _proteins(batch: list[bytes]) -> Part:
    residues, offsets = _flat(batch, RESIDUE_NUMBERS).values()
    return {name: np.zeros(len(batch), np.int64) for name in DETAILS} | {
        "residues": residues,
        "packed": np.empty(0, np.uint8),
        "codons": np.diff(offsets),
        "digests": digests_of(residues, offsets),
    }


def _orfs(records: pd.DataFrame) -> pd.DataFrame:
    bases, is_reverse = 3 * records.codons, records.is_reverse.to_numpy(bool)
    before = records.orf_starts.mask(is_reverse, records.base_counts - records.orf_starts - bases)
    strands = pd.array(["+", "-"], "string").take(is_reverse.astype(int))
    frames = pd.DataFrame({"strand": strands, "orf_start": before + 1, "orf_end": before + bases})
    frames = frames.where((bases > 0) & (records.base_counts > 0), axis=0)
    return frames.assign(protein_length=records.codons)
