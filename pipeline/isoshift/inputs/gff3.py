"""GFF3: an exon reaches its gene through Parent links."""

from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import first_capture, map_blocks, of_types, placed
from isoshift_schemas.errors import IsoshiftError

NEVER_PARENTS = ["exon", "cds", "five_prime_utr", "three_prime_utr", "start_codon", "stop_codon"]
NEVER_PARENTS += ["biological_region", "match", "cdna_match", "region", "chromosome"]
GENE_KEYS = ["gene_id", "geneID"]
DEEPEST = 20


def read_gff3(path: UPath, exon_types: list[str]) -> pd.DataFrame:
    """A row an exon of a transcript. Ids and names that the file does not give are missing."""

    def read_block(block: pa.Table) -> tuple[pa.Table, pa.Table]:
        others = block.filter(pc.invert(of_types(block, NEVER_PARENTS)))
        return _exons(block.filter(of_types(block, exon_types)), path), _features(others)

    tables = zip(*map_blocks(path, read_block), strict=True)
    exons, features = (pa.concat_tables(pieces).to_pandas() for pieces in tables)
    features = features.dropna(subset="id").drop_duplicates("id").set_index("id")

    codes, parents = pd.factorize(exons.pop("parent"), use_na_sentinel=False)
    transcripts = pd.Series(parents)
    roots = _roots(transcripts, features["parent"], path)
    of_root, own = (features.reindex(ids).reset_index(drop=True) for ids in (roots, transcripts))
    has_gene = (roots != transcripts) | of_root["is_gene"].eq(True)
    described = {
        "gene_id": of_root["gene_id"].fillna(roots.where(has_gene)),
        "gene_name": of_root["gene_name"]
        .fillna(of_root["name"].where(has_gene))
        .fillna(of_root["symbol"])
        .fillna(own["gene_name"]),
        "transcript_id": own["transcript_id"].fillna(transcripts),
    }
    for name, values in described.items():
        exons[name] = _unescaped(values).array.take(codes)
    exons["gene_id"] = exons["gene_id"].fillna(_unescaped(exons.pop("own_gene_id")))
    return exons


def _exons(lines: pa.Table, path: UPath) -> pa.Table:
    text = lines["attributes"].combine_chunks()
    parents = pc.split_pattern(_attribute(text, ["Parent"]).fill_null(""), ",")
    exons = pa.table({**placed(lines, path), "own_gene_id": _attribute(text, GENE_KEYS[:1])})
    parent = pc.utf8_trim_whitespace(parents.flatten())
    exons = exons.take(pc.list_parent_indices(parents))
    return exons.append_column("parent", pc.if_else(pc.equal(parent, ""), None, parent))


def _features(lines: pa.Table) -> pa.Table:
    text = lines["attributes"].combine_chunks()
    return pa.table(
        {
            "id": _attribute(text, ["ID"]),
            "parent": pc.replace_substring_regex(_attribute(text, ["Parent"]), ",.*", ""),
            "is_gene": pc.ends_with(lines["type"].cast(pa.string()), "gene", ignore_case=True),
            "gene_id": _attribute(text, GENE_KEYS),
            "transcript_id": _attribute(text, ["transcript_id"]),
            "gene_name": _attribute(text, ["gene_name"]),
            "name": _attribute(text, ["Name"]),
            "symbol": _attribute(text, ["gene"]),
        }
    )


def _attribute(text: pa.Array, keys: list[str]) -> pa.Array:
    return first_capture(text, [rf"(?:^|;) *{key}=(?P<value>[^;]*)" for key in keys])


def _roots(ids: pd.Series, parent_of: pd.Series, path: UPath) -> pd.Series:
    for _ in range(DEEPEST):
        parents = parent_of.reindex(ids).reset_index(drop=True)
        # Some writers give a gene and its only transcript the same ID.
        climbing = parents.notna() & (parents != ids)
        if not climbing.any():
            return ids
        ids = parents.where(climbing, ids)
    raise IsoshiftError(f"{path}: the Parent links of {ids[climbing].iloc[0]} go round; mend them")


def _unescaped(values: pd.Series) -> pd.Series:
    values = values.astype("string[pyarrow]")
    escaped = np.flatnonzero(values.str.contains("%", regex=False).fillna(False))
    if len(escaped):
        values.iloc[escaped] = [" ".join(unquote(text).split()) for text in values.iloc[escaped]]
    return values
