"""Where a gene's transcripts part ways, and the made-up introns that mark those places.

With an intron at each splice site, the reads that run straight on are junctions just as those
that skip, so both forms of an event are measured alike, as on a genome.
"""

import re
from typing import NamedTuple

import numpy as np

from isoshift.pairs.alphabets import BASE_LETTERS, decode
from isoshift.pairs.supertranscripts.layout import Layout

INTRON = 50
SHORTEST_SKIP, LONGEST_INDEL = 3, 20
LEAST_READS, LEAST_SHARE = 5, 0.02
"""For a form that was not assembled. The share is of the gene's mean coverage."""
_SPLICE_SITE = {
    True: re.compile(rb"G[TC].*|.*AG"),
    False: re.compile(rb"(G[TC]|CT).*|.*(AG|[AG]C)"),
}


class Sites(NamedTuple):
    """Columns that have an intron before them, in order."""

    columns: np.ndarray
    inserted: np.ndarray
    """An exon that only reads have, with a second intron; packed as in a read, or 1 for none."""
    added: np.ndarray
    """The bases that are added before the first site, the second, and so on to the end."""
    indels: np.ndarray
    """Gaps that are no splicing, as `gap_keys`, in order."""


def gap_keys(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return starts.astype(np.int64) << 24 | ends - starts


def unpacked(inserted: int) -> np.ndarray:
    shifts = np.arange(int(inserted).bit_length() - 3, -1, -2)
    return (inserted >> shifts & 3).astype(np.uint8)


def find_sites(
    layout: Layout, gaps: np.ndarray, insertions: np.ndarray, coverage: np.ndarray
) -> Sites:
    """`gaps` has rows of `gap_keys` and reads, and `insertions` of column, bases and reads."""

    def gene_of(columns: np.ndarray | int) -> np.ndarray:
        return layout.gene_starts.searchsorted(columns, side="right") - 1

    def is_common(columns: np.ndarray, reads: np.ndarray) -> np.ndarray:
        return reads >= np.maximum(LEAST_READS, LEAST_SHARE * coverage[gene_of(columns)])

    def is_spliced(start: int, stretch: np.ndarray, end: int) -> bool:
        around = (
            layout.bases[max(0, start - LONGEST_INDEL) : start],
            layout.bases[end:][:LONGEST_INDEL],
        )
        return _is_spliced(stretch, *around, bool(layout.is_oriented[gene_of(start)]))

    blocks, seen = layout.blocks, gaps[:, 0]
    is_next = np.diff(blocks["contig"]) == 0
    assembled = gap_keys((blocks["column"] + blocks["length"])[:-1], blocks["column"][1:])[is_next]
    keys = np.union1d(assembled, seen[is_common(seen >> 24, gaps[:, 1])])
    starts, ends = keys >> 24, (keys >> 24) + (keys & 2**24 - 1)
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    is_kept = np.array([is_spliced(a, layout.bases[a:b], b) for a, b in spans], bool)
    exons = dict.fromkeys(np.union1d(starts[is_kept], ends[is_kept]).tolist(), 1)
    common = insertions[is_common(insertions[:, 0], insertions[:, 2])]
    for column, packed, _ in common[np.argsort(common[:, 2], kind="stable")].tolist():
        if is_spliced(column, unpacked(packed), column):
            exons[column] = packed
    columns, inserted = np.array(sorted(exons.items()), np.int64).reshape(-1, 2).T
    sizes = [INTRON + (len(unpacked(own)) + INTRON) * (own > 1) for own in inserted.tolist()]
    short = np.union1d(keys, seen)
    indels = np.setdiff1d(short[short & 2**24 - 1 <= LONGEST_INDEL], keys[is_kept])
    return Sites(columns.copy(), inserted.copy(), np.cumsum([0, *sizes]), indels)


def _is_spliced(stretch: np.ndarray, before: np.ndarray, after: np.ndarray, is_sense: bool) -> bool:
    """A short stretch is an indel between alleles, unless it starts or ends as an intron does."""
    if not SHORTEST_SKIP <= len(stretch) <= LONGEST_INDEL:
        return len(stretch) > LONGEST_INDEL
    text, size = decode(np.concatenate([before, stretch, after]), BASE_LETTERS), len(stretch)
    rest = text[: len(before)] + text[len(before) + size :]
    return any(
        text[:at] + text[at + size :] == rest
        and _SPLICE_SITE[is_sense].fullmatch(text, at, at + size)
        for at in range(len(rest) + 1)
    )
