"""What the gene map and the reads say of each contig, before any is laid out."""

import numpy as np
import pandas as pd

from isoshift.pairs.mapping.mapped import Mapped

MOST_CONTIGS = 64
"""Of a gene. Those with the most reads are kept."""
STRANDED = 0.6
"""Fragments in sense less those in antisense, over all."""
LINK_COLUMNS = ["one", "one_reverse", "other", "other_reverse"]


def describe_contigs(clusters: pd.DataFrame, lengths: np.ndarray, mapped: Mapped) -> pd.DataFrame:
    """A row for each contig. A gene's contigs are laid out in the order of `rank`, from 0."""
    # Of a chimera, only the reading frame is sure to be its gene's.
    is_cut = (clusters["chimeric"] & clusters["orf_start"].notna()).to_numpy(bool)
    first, last = (clusters[name].fillna(0).to_numpy(int) for name in ("orf_start", "orf_end"))
    contigs = pd.DataFrame(
        {
            "gene": pd.factorize(clusters["gene"], sort=True)[0],
            "fragments": mapped.counts.sum(axis=1),
            "length": lengths,
            "strand": _strands(clusters, mapped),
            "own_start": np.where(is_cut, first - 1, 0),
            "own_end": np.where(is_cut, last, lengths),
            "protein_length": clusters["protein_length"].to_numpy(int),
        }
    )
    by_reads = contigs.sort_values(["fragments", "length"], ascending=False, kind="stable")
    return contigs.assign(rank=by_reads.groupby("gene").cumcount())


def _strands(clusters: pd.DataFrame, mapped: Mapped) -> np.ndarray:
    """1, -1 or 0 for unknown. Stranded libraries decide, since counting drops their antisense."""
    coding = clusters["strand"].map({"+": 1, "-": -1}).fillna(0).to_numpy(np.float32)
    sense = coding @ mapped.orientations / np.maximum(np.abs(coding) @ mapped.counts, 1)
    by_reads = np.sign(mapped.orientations @ (np.sign(sense) * (np.abs(sense) > STRANDED)))
    return np.where(by_reads != 0, by_reads, coding).astype(np.int8)


def links_within_genes(mapped: Mapped, genes: np.ndarray) -> pd.DataFrame:
    """The contigs of a gene that fragments join, with the most fragments first."""
    found = []
    for rows in mapped.bridges():
        rows = rows.assign(gene=genes[rows.contig])[
            ["fragment", "gene", "contig", "reverse", "part"]
        ]
        pairs = rows[rows.part == 0].merge(rows[rows.part == 1], on=["fragment", "gene"])
        ends = pairs[["contig_x", "reverse_x", "contig_y", "reverse_y"]]
        found.append(ends.set_axis(LINK_COLUMNS, axis=1).value_counts())
    fragments = pd.concat(found).groupby(LINK_COLUMNS).sum()
    return fragments.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
