"""Alignment files: what a quick look tells, and their records as a BAM stream."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from upath import UPath

from isoshift.counting import bgzf
from isoshift.counting.bgzf import BlockReader, DamageError, read_range
from isoshift_cluster.storage import is_local
from isoshift_schemas.errors import IsoshiftError

MAX_HEADER_BYTES = 2**29
CRAM_END = b"\xe0EOF"
# htslib's bits for QNAME to PNEXT, and the tags. With the bases left out, CRAM decodes several
# times faster. Asking for them, or for TLEN, would make htslib look for the reference.
CRAM_FIELDS = 0x8FF
DECODER = "import sys, pysam; pysam.view(*sys.argv[1:], catch_stdout=False)"


@dataclass(frozen=True)
class Header:
    contigs: tuple[tuple[str, int], ...]
    length: int
    """Inflated bytes before the first record."""


@dataclass(frozen=True)
class AlignmentFile:
    path: UPath
    size: int
    is_bam: bool
    """If not it is CRAM or SAM, which htslib turns into BAM records."""

    @classmethod
    def inspect(cls, path: UPath) -> tuple["AlignmentFile", Header]:
        """Check what can be checked without reading the file through."""
        with reading(path):
            size = path.stat().st_size
            if size == 0:
                raise IsoshiftError(f"{path}: empty file; copy it again, or drop the sample")
            head, tail = (
                read_range(path, 0, min(size, 4)),
                read_range(path, max(0, size - 38), size),
            )
            if head not in (bgzf.MAGIC, b"CRAM", b"@HD\t", b"@SQ\t", b"@RG\t", b"@PG\t", b"@CO\t"):
                raise IsoshiftError(f"{path}: not BAM, CRAM or SAM; give the aligner's output")
            ends = {bgzf.MAGIC: tail.endswith(bgzf.END_OF_FILE), b"CRAM": CRAM_END in tail}
            if not ends.get(head, tail.endswith(b"\n")):
                raise IsoshiftError(
                    f"{path}: truncated, as its end-of-file marker is missing; copy it again"
                )
            file = cls(path, size, head == bgzf.MAGIC)
            if not file.is_bam:
                return file, file._decoded_header()
            reader = file.blocks_from(0)
            header, rest = read_header(reader, path)
            if not reader.extend(rest, 1):
                raise IsoshiftError(
                    f"{path}: empty, with a header and no reads; align it again or drop the sample"
                )
            return file, header

    def blocks_from(self, start: int) -> BlockReader:
        return BlockReader.of_file(self.path, self.size, start)

    @contextmanager
    def decoded(self) -> Iterator[BlockReader]:
        """CRAM or SAM as uncompressed BAM, from a process of its own since htslib may abort."""
        with tempfile.TemporaryDirectory() as folder, self._local_copy(self.size) as local:
            options = ["required_fields=" + hex(CRAM_FIELDS), "decode_md=0"]
            arguments = ["-u", "--no-PG", *(f"--input-fmt-option={each}" for each in options)]
            with subprocess.Popen(
                [sys.executable, "-P", "-c", DECODER, *arguments, local],
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # With these unset, htslib may fetch a reference from the internet.
                env={**os.environ, "REF_PATH": folder, "REF_CACHE": folder},
            ) as decoder:
                pipe = decoder.stdout
                assert pipe is not None
                yield BlockReader(lambda: pipe.read(bgzf.LOCAL_READ_BYTES))
            if decoder.returncode:
                raise DamageError

    def _decoded_header(self) -> Header:
        import pysam

        pysam.set_verbosity(0)
        with self._local_copy(min(self.size, 2**25)) as local:
            try:
                with pysam.AlignmentFile(local, check_sq=False, ignore_truncation=True) as file:
                    return Header(tuple(zip(file.references, file.lengths, strict=True)), 0)
            except (ValueError, OSError) as error:
                raise DamageError from error

    @contextmanager
    def _local_copy(self, length: int) -> Iterator[str]:
        if is_local(self.path):
            yield self.path.path
            return
        with tempfile.NamedTemporaryFile() as copy:
            for start in range(0, length, bgzf.REMOTE_READ_BYTES):
                copy.write(
                    read_range(self.path, start, min(length, start + bgzf.REMOTE_READ_BYTES))
                )
            copy.flush()
            yield copy.name


@contextmanager
def reading(path: UPath, place: str = "") -> Iterator[None]:
    """Name the file in whatever goes wrong while it is read."""
    try:
        yield
    except DamageError as error:
        raise IsoshiftError(
            f"{path}: damaged{place}; check it with samtools view -c, and copy or align it again"
        ) from error
    except OSError as error:
        raise IsoshiftError(
            f"{path}: could not be read ({error.strerror or error}); mend that and run again"
        ) from error


def read_header(reader: BlockReader, path: UPath) -> tuple[Header, bytearray]:
    """The header at the start of a BAM stream, and the bytes that were inflated beyond it."""
    content = bytearray()

    def integer(at: int) -> int:
        if at > MAX_HEADER_BYTES or not reader.extend(content, at + 4):
            raise DamageError
        return int.from_bytes(content[at : at + 4], "little")

    if integer(0) != int.from_bytes(b"BAM\1", "little"):
        raise IsoshiftError(f"{path}: compressed, but not BAM; give the aligner's BAM or CRAM")
    at = 8 + integer(4)
    count, at = integer(at), at + 4
    contigs = []
    for _ in range(count):
        name_end = at + 4 + integer(at)
        length = integer(name_end)
        contigs.append((content[at + 4 : name_end - 1].decode(errors="replace"), length))
        at = name_end + 4
    return Header(_shared(tuple(contigs)), at), content[at:]


@lru_cache(maxsize=8)
def _shared(contigs: tuple[tuple[str, int], ...]) -> tuple[tuple[str, int], ...]:
    """One copy of a contig list, which thousands of files may have in common."""
    return contigs
