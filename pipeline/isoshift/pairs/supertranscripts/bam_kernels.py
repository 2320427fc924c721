"""Placed reads as BAM records, with no bases (SAM specification, section 4.2)."""

import numpy as np

from isoshift.pairs.supertranscripts.splice_sites import INTRON
from isoshift_cluster.kernels import kernel

MATCH, SKIP = 0, 3
PAIRED, PROPER, UNMAPPED, MATE_UNMAPPED, REVERSE, MATE_REVERSE, FIRST = (1 << n for n in range(7))
UNIQUE_MAPQ, NAME_WORDS, FIXED_WORDS = 60, 3, 9
ANY_BIN = 4680
"""Programs work the bin out again when they read a record."""


@kernel()
def add_introns(
    read: np.record,
    blocks: np.ndarray,
    columns: np.ndarray,
    inserted: np.ndarray,
    added: np.ndarray,
    indels: np.ndarray,
    edges: np.ndarray,
) -> int:
    """Fill the starts and ends of a read's blocks among the introns, and count them."""
    count = row = 0
    while row < len(blocks):
        start, end = blocks[row]
        row += 1
        while row < len(blocks):
            key = end << 24 | blocks[row, 0] - end
            found = np.searchsorted(indels, key)
            if found == len(indels) or indels[found] != key:
                break
            end, row = blocks[row, 1], row + 1
        site = np.searchsorted(columns, start, side="right")
        while site < len(columns) and columns[site] < end:
            column = columns[site]
            edges[count], edges[count + 1] = start + added[site], column + added[site]
            count += 2
            if read.inserted_at == column and read.inserted == inserted[site]:
                edges[count] = column + added[site] + INTRON
                edges[count + 1] = column + added[site + 1] - INTRON
                count += 2
            start, site = column, site + 1
        edges[count], edges[count + 1] = start + added[site], end + added[site]
        count += 2
    return count


@kernel()
def _write_name(name: int, words: np.ndarray) -> None:
    letters = words.view(np.uint8)
    for at in range(4 * NAME_WORDS - 2, -1, -1):
        letters[at], name = ord("0") + name % 10, name // 10
    letters[4 * NAME_WORDS - 1] = 0


@kernel()
def write_records(
    reads: np.ndarray,
    blocks: np.ndarray,
    first_name: int,
    origins: np.ndarray,
    references: np.ndarray,
    columns: np.ndarray,
    inserted: np.ndarray,
    added: np.ndarray,
    indels: np.ndarray,
) -> np.ndarray:
    """`origins` are the genes' starts among the introns, and `references` their numbers."""
    mates, room = reads.shape[1], 4096
    out = np.empty(reads.size * (FIXED_WORDS + NAME_WORDS + 4) + 2 * room, np.int32)
    edges, counts = np.zeros((mates, room), np.int64), np.zeros(mates, np.int64)
    at = block = 0
    for fragment in range(len(reads)):
        if at + 2 * room > len(out):
            out = np.concatenate((out, out))
        for mate in range(mates):
            read = reads[fragment, mate]
            own, block = blocks[block : block + read.blocks], block + read.blocks
            counts[mate] = add_introns(read, own, columns, inserted, added, indels, edges[mate])
        for mate in range(mates):
            read, other = reads[fragment, mate], reads[fragment, mates - 1 - mate]
            flag = REVERSE * read.reverse if read.blocks else UNMAPPED
            out[at + 1 : at + 3] = out[at + 6 : at + 8] = -1
            if read.blocks:
                out[at + 1], out[at + 2] = (
                    references[read.gene],
                    edges[mate, 0] - origins[read.gene],
                )
            if mates == 2:
                flag |= PAIRED | FIRST << mate
                flag |= MATE_REVERSE * other.reverse if other.blocks else MATE_UNMAPPED
                flag |= PROPER * (min(read.blocks, other.blocks) > 0 and read.gene == other.gene)
                if other.blocks:
                    out[at + 6] = references[other.gene]
                    out[at + 7] = edges[1 - mate, 0] - origins[other.gene]
            operations = max(0, counts[mate] - 1)
            mapq = UNIQUE_MAPQ * (read.blocks > 0 and not read.is_shared)
            out[at] = 4 * (FIXED_WORDS - 1 + NAME_WORDS + operations)
            out[at + 3], out[at + 4] = (
                ANY_BIN << 16 | mapq << 8 | 4 * NAME_WORDS,
                flag << 16 | operations,
            )
            out[at + 5] = out[at + 8] = 0
            _write_name(
                first_name + fragment, out[at + FIXED_WORDS : at + FIXED_WORDS + NAME_WORDS]
            )
            at += FIXED_WORDS + NAME_WORDS
            for step in range(operations):
                length = edges[mate, step + 1] - edges[mate, step]
                out[at + step] = length << 4 | (SKIP if step % 2 else MATCH)
            at += operations
    return out[:at]
