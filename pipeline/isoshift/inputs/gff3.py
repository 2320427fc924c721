"""GFF3: a line reaches its gene through Parent links."""

from functools import partial
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import (
    Role,
    column_of,
    first_capture,
    group_numbers,
    has_exon_lines,
    map_blocks,
    of_types,
    placed_with_roles,
    shared_value,
    with_roles,
)
from isoshift.inputs.coding_bounds import bounds_of_lines
from isoshift.inputs.exon_geometry import is_among
from isoshift_schemas.errors import IsoshiftError

NEVER_PARENTS = ["biological_region", "match", "cdna_match", "intron"]
ABOVE_GENES = ["region", "chromosome(_arm)?", "(super|ultra)?contig", "scaffold", "plasmid"]
ABOVE_GENES += ["operon", "gene_(group|cluster|array)", "mobile_genetic_element", "prophage"]
GENE_KEYS = ["gene_id", "geneID"]
NAME_KEYS = ["gene_name", "gene"]
DEEPEST = 20


def read_gff3(path: UPath) -> pd.DataFrame:
    """The lines that describe genes. Ids and names that the file does not give are missing."""

    def read_block(block: pa.Table) -> tuple[pa.Table, pa.Table]:
        block = with_roles(block)
        is_piece = block["role"].to_numpy() <= Role.EXON_PART
        others = block.filter(~is_piece & ~of_types(block, NEVER_PARENTS))
        features = _features(others)
        lines = [_pieces(block.filter(is_piece), path), _spans(others, features["id"], path)]
        return pa.concat_tables(lines, promote_options="default"), features

    tables = zip(*map_blocks(path, read_block), strict=True)
    lines, features = (pa.concat_tables(pieces).to_pandas() for pieces in tables)
    # Some writers give a gene the ID of its only transcript, or of its contig.
    features = features.dropna(subset="id").sort_values("is_gene", ascending=False, kind="stable")
    features = features.drop_duplicates("id").set_index("id")
    above = features.index[features["above_genes"]].union(
        pd.Index(lines["chrom"].unique()).difference(features.index)
    )

    codes, parents = pd.factorize(lines.pop("parent"), use_na_sentinel=False)
    transcripts = pd.Series(parents)
    # TAIR makes a CDS the child of a protein as well as of its transcript.
    transcripts = features["protein_of"].reindex(parents).reset_index(drop=True).fillna(transcripts)
    transcripts = transcripts.mask(is_among(transcripts, above))
    roots = _roots(transcripts, _links_within_genes(features, above), path)
    of_root, own = (features.reindex(ids).reset_index(drop=True) for ids in (roots, transcripts))
    has_gene = (roots != transcripts) | of_root["is_gene"].eq(True)
    described = {
        "gene_id": of_root["gene_id"].fillna(roots.where(has_gene)),
        "gene_name": own["gene_name"]
        .where(own["reference"].notna())
        .fillna(of_root["gene_name"])
        .fillna(of_root["name"].where(has_gene))
        .fillna(of_root["symbol"])
        .fillna(own["gene_name"])
        .fillna(own["symbol"]),
        "transcript_id": own["transcript_id"].fillna(transcripts),
        "reference": own["reference"],
    }
    for name, values in described.items():
        inherited = pd.Series(_unescaped(values).array.take(codes))
        lines[name] = inherited.fillna(_unescaped(lines[name])) if name in lines else inherited
    return lines.assign(chrom=_unescaped(lines["chrom"]))


def _pieces(lines: pa.Table, path: UPath) -> pa.Table:
    """Exon, CDS and UTR lines, once for each parent, with what they say of their gene."""
    text, role = column_of(lines, "attributes"), lines["role"].to_numpy()
    parent = _attribute(text, ["Parent"])
    group = group_numbers(parent)
    name = shared_value(text, group, partial(_attribute, keys=NAME_KEYS))
    # Most CDS and UTR lines can go at once, as their exon lines are close by.
    needed = (role == Role.EXON) | ~has_exon_lines(group, role)
    coding = bounds_of_lines(lines, group, needed, path)
    lines, text, parent = (each.filter(needed) for each in (lines, text, parent))
    gene_id = _attribute(text, GENE_KEYS[:1])
    # Prokka and Prodigal write a gene as one CDS line. A parent's ids overrule all of these.
    whole = pc.if_else(pc.and_(gene_id.is_null(), role[needed] == Role.EXON_PART), text, None)
    locus_tag = _attribute(pc.if_else(parent.is_null(), whole, None), ["locus_tag"])
    stated = _attribute(pc.if_else(parent.is_null(), text, None), ["transcript_id"])
    pieces = {
        **placed_with_roles(lines, path),
        "gene_id": gene_id.fill_null(locus_tag),
        "gene_name": name.take(group[needed]),
        "transcript_id": stated.fill_null(_attribute(whole, ["ID"])),
        **coding,
    }
    parents = pc.split_pattern(parent.fill_null(""), ",")
    parent = pc.utf8_trim_whitespace(parents.flatten())
    table = pa.table(pieces).take(pc.list_parent_indices(parents))
    return table.append_column("parent", pc.if_else(pc.equal(parent, ""), None, parent))


def _spans(lines: pa.Table, ids: pa.ChunkedArray, path: UPath) -> pa.Table:
    """Gene and transcript lines, each as its own parent, and the lines of circular contigs."""
    role = lines["role"].to_numpy().copy()
    others = lines["attributes"].filter(role == Role.OTHER)
    circular = np.array(pc.match_substring_regex(others, "(?:^|;) *Is_circular=true"), bool)
    role[role == Role.OTHER] = np.where(circular, Role.CIRCULAR_CONTIG, Role.OTHER)
    lines = lines.drop_columns(["role", "attributes"]).append_column("role", pa.array(role))
    wanted = role != Role.OTHER
    return pa.table({**placed_with_roles(lines.filter(wanted), path), "parent": ids.filter(wanted)})


def _features(lines: pa.Table) -> pa.Table:
    text = column_of(lines, "attributes")
    proteins = pc.if_else(of_types(lines, ["protein", "polypeptide"]), text, None)
    return pa.table(
        {
            "id": _attribute(text, ["ID"]),
            "parent": pc.replace_substring_regex(_attribute(text, ["Parent"]), ",.*", ""),
            "protein_of": _attribute(proteins, ["Derives_from", "Parent"]),
            "is_gene": lines["role"].to_numpy() == Role.GENE,
            "is_pseudogene": of_types(lines, [".*pseudogene"]),
            "above_genes": of_types(lines, ABOVE_GENES),
            "gene_id": _attribute(text, GENE_KEYS),
            "transcript_id": _attribute(text, ["transcript_id"]),
            "reference": _attribute(text, ["ref_gene_id"]),
            "gene_name": _attribute(text, ["gene_name"]),
            "name": _attribute(text, ["Name"]),
            "symbol": _attribute(text, ["gene"]),
        }
    )


def _attribute(text: pa.Array, keys: list[str]) -> pa.Array:
    return first_capture(text, [rf"(?:^|;) *{key}=(?P<value>[^;]*)" for key in keys])


def _links_within_genes(features: pd.DataFrame, above_genes: pd.Index) -> pd.Series:
    """Each feature's parent, unless the link leaves a gene."""
    parent = features["parent"]
    # FlyBase and Ensembl give some transcripts the type of a gene, such as pseudogene.
    is_transcript = features["is_pseudogene"] & is_among(
        parent, features.index[features["is_gene"]]
    )
    is_transcript |= features["transcript_id"].notna()
    return parent[(is_transcript | ~features["is_gene"]) & ~is_among(parent, above_genes)]


def _roots(ids: pd.Series, parent_of: pd.Series, path: UPath) -> pd.Series:
    for _ in range(DEEPEST):
        parents = parent_of.reindex(ids).reset_index(drop=True)
        climbing = parents.notna() & (parents != ids)
        if not climbing.any():
            return ids
        ids = parents.where(climbing, ids)
    raise IsoshiftError(f"{path}: the Parent links of {ids[climbing].iloc[0]} go round; mend them")


def _unescaped(values: pd.Series) -> pd.Series:
    values = values.astype("string[pyarrow]")
    escaped = values.str.contains("%", regex=False).fillna(False)
    plain = {text: " ".join(unquote(text).split()) for text in values[escaped].unique()}
    return values.mask(escaped, values[escaped].map(plain)) if plain else values
