"""Counting aligned blocks in genes. Reads may come in any order; sorted ones go fastest."""

import numpy as np

from isoshift.counting.coordinates import MINUS, UNSTRANDED
from isoshift_cluster.kernels import kernel


@kernel()
def first_above(values: np.ndarray, low: int, high: int, value: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[np.uint64(middle)] > value:
            high = middle
        else:
            low = middle + 1
    return low


@kernel()
def count_reads(
    reads: np.ndarray,
    stops: np.ndarray,
    blocks: np.ndarray,
    whole_span: bool,
    segment_bounds: np.ndarray,
    segment_offsets: np.ndarray,
    segment_genes: np.ndarray,
    gene_starts: np.ndarray,
    gene_strands: np.ndarray,
    gene_windows: np.ndarray,
    window_ends: np.ndarray,
    gene_parts: np.ndarray,
    part_ends: np.ndarray,
    counts: np.ndarray,
    outcomes: np.ndarray,
) -> None:
    """Add each read once to `counts[window, antisense]` of each window that it overlaps.

    The windows' rows are followed by those of the parts, which get its bases before its stop.
    `outcomes` counts the reads that met a gene in sense (1), in antisense (2) or both ways (3).
    """
    next_block = segment = 0
    bases = counts[len(window_ends) :]
    for number, read in enumerate(reads):
        first_block, next_block = next_block, read >> 1
        start, end = blocks[first_block, 0], blocks[next_block - 1, 1]
        if not segment_bounds[segment] <= start < segment_bounds[segment + 1]:
            segment = first_above(segment_bounds, 0, len(segment_bounds), start) - 1
        outcome = 0
        current = segment
        while segment_bounds[current] < end:
            for entry in range(segment_offsets[current], segment_offsets[current + 1]):
                gene = segment_genes[entry]
                origin, strand = gene_starts[gene], gene_strands[gene]
                if current != segment and origin != segment_bounds[current]:
                    continue  # Met in an earlier segment.
                antisense = (read ^ strand) & 1
                first, stop = gene_windows[gene], gene_windows[gene + 1]
                slot = first
                for block in range(first_block, first_block + 1 if whole_span else next_block):
                    right = (end if whole_span else blocks[block, 1]) - origin
                    slot = first_above(window_ends, slot, stop, blocks[block, 0] - origin)
                    while slot < stop and right > (window_ends[slot - 1] if slot > first else 0):
                        counts[first + stop - 1 - slot if strand == MINUS else slot, antisense] += 1
                        outcome |= 3 if strand == UNSTRANDED else 1 << antisense
                        slot += 1
                part, stop = gene_parts[gene], gene_parts[gene + 1]
                for block in range(first_block, next_block):
                    left = max(blocks[block, 0] - origin, 0)
                    right = min(blocks[block, 1], stops[number]) - origin
                    part = first_above(part_ends, part, stop, left)
                    while part < stop and left < right:
                        reached = min(right, np.int64(part_ends[part]))
                        bases[part, antisense] += reached - left
                        left = reached
                        part += left < right
            current += 1
        outcomes[outcome] += 1
