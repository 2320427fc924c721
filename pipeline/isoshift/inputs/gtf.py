"""GTF: each exon names its own gene and transcript."""

import re

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import first_capture, map_blocks, of_types, placed

IDENTITIES = ["gene_id", "gene_name", "transcript_id"]
SLACK = 10
"""Characters by which ids may be longer than the first line's and still be read quickly."""
NAME_KEYS = ["gene_name", "gene_symbol", "gene", "ref_gene_name"]


def read_gtf(path: UPath, exon_types: list[str]) -> pd.DataFrame:
    """A row an exon. Ids and names that the file does not give are missing."""

    def read_block(block: pa.Table) -> tuple[pa.Table, pa.Table]:
        lines = block.filter(of_types(block, exon_types))
        exons = pa.table({**placed(lines, path), **_identities(lines)})
        if len(exons) and not exons["gene_id"].null_count and not exons["gene_name"].null_count:
            return exons, exons.select(IDENTITIES)[:0]
        parents = block.filter(of_types(block, ["gene", "transcript", "mrna"]))
        return exons, pa.table(_identities(parents))

    tables = zip(*map_blocks(path, read_block), strict=True)
    exons, parents = (pa.concat_tables(pieces).to_pandas() for pieces in tables)
    _inherit(exons, parents)
    return exons


def _identities(lines: pa.Table) -> dict[str, pa.Array]:
    text = lines["attributes"].combine_chunks()
    gene_id, transcript_id = _leading_ids(text)
    # A gene's lines mostly stand together, and its name is needed once.
    runs = pc.run_end_encode(gene_id.fill_null(text) if gene_id.null_count else gene_id)
    names = _attribute(text.take(pc.subtract(runs.run_ends, 1)), NAME_KEYS)
    return dict(zip(IDENTITIES, (gene_id, _spread(names, runs), transcript_id), strict=True))


def _leading_ids(text: pa.Array) -> list[pa.Array]:
    """A transcript's lines mostly begin alike, so only each run of beginnings is searched."""
    keys = ["gene_id", "transcript_id"]
    if len(text) and (usual := re.match(r'.*?\btranscript_id "[^"]*"', text[0].as_py())):
        runs = pc.run_end_encode(pc.binary_slice(text.view(pa.binary()), 0, usual.end() + SLACK))
        heads = runs.values.view(pa.string())
        ids = [first_capture(heads, [rf'(?:^|; ){key} "(?P<value>[^"]*)"']) for key in keys]
        if not any(values.null_count for values in ids):
            return [_spread(values, runs) for values in ids]
    return [_attribute(text, [key]) for key in keys]


def _spread(values: pa.Array, runs: pa.RunEndEncodedArray) -> pa.Array:
    return pc.run_end_decode(pa.RunEndEncodedArray.from_arrays(runs.run_ends, values))


def _attribute(text: pa.Array, keys: list[str]) -> pa.Array:
    return first_capture(text, [rf'(?:^|[; "]){key} +(?P<value>"+[^"]*"|[^;]*)' for key in keys])


def _inherit(exons: pd.DataFrame, parents: pd.DataFrame) -> None:
    """Some writers give a gene's id or name on its gene and transcript lines only."""
    for key, column in (("transcript_id", "gene_id"), ("gene_id", "gene_name")):
        known = parents[[key, column]].dropna().drop_duplicates(key).set_index(key)[column]
        if len(known):
            exons[column] = exons[column].fillna(exons[key].map(known))
