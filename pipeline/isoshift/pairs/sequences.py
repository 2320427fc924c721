"""Many sequences in a few flat arrays, as the kernels take them."""

from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Sequences(NamedTuple):
    """Proteins and their transcripts; either may be empty."""

    residues: np.ndarray
    residue_offsets: np.ndarray
    packed: np.ndarray
    """Transcripts on the coding strand, four bases a byte, with A for an unknown base."""
    packed_offsets: np.ndarray
    base_counts: np.ndarray
    orf_starts: np.ndarray

    @property
    def size(self) -> int:
        return len(self.base_counts)

    def protein(self, number: int) -> np.ndarray:
        return self.residues[self.residue_offsets[number] : self.residue_offsets[number + 1]]


def offsets_of(lengths: np.ndarray | list[int]) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def digests_of(letters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    spans, text = pairwise(offsets.tolist()), letters.data
    digests = b"".join(blake2b(text[start:end], digest_size=8).digest() for start, end in spans)
    return np.frombuffer(digests, "<u8")


def to_arrow(values: np.ndarray, offsets: np.ndarray) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def from_arrow(array: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, values = array.combine_chunks().buffers()
    ends = np.frombuffer(offsets, np.int64, len(array) + 1)
    return np.frombuffer(values or b"", np.uint8, ends[-1]), ends
