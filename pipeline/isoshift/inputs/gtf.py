"""GTF: each line names its own gene and transcript."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from isoshift.inputs.annotation_lines import (
    Role,
    column_of,
    first_capture,
    first_of_groups,
    first_rows,
    group_numbers,
    has_exon_lines,
    map_blocks,
    placed_with_roles,
    shared_value,
    with_roles,
)
from isoshift.inputs.coding_bounds import bounds_of_lines

ID_KEYS = ["gene_id", "transcript_id"]
LEADING_KEYS = [["^gene_id", "; gene_id"], ["; transcript_id", "^transcript_id"]]
SLACK = 10
"""Characters by which ids may be longer than the first exon's and still be read quickly."""
NAME_KEYS = ["gene_name", "gene_symbol", "gene", "ref_gene_name"]
BEFORE_A_KEY = r'^(?:[^"]|"[^"]*")*?(?:^|;|"[^"]*") *'
"""Passes over quoted values whole, so that no word in one is taken for a key."""
NEIGHBOUR_CLASSES = r'class_code "[ipsxy]"'
"""With these, gffcompare names a reference gene that the transcript is no isoform of."""


def read_gtf(path: UPath) -> pd.DataFrame:
    """The lines that describe genes. Ids and names that the file does not give are missing."""
    blocks = map_blocks(path, lambda block: _read_block(with_roles(block), path))
    lines = pa.concat_tables(blocks).to_pandas()
    if lines["gene_id"].hasnans:
        # Some writers give a gene's id on its transcript lines only.
        known = lines[ID_KEYS].dropna().drop_duplicates("transcript_id").set_index("transcript_id")
        lines["gene_id"] = lines["gene_id"].fillna(
            known["gene_id"].reindex(lines["transcript_id"]).set_axis(lines.index)
        )
    return lines


def _read_block(block: pa.Table, path: UPath) -> pa.Table:
    text, role = column_of(block, "attributes"), block["role"].to_numpy()
    if pc.any(pc.starts_with(text, '"')).as_py():
        # A spreadsheet quotes the whole column, and doubles the quotes in it.
        text = pc.replace_substring(pc.replace_substring_regex(text, '^"(.*)"$', r"\1"), '""', '"')
    heads, batch = _ids(text, role)
    gene, transcript = map(group_numbers, heads)
    gene, transcript = gene[batch], pd.factorize(gene * len(gene) + transcript)[0][batch]
    # Most CDS, UTR and transcript lines can go at once, as their exon lines are close by.
    needed = (role == Role.EXON) | (role == Role.GENE) | ~has_exon_lines(transcript, role)
    needed &= role != Role.OTHER
    gene_id, transcript_id = (ids.take(batch[needed]) for ids in heads)
    reference = pa.nulls(len(gene_id), pa.string())
    # Ensembl's genes are no assembler's, which spares the largest files a search.
    if not pc.all(pc.starts_with(heads[0], "ENS")).as_py():
        reference = _reference_genes(text, transcript, role).take(transcript[needed])
    # Cuffmerge and gffcompare tell the reference genes of their loci by name alone.
    by_name = pc.starts_with(heads[0], "XLOC_")
    named = transcript if reference.null_count < len(reference) or by_name.true_count else gene
    name = shared_value(text, named, partial(_attribute, keys=NAME_KEYS)).take(named[needed])
    if by_name.true_count:
        reference = reference.fill_null(pc.if_else(by_name.take(batch[needed]), name, None))
    return pa.table(
        {
            **placed_with_roles(block.drop_columns("attributes").filter(needed), path),
            "gene_id": gene_id,
            "gene_name": name,
            "transcript_id": transcript_id,
            "reference": reference,
            **bounds_of_lines(block, transcript, needed, path),
        }
    )


def _ids(text: pa.Array, role: np.ndarray) -> tuple[list[pa.Array], np.ndarray]:
    """The gene and transcript ids of each batch of lines that begin alike, and each line's batch.

    A transcript's lines mostly begin alike, so each distinct beginning is searched once.
    """
    example = text[int(role.argmin())].as_py() if len(text) else ""
    ends = [found.end() for found in re.finditer(r'\b(gene|transcript)_id "[^"]*"', example)]
    width = max(ends[:2], default=0) + SLACK
    runs = pc.run_end_encode(pc.binary_slice(text.view(pa.binary()), 0, width))
    distinct = pc.dictionary_encode(runs.values)
    batch = np.repeat(distinct.indices.to_numpy(), np.diff(runs.run_ends, prepend=0))
    heads = distinct.dictionary.view(pa.string())
    quoted = ' "(?P<value>[^"]*)"'
    ids = [first_capture(heads, [key + quoted for key in keys]) for keys in LEADING_KEYS]
    lacks_gene, lacks_transcript = (np.array(each.is_null())[batch] for each in ids)
    unread = (lacks_gene | lacks_transcript & (role != Role.GENE)) & (role != Role.OTHER)
    if not unread.any():
        return ids, batch
    rest = text.filter(unread)
    genes, transcripts = (_attribute(rest, [key]) for key in ID_KEYS)
    # AUGUSTUS writes the id alone on its gene lines.
    alone = first_capture(
        pc.if_else(role[unread] == Role.GENE, rest, None), [r"^(?P<value>\w\S*)$"]
    )
    found = genes.fill_null(alone), transcripts
    batch[unread] = len(heads) + np.arange(len(rest))
    batch, used = pd.factorize(batch)
    return [pa.concat_arrays(pair).take(used) for pair in zip(ids, found, strict=True)], batch


def _reference_genes(text: pa.Array, transcript: np.ndarray, role: np.ndarray) -> pa.Array:
    """Each transcript's `ref_gene_id`, from its transcript line or its first line."""
    firsts = first_rows(transcript)
    rows = np.union1d(firsts, np.flatnonzero(role == Role.TRANSCRIPT))
    lines = text.take(rows)
    found = _attribute(lines, ["ref_gene_id"])
    if found.null_count < len(found):
        found = pc.if_else(pc.match_substring_regex(lines, NEIGHBOUR_CLASSES), None, found)
    return first_of_groups(found, transcript[rows], len(firsts))


def _attribute(text: pa.Array, keys: list[str]) -> pa.Array:
    """The first of these attributes that each line has. The slow exact search comes last."""
    values = pa.nulls(len(text), pa.string())
    for key in keys:
        if values.null_count:
            says = pc.match_substring_regex(pc.if_else(values.is_null(), text, None), f"{key} ")
            says = says.fill_null(False)
            patterns = [
                rf'(?:^|; ){key} "(?P<value>[^";][^"]*)"',
                rf'{BEFORE_A_KEY}{key} +(?P<value>"[^"]*"|[^;]*)',
            ]
            values = pc.replace_with_mask(values, says, first_capture(text.filter(says), patterns))
    return values
