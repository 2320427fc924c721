"""Counting one region of one file, and joining a file's regions.

A region is a range of the file's bytes, so neither an index nor any order of reads is needed.
Its first record is found by a guess, which `join_regions` proves or corrects: a region must
begin exactly where the one before it ended.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from isoshift.counting.alignment_files import AlignmentFile, read_header, reading
from isoshift.counting.bgzf import BLOCK_BYTES, BlockReader, DamageError
from isoshift.counting.read_counter import CountingContext, ReadCounter, RegionCounts

SMALLEST_REGION, LARGEST_REGION, USUAL_REGIONS = 2**26, 2**31, 16
BATCH_BYTES = 2**19
"""Inflated and parsed at a time: little enough to stay in the processor's cache."""
GUESS_BYTES = 2**20

Place: TypeAlias = tuple[int, int]
"""A block's offset in the file, and a number of inflated bytes from its start."""
NOWHERE: Place = (-1, -1)


@dataclass(frozen=True)
class FileJob:
    file: AlignmentFile
    header_length: int
    contig_list: int
    """Which of the shared `contig_spans` is this file's."""
    strandedness: str

    @property
    def region_bounds(self) -> list[int]:
        size = self.file.size
        count = max(min(size // SMALLEST_REGION, USUAL_REGIONS), size // LARGEST_REGION + 1)
        count = count if self.file.is_bam else 1
        return [size * region // count for region in range(count + 1)]


def count_region(task: tuple[FileJob, int], context: CountingContext) -> RegionCounts:
    job, region = task
    start, stop = job.region_bounds[region : region + 2]
    counter = ReadCounter(job.contig_list, context)
    with reading(job.file.path):
        try:
            contigs = len(context.contig_spans[job.contig_list])
            entry = _guess_entry(job.file, start, contigs) if region else (0, job.header_length)
            departure = _count_from(job.file.blocks_from(entry[0]), entry[1], stop, counter)
        except DamageError:
            # Damage or a wrong guess: `join_regions` will know which.
            return {"entry": np.array(NOWHERE)}
    return {"entry": np.array(entry), "departure": np.array(departure), **counter.to_part()}


def join_regions(
    job: FileJob, context: CountingContext, saved: Callable[[int], RegionCounts | None]
) -> ReadCounter:
    """A whole file's counts. Regions that are not saved, or began wrongly, are counted here."""
    counter = ReadCounter(job.contig_list, context)
    path = job.file.path
    if job.file.is_bam:
        place = (0, job.header_length)
        for region, stop in enumerate(job.region_bounds[1:]):
            part = saved(region)
            if part is not None and tuple(part["entry"]) == place:
                counter.add(part)
                place = tuple(part["departure"].tolist())
            else:
                with reading(path, f" between bytes {place[0]:,} and {stop:,}"):
                    place = _count_from(job.file.blocks_from(place[0]), place[1], stop, counter)
    else:
        with reading(path), job.file.decoded() as reader:
            _count_from(reader, 0, 2**63, counter, read_header(reader, path)[1])
    counter.fold_junctions()
    return counter


def _guess_entry(file: AlignmentFile, start: int, contigs: int) -> Place:
    from isoshift.counting.record_kernels import guess_first_record

    reader = file.blocks_from(start)
    reader.skip_to_block()
    block, content = reader.position, bytearray()
    reader.extend(content, GUESS_BYTES)
    first = guess_first_record(np.frombuffer(content, np.uint8), contigs)
    if first < 0:
        raise DamageError
    return block, first


def _count_from(
    reader: BlockReader, skip: int, stop: int, counter: ReadCounter, head: bytearray | None = None
) -> Place:
    """Count the records that begin in blocks before `stop`, and return the next one's place."""
    filled = len(head or b"")
    buffer = bytearray(head or b"") + bytearray(BATCH_BYTES + BLOCK_BYTES)
    more = True
    while more:
        enough = filled + BATCH_BYTES
        while filled < enough:
            if reader.position >= stop or (block := reader.next_block()) is None:
                more = False
                break
            if skip:
                block, skip = block[skip:], max(0, skip - len(block))
            buffer[filled : filled + len(block)] = block
            filled += len(block)
        used = counter.feed(np.frombuffer(buffer, np.uint8, filled))
        if used:
            buffer[: filled - used] = buffer[used:filled]
            filled -= used
    next_block = reader.position
    return next_block, _finish_record(reader, buffer[:filled], counter) if filled else skip


def _finish_record(reader: BlockReader, begun: bytearray, counter: ReadCounter) -> int:
    """Count a record that runs on into the next region, and say by how many bytes it does."""
    from isoshift.counting.record_kernels import MAX_RECORD_BYTES

    own_bytes = len(begun)
    reader.extend(begun, 4)
    length = 4 + int.from_bytes(begun[:4], "little")
    if length > MAX_RECORD_BYTES + 4 or not reader.extend(begun, length):
        raise DamageError
    if counter.feed(np.frombuffer(begun, np.uint8, length)) != length:
        raise DamageError
    return length - own_bytes
