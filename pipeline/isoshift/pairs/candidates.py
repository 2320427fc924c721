"""Which pairs are worth aligning: each sequence's closest neighbours in a seed index.

The index is built in shares of the seeds' hashes and searched in blocks of sequences. A seed is
compared with a bounded number of its equals, so no family or repeat costs more than its length.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from isoshift.pairs.alphabets import decode
from isoshift.pairs.collection import Collection, collect
from isoshift.pairs.options import CompareOptions
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.workspace import Part, Workspace

# By the most residues that each serves. Longer seeds keep chance hits rare in a larger input.
SHAPES = {2**23: "1101011011", 2**24: "11101101011", 2**26: "111011010111", 2**63: "1110110101111"}
SEEDS_A_SHARE = 2**23
RESIDUES_A_BLOCK = 2**19
MOST_BLOCKS = 64
MOST_FOUND = 2**16
RESCORED_A_NEIGHBOUR = 10
LEAST_SCORE = 62
# Sharing this long a run suggests one gene, and is quick to align, so such pairs have own places.
ISOFORM_RUN = 24
ISOFORM_PLACES = 100
TRANSCRIPT_PLACES = 12
LEAST_TRANSCRIPT_SUPPORT = 30


class _Shares(Workspace):
    def join(self, keys: Sequence[str], names: Sequence[str] = ()) -> dict[str, np.ndarray]:
        """Grown in place, since the index is the largest thing that a worker holds."""
        joined: dict[str, np.ndarray] = {}
        for key in keys:
            for name, values in self.load(key, names).items():
                whole = joined.setdefault(name, np.empty(0, values.dtype))
                whole.resize(len(whole) + len(values), refcheck=False)
                whole[len(whole) - len(values) :] = values
        return joined


def find_candidates(steps: Steps, collection: Collection, neighbours: int) -> np.ndarray:
    """Sorted rows of two sequence numbers, the lower first."""
    sequences, (proteins, transcripts) = collection.sequences, collection.keys
    workspace = _Shares(steps.workspace.root)
    found: list[str] = []
    if residues := len(sequences.residues):
        shape = next(shape for most, shape in SHAPES.items() if residues <= most)
        shares = [(shape, *share) for share in _shares(residues)]
        index = steps.run("Indexing proteins", _index_proteins, shares, workspace, proteins)
        blocks = _blocks(sequences.residue_offsets)
        found += steps.run(
            "Searching proteins", _search_proteins, blocks, workspace, proteins, index, neighbours
        )
        steps.release()
    if packed := int(sequences.packed_offsets[-1]):
        index = steps.run(
            "Indexing transcripts",
            _index_transcripts,
            _shares(packed // 12),
            workspace,
            transcripts,
        )
        blocks = _blocks(sequences.packed_offsets // 8)
        found += steps.run("Searching transcripts", _search_transcripts, blocks, workspace, index)
        steps.release()
    codes = [steps.workspace.load(part)["pairs"] for part in found]
    pairs = np.sort(np.concatenate([np.empty(0, np.int64), *codes]))
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return np.stack([pairs >> 32, pairs & 0xFFFFFFFF], axis=1).astype(np.int32)


def search_across(
    steps: Steps, own: Collection, others: list[bytes], comparing: CompareOptions
) -> tuple[Collection, np.ndarray, np.ndarray, np.ndarray]:
    """Both sets of proteins together, either's numbers there, and rows of an own and an other."""
    proteins = [decode(own.sequences.protein(number)) for number in range(own.sequences.size)]
    both = collect(steps, [proteins, others], "proteins", comparing)
    queries, targets = both.numbers[: len(proteins)], both.numbers[len(proteins) :]
    pairs = find_candidates(steps, both, comparing.neighbours)
    identical = np.intersect1d(queries, targets).astype(np.int32)
    pairs = np.concatenate([pairs, pairs[:, ::-1], np.stack([identical, identical], axis=1)])
    return (
        both,
        queries,
        targets,
        pairs[np.isin(pairs[:, 0], queries) & np.isin(pairs[:, 1], targets)],
    )


def _shares(seeds: int) -> list[tuple[int, int]]:
    count = seeds // SEEDS_A_SHARE + 1
    return [(share, count) for share in range(count)]


def _blocks(offsets: np.ndarray) -> list[tuple[int, int]]:
    count = min(MOST_BLOCKS, math.ceil((offsets[-1] + 1) / RESIDUES_A_BLOCK))
    inner = np.searchsorted(offsets, offsets[-1] * np.arange(1, count) // count)
    return list(pairwise(sorted({0, *inner.tolist(), len(offsets) - 1})))


def _index_proteins(task: tuple[str, int, int], workspace: Workspace, key: str) -> Part:
    from isoshift.pairs.kernels.seeds import protein_seeds

    shape, share, shares = task
    residues, offsets = loaded(workspace, key).values()
    mask = int(shape.replace("1", "f"), 16)
    write = partial(protein_seeds, residues, offsets, mask, share, shares)
    return _index(write, len(residues) // shares)


def _index_transcripts(task: tuple[int, int], workspace: Workspace, key: str) -> Part:
    from isoshift.pairs.kernels.seeds import BASE_SAMPLING, transcript_seeds

    packed, offsets, *_ = loaded(workspace, key).values()
    write = partial(transcript_seeds, packed, offsets, *task)
    return _index(write, 4 * len(packed) // (BASE_SAMPLING * task[1]))


def _index(write_seeds: Callable[..., int], expected: int) -> Part:
    from isoshift.pairs.kernels.seeds import CONTEXT_BITS

    count, room = expected * 5 // 4, -1
    while count > room:
        room = count
        keys, owners, positions = (np.empty(room, kind) for kind in ("i8", "i4", "u2"))
        count = write_seeds(keys, owners, positions)
    # Sorting numbers that end in their own position is several times faster than argsort.
    position_mask = (1 << count.bit_length()) - 1
    keys = keys[:count] & ~position_mask | np.arange(count)
    keys.sort()
    opens = np.ones(count + 1, bool)
    opens[1:-1] = (keys[1:] ^ keys[:-1]) >> CONTEXT_BITS != 0
    repeated = ~(opens[:-1] & opens[1:])
    order = keys[repeated] & position_mask
    return {"owners": owners[order], "positions": positions[order], "opens": opens[:-1][repeated]}


def _tallies(block: tuple[int, int], index: Part) -> Iterator[tuple[int, np.ndarray]]:
    from isoshift.pairs.kernels.neighbours import entries_by_owner, tally

    owners, positions, opens = index["owners"], index["positions"], index["opens"]
    entries, offsets = entries_by_owner(owners, *block)
    slots = np.zeros(owners.max(initial=0) + 1, np.int32)
    found = np.zeros((MOST_FOUND, 4), np.int32)
    for query, (start, end) in zip(range(*block), pairwise(offsets.tolist()), strict=False):
        if start < end:
            count = tally(query, entries[start:end], owners, positions, opens, slots, found)
            yield query, found[:count]


def _search_proteins(
    block: tuple[int, int], workspace: Workspace, key: str, index: tuple[str, ...], neighbours: int
) -> Part:
    from isoshift.pairs.kernels.neighbours import score_diagonals

    residues, offsets = loaded(workspace, key).values()
    chosen = {}
    for query, found in _tallies(block, loaded(workspace, *index)):
        found = found[_best(found[:, 1], RESCORED_A_NEIGHBOUR * neighbours)]
        scores, runs = score_diagonals(residues, offsets, query, found)
        is_near = runs >= ISOFORM_RUN
        near = np.flatnonzero(is_near)
        far = np.flatnonzero(~is_near & (scores >= LEAST_SCORE))
        rows = [near[_best(runs[near], ISOFORM_PLACES)], far[_best(scores[far], neighbours)]]
        chosen[query] = found[np.concatenate(rows), 0]
    return _pair_codes(chosen)


def _search_transcripts(
    block: tuple[int, int], workspace: Workspace, index: tuple[str, ...]
) -> Part:
    chosen = {}
    for query, found in _tallies(block, loaded(workspace, *index)):
        found = found[found[:, 1] >= LEAST_TRANSCRIPT_SUPPORT]
        chosen[query] = found[_best(found[:, 1], TRANSCRIPT_PLACES), 0]
    return _pair_codes(chosen)


def _best(values: np.ndarray, count: int) -> np.ndarray | slice:
    """Ties go to the first, the same on every processor."""
    if len(values) <= count:
        return slice(None)
    ranks = np.arange(len(values)) - values * np.int64(MOST_FOUND)
    return np.sort(np.partition(ranks, count)[:count]) % MOST_FOUND


def _pair_codes(chosen: dict[int, np.ndarray]) -> Part:
    targets = np.concatenate([np.empty(0, np.int64), *chosen.values()])
    queries = np.repeat(np.array(list(chosen), np.int64), list(map(len, chosen.values())))
    return {"pairs": np.minimum(queries, targets) << 32 | np.maximum(queries, targets)}
