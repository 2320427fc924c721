"""The parser of minimap2's PAF."""

import numpy as np

from isoshift_cluster.kernels import kernel

HIT = np.dtype(
    [
        *((name, np.int32) for name in ("fragment", "contig", "start", "end")),
        *((name, np.int16) for name in ("read_start", "read_end", "matches", "score")),
        ("mate", np.uint8),
        ("reverse", np.bool_),
    ]
)
"""Places count from 0, and those on a read count from its first base as it was sequenced."""

TAB, NEWLINE, ZERO, NINE, MINUS, A, S = b"\t\n09-AS"


@kernel()
def _number(text: np.ndarray, at: int) -> tuple[int, int]:
    """The number that starts here, and where it ends."""
    value = 0
    while ZERO <= text[np.uint64(at)] <= NINE:
        value = 10 * value + text[np.uint64(at)] - ZERO
        at += 1
    return value, at


@kernel()
def _next_field(text: np.ndarray, at: int) -> int:
    while text[np.uint64(at)] > NEWLINE:
        at += 1
    return at + 1


@kernel()
def parse_paf(text: np.ndarray, hits: np.ndarray) -> None:
    """Fill a hit from each line."""
    at, fields = 0, np.zeros(12, np.int64)
    for hit in hits:
        hit.fragment, at = _number(text, at)
        hit.mate = text[at + 1] - ZERO - 1
        for column in range(1, len(fields)):
            at = _next_field(text, at)
            if column == 4:
                hit.reverse = text[at] == MINUS
            fields[column], at = _number(text, at)
        hit.read_start, hit.read_end, hit.contig = fields[2], fields[3], fields[5]
        hit.start, hit.end, hit.matches = fields[7], fields[8], fields[9]
        at = _next_field(text, at)
        while text[at - 1] == TAB:
            if text[at] == A and text[at + 1] == S:
                hit.score = _number(text, at + 5)[0]
            at = _next_field(text, at)
