"""GTF: each exon names its own gene and transcript."""

from collections.abc import Iterable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import first_capture, of_types, placed

NAME_KEYS = ["gene_name", "gene_symbol", "gene", "ref_gene_name"]


def read_gtf(blocks: Iterable[pa.Table], exon_types: list[str], path: UPath) -> pd.DataFrame:
    """A row an exon. Ids and names that the file does not give are missing."""
    exon_tables, parent_tables = [], []
    for block in blocks:
        lines = block.filter(of_types(block, exon_types))
        exons = pa.table({**placed(lines, path), **_identities(lines)})
        exon_tables.append(exons)
        if exons["gene_id"].null_count or exons["gene_name"].null_count or not len(exons):
            parents = block.filter(of_types(block, ["gene", "transcript", "mrna"]))
            parent_tables.append(pa.table(_identities(parents)))
    frame = pa.concat_tables(exon_tables).to_pandas()
    if parent_tables:
        _inherit(frame, pa.concat_tables(parent_tables).to_pandas())
    return frame


def _identities(lines: pa.Table) -> dict[str, pa.Array]:
    text = lines["attributes"].combine_chunks()
    gene_id = _attribute(text, ["gene_id"])
    # A gene's lines mostly stand together, and its name is needed once.
    runs = pc.run_end_encode(gene_id.fill_null(text) if gene_id.null_count else gene_id)
    names = _attribute(text.take(pc.subtract(runs.run_ends, 1)), NAME_KEYS)
    return {
        "gene_id": gene_id,
        "gene_name": pc.run_end_decode(pa.RunEndEncodedArray.from_arrays(runs.run_ends, names)),
        "transcript_id": _attribute(text, ["transcript_id"]),
    }


def _attribute(text: pa.Array, keys: list[str]) -> pa.Array:
    return first_capture(text, [rf'(?:^|[; "]){key} +(?P<value>"+[^"]*"|[^;]*)' for key in keys])


def _inherit(exons: pd.DataFrame, parents: pd.DataFrame) -> None:
    """Some writers give a gene's id or name on its gene and transcript lines only."""
    for key, column in (("transcript_id", "gene_id"), ("gene_id", "gene_name")):
        known = parents[[key, column]].dropna().drop_duplicates(key).set_index(key)[column]
        if len(known):
            exons[column] = exons[column].fillna(exons[key].map(known))
