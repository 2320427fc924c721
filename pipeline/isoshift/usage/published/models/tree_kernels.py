"""Forests and boosted trees with exact splits, from columns that are sorted once a fold.

With a pull of +1 or -1 and a weight of 1 a sample, XGBoost's gain is the drop in Gini impurity,
so one grower serves both. No tree is stored: the samples to score go down it as it grows.
"""

from typing import NamedTuple

import numpy as np
from numba import uint32, uint64

from isoshift_cluster.kernels import kernel

LANES = 32
ROW_BITS = 16
ROW_MASK = 2**ROW_BITS - 1

fast_kernel = kernel(fastmath=True, error_model="numpy")


class Rules(NamedTuple):
    max_depth: int
    tries: int
    """Windows drawn at each node."""
    random_cuts: bool
    ridge: float
    min_weight: float
    min_gain: float
    rate: float


def rank_windows(values: np.ndarray, training: int) -> tuple[np.ndarray, np.ndarray]:
    """The values, padded, and each window's training rows in order, under their ranks."""
    columns = values[:training].T.astype(np.float32)
    order = np.argsort(columns, axis=1, kind="stable")
    ordered = np.take_along_axis(columns, order, axis=1)
    ranks = np.cumsum(np.diff(ordered, axis=1, prepend=ordered[:, :1]) > 0, axis=1)
    padded = np.pad(values, [(0, 0), (0, -len(columns) % LANES)])
    return padded.astype(np.float32, "C"), (ranks << ROW_BITS | order).astype(np.uint32, "C")


@fast_kernel
def grow_forest(
    values: np.ndarray,
    ranked: np.ndarray,
    labels: np.ndarray,
    trees: int,
    tries: int,
    random_cuts: bool,
    random: np.random.Generator,
    votes: np.ndarray,
) -> np.ndarray:
    """Add each tree's vote, from -1 to 1, to `votes`. Returns the windows' gains."""
    rules = Rules(len(labels), tries, random_cuts, 0.0, 1.0, -1.0, 1.0)
    windows, gains = np.arange(len(ranked)), np.zeros(len(ranked))
    lists = np.empty((len(ranked), len(labels) + 1), np.uint32)
    for _ in range(trees):
        loads = np.zeros((len(labels), 2))
        for _ in range(len(labels)):
            row = int(random.random() * len(labels))
            loads[row, 0] += 1 if labels[row] else -1
            loads[row, 1] += 1
        _grow(values, ranked, windows, loads, rules, random, lists, votes, gains)
    return gains


@fast_kernel
def boost(
    values: np.ndarray,
    ranked: np.ndarray,
    labels: np.ndarray,
    depth: int,
    eta: float,
    tries: int,
    subsample: float,
    random: np.random.Generator,
    margins: np.ndarray,
) -> np.ndarray:
    """Fill in the (round, sample) `margins` from their first row. Returns the windows' gains."""
    rules = Rules(depth, tries, False, 1.0, 1.0, 1e-6, eta)
    windows, gains = np.arange(len(ranked)), np.zeros(len(ranked))
    lists = np.empty((len(ranked), len(labels) + 1), np.uint32)
    loads = np.zeros((len(labels), 2))
    for number in range(1, len(margins)):
        margin = margins[number]
        for row in range(len(margin)):
            margin[row] = margins[number - 1, row]
        for row in range(len(labels)):
            drawn = random.random() < subsample
            chance = 1 / (1 + np.exp(-margin[row]))
            loads[row, 0] = drawn * (labels[row] - chance)
            loads[row, 1] = drawn * chance * (1 - chance)
        _draw(windows, tries, random)
        _grow(values, ranked, windows[:tries], loads, rules, random, lists, margin, gains)
    return gains


@fast_kernel
def _draw(windows: np.ndarray, count: int, random: np.random.Generator) -> None:
    """Bring a random choice of `count` windows to the front."""
    for place in range(count):
        other = place + int(random.random() * (len(windows) - place))
        windows[place], windows[other] = windows[other], windows[place]


@fast_kernel
def _grow(
    values: np.ndarray,
    ranked: np.ndarray,
    windows: np.ndarray,
    loads: np.ndarray,
    rules: Rules,
    random: np.random.Generator,
    lists: np.ndarray,
    scores: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Grow one tree on the rows' (pull, weight) `loads`, and add its leaves to `scores`.

    A node is a stretch of `everyone`, and a stretch of each window's list of drawn rows.
    Random cuts need no order, so for them the first window's list serves all.
    """
    everyone, spare = np.empty(len(scores), np.uint32), np.empty(len(scores), np.uint32)
    sums = np.empty((4, values.shape[1]), np.float32)
    goes_left = np.zeros(len(scores), np.uint8)
    for row in range(len(scores)):
        everyone[row] = row
        goes_left[row] = row < len(loads) and loads[row, 1] > 0
    first_window = windows[0]
    listed = 1 if rules.random_cuts else len(windows)
    for window in windows[:listed]:
        drawn = _keep(ranked[window], goes_left, lists[window])
    nodes = [(0, drawn, 0, len(scores), 0, loads[:, 0].sum(), loads[:, 1].sum())]
    while nodes:
        start, stop, first, last, depth, pull, weight = nodes.pop()
        parent = pull * pull / (weight + rules.ridge)
        best, best_window, best_cut = parent + rules.min_gain, -1, 0.0
        if _can_split(pull, weight, depth, rules):
            if rules.ridge == 0:
                _draw(windows, rules.tries, random)
            tried = windows[: rules.tries]
            if rules.random_cuts:
                _random_cuts(values, lists[first_window, start:stop], loads, tried, random, sums)
            for window in tried:
                if rules.random_cuts:
                    cut, left_pull, left = sums[0, window], sums[1, window], sums[2, window]
                    if left == 0 or left == weight:
                        continue
                    merit = left_pull**2 / left + (pull - left_pull) ** 2 / (weight - left)
                else:
                    own = lists[window, start:stop]
                    merit, cut = _best_cut(values[:, window], own, loads, pull, weight, rules, best)
                if merit > best:
                    best, best_window, best_cut = merit, window, cut
        if best_window < 0:
            leaf = rules.rate * pull / (weight + rules.ridge) * (weight >= rules.min_weight)
            for row in everyone[first:last]:
                scores[row] += leaf
            continue
        gains[best_window] += best - parent
        for row in everyone[first:last]:
            goes_left[row] = values[row, best_window] < best_cut
        divide = first + _partition(everyone[first:last], goes_left, spare)
        middle, left_pull, left_weight = start, 0.0, 0.0
        for entry in lists[first_window, start:stop]:
            row = entry & uint32(ROW_MASK)
            middle += goes_left[row]
            left_pull += goes_left[row] * loads[row, 0]
            left_weight += goes_left[row] * loads[row, 1]
        pull, weight, depth = pull - left_pull, weight - left_weight, depth + 1
        if _can_split(left_pull, left_weight, depth, rules) or _can_split(
            pull, weight, depth, rules
        ):
            for place in range(listed):
                window = first_window if rules.random_cuts else windows[place]
                _partition(lists[window, start:stop], goes_left, spare)
        nodes.append((start, middle, first, divide, depth, left_pull, left_weight))
        nodes.append((middle, stop, divide, last, depth, pull, weight))


@fast_kernel
def _can_split(pull: float, weight: float, depth: int, rules: Rules) -> bool:
    is_pure = rules.ridge == 0 and abs(pull) == weight
    return depth < rules.max_depth and weight >= 2 * rules.min_weight and not is_pure


@fast_kernel
def _keep(entries: np.ndarray, wanted: np.ndarray, kept: np.ndarray) -> int:
    count = uint64(0)
    for entry in entries:
        kept[count] = entry
        count += wanted[entry & uint32(ROW_MASK)]
    return np.int64(count)  # type: ignore[return-value]


@fast_kernel
def _partition(entries: np.ndarray, goes_left: np.ndarray, spare: np.ndarray) -> int:
    """Stable, and free of branches, which would be mispredicted half the time."""
    left = right = uint64(0)
    for entry in entries:
        side = uint64(goes_left[entry & uint32(ROW_MASK)])
        entries[left] = spare[right] = entry
        left += side
        right += uint64(1) - side
    for place in range(right):
        entries[left + uint64(place)] = spare[place]
    return np.int64(left)  # type: ignore[return-value]


@fast_kernel
def _best_cut(
    column: np.ndarray,
    entries: np.ndarray,
    loads: np.ndarray,
    pull: float,
    weight: float,
    rules: Rules,
    best: float,
) -> tuple[float, float]:
    """The cut with the most merit, if that is above `best`."""
    left_pull, left, cut = 0.0, rules.ridge, 0.0
    whole, least = weight + 2 * rules.ridge, rules.min_weight + rules.ridge
    for place in range(len(entries) - 1):
        entry = entries[place]
        row = entry & uint32(ROW_MASK)
        left_pull += loads[row, 0]
        left += loads[row, 1]
        right_pull, right = pull - left_pull, whole - left
        # The merit times both weights, to keep a division out of the loop.
        scaled = left_pull * left_pull * right + right_pull * right_pull * left
        if scaled > best * left * right:
            following = entries[place + 1]
            if (entry ^ following) > ROW_MASK and min(left, right) >= least:
                best = scaled / (left * right)
                cut = (np.float64(column[row]) + column[following & uint32(ROW_MASK)]) / 2
    return best, cut


@fast_kernel
def _random_cuts(
    values: np.ndarray,
    entries: np.ndarray,
    loads: np.ndarray,
    tried: np.ndarray,
    random: np.random.Generator,
    sums: np.ndarray,
) -> None:
    """Fill `sums` with each tried window's cut, and the pull and weight to its left.

    Doing all windows at once, in vector registers, is faster than doing a few in turn.
    """
    cuts, pulls, weights, lows = sums[0], sums[1], sums[2], sums[3]
    for window in range(len(cuts)):
        cuts[window], pulls[window], weights[window], lows[window] = -1e30, 0, 0, 1e30
    for entry in entries:
        row = entry & uint32(ROW_MASK)
        for window in range(len(cuts)):
            value, low, high = values[row, window], lows[window], cuts[window]
            lows[window] = value if value < low else low
            cuts[window] = value if value > high else high
    for window in tried:
        cuts[window] -= random.random() * (cuts[window] - lows[window])
    for entry in entries:
        row = entry & uint32(ROW_MASK)
        pull, weight = np.float32(loads[row, 0]), np.float32(loads[row, 1])
        for window in range(len(cuts)):
            is_left = np.float32(values[row, window] < cuts[window])
            pulls[window] += is_left * pull
            weights[window] += is_left * weight
