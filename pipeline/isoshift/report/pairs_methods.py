"""The methods paragraph of a Pairs report."""

from collections.abc import Iterable
from typing import Any

from isoshift.report.methods import software
from isoshift.report.wording import counted, listed
from isoshift_schemas.pairs_tables import TWILIGHT_SS

LIBRARIES = ["python", "numpy", "numba", "dask"]
EVIDENCE = {
    "duplicate": "near identity",
    "protein": "protein alignments",
    "nucleotides": "shared nucleotide sequence",
    "allele": "allele-like divergence",
    "end_overlap": "overlapping ends",
    "read_pairs": "read pairs that span two contigs",
    "shared_reads": "shared reads",
    "relative": "matches to one protein of a related species",
}


def pairs_methods(record: dict[str, Any], joined_by: Iterable[str]) -> str:
    """`joined_by` are the kinds of evidence that joined any two sequences."""
    options, samples, kind = record["options"], record["expression_samples"], record["input_kind"]
    sentences = [
        f"Similar {kind} were classified as isoforms or paralogs with "
        f"{software(record, LIBRARIES)}."
    ]
    if kind == "transcripts":
        code = options.get("genetic_code", 1)
        table = "the standard genetic code" if code == 1 else f"NCBI's genetic code {code}"
        sentences.append(
            f"Reading frames of at least {options['min_orf']} codons were translated with {table}."
        )
    expression = f" and of expression in {counted(samples, 'sample')}" if samples else ""
    evidence = listed([EVIDENCE.get(own, own.replace("_", " ")) for own in joined_by])
    sentences += [
        "Each protein was aligned with its closest neighbours, and a classifier turned features of "
        f"the alignment{expression} into the probability that the two come from different genes.",
        f"Pairs were called at a probability of {options['confidence']:g} or more either way; "
        f"those with a sequence similarity under {TWILIGHT_SS:g} were left uncalled.",
        f"Sequences were then grouped into genes{evidence and f' by {evidence}'}, and paralogous "
        "genes into families.",
    ]
    return " ".join(sentences)
