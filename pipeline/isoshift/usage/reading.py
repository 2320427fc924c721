"""Reading a block's genes from the cube, each with its windows and then its junctions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from upath import UPath

from isoshift.counting.runs import enumerate_runs
from isoshift.cube.store import read_counts, read_junctions
from isoshift.usage.genes import FEATURE, READ_LENGTH, Gene, GeneBlock
from isoshift_schemas.cube import Kind

MAX_JUNCTIONS_A_GENE = 2000


@dataclass(frozen=True)
class Source:
    cube: UPath
    rows: np.ndarray
    """The cube's row for each sample of the design."""
    has_junctions: bool


def read_windows(block: GeneBlock, source: Source) -> np.ndarray:
    """(sample, window) counts."""
    return read_counts(source.cube, *block.span)[source.rows].astype(np.float32)


def read_genes(
    block: GeneBlock, source: Source, windows: np.ndarray | None = None
) -> Iterator[Gene]:
    """`windows` spares a caller who has them a second reading."""
    counts = (read_windows(block, source) if windows is None else windows).T
    features, bounds = block.features, block.bounds
    if source.has_junctions:
        owner, junctions, reads = _junctions(block, source)
        owners = np.concatenate([enumerate_runs(np.diff(bounds))[0], owner])
        order = np.argsort(owners, kind="stable")
        features = np.concatenate([features, junctions]).take(order)
        counts = np.concatenate([counts, reads.toarray()], dtype=np.float32)[order]
        bounds = bounds + np.searchsorted(owner, np.arange(len(bounds)))
    counts, starts = np.ascontiguousarray(counts), bounds.tolist()
    for index, gene_id in enumerate(block.gene_ids):
        own = slice(starts[index], starts[index + 1])
        yield Gene(features[own], counts[own], block.first_gene + index, gene_id)


def _junctions(block: GeneBlock, source: Source) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
    """Those that are more than noise: each one's gene, feature and counts."""
    frame, counts = read_junctions(source.cube, *block.span)
    counts = counts.T.tocsr()[:, source.rows]
    gene = pd.Index(block.gene_ids).get_indexer(frame["gene_id"])
    totals, samples_with_reads = counts.sum(axis=1), np.diff(counts.indptr)
    strongest = np.zeros(len(block.gene_ids))
    np.maximum.at(strongest, gene, totals)
    recurs = (totals >= 4) & (samples_with_reads >= max(2, len(source.rows) / 50))
    rows = np.flatnonzero(recurs & (totals >= strongest[gene] / 1000))
    rows = rows[np.lexsort((-totals[rows], gene[rows]))]
    rows = np.sort(rows[enumerate_runs(np.bincount(gene[rows]))[1] < MAX_JUNCTIONS_A_GENE])

    gene, features = gene[rows], np.zeros(len(rows), FEATURE)
    features["kind"], features["reach"], features["row"] = Kind.JUNCTION, READ_LENGTH, rows
    features["start"], features["end"] = frame[["start", "end"]].to_numpy()[rows].T
    # An annotated donor has the position of the intron behind it.
    places = enumerate_runs(np.diff(block.bounds))[0] << 32 | block.features["start"]
    order = np.argsort(places)
    holder = np.searchsorted(places[order], gene << 32 | features["start"], side="right") - 1
    features["position"] = block.features["position"][order[np.maximum(holder, block.bounds[gene])]]
    features["doubt"] = np.minimum.reduceat(block.features["doubt"], block.bounds[:-1])[gene]
    return gene, features, counts[rows]
