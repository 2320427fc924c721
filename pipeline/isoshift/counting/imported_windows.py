"""Putting a count table's rows in the cube's order, as windows."""

import numpy as np
import pandas as pd

from isoshift.counting.layout import genes_in_genome_order, positions_in, refuse_too_many
from isoshift.counting.masking import masked_windows
from isoshift.inputs.count_tables.rows import Form
from isoshift_schemas.cube import KINDS, RowsAre

LABEL = r"^(?:(?P<flank>upstream|downstream)|(?P<body>exon|intron)(?P<number>\d{1,9}))"
LABEL += r"_win(?P<step>\d{1,9})$"
BIN_LABEL = r"[EJN]?\d{3,4}"
ROWS_ARE: dict[Form, RowsAre] = {
    Form.EVENTS: "events",
    Form.CLUSTERS: "junctions",
    Form.JUNCTIONS: "junctions",
    Form.TRANSCRIPTS: "transcripts",
}


def arrange(features: pd.DataFrame, stranded: bool) -> tuple[pd.DataFrame, np.ndarray]:
    """The windows, and the row of `features` that each one is.

    In a gene, window labels set the order; other rows follow by position, else as given.
    """
    genes = genes_in_genome_order(features)
    gene = positions_in(genes["gene_id"], features["gene_id"])
    refuse_too_many(genes["gene_id"], np.bincount(gene), "import fewer rows")
    label, labels = pd.factorize(features["feature_id"])
    kinds, regions, steps = _parse_labels(pd.Series(labels))
    direction = np.where(features["strand"] == "-", -1, 1)
    start, end = (features[name].to_numpy() * direction for name in ("start", "end"))
    order = np.lexsort(
        (np.maximum(start, end), np.minimum(start, end), steps[label], regions[label], gene)
    )
    windows = features.iloc[order].reset_index(drop=True)
    windows["gene_name"] = genes["gene_name"].array.take(gene[order])
    windows["kind"] = pd.Categorical.from_codes(kinds[label[order]], KINDS)
    # Without a contig, an overlap of positions says nothing.
    is_exon = (windows.pop("is_exon") | (windows["kind"] == "exon")) & (windows["chrom"] != "")
    windows["masked"] = masked_windows(windows, stranded, is_exon.to_numpy())
    return windows, order


def nature_of_rows(windows: pd.DataFrame, form: Form) -> RowsAre:
    """A plain table may count anything, so its rows are parts only if placed or numbered so."""
    if form != Form.PARTS:
        return ROWS_ARE[form]
    if (windows["kind"] != "feature").all():
        return "windows"
    is_part = (windows["start"] > 0) | windows["feature_id"].str.fullmatch(BIN_LABEL)
    return "parts" if is_part.mean() > 0.5 else "features"


def _parse_labels(labels: pd.Series) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each label's kind, its region's place in the gene, and its place in the region."""
    parts = (
        labels[labels.str.contains("_win", regex=False)].str.extract(LABEL).reindex(labels.index)
    )
    kind = parts["flank"].fillna(parts["body"]).fillna("feature")
    number, step = (parts[name].fillna("0").astype(np.int64) for name in ("number", "step"))
    region = np.select(
        [kind == name for name in KINDS], [-1, 2 * number, 2 * number + 1, 2**32, 2**33]
    )
    return pd.Index(KINDS).get_indexer(kind), region, step.to_numpy()
