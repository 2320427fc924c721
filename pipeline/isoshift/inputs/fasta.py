"""FASTA files of proteins or transcripts, read in batches of bounded size."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from upath import UPath

from isoshift.inputs.files import open_input
from isoshift_schemas.errors import IsoshiftError

Kind = Literal["proteins", "transcripts"]

LONGEST = {"proteins": 60_000, "transcripts": 180_000}
LONGEST_RECORD_TEXT = 2**21
BATCH_CHARACTERS = 2**24
LETTERS = {"proteins": b"ABCDEFGHIJKLMNOPQRSTUVWXYZ*.", "transcripts": b"ACGTRYSWKMBDHVNX"}
_UPPER_CASE = {
    "proteins": bytes(range(256)).upper(),
    "transcripts": bytes(range(256)).upper().replace(b"U", b"T"),
}
_NOT_SEQUENCE = b" \t\n-\x1a"


@dataclass
class Records:
    """Sequences are upper case, without gaps, spaces or a protein's final stop."""

    ids: list[str] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    sequences: list[bytes] = field(default_factory=list)


def read_batches(path: UPath, kind: Kind) -> Iterator[Records]:
    seen: set[str] = set()
    for texts in _record_texts(path, kind):
        records = Records()
        for text in texts:
            header, _, body = text.partition("\n")
            name, description = [*header.split(None, 1), "", ""][:2]
            if not name:
                raise IsoshiftError(f"{path}: record {len(seen) + 1} has no id; add one after >")
            if name in seen:
                raise IsoshiftError(
                    f"{path}: the id {name!r} is used twice, again in record {len(seen) + 1}; "
                    "make each header's first word unique"
                )
            seen.add(name)
            sequence = body.encode().translate(_UPPER_CASE[kind], _NOT_SEQUENCE)
            if problem := _problem(sequence, kind):
                raise IsoshiftError(f"{path}, record {name!r}: {problem}")
            records.ids.append(name)
            records.descriptions.append(description.strip())
            records.sequences.append(sequence.rstrip(b"*."))
        yield records


def read_fasta(path: UPath, kind: Kind) -> Records:
    whole = Records()
    for batch in read_batches(path, kind):
        whole.ids += batch.ids
        whole.descriptions += batch.descriptions
        whole.sequences += batch.sequences
    return whole


def _record_texts(path: UPath, kind: Kind) -> Iterator[list[str]]:
    with open_input(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig")
        rest = text.read(BATCH_CHARACTERS).lstrip()
        if not rest:
            raise IsoshiftError(f"{path}: the file is empty; give a FASTA file of {kind}")
        if not rest.startswith(">"):
            remedy = "assemble reads first, with `pairs assemble`" if rest[0] == "@" else "give one"
            raise IsoshiftError(f"{path}: does not start with >, so is no FASTA file; {remedy}")
        rest = rest[1:]
        while True:
            *whole, rest = rest.split("\n>")
            if len(rest) > LONGEST_RECORD_TEXT:
                raise IsoshiftError(f"{path}, record {rest[:80].split()[0]!r}: {_too_long(kind)}")
            block = text.read(BATCH_CHARACTERS)
            if not block:
                yield [*whole, rest]
                return
            yield whole
            rest += block


def _too_long(kind: Kind) -> str:
    return f"longer than the limit of {LONGEST[kind]:,} letters for {kind}; remove or split it"


def _problem(sequence: bytes, kind: Kind) -> str | None:
    if len(sequence) > LONGEST[kind]:
        return _too_long(kind)
    if foreign := sequence.translate(None, LETTERS[kind]):
        letter = foreign.decode(errors="replace")[0]
        if kind == "transcripts" and letter.isalpha():
            return f"{letter!r} is no nucleotide; give proteins with --proteins, or correct it"
        return f"{letter!r} does not belong in a sequence; correct or remove the record"
    if kind == "proteins" and _is_nucleotides(sequence):
        return "these are nucleotides, not amino acids; give them with --transcripts"
    return None


def _is_nucleotides(sequence: bytes) -> bool:
    """A repeat of glycine and alanine is still a protein, so all four bases must be there."""
    return (
        len(sequence) >= 30
        and len(sequence.translate(None, b"ACGTUN")) <= 0.02 * len(sequence)
        and all(base in sequence.replace(b"U", b"T") for base in b"ACGT")
    )
