"""From a read's hit on a contig to its blocks on the gene's columns.

A read whose isoform was not assembled has a gap or a loose end on every contig. Within one gene,
a few bases are enough to find where it goes on.
"""

import numpy as np

from isoshift.pairs.alphabets import BASE_NUMBERS
from isoshift.pairs.supertranscripts.placing import EDGE
from isoshift_cluster.kernels import kernel

NUMBERS = np.frombuffer(BASE_NUMBERS, np.uint8)[list(bytes(range(256)).upper())]
NOWHERE, LONGEST_INSERTION = -1, 31
SHORTEST_ANCHOR, SHORTEST_LOOSE_END, BASES_A_MISMATCH = 12, 6, 16


@kernel()
def _choose_hit(hits: np.ndarray, mate: int, contigs: np.ndarray) -> tuple[int, bool]:
    """The hit on the gene's commonest contig, and whether another gene fits as well."""
    chosen, gene, is_shared = NOWHERE, NOWHERE, False
    for row, hit in enumerate(hits):
        contig = contigs[hit.contig]
        if hit.mate == mate and hit.start < contig.own_end and hit.end > contig.own_start:
            is_shared |= gene >= 0 and gene != contig.gene
            gene = contig.gene
            is_first = chosen < 0 or hits[chosen].score < hit.score
            if contig.first_block < contig.last_block and (
                is_first
                or (
                    hits[chosen].score == hit.score
                    and contig.rank < contigs[hits[chosen].contig].rank
                )
            ):
                chosen = row
    return chosen, is_shared


@kernel()
def _follow(blocks: np.ndarray, diagonal: int, start: int, end: int, columns: np.ndarray) -> None:
    """Give the read's bases from `start` to `end` the columns of a contig, without gaps."""
    columns[:] = NOWHERE
    at = -diagonal
    for block in blocks:
        for base in range(max(at, start), min(at + block.length, end)):
            columns[base] = block.column + base - at
        at += block.length


@kernel()
def _splice(
    read: np.ndarray, bases: np.ndarray, left: np.ndarray, right: np.ndarray, inserted: int
) -> tuple[int, int]:
    """The first best place to pass from one set of columns to the other, and the matches."""
    place, best, gained, matches = 0, 0, 0, 0
    for at in range(len(read) - inserted):
        if gained > best:
            place, best = at, gained
        later = at + inserted
        is_right = right[later] != NOWHERE and bases[right[later]] == read[later]
        gained += (left[at] != NOWHERE and bases[left[at]] == read[at]) - is_right
        matches += is_right
    return place, matches + best


@kernel()
def _find_end(word: np.ndarray, bases: np.ndarray, first: int, last: int) -> int:
    """The only place between two columns that has these bases, or NOWHERE."""
    found = NOWHERE
    for place in range(first, last - len(word) + 1):
        same = 0
        while same < len(word) and bases[np.uint64(place + same)] == word[same]:
            same += 1
        if same == len(word):
            if found != NOWHERE:
                return NOWHERE
            found = place
    return found


@kernel()
def _tie_end(
    read: np.ndarray,
    bases: np.ndarray,
    span: np.ndarray,
    is_left: bool,
    columns: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Place a loose end further along the gene, whose columns are `span`, if it fits there."""
    size, placed = len(read), np.flatnonzero(columns != NOWHERE)
    if len(placed) < SHORTEST_ANCHOR:
        return
    at = 0 if is_left else size - SHORTEST_ANCHOR
    first, last = (span[0], columns[placed[0]]) if is_left else (columns[placed[-1]], span[1])
    found = _find_end(read[at : at + SHORTEST_ANCHOR], bases, first, last)
    if found == NOWHERE:
        return
    for base in range(size):
        column = found + base - at
        spare[base] = column if span[0] <= column < span[1] else NOWHERE
    left, right = (spare, columns) if is_left else (columns, spare)
    place, matches = _splice(read, bases, left, right, 0)
    covered = placed[-1] + 1 if is_left else size - placed[0]
    is_in_order = place > 0 and NOWHERE < left[place - 1] < right[place]
    if is_in_order and matches >= covered - covered // BASES_A_MISMATCH:
        for base in range(size):
            columns[base] = left[base] if base < place else right[base]


@kernel()
def _place(
    read: np.ndarray,
    hit: np.record,
    contig: np.record,
    blocks: np.ndarray,
    bases: np.ndarray,
    columns: np.ndarray,
    spare: np.ndarray,
    out: np.record,
) -> tuple[np.int64, np.int64]:
    """Fill `columns` as the hit has them, and return the lengths of the read's loose ends."""
    size, first, last = len(read), np.int64(hit.read_start), np.int64(hit.read_end)
    if out.reverse:
        first, last = size - last, size - first
    start, end = hit.start - contig.own_start, hit.end - contig.own_start
    if contig.is_reversed:
        start, end = contig.own_end - hit.end, contig.own_end - hit.start
    _follow(blocks, start - first, first, last, columns)
    if end - last != start - first:
        _follow(blocks, end - last, first, last, spare)
        inserted = max(0, last - first - (end - start))
        place = _splice(read, bases, columns, spare, inserted)[0]
        columns[place : place + inserted] = NOWHERE
        columns[place + inserted :] = spare[place + inserted :]
        if 0 < inserted <= LONGEST_INSERTION and place + inserted < size:
            out.inserted_at, out.inserted = columns[place + inserted], 1
            for base in read[place : place + inserted]:
                out.inserted = out.inserted << 2 | base & 3
    return first, size - last


@kernel()
def place_reads(
    hits: np.ndarray,
    letters: np.ndarray,
    starts: np.ndarray,
    bases: np.ndarray,
    gene_starts: np.ndarray,
    contigs: np.ndarray,
    blocks: np.ndarray,
    reads: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `reads` (fragment, mate). Returns all their blocks' starts and ends, and their
    mismatches, each as 4 times its column plus its base."""
    longest = np.diff(starts).max()
    read, columns = np.empty(longest, np.uint8), np.empty(longest, np.int64)
    spare, found, first = np.empty(longest, np.int64), [np.int64(0)][:0], 0
    mismatches = found.copy()
    for fragment in range(len(reads)):
        last = first
        while last < len(hits) and hits[last].fragment == fragment:
            last += 1
        for mate in range(len(starts)):
            row, is_shared = _choose_hit(hits[first:last], mate, contigs)
            if row == NOWHERE:
                continue
            hit, out = hits[first + row], reads[fragment, mate]
            contig, text = contigs[hit.contig], letters[starts[mate, fragment] :]
            size = starts[mate, fragment + 1] - starts[mate, fragment] - 1
            out.gene, out.is_shared = contig.gene, is_shared
            out.reverse = hit.reverse != contig.is_reversed
            for at in range(size):
                base = NUMBERS[text[size - 1 - at if out.reverse else at]]
                read[at] = 3 - base if out.reverse and base < 4 else base
            own, span = blocks[contig.first_block : contig.last_block], gene_starts[contig.gene :]
            loose = _place(read[:size], hit, contig, own, bases, columns[:size], spare[:size], out)
            for side in range(2):
                if loose[side] >= SHORTEST_LOOSE_END:
                    _tie_end(read[:size], bases, span, side == 0, columns[:size], spare[:size])
            for column in columns[:size]:
                if out.blocks and column == found[-1]:
                    found[-1] += 1
                elif column != NOWHERE and (not out.blocks or column > found[-1]):
                    found.append(column)
                    found.append(column + 1)
                    out.blocks += 1
            for at in range(EDGE, 0 if is_shared else size - EDGE):
                column = columns[at]
                if column != NOWHERE and bases[column] != read[at] < 4:
                    before, after = columns[at - EDGE], columns[at + EDGE]
                    if before != NOWHERE and column - before == EDGE == after - column:
                        mismatches.append(column << 2 | read[at])
        first = last
    return np.array(found).reshape(-1, 2), np.array(mismatches)
