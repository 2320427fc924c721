"""What a protein alignment says about a pair. The features are explained in the schemas."""

import numpy as np

from isoshift.pairs.alphabets import BLOSUM62, UNKNOWN_RESIDUE
from isoshift_cluster.kernels import kernel

MATCH, MISMATCH, UNKNOWN, GAP = range(4)
LONG_RUN = 20
FLANK = 4
WINDOW = 50


@kernel()
def columns_of(a: np.ndarray, b: np.ndarray, partners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's kind and BLOSUM62 score. An X facing an X is a match."""
    kinds = np.empty(len(a) + len(b), np.uint8)
    kinds[:] = GAP
    scores = np.zeros(len(a) + len(b), np.int16)
    column = next_i = 0
    for j in range(len(b)):
        i = partners[j]
        if i >= 0:
            column += i - next_i
            next_i = i + 1
            unknown = max(a[i], b[j]) == UNKNOWN_RESIDUE
            kinds[column] = MATCH if a[i] == b[j] else UNKNOWN if unknown else MISMATCH
            scores[column] = BLOSUM62[a[i], b[j]]
        column += 1
    return kinds[: column + len(a) - next_i], scores


@kernel()
def published_features(kinds: np.ndarray) -> tuple[float, float, float]:
    """SS, ICCB and MMF."""
    matches, blocks = int(kinds[0] == MATCH), 1
    for column in range(1, len(kinds)):
        matches += kinds[column] == MATCH
        blocks += (kinds[column] == MATCH) != (kinds[column - 1] == MATCH)
    return matches / len(kinds), 1 / blocks, (len(kinds) - blocks) / len(kinds)


@kernel()
def _run_lengths(kinds: np.ndarray) -> np.ndarray:
    """For each column, the length of the exact run that holds it. An X does not end a run."""
    lengths = np.zeros(len(kinds), np.int32)
    run = 0
    for column in range(len(kinds)):
        run = (run + (kinds[column] == MATCH)) * (kinds[column] % 2 == 0)
        lengths[column] = run
    run = 0
    for column in range(len(kinds) - 1, -1, -1):
        run = max(run, lengths[column]) * (kinds[column] % 2 == 0)
        lengths[column] = run
    return lengths


@kernel()
def _core(kinds: np.ndarray) -> tuple[int, int]:
    """The stretch that is best when a difference costs three matches and a gap costs once."""
    best = total = start = best_start = best_end = 0
    for column in range(len(kinds)):
        if kinds[column] == MATCH:
            total += 1
        elif kinds[column] == MISMATCH or (kinds[column] == GAP and kinds[column - 1] != GAP):
            total -= 3
        if total <= 0:
            total, start = 0, column + 1
        elif total > best:
            best, best_start, best_end = total, start, column + 1
    return best_start, best_end


@kernel()
def describe_proteins(
    kinds: np.ndarray, scores: np.ndarray, shorter: int, longer: int, out: np.ndarray
) -> None:
    """Fill `out` in the order of PROTEIN_FEATURES."""
    runs = _run_lengths(kinds)
    core_start, core_end = _core(kinds)
    first, last = 0, len(kinds) - 1
    while first < last and kinds[first] == GAP:
        first += 1
    while last > first and kinds[last] == GAP:
        last -= 1
    matches = aligned = longest = in_runs = in_long_runs = isolated = window = best_window = 0
    core_matches = core_mismatches = core_score = gap = short_gaps = long_gaps = 0
    local = best_local = diverged = best_diverged = run_total = mismatches = lone = 0
    for column in range(first, last + 1):
        kind, run = kinds[column], runs[column]
        window += kind == MATCH
        window -= column >= WINDOW and kinds[column - WINDOW] == MATCH
        best_window = max(best_window, window)
        if kind == GAP:
            gap += 1
            continue
        step = scores[column] - (11 if gap else 0)
        short_gaps += 0 < gap <= 5
        long_gaps += gap > 5
        gap = 0
        aligned += 1
        matches += kind == MATCH
        mismatches += kind == MISMATCH
        longest = max(longest, run)
        run_total += run
        in_runs += run >= LONG_RUN // 2
        in_long_runs += run >= LONG_RUN
        local = max(0, local + step)
        best_local = max(best_local, local)
        diverged = max(0, diverged + (step if run < LONG_RUN else 0))
        best_diverged = max(best_diverged, diverged)
        if core_start <= column < core_end:
            core_matches += kind == MATCH
            core_mismatches += kind == MISMATCH
            core_score += scores[column] * (kind == MISMATCH)
        if kind == MISMATCH and first < column < last:
            flank = min(runs[column - 1], runs[column + 1])
            isolated += flank >= FLANK
            lone += flank >= LONG_RUN // 2
    ss, iccb, mmf = published_features(kinds)
    values = (
        ss,
        iccb,
        mmf,
        float(shorter),
        shorter / longer,
        aligned / shorter,
        float(matches),
        matches / max(1, aligned),
        float(best_local),
        best_window / WINDOW,
        float(longest),
        longest / max(1, matches),
        in_runs / max(1, matches),
        in_long_runs / max(1, matches),
        in_long_runs / shorter,
        run_total / max(1, matches),
        run_total / max(1, matches) * mismatches / max(1, aligned),
        (lone + 0.5) / (in_runs + 10),
        float(isolated),
        isolated / max(1, in_runs),
        float(core_matches),
        float(core_mismatches),
        core_mismatches / max(1, core_matches + core_mismatches),
        core_score / (core_mismatches + 2),
        float(best_diverged),
        best_diverged / max(1, best_local),
        (matches - in_long_runs) / (aligned - in_long_runs + 10),
        (matches - core_matches) / (aligned - core_matches - core_mismatches + 10),
        float(short_gaps),
        float(long_gaps),
        1.0 * (core_start - first <= 2) + (last - core_end <= 1),
    )
    for n in range(len(values)):
        out[n] = values[n]
