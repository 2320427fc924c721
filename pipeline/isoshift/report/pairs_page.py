"""The report of `pairs classify`."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet
from upath import UPath

from isoshift.pairs.display import alignment_blocks
from isoshift.report.page import columns, render
from isoshift.report.pairs_lookup import lookup_tables
from isoshift.report.pairs_methods import pairs_methods
from isoshift.report.wording import counted
from isoshift.results.reading import Results
from isoshift_schemas.pairs_tables import CALLS, CLUSTERS, JOINED_BY, PAIRS, PROTEINS_FILE

SHOWN_FEATURES = {
    "ss": "Sequence similarity",
    "iccb": "Inverse count of blocks",
    "mmf": "Match-mismatch fraction",
    "eld": "Expression level difference",
    "identity": "Matches among gapless columns",
    "core_divergence": "Mismatches in the best stretch",
    "run_share": "Matches in exact runs of 10 or more",
    "synonymous_rate": "Changed codons of equal residues",
}
LISTED_A_CALL, MOST_LISTED_RESIDUES = 250, 2_000_000
BINS, LARGEST_SIZE = 40, 12
CALL_MEANINGS = {
    "isoform": "Two transcripts of one gene.",
    "paralog": "Transcripts of two related genes.",
    "uncertain": "The classifier is not confident either way.",
    "twilight": "Too little similarity to call.",
}


def page(results: Results) -> str:
    folder, record, clusters = results.folder, results.record, results.table(CLUSTERS)
    with (folder / PAIRS.file_name).open("rb") as file:
        names = ["id_a", "id_b", "call", "p_paralog", *SHOWN_FEATURES]
        table = pyarrow.parquet.ParquetFile(file, read_dictionary=names[:3]).read(names).to_pandas()
    listed = _listed(table, folder)
    genes = clusters.drop_duplicates("gene")
    lookup, shards = lookup_tables(clusters, table)
    joins = clusters["joined_by"].value_counts().to_dict() if "joined_by" in clusters else {}
    data = {
        "lookup": lookup,
        "features": [
            _histograms(table, name) for name in SHOWN_FEATURES if table[name].notna().any()
        ],
        "gene_sizes": _sizes(clusters["gene"]),
        "family_sizes": _sizes(genes["family"]),
        "pairs": columns(listed),
    }
    finding = (
        f"{counted(len(clusters), 'sequence')} fall into {counted(len(genes), 'gene')} and "
        f"{counted(genes['family'].nunique(), 'family', 'families')}."
    )
    return render(
        "pairs.html",
        ["pairs.js", "pairs_lookup.js"],
        record,
        data,
        shards,
        finding=finding,
        meanings=CALL_MEANINGS,
        joins=joins,
        reasons=JOINED_BY,
        doubts=_doubts(clusters),
        example=clusters["sequence_id"].iloc[0],
        pair_count=len(table),
        listed_count=len(listed),
        methods=pairs_methods(record, joins),
    )


def _doubts(clusters: pd.DataFrame) -> list[str]:
    """Sentences on what the gene map cannot settle, if the results record that."""
    marked = clusters.reindex(columns=["chimeric", "undecided_with"])
    counts = {
        "signs of being chimeric": marked["chimeric"].sum(),
        "a close match that may be an allele or a paralog": marked["undecided_with"].count(),
    }
    return [
        f"{counted(int(count), 'sequence has', 'sequences have')} {what}."
        for what, count in counts.items()
        if count
    ]


def _histograms(table: pd.DataFrame, name: str) -> dict[str, Any]:
    values = table[name].to_numpy(float)
    known = np.isfinite(values)
    most = float(np.quantile(values[known], 0.995)) or 1.0
    shares = {}
    for call in ("isoform", "paralog"):
        if len(own := values[known & (table["call"] == call).to_numpy()]):
            shares[call] = np.histogram(own.clip(0, most), BINS, (0, most))[0] / len(own)
    return {"name": name, "meaning": SHOWN_FEATURES[name], "most": most, "shares": shares}


def _sizes(labels: pd.Series) -> list[int]:
    """How many labels occur once, twice, and so on; the last counts all that are larger too."""
    sizes = labels.value_counts().to_numpy(int).clip(max=LARGEST_SIZE)
    return np.bincount(sizes, minlength=LARGEST_SIZE + 1)[1:].tolist()


def _listed(table: pd.DataFrame, folder: UPath) -> pd.DataFrame:
    """Pairs of each call, evenly spread over its probabilities, with their alignments."""
    rows = []
    for call in CALLS:
        own = table["p_paralog"][table["call"] == call].sort_values(kind="stable").index
        rows.append(own[np.linspace(0, len(own) - 1, min(len(own), LISTED_A_CALL)).astype(int)])
    listed = table.loc[np.concatenate(rows)].astype(dict.fromkeys(["id_a", "id_b", "call"], str))
    wanted = {name.encode() for name in (*listed["id_a"], *listed["id_b"])}
    with (folder / PROTEINS_FILE).open("rb") as file:
        proteins = {
            name.decode(): protein.decode().strip()
            for header, protein in zip(file, file, strict=True)
            if (name := header[1:].rstrip(b"\r\n")) in wanted
        }
    both = [(proteins[a], proteins[b]) for a, b in zip(listed["id_a"], listed["id_b"], strict=True)]
    lengths = np.array([len(a) + len(b) for a, b in both], int)
    order = np.argsort(lengths, kind="stable")
    kept = np.sort(order[np.cumsum(lengths[order]) <= MOST_LISTED_RESIDUES])
    alignments = [alignment_blocks(a, b, width=100) for a, b in (both[row] for row in kept)]
    return listed.iloc[kept].assign(alignment=alignments)
