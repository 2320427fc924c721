"""A genome's FASTA file: by its index if it has one, and else in one pass. Nothing is written."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from upath import UPath

from isoshift.inputs.files import open_input
from isoshift_schemas.errors import IsoshiftError

BLOCK_BYTES = 2**22
COMPLEMENT = str.maketrans("ACGTRYKMBDHV", "TGCAYRMKVHDB")
NOT_BASES = b"\r\n\t \x1a"


@dataclass(frozen=True)
class Contig:
    """It can be read until the next one is asked for."""

    name: str
    length: int
    fetch: Callable[[int, int], str]

    def bases(self, start: int, end: int, is_reverse: bool = False) -> str:
        """0-based and half-open, in upper case, with N beyond the contig's ends."""
        first, last = max(start, 0), min(end, self.length)
        inside = self.fetch(first, last).upper() if first < last else ""
        text = ("N" * (min(first, end) - start) + inside).ljust(end - start, "N")
        return text.translate(COMPLEMENT)[::-1] if is_reverse else text


def read_contigs(path: UPath) -> Iterator[Contig]:
    return _by_index(path) if _has_index(path) else _in_one_pass(path)


def _has_index(path: UPath) -> bool:
    """An index that is older than its file may be that of another genome."""
    with open(path.path, "rb") as file:
        suffixes = [".fai", ".gzi"] if file.read(2) == b"\x1f\x8b" else [".fai"]
    indexes = [Path(path.path + suffix) for suffix in suffixes]
    return all(own.is_file() and own.stat().st_mtime >= path.stat().st_mtime for own in indexes)


def _by_index(path: UPath) -> Iterator[Contig]:
    import pysam

    pysam.set_verbosity(0)
    problem = f"{path}: does not fit its index; copy it again, or remove {path.name}.fai"

    def fetch(name: str, start: int, end: int) -> str:
        try:
            return file.fetch(name, start, end)
        except (OSError, ValueError) as error:
            raise IsoshiftError(problem) from error

    try:
        file = pysam.FastaFile(path.path)
    except (OSError, ValueError) as error:
        raise IsoshiftError(problem) from error
    with file:
        for name, length in zip(file.references, file.lengths, strict=True):
            yield Contig(name, length, partial(fetch, name))


def _in_one_pass(path: UPath) -> Iterator[Contig]:
    """Holds one contig at a time, at a byte a base."""
    name, bases = None, bytearray()

    def fetch(start: int, end: int) -> str:
        return bases[start:end].decode("latin-1")

    with open_input(path) as file:
        while block := file.read(BLOCK_BYTES):
            if b">" in block[block.rfind(b"\n") + 1 :]:
                block += file.readline(BLOCK_BYTES)
            done = 0
            while (mark := block.find(b">", done)) >= 0:
                bases += block[done:mark].translate(None, NOT_BASES)
                if name is not None:
                    yield Contig(name, len(bases), fetch)
                elif bases.removeprefix(codecs.BOM_UTF8):
                    break
                done = block.find(b"\n", mark) + 1 or len(block)
                name = "".join(block[mark + 1 : done].decode("latin-1").split()[:1])
                bases.clear()
            if name is None:
                break
            bases += block[done:].translate(None, NOT_BASES)
    if name is None:
        raise IsoshiftError(
            f"{path}: does not start with >, so is no FASTA file; give the genome's sequence, "
            "with .gz in its name if it is compressed"
        )
    yield Contig(name, len(bases), fetch)
