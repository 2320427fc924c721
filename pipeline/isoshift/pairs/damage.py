"""What assembly does to a sequence: it comes in pieces, and with errors."""

from dataclasses import dataclass

import numpy as np

from isoshift.inputs.fasta import Kind
from isoshift.pairs.alphabets import BASES, RESIDUES

FRAGMENT_SHARE = 0.65
INDELS_AN_ERROR = 0.1
FOREIGN_END_SHARE = 0.15


@dataclass(frozen=True)
class _Damage:
    letters: bytes
    shortest: int
    error_rates: tuple[float, ...]
    """Each copy has one of these, because assemblies differ; its sequences vary around it."""


_DAMAGE = {
    "proteins": _Damage(RESIDUES[:-1].encode(), 60, (0.004, 0.01, 0.001)),
    "transcripts": _Damage(BASES[:-1].encode(), 400, (0.002, 0.0005, 0.004)),
}


def damaged_copy(sequences: list[bytes], kind: Kind, copy: int, seed: int) -> list[bytes]:
    """Copy 0 is the sequences as they are."""
    if copy == 0:
        return sequences
    random, damage = np.random.default_rng([seed, copy]), _DAMAGE[kind]
    rate = damage.error_rates[(copy - 1) % len(damage.error_rates)]
    damaged = []
    for sequence in sequences:
        if random.random() < FRAGMENT_SHARE:
            sequence = fragment(sequence, damage.shortest, random)
        sequence = with_errors(sequence, rate * random.gamma(3, 1 / 3), damage.letters, random)
        if random.random() < FOREIGN_END_SHARE:
            # As a frameshift, an intron or a misjoin leaves it.
            end = random_letters(random.integers(damage.shortest), damage.letters, random)
            sequence = sequence + end if random.random() < 0.5 else end + sequence
        damaged.append(sequence)
    return damaged


def fragment(sequence: bytes, shortest: int, random: np.random.Generator) -> bytes:
    length = min(len(sequence), max(shortest, int(len(sequence) * random.uniform(0.2, 1))))
    start = random.integers(len(sequence) - length + 1)
    return sequence[start : start + length]


def with_errors(sequence: bytes, rate: float, letters: bytes, random: np.random.Generator) -> bytes:
    changed = bytearray(sequence)
    for _ in range(random.poisson(rate * len(sequence))):
        place, is_indel = random.integers(len(changed)), random.random() < INDELS_AN_ERROR
        removed, added = random.permutation([0, 1]) if is_indel and place else (1, 1)
        changed[place : place + removed] = random_letters(added, letters, random)
    return bytes(changed)


def random_letters(count: int | np.integer, letters: bytes, random: np.random.Generator) -> bytes:
    return np.frombuffer(letters, np.uint8)[random.integers(len(letters), size=count)].tobytes()
