"""FASTQ files, read in batches and checked."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.files import line_blocks, open_input
from isoshift_schemas.errors import IsoshiftError

LONGEST_READ = 1000
BYTES_A_RECORD, MOST_BLOCK_BYTES = 256, 2**23
_MATE_NUMBER = re.compile(rb"[/._:#-](R?[12]|[fr]|forward|reverse)$")


class _Batch(NamedTuple):
    names: pa.Array
    bases: pa.Array


def read_fragments(files: Sequence[UPath], size: int) -> Iterator[list[pa.Array]]:
    """For `size` fragments at a time, the bases of each mate. Each read ends in a newline."""
    done = 0
    for batches in zip_longest(*(_batches(file, size) for file in files)):
        sizes = [len(batch.bases) if batch else 0 for batch in batches]
        if min(sizes) < max(sizes):
            raise IsoshiftError(
                f"{files[int(np.argmin(sizes))]}: ends after {done + min(sizes):,} reads, before "
                f"{files[int(np.argmax(sizes))].name} does; give whole files of the same fragments"
            )
        for row in (0, sizes[0] - 1):
            names = {batch.names[row].as_py().split()[0] for batch in batches}
            if len({_MATE_NUMBER.sub(b"", name) for name in names}) > 1:
                first, second = sorted(name.decode(errors="replace")[1:] for name in names)
                raise IsoshiftError(
                    f"{files[0]} and {files[1].name}, read {done + row + 1:,}: {first!r} and "
                    f"{second!r} are no mates; give files of the same fragments in the same order"
                )
        done += sizes[0]
        yield [batch.bases for batch in batches]


def _batches(path: UPath, size: int) -> Iterator[_Batch]:
    held: list[_Batch] = []
    for records in _records(path, min(size * BYTES_A_RECORD, MOST_BLOCK_BYTES)):
        held.append(records)
        while sum(len(batch.bases) for batch in held) >= size:
            names, bases = map(pa.concat_arrays, zip(*held, strict=True))
            yield _Batch(names[:size], bases[:size])
            held = [_Batch(names[size:], bases[size:])]
    if not held:
        raise IsoshiftError(f"{path}: the file is empty; give a FASTQ file with reads")
    if (rest := _Batch(*map(pa.concat_arrays, zip(*held, strict=True)))).bases:
        yield rest


def _records(path: UPath, block_bytes: int) -> Iterator[_Batch]:
    rest, done = b"", 0
    with open_input(path) as file:
        for block in line_blocks(file, block_bytes, path):
            text = rest + (block.replace(b"\r", b"") if b"\r" in block else block)
            if not done and not (text := text.removeprefix(b"\xef\xbb\xbf")).startswith(b"@"):
                raise IsoshiftError(
                    f"{path}: does not start with @, so is no FASTQ file; give one, "
                    "with a name that ends in .gz if it is compressed"
                )
            letters = np.frombuffer(text, np.uint8)
            starts = np.append(0, np.flatnonzero(letters == ord("\n")) + 1)
            # Empty lines may end the file, so they wait for what follows them.
            count = min(len(starts) - 1, int(starts.searchsorted(len(text.rstrip()))) + 1) // 4
            starts = starts[: 4 * count + 1]
            rest = text[starts[-1] :]
            _check(letters, starts, path, done)
            buffers = [None, pa.py_buffer(starts), pa.py_buffer(text)]
            lines = pa.Array.from_buffers(pa.large_binary(), 4 * count, buffers)
            done += count
            if count:
                yield _Batch(*(pc.take(lines, np.arange(at, 4 * count, 4)) for at in (0, 1)))
    if rest.strip():
        raise IsoshiftError(f"{path}: cut short in read {done + 1:,}; copy it again")


def _check(letters: np.ndarray, starts: np.ndarray, path: UPath, done: int) -> None:
    firsts, lengths = letters[starts[:-1]].reshape(-1, 4), np.diff(starts).reshape(-1, 4) - 1
    is_broken = (firsts[:, 0] != ord("@")) | (firsts[:, 2] != ord("+"))
    is_broken |= (lengths[:, 1] != lengths[:, 3]) | np.isin(firsts[:, 1], list(b">@+"))
    if is_broken.any():
        raise IsoshiftError(
            f"{path}, line {4 * (done + is_broken.argmax()) + 1:,}: no FASTQ record of four lines, "
            "with a quality for each base, starts here; copy or convert the file again"
        )
    if (is_long := lengths[:, 1] > LONGEST_READ).any():
        raise IsoshiftError(
            f"{path}, read {done + is_long.argmax() + 1:,}: over {LONGEST_READ:,} bases, the "
            "limit; give short reads, or count long ones elsewhere and use `isoshift import`"
        )
