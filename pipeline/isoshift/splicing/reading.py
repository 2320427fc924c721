"""Reading a block of genes from the cube."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting.runs import enumerate_runs
from isoshift.cube.store import read_counts, read_junctions, read_parts
from isoshift.splicing.features import FEATURE, Counts, GeneBlock
from isoshift_schemas.cube import Kind

MIN_JUNCTION_READS = 3
"""In all samples. Fewer cannot show a difference, and many are errors of alignment."""
RAREST_JUNCTION = 0.002
"""Of the reads of the gene's strongest junction. Deep genes have hundreds below this."""
PRIVATE_JUNCTION_READS = 10
"""In one sample. They keep a junction that one patient among many controls has."""
MAX_JUNCTIONS_A_GENE = 2000


@dataclass(frozen=True)
class Source:
    cube: UPath
    rows: np.ndarray
    """The cube's row for each sample that takes part."""
    has_junctions: bool
    read_lengths: np.ndarray | None
    """Set if the cube has parts."""


def read_windows(block: GeneBlock, source: Source) -> np.ndarray:
    """(window, sample) counts."""
    return read_counts(source.cube, *block.span)[source.rows].T.astype(np.float32, order="C")


def read_block(block: GeneBlock, source: Source) -> Counts:
    pieces = [(block.features, read_windows(block, source))]
    if source.read_lengths is not None:
        pieces.append(_parts(block, source, source.read_lengths))
    if source.has_junctions:
        pieces.append(_junctions(block, source))
    features, reads = (np.concatenate(own) for own in zip(*pieces, strict=True))
    order = np.argsort(features["gene"], kind="stable")
    return Counts(block.genes, features[order], reads[order])


def _parts(
    block: GeneBlock, source: Source, read_lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    parts, bases = read_parts(source.cube, *block.span)
    features = np.zeros(bases.shape[1], FEATURE)
    features["gene"] = block.features["gene"][np.asarray(parts["window"]) - block.span[0]]
    features["is_part"], features["row"] = True, -1
    for name in ("kind", "masked", "start", "end"):
        features[name] = parts[name]
    return features, np.divide(bases[source.rows].T, read_lengths, dtype=np.float32)


def _junctions(block: GeneBlock, source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Those that are more than noise."""
    frame, counts = read_junctions(source.cube, *block.span)
    counts, samples = counts.T.tocsr()[:, source.rows], len(source.rows)
    gene = pd.Index(block.gene_ids).get_indexer(frame["gene_id"])
    totals, peak, strongest = counts.sum(axis=1), np.zeros(len(gene)), np.zeros(len(block.genes))
    np.maximum.at(strongest, gene, totals)
    np.maximum.at(peak, enumerate_runs(np.diff(counts.indptr))[0], counts.data)
    is_common = totals >= np.maximum(MIN_JUNCTION_READS, RAREST_JUNCTION * strongest[gene])
    is_private = peak >= np.maximum(
        PRIVATE_JUNCTION_READS, PRIVATE_JUNCTION_READS * RAREST_JUNCTION * strongest[gene] / samples
    )
    rows = np.flatnonzero(is_common | is_private)
    rows = rows[np.lexsort((-totals[rows], gene[rows]))]
    rows = np.sort(rows[enumerate_runs(np.bincount(gene[rows]))[1] < MAX_JUNCTIONS_A_GENE])
    features = np.zeros(len(rows), FEATURE)
    features["gene"] = block.first_gene + gene[rows]
    features["kind"], features["row"] = Kind.JUNCTION, -1
    features["start"], features["end"] = frame[["start", "end"]].to_numpy()[rows].T
    return features, counts[rows].toarray().astype(np.float32)
