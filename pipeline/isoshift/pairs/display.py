"""The alignment behind a call, as text."""

from isoshift.pairs.alphabets import BLOSUM62, RESIDUES, encode


def aligned_rows(protein_a: str, protein_b: str) -> tuple[str, str]:
    """Both proteins with gaps put in, aligned as for their features."""
    from isoshift.pairs.kernels import alignment
    from isoshift.pairs.kernels.runs import index_words

    a, b = (encode(protein.upper().rstrip("*").encode()) for protein in (protein_a, protein_b))
    words, profile = index_words(a, alignment.WORD), alignment.score_profile(a)
    partners = alignment.align(a, words, profile, b, alignment.scratch_cells())
    letters_a = "".join(RESIDUES[code] for code in a)
    row_a, row_b, done = [], [], 0
    for code, partner in zip(b, partners.tolist(), strict=True):
        row_a.append("-" if partner < 0 else letters_a[done : partner + 1])
        row_b.append(RESIDUES[code].rjust(len(row_a[-1]), "-"))
        done = max(done, partner + 1)
    return "".join(row_a) + letters_a[done:], "".join(row_b) + "-" * (len(a) - done)


def alignment_blocks(protein_a: str, protein_b: str, width: int) -> str:
    rows = aligned_rows(protein_a, protein_b)
    marks = "".join(map(_mark, *rows))
    blocks, seen = [], [0, 0]
    for start in range(0, len(marks), width):
        lines = []
        for n, row in enumerate(rows):
            piece = row[start : start + width]
            before, seen[n] = seen[n], seen[n] + len(piece) - piece.count("-")
            lines.append(f"{min(before + 1, seen[n]):>6} {piece} {seen[n]}")
        blocks.append(f"{lines[0]}\n{'':>6} {marks[start : start + width]}\n{lines[1]}\n")
    return "\n".join(blocks)


def _mark(a: str, b: str) -> str:
    if "-" in (a, b):
        return " "
    return "|" if a == b else ":" if BLOSUM62[RESIDUES.index(a), RESIDUES.index(b)] > 0 else " "
