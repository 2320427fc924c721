"""The BAM record parser. Every length is checked against its record before it is followed."""

import numpy as np

from isoshift.counting.coordinates import LENGTH_BITS
from isoshift.counting.geometry import LONGEST_FRAGMENT, ONE_CROSSING
from isoshift_cluster.kernels import kernel

# The parser's totals. Those before ALIGNED_BASES add up to the records that it has seen.
UNMAPPED, SECONDARY, MULTIMAPPING, LOW_MAPQ, DUPLICATE, OTHER_CONTIGS, KEPT = range(7)
# Then come `geometry.SUMS`, and a histogram of the spans of pairs.
ALIGNED_BASES, PAIRED, CROSSINGS, CROSSINGS_A_POSITION, FRAGMENTS = range(7, 12)
TOTALS = FRAGMENTS + LONGEST_FRAGMENT + 1
SURE_ANCHOR = 16
"""With so many bases on each side, aligners find a junction wherever in the read it is."""

MAX_RECORD_BYTES = 2**27
FIXED_BYTES = 36
ABSENT, MALFORMED = -1, -2
NH, CG = (int.from_bytes(name, "little") for name in (b"NH", b"CG"))
VALUE_BYTES = np.zeros(256, np.int64)
VALUE_BYTES[list(b"AcCsSiIfd")] = [1, 1, 1, 2, 2, 4, 4, 4, 8]
TEXT, HEX, ARRAY = b"ZHB"
MATCH, DELETION, SKIP, SOFT_CLIP, EQUAL, DIFFERENT = 0, 2, 3, 4, 7, 8


@kernel()
def _uint16(data: np.ndarray, at: int) -> int:
    # An unsigned index spares numba's test for a negative one.
    return int(np.int64(data[np.uint64(at)]) | np.int64(data[np.uint64(at + 1)]) << 8)


@kernel()
def _uint32(data: np.ndarray, at: int) -> int:
    return _uint16(data, at) | _uint16(data, at + 2) << 16


@kernel()
def _int32(data: np.ndarray, at: int) -> int:
    return (_uint32(data, at) ^ 2**31) - 2**31


@kernel()
def _tags_start(data: np.ndarray, at: int, contigs: int) -> int:
    """Where the record's tags begin, or MALFORMED. Reads only the record's fixed part."""
    size, bases = _uint32(data, at), _uint32(data, at + 20)
    tags = FIXED_BYTES + (_uint16(data, at + 12) & 255) + 4 * _uint16(data, at + 16)
    tags += (bases + 1) // 2 + bases
    placed = -1 <= _int32(data, at + 4) < contigs and _int32(data, at + 8) >= -1
    return at + tags if placed and tags <= size + 4 and size <= MAX_RECORD_BYTES else MALFORMED


@kernel()
def _find_tag(data: np.ndarray, at: int, end: int, name: int) -> int:
    """Where the tag begins, with all of its value before `end`; or ABSENT or MALFORMED."""
    while at < end:
        if at + 4 > end:
            return MALFORMED
        kind = data[at + 2]
        after = at + 3 + VALUE_BYTES[kind]
        if kind in (TEXT, HEX):
            while after < end and data[np.uint64(after)] != 0:
                after += 1
            after += 1
        elif kind == ARRAY and at + 8 <= end:
            after = at + 8 + VALUE_BYTES[data[at + 3]] * _uint32(data, at + 4)
        if after == at + 3 or after > end:
            return MALFORMED
        if _uint16(data, at) == name:
            return at
        at = after
    return ABSENT


@kernel()
def _fate(data: np.ndarray, at: int, tags: int, end: int, filters: np.ndarray) -> int:
    unwanted_flags, multimappers, unique_mapq, min_mapq = (
        filters[0],
        filters[1],
        filters[2],
        filters[3],
    )
    flag, mapq = _uint16(data, at + 18), data[at + 13]
    if flag & 0x4 or min(_int32(data, at + 4), _int32(data, at + 8)) < 0:
        return UNMAPPED
    if flag & unwanted_flags & 0x900:
        return SECONDARY
    if not multimappers:
        tag = _find_tag(data, tags, end, NH)
        if tag == MALFORMED:
            return MALFORMED
        width = 0 if tag == ABSENT else VALUE_BYTES[data[tag + 2]]
        hits = 0
        for byte in range(min(width, 4)):
            hits |= (_uint16(data, tag + 2 + byte) >> 8) << 8 * byte
        if hits > 1 or (width == 0 and mapq < unique_mapq):
            return MULTIMAPPING
    if mapq < min_mapq:
        return LOW_MAPQ
    return DUPLICATE if flag & unwanted_flags & 0x400 else KEPT


@kernel()
def _mate_takes_over(data: np.ndarray, at: int) -> bool:
    """Whether this read leaves the bases from its mate's position onwards to that mate."""
    flag, ahead = _uint16(data, at + 18), _int32(data, at + 28) - _int32(data, at + 8)
    if ahead != 0:
        return ahead > 0
    # From one start, the reverse mate is the one that reaches the fragment's end.
    reverse, mate_reverse = flag >> 4 & 1, flag >> 5 & 1
    return mate_reverse > reverse or (mate_reverse == reverse and flag & 0x80 != 0)


@kernel()
def _add_crossings(
    data: np.ndarray, cigar: int, operations: int, aligned: int, totals: np.ndarray
) -> None:
    """Junctions in the middle of reads are all found, so they show what one position yields."""
    margin = max(1, min(max(aligned // 4, SURE_ANCHOR), aligned // 2 - 2))
    before = 0
    for index in range(operations):
        operation = _uint32(data, cigar + 4 * index)
        if operation & 15 in (MATCH, EQUAL, DIFFERENT):
            before += operation >> 4
        elif operation & 15 == SKIP:
            totals[CROSSINGS] += 1
            if margin <= before <= aligned - margin:
                totals[CROSSINGS_A_POSITION] += ONE_CROSSING // (aligned - 2 * margin + 1)


@kernel()
def parse_records(
    data: np.ndarray,
    contig_spans: np.ndarray,
    filters: np.ndarray,
    totals: np.ndarray,
    reads: np.ndarray,
    stops: np.ndarray,
    blocks: np.ndarray,
    junctions: np.ndarray,
) -> tuple[int, int, int]:
    """Turn whole records into aligned blocks on the genome's axis.

    `reads[i]` is twice the end of read i's rows of `blocks`, plus 1 if its fragment is on the
    minus strand. A junction is its packed start and length, likewise. From `stops[i]` onwards,
    the fragment's bases are its mate's. The outputs need room for a quarter of `len(data)`.
    Returns the bytes used (or MALFORMED), reads and junctions.
    """
    at = read_count = block_count = junction_count = 0
    while at + FIXED_BYTES <= len(data):
        tags = _tags_start(data, at, len(contig_spans))
        if tags == MALFORMED:
            return MALFORMED, 0, 0
        record, end = at, at + 4 + _uint32(data, at)
        if end > len(data):
            break
        at = end
        fate = _fate(data, record, tags, end, filters)
        if fate == MALFORMED:
            return MALFORMED, 0, 0
        if fate != KEPT:
            totals[fate] += 1
            continue
        contig = _int32(data, record + 4)
        position, limit = (
            contig_spans[contig, 0] + _int32(data, record + 8),
            contig_spans[contig, 1],
        )
        if limit == 0:
            totals[OTHER_CONTIGS] += 1
            continue
        cigar = record + FIXED_BYTES + (_uint16(data, record + 12) & 255)
        operations = _uint16(data, record + 16)
        if operations == 2 and data[cigar] & 15 == SOFT_CLIP and data[cigar + 4] & 15 == SKIP:
            # A CIGAR of over 65,535 operations is kept in the CG tag, behind this stand-in.
            tag = _find_tag(data, tags, end, CG)
            if tag >= 0 and data[tag + 2] == ARRAY and VALUE_BYTES[data[tag + 3]] == 4:
                cigar, operations = tag + 8, _uint32(data, tag + 4)
        flag = _uint16(data, record + 18)
        minus = (flag >> 4 & 1) ^ (flag & flag >> 7 & 1)
        first_block, first_junction = block_count, junction_count
        aligned = 0
        for index in range(operations):
            operation = _uint32(data, cigar + 4 * index)
            kind, length = operation & 15, operation >> 4
            if kind in (MATCH, EQUAL, DIFFERENT):
                aligned += length
                if length > 0 and position < limit:
                    blocks[block_count, 0] = position
                    blocks[block_count, 1] = min(position + length, limit)
                    block_count += 1
            elif kind == SKIP:
                inside = block_count > first_block and position + length < limit
                if inside and 0 < length < 1 << LENGTH_BITS:
                    junctions[junction_count] = (position << LENGTH_BITS | length) << 1 | minus
                    junction_count += 1
            elif kind > DIFFERENT:
                return MALFORMED, 0, 0
            elif kind != DELETION:
                continue
            position += length
        totals[KEPT] += 1
        totals[ALIGNED_BASES] += aligned
        is_paired = flag & 0x9 == 0x1
        totals[PAIRED] += is_paired
        has_mate_here = is_paired and _int32(data, record + 24) == contig
        mate_position = contig_spans[contig, 0] + _int32(data, record + 28)
        # The reverse mate ends the fragment. Unlike TLEN, this is in CRAM without a reference.
        fragment = position - mate_position if has_mate_here and flag & 0x30 == 0x10 else 0
        if junction_count > first_junction:
            _add_crossings(data, cigar, operations, aligned, totals)
        elif 0 < fragment <= LONGEST_FRAGMENT:
            totals[FRAGMENTS + fragment] += 1
        if block_count > first_block:
            stops[read_count] = limit
            if has_mate_here and _mate_takes_over(data, record):
                stops[read_count] = mate_position
            reads[read_count] = block_count << 1 | minus
            read_count += 1
    return at, read_count, junction_count


@kernel()
def guess_first_record(data: np.ndarray, contigs: int) -> int:
    """The first place from which several plausible records follow each other, or ABSENT."""
    for first in range(len(data) - FIXED_BYTES):
        at, chained = first, 0
        while chained < 8 and at + FIXED_BYTES + 256 <= len(data):
            name = _uint16(data, at + 12) & 255
            if _tags_start(data, at, contigs) == MALFORMED or name < 2:
                chained = 0
                break
            if data[at + FIXED_BYTES + name - 1] != 0 or not 32 < data[at + FIXED_BYTES] < 127:
                chained = 0
                break
            at += 4 + _uint32(data, at)
            chained += 1
        if chained > 1:
            return first
    return ABSENT
