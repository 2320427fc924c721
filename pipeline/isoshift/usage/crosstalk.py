"""How far reads that are not a gene's own could move its windows.

A neighbour's RNA and the library's background do not follow the gene's expression. When
either side changes between groups, the windows that hold such reads change in proportion,
though no isoform did. Each window gets a bound on that change, its doubt.
"""

import numpy as np
import pandas as pd

from isoshift.counting.runs import enumerate_runs
from isoshift.inputs.intervals import overlaps
from isoshift.usage.genes import GeneBlock, is_mature

MARGIN = 1.5
"""The shares below are rough, and a false call costs more than a lost one."""
NEIGHBOUR_IN_EXON, NEIGHBOUR_ELSEWHERE = 0.15, 0.3
"""What a neighbour may add outside its exons, as a share of its exonic coverage."""
STRAY_IN_EXON, STRAY_ELSEWHERE = 0.003, 0.02
"""The least share of a window's reads that is taken to come from no gene."""


def doubt_of_windows(
    genes: GeneBlock,
    windows: pd.DataFrame,
    mean_counts: np.ndarray,
    group_depths: np.ndarray,
    stranded: bool,
) -> np.ndarray:
    """`group_depths` is (gene, group): the mean count in each gene's exons."""
    features, starts = genes.features, genes.bounds[:-1]
    gene = np.repeat(np.arange(len(starts)), np.diff(genes.bounds))
    mature = is_mature(features)
    density = np.maximum(mean_counts, 1e-9) / features["reach"]
    level = (group_depths + 0.5) / (group_depths + 0.5).mean(axis=1, keepdims=True)

    expressed = group_depths.mean(axis=1) >= 10
    library = np.median(level[expressed], axis=0) if expressed.any() else 1.0
    outside = ~mature & ~features["masked"]
    exonic = _coverage(mean_counts, features["reach"], mature, starts)
    background = _background(exonic, _coverage(mean_counts, features["reach"], outside, starts))
    least = np.where(mature, STRAY_IN_EXON, STRAY_ELSEWHERE)
    share = np.clip(background * (features["start"] > 0) / density, least, 1)
    share[~mature & (features["start"] == 0)] = 0.25
    doubt = share * np.ptp(library / level, axis=1)[gene]

    own, other = _overlapping_genes(genes, windows, stranded)
    change = np.ptp(level[other] / level[own], axis=1)
    pair, step = enumerate_runs(np.diff(genes.bounds)[own])
    window, neighbour = starts[own][pair] + step, other[pair]
    first, last = _spans(genes)
    touches = (features["start"][window] <= last[neighbour]) & (
        features["end"][window] >= first[neighbour]
    )
    spill = np.where(mature[window], NEIGHBOUR_IN_EXON, NEIGHBOUR_ELSEWHERE) * exonic[neighbour]
    room = touches * np.minimum(spill / density[window], 1)
    # The neighbour's reads count towards the gene's own depth, and so hide part of the change.
    exon_reads = mean_counts[window] * mature[window]
    foreign = np.bincount(pair, room * exon_reads) / (np.bincount(pair, exon_reads) + 1e-9)
    change = change / (1 - 0.8 * foreign)
    # Outside both genes' exons, an isoform that shifts could be either's.
    leak = room * np.maximum(change[pair], ~mature[window])
    return MARGIN * (doubt + np.bincount(window, leak, len(doubt)))


def _coverage(
    counts: np.ndarray, reach: np.ndarray, chosen: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    reads, bases = (np.add.reduceat(values * chosen, starts) for values in (counts, reach))
    return reads / np.maximum(bases, 1)


def _background(exonic: np.ndarray, outside: np.ndarray) -> float:
    """The coverage that the weakest genes have outside their exons, less their own pre-mRNA."""
    seen = (outside > 0) & (exonic > 0)
    if not seen.any():
        return 0.0
    exonic, outside = exonic[seen], outside[seen]
    weak, strong = exonic <= np.quantile(exonic, 0.2), exonic >= np.quantile(exonic, 0.8)
    unspliced = np.median(outside[strong] / exonic[strong])
    return max(0.0, float(np.median(outside[weak] - 0.7 * unspliced * exonic[weak])))


def _spans(genes: GeneBlock) -> tuple[np.ndarray, np.ndarray]:
    starts = genes.bounds[:-1]
    features = genes.features
    return np.minimum.reduceat(features["start"], starts), np.maximum.reduceat(
        features["end"], starts
    )


def _overlapping_genes(
    genes: GeneBlock, windows: pd.DataFrame, stranded: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Both orders of each pair whose windows meet, and whose reads look alike."""
    first, last = _spans(genes)
    heads = windows.iloc[genes.bounds[:-1]]
    spans = pd.DataFrame({"chrom": pd.factorize(heads["chrom"])[0], "start": first, "end": last})
    spans = spans[first > 0].sort_values(["chrom", "start"])
    pairs = overlaps(spans, spans, ["chrom"])[["ours", "theirs"]].to_numpy()
    one, another = spans.index.to_numpy()[pairs[pairs[:, 0] < pairs[:, 1]].T]
    if stranded:
        sign = heads["strand"].astype(str).map({"+": 1, "-": -1}).fillna(0).to_numpy()
        alike = sign[one] * sign[another] >= 0
        one, another = one[alike], another[alike]
    return np.concatenate([one, another]), np.concatenate([another, one])
