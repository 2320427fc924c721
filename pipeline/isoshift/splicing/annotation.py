"""What a cube knows of its genes beside their counts. All of it is a hint, and none is needed."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from isoshift.counting.layout import positions_in
from isoshift.cube.store import Cube
from isoshift.splicing.features import GeneBlock
from isoshift.splicing.table_events import paired_rows

EXON = np.dtype(
    [
        ("gene", "i4"),
        ("transcript", "i4"),
        ("start", "i8"),
        ("end", "i8"),
        ("is_shared", "?", 2),  # another gene has an exon with this start, or with this end
    ]
)


@dataclass(frozen=True)
class Annotation:
    exons: np.ndarray
    """Sorted."""
    pairs: np.ndarray
    """As `paired_rows` gives them."""
    rows_are: str
    has_junctions: bool

    @classmethod
    def of(cls, cube: Cube, genes: GeneBlock) -> "Annotation":
        exons = np.zeros(0, EXON)
        if (rows := cube.exons) is not None:
            exons = np.zeros(len(rows), EXON)
            exons["gene"] = positions_in(pd.Series(genes.gene_ids, dtype=str), rows["gene_id"])
            exons["transcript"] = pd.factorize(rows["transcript_id"])[0]
            contig = pd.factorize(rows["chrom"])[0].astype(np.int64) << 32
            for side, name in enumerate(("start", "end")):
                exons[name] = rows[name]
                site, sites = pd.factorize(contig + exons[name])
                owner = np.empty(len(sites), np.int32)
                owner[site] = exons["gene"]
                exons["is_shared"][:, side] = (
                    np.bincount(site, owner[site] != exons["gene"])[site] > 0
                )
            exons = exons[np.lexsort((exons["start"], exons["transcript"], exons["gene"]))]
        return cls(exons, paired_rows(cube.windows), cube.rows_are, cube.has_junctions)

    @property
    def has_stretches(self) -> bool:
        """Whether the rows are stretches of genes, and not junctions, events or transcripts."""
        return self.rows_are in ("windows", "parts", "features")

    def within(self, block: GeneBlock) -> "Annotation":
        genes = [block.first_gene, block.first_gene + len(block.genes)]
        exons = self.exons[slice(*self.exons["gene"].searchsorted(genes))]
        pairs = self.pairs[slice(*self.pairs[:, 0].searchsorted(block.span))]
        return replace(self, exons=exons, pairs=pairs)
