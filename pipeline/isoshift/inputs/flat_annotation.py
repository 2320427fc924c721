"""The flattened GFF files of DEXSeq and QoRTs, whose lines are the numbered bins of genes."""

import pandas as pd
import pyarrow as pa
from upath import UPath

from isoshift.inputs.annotation_lines import first_capture, map_blocks, of_types, placed
from isoshift.inputs.tables import first_lines
from isoshift_schemas.errors import IsoshiftError

EXONIC = "exonic_part"
TYPES = [EXONIC, "splice_site", "novel_splice_site"]


def is_flat(path: UPath) -> bool:
    return any(f"\t{EXONIC}\t" in line for line in first_lines(path))


def read_flat_annotation(path: UPath) -> pd.DataFrame:
    """A row a bin: gene_id, number, `is_exonic`, chrom, start, end and strand."""

    def read_block(block: pa.Table) -> pa.Table:
        lines = block.filter(of_types(block, TYPES))
        text = lines["attributes"].combine_chunks()
        labels = {
            "gene_id": first_capture(text, [r"\bgene_id[ =]+(?P<value>[^;]*)"]),
            "number": first_capture(
                text, [r'\b(?:exonic_part_number|num)[ ="]+(?P<value>\d{1,9})']
            ),
        }
        return pa.table({**labels, **placed(lines, path), "is_exonic": of_types(lines, [EXONIC])})

    bins = pa.concat_tables(map_blocks(path, read_block)).to_pandas()
    if (unnamed := bins[["gene_id", "number"]].isna().any(axis=1)).any():
        first = bins[unnamed].iloc[0]
        raise IsoshiftError(
            f"{path}: the bin at {first['chrom']}:{first['start']} lacks its gene_id or its "
            "exonic_part_number; give the file as DEXSeq or QoRTs wrote it"
        )
    return bins.astype({"number": int})
