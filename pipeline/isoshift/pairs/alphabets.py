"""How residues and bases are numbered, scored and translated."""

import numpy as np
from scoring_matrices import ScoringMatrix

from isoshift.pairs.genetic_codes import REASSIGNED, STANDARD

RESIDUES = "ARNDCQEGHILKMFPSTWYVX"
UNKNOWN_RESIDUE = RESIDUES.index("X")
STOP = len(RESIDUES)
BASES = "ACGTN"
UNKNOWN_BASE = BASES.index("N")

# The standard code, with codons in the order AAA, AAC, AAG, AAT, ACA and so on.
_CODE = "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"
UNKNOWN_CODON = len(_CODE)
_CODONS = [first + second + third for first in "ACGT" for second in "ACGT" for third in "ACGT"]
START_CODON = _CODONS.index("ATG")


def translation_of(code: int) -> np.ndarray:
    """Each codon's residue, or STOP."""
    letters = dict(zip(_CODONS, _CODE, strict=True)) | REASSIGNED[code]
    return np.array([(RESIDUES + "*").index(own) for own in (*letters.values(), "X")], np.uint8)


TRANSLATION = translation_of(STANDARD)

BLOSUM62 = np.array(ScoringMatrix.from_name("BLOSUM62").shuffle(RESIDUES), np.int16)

# Robinson and Robinson (1991), in per cent and in the order of RESIDUES.
_COMPOSITION = "7.8 5.1 4.5 5.4 1.9 4.3 6.3 7.4 2.2 5.1 9.0 5.7 2.2 3.9 5.2 7.1 5.8 1.3 3.2 6.4"
COMPOSITION = np.array(_COMPOSITION.split(), float)
COMPOSITION /= COMPOSITION.sum()

# Seeds treat the residues of a group as one, so that they survive conservative changes.
_GROUPS = ["KR", "EQ", "DN", "C", "G", "H", "ILVM", "FY", "W", "P", "STA", "X"]
SEED_GROUPS = np.array(
    [next(n for n, group in enumerate(_GROUPS) if letter in group) for letter in RESIDUES], np.uint8
)


def _numbering(letters: str) -> bytes:
    """A table for `bytes.translate`; any other letter becomes the last, which means unknown."""
    return bytes(letters.find(chr(byte)) % len(letters) for byte in range(256))


RESIDUE_NUMBERS = _numbering(RESIDUES)
BASE_NUMBERS = _numbering(BASES)
RESIDUE_LETTERS = RESIDUES.encode().ljust(256)
BASE_LETTERS = BASES.encode().ljust(256)


def encode(letters: bytes, numbers: bytes = RESIDUE_NUMBERS) -> np.ndarray:
    return np.frombuffer(bytearray(letters).translate(numbers), np.uint8)


def decode(codes: np.ndarray, letters: bytes = RESIDUE_LETTERS) -> bytes:
    return codes.tobytes().translate(letters)
