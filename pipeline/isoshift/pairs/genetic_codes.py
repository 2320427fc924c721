"""NCBI's genetic codes. Those whose stops depend on the context (27, 28 and 31) are left out."""

_MITOCHONDRIAL = {"ATA": "M", "TGA": "W"}
_FLATWORM = {"AAA": "N", "AGA": "S", "AGG": "S", "TGA": "W"}
STANDARD = 1
REASSIGNED: dict[int, dict[str, str]] = {
    STANDARD: {},
    2: _MITOCHONDRIAL | {"AGA": "*", "AGG": "*"},
    3: _MITOCHONDRIAL | {"CTA": "T", "CTC": "T", "CTG": "T", "CTT": "T"},
    4: {"TGA": "W"},
    5: _MITOCHONDRIAL | {"AGA": "S", "AGG": "S"},
    6: {"TAA": "Q", "TAG": "Q"},
    9: _FLATWORM,
    10: {"TGA": "C"},
    11: {},
    12: {"CTG": "S"},
    13: _MITOCHONDRIAL | {"AGA": "G", "AGG": "G"},
    14: _FLATWORM | {"TAA": "Y"},
    15: {"TAG": "Q"},
    16: {"TAG": "L"},
    21: _FLATWORM | {"ATA": "M"},
    22: {"TCA": "*", "TAG": "L"},
    23: {"TTA": "*"},
    24: {"AGA": "S", "AGG": "K", "TGA": "W"},
    25: {"TGA": "G"},
    26: {"CTG": "A"},
    29: {"TAA": "Y", "TAG": "Y"},
    30: {"TAA": "E", "TAG": "E"},
    32: {"TAG": "W"},
    33: {"AGA": "S", "AGG": "K", "TAA": "Y", "TGA": "W"},
}
"""The codons that each reads otherwise than the standard code does."""

RIVALS = (STANDARD, 4, 6, 10, 15)
"""The usual codes of nuclear genes for each set of stop codons. Only stops show in an assembly."""


def describe_code(code: int) -> str:
    changes = [f"{codon} as {residue}" for codon, residue in REASSIGNED[code].items()]
    return f"which reads {' and '.join(changes)}" if changes else "the standard code"
