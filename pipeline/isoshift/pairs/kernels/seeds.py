"""Seeds of proteins and transcripts. Each function writes those of one share of the hashes,
as far as there is room, and returns how many there are."""

import numpy as np

from isoshift.pairs.alphabets import SEED_GROUPS, UNKNOWN_RESIDUE
from isoshift_cluster.kernels import kernel

SPAN = 16
BASE_WORD = 24
BASE_SAMPLING = 24
CONTEXT_BITS = 30


@kernel()
def _mix(word: int) -> int:
    word = (word ^ (word >> 29 & 0x7FFFFFFFF)) * 0x2545F4914F6CDD1D
    return (word ^ (word >> 32 & 0xFFFFFFFF)) * 0x5851F42D4C957F2D


@kernel()
def protein_seeds(
    residues: np.ndarray,
    offsets: np.ndarray,
    shape: int,
    share: int,
    shares: int,
    keys: np.ndarray,
    owners: np.ndarray,
    positions: np.ndarray,
) -> int:
    """`shape` masks the last 16 residues, at four bits each. Under a key's hash come the seed's
    own last residues, so that sorting puts the most alike side by side."""
    count = 0
    span = SPAN
    while shape >> 4 * (span - 1) == 0:
        span -= 1
    for owner in range(len(offsets) - 1):
        protein = residues[offsets[owner] : offsets[owner + 1]]
        window = known = 0
        for position in range(len(protein)):
            window = window << 4 | SEED_GROUPS[protein[position]]
            known = 0 if protein[position] == UNKNOWN_RESIDUE else known + 1
            hashed = _mix(window & shape)
            if (hashed >> 10 & 0xFFFFF) * shares >> 20 != share or known < span:
                continue
            # One residue over and over, or two in turn, says nothing about descent.
            if protein[position] == protein[position - 2] and (window ^ window >> 8) & shape == 0:
                continue
            if count < len(keys):
                context = 0
                for back in range(6):
                    context = context * 32 + protein[position - back]
                keys[count] = hashed >> CONTEXT_BITS << CONTEXT_BITS | context
                owners[count], positions[count] = owner, position
            count += 1
    return count


@kernel()
def transcript_seeds(
    packed: np.ndarray,
    offsets: np.ndarray,
    share: int,
    shares: int,
    keys: np.ndarray,
    owners: np.ndarray,
    positions: np.ndarray,
) -> int:
    """A sample of exact words that is the same on both strands."""
    count = 0
    mask = (1 << 2 * BASE_WORD) - 1
    width = (1 << 24) // (BASE_SAMPLING * shares)
    for owner in range(len(offsets) - 1):
        forward = reverse = seen = 0
        for byte in packed[offsets[owner] : offsets[owner + 1]]:
            for place in range(4):
                base = byte >> 2 * place & 3
                forward = (forward << 2 | base) & mask
                reverse = reverse >> 2 | (3 - base) << 2 * (BASE_WORD - 1)
                seen += 1
                word = min(forward, reverse)
                sample = (word * 0x2545F4914F6CDD1D >> 40 & 0xFFFFFF) - share * width
                if np.uint64(sample) >= np.uint64(width) or seen < BASE_WORD:
                    continue
                is_tandem_repeat = False
                for period in range(2, 14, 2):
                    is_tandem_repeat |= (word ^ word >> period) & mask >> period == 0
                if not is_tandem_repeat:
                    if count < len(keys):
                        keys[count], owners[count], positions[count] = _mix(word), owner, 0
                    count += 1
    return count
