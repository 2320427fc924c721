"""From a fragment's hits to the contigs that explain it best, and to those that hold the rest."""

import numpy as np

from isoshift_cluster.kernels import kernel

BRIDGE = np.dtype(
    [
        *((name, np.int32) for name in ("fragment", "contig", "start", "end", "matches")),
        ("part", np.uint8),
        ("reverse", np.bool_),
        ("split", np.bool_),
    ]
)
UNUSED, BEST, REST = range(3)
SHORTEST_REST = 20
LEAST_SCORE = 60
"""Of a fragment: 30 matching bases. Less is found by chance, or in a repeat."""
FAR = 2**15
"""Stands for the fragment's length, so that both mates lie on one axis."""
LONGEST_FRAGMENT = 1000


@kernel()
def _runs_along(hit: np.record) -> bool:
    """Whether the fragment, read from its first mate, runs as the contig does."""
    return hit.reverse == (hit.mate == 1)


@kernel()
def _on_fragment(hit: np.record) -> tuple[np.int64, np.int64]:
    start, end = np.int64(hit.read_start), np.int64(hit.read_end)
    return (FAR - end, FAR - start) if hit.mate else (start, end)


@kernel()
def _overlap(one: np.record, other: np.record) -> int | np.int64:
    (a, b), (c, d) = _on_fragment(one), _on_fragment(other)
    return max(0, min(b, d) - max(a, c))


@kernel()
def _pair_mates(hits: np.ndarray, mates: np.ndarray, scores: np.ndarray) -> None:
    """Give each hit the best one of its mate on its contig, or else itself, and their score."""
    for row, hit in enumerate(hits):
        mates[row], scores[row] = row, hit.score
        for other_row, other in enumerate(hits):
            if other.contig == hit.contig and other.mate != hit.mate:
                score = hit.score + other.score
                if other.reverse != hit.reverse and score > scores[row]:
                    mates[row], scores[row] = other_row, score


@kernel()
def _mark_best(hits: np.ndarray, mates: np.ndarray, scores: np.ndarray, roles: np.ndarray) -> int:
    """Mark one placement on each contig that ties for the best, and return the first's row."""
    best = np.argmax(scores)
    if scores[best] < LEAST_SCORE:
        return -1
    for row, hit in enumerate(hits):
        shared = _overlap(hit, hits[best])
        is_tied = scores[row] == scores[best] and 2 * shared > hit.read_end - hit.read_start
        for earlier in range(len(hits) if is_tied else 0):
            is_tied &= roles[earlier] != BEST or hits[earlier].contig != hit.contig
        if is_tied:
            roles[row] = roles[mates[row]] = BEST
    return int(best)


@kernel()
def _mark_rest(hits: np.ndarray, first: int, second: int, roles: np.ndarray) -> int:
    """Mark the best hits, on other contigs, of what the best placement leaves out."""
    rest = -1
    for is_marking in (False, True):
        for row, hit in enumerate(hits):
            held = max(_overlap(hit, hits[first]), _overlap(hit, hits[second]))
            if hit.read_end - hit.read_start - held < SHORTEST_REST:
                continue
            is_apart = True
            for other in range(len(hits)):
                is_apart &= roles[other] != BEST or hits[other].contig != hit.contig
            if is_apart and not is_marking and (rest < 0 or hit.score > hits[rest].score):
                rest = row
            elif is_apart and is_marking and hit.score == hits[rest].score:
                roles[row] = REST if _overlap(hit, hits[rest]) else UNUSED
    return rest


@kernel()
def _write_bridge(
    hits: np.ndarray, mates: np.ndarray, roles: np.ndarray, best: int, rest: int, out: np.ndarray
) -> None:
    near = mates[best] if hits[mates[best]].mate == hits[rest].mate else best
    is_rest_later = _on_fragment(hits[rest]) > _on_fragment(hits[near])
    for row, hit in enumerate(hits):
        is_best = roles[row] == BEST
        if roles[row] == REST or (is_best and hit.mate == hits[near].mate):
            other, bridge = hits[mates[row] if is_best else row], out[row]
            bridge.fragment, bridge.contig = hit.fragment, hit.contig
            bridge.start, bridge.end = min(hit.start, other.start), max(hit.end, other.end)
            bridge.matches = hit.matches + (other.matches if other.mate != hit.mate else 0)
            bridge.part = is_rest_later != is_best
            bridge.reverse = _runs_along(hit) == (bridge.part == 1)
            bridge.split = hits[near].mate == hits[rest].mate


@kernel()
def place_fragments(
    hits: np.ndarray,
    bounds: np.ndarray,
    roles: np.ndarray,
    bridges: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Fill each hit's role and a histogram of lengths. A fragment's hits lie between two `bounds`,
    and so do its rows of `bridges`, if it has any."""
    all_mates, all_scores = np.empty(len(hits), np.int64), np.empty(len(hits), np.int64)
    for fragment in range(len(bounds) - 1):
        first, last = bounds[fragment], bounds[fragment + 1]
        own, own_roles = hits[first:last], roles[first:last]
        mates, scores = all_mates[: len(own)], all_scores[: len(own)]
        _pair_mates(own, mates, scores)
        best = _mark_best(own, mates, scores, own_roles)
        if best < 0:
            continue
        hit, mate = own[best], own[mates[best]]
        length = hit.end - mate.start if hit.reverse else mate.end - hit.start
        if mates[best] != best and 0 < length <= LONGEST_FRAGMENT:
            lengths[length] += 1
        rest = _mark_rest(own, best, mates[best], own_roles)
        if rest >= 0:
            _write_bridge(own, mates, own_roles, best, rest, bridges[first:last])
