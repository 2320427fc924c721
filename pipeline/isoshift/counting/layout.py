"""Cutting genes into windows."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from isoshift.counting.masking import masked_windows
from isoshift.counting.runs import enumerate_runs
from isoshift.inputs.intervals import merged
from isoshift_schemas.cube import KINDS, Kind
from isoshift_schemas.errors import IsoshiftError

MAX_WINDOWS_A_GENE = 20_000
MAX_WINDOWS = 20_000_000


def make_windows(
    exons: pd.DataFrame,
    windows_per_region: int = 3,
    flank: int = 1500,
    contig_lengths: Mapping[str, int] | None = None,
    stranded: bool = False,
) -> pd.DataFrame:
    """The windows of each gene's merged exons, introns and flanks. Text is categorical."""
    windows = cut_windows(exons, windows_per_region, flank, contig_lengths)
    return windows.assign(masked=masked_windows(windows, stranded))


def cut_windows(
    exons: pd.DataFrame,
    windows_per_region: int,
    flank: int,
    contig_lengths: Mapping[str, int] | None,
) -> pd.DataFrame:
    """The windows, not yet masked.

    A contig's length trims windows after they are cut, so that knowing it moves no other bound.
    """
    genes = genes_in_genome_order(exons)
    gene = positions_in(genes["gene_id"], exons["gene_id"])
    regions = _regions(merged(exons, gene), genes, flank)
    windows = _cut(regions, genes, windows_per_region)
    if contig_lengths is not None:
        lengths = windows["chrom"].cat.categories.map(lambda name: contig_lengths.get(name, 2**62))
        limit = lengths.to_numpy(np.int64)[windows["chrom"].cat.codes]
        windows["end"] = np.minimum(windows["end"], limit)
        windows = windows[windows["start"] <= limit].reset_index(drop=True)
    return windows


def genes_in_genome_order(rows: pd.DataFrame) -> pd.DataFrame:
    """A row a gene, by contig (2 before 10), position and id, whatever the order of `rows`."""
    firsts = {name: (name, "first") for name in ("gene_name", "chrom", "strand")}
    genes = rows.groupby("gene_id", sort=False, observed=True).agg(**firsts, start=("start", "min"))
    genes = genes.reset_index().astype(dict.fromkeys(["gene_id", *firsts], str))
    contigs = sorted(genes["chrom"].unique(), key=natural_key)
    genes["rank"] = pd.Index(contigs).get_indexer(genes["chrom"])
    return genes.sort_values(["rank", "start", "gene_id"], ignore_index=True)


def natural_key(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name), name


def positions_in(names: pd.Series, values: pd.Series) -> np.ndarray:
    """Where each value is in `names`, looking each distinct value up once."""
    codes, distinct = pd.factorize(values)
    return pd.Index(names).get_indexer(np.asarray(distinct))[codes]


def _regions(exons: pd.DataFrame, genes: pd.DataFrame, flank: int) -> pd.DataFrame:
    """Each gene's flank, exon, intron, ..., exon, flank, from its 5' end."""
    exon_counts = np.bincount(exons["group"], minlength=len(genes))
    gene, step = enumerate_runs(2 * exon_counts + 1)
    last = 2 * exon_counts[gene]
    from_left = np.where((genes["strand"] == "-").to_numpy()[gene], last - step, step)
    exon = (np.cumsum(exon_counts) - exon_counts)[gene] + from_left // 2
    exon_starts, exon_ends = (np.append(exons[name], 0) for name in ("start", "end"))
    is_exon = step % 2 == 1
    start = np.where(is_exon, exon_starts[exon], exon_ends[exon - 1] + 1)
    end = np.where(is_exon, exon_ends[exon], exon_starts[exon] - 1)
    start = np.where(from_left == 0, np.maximum(1, end + 1 - flank), start)
    end = np.where(from_left == last, start - 1 + flank, end)
    kind = np.select(
        [step == 0, step == last, is_exon], [Kind.UPSTREAM, Kind.DOWNSTREAM, Kind.EXON], Kind.INTRON
    )
    number = np.where(kind == Kind.DOWNSTREAM, 0, (step + 1) // 2)
    return pd.DataFrame({"gene": gene, "kind": kind, "number": number, "start": start, "end": end})


def _cut(regions: pd.DataFrame, genes: pd.DataFrame, windows_per_region: int) -> pd.DataFrame:
    gene, kind, number, start, end = (regions[name].to_numpy() for name in regions)
    length = end - start + 1
    pieces = np.minimum(windows_per_region, length)
    refuse_too_many(genes["gene_id"], np.bincount(gene, pieces), "lower --windows-per-region")
    region, step = enumerate_runs(pieces)
    gene, start, length, pieces = gene[region], start[region], length[region], pieces[region]
    from_left = np.where((genes["strand"] == "-").to_numpy()[gene], pieces - 1 - step, step)
    label, distinct = pd.factorize((number * 4 + kind)[region] * windows_per_region + step)
    labels = [_label(*divmod(code, windows_per_region)) for code in distinct.tolist()]

    def of_gene(name: str) -> pd.Categorical:
        codes, values = pd.factorize(genes[name])
        return pd.Categorical.from_codes(codes[gene], values)

    return pd.DataFrame(
        {
            "gene_id": of_gene("gene_id"),
            "gene_name": of_gene("gene_name"),
            "feature_id": pd.Categorical.from_codes(label, labels),
            "kind": pd.Categorical.from_codes(kind[region], KINDS),
            "chrom": of_gene("chrom"),
            "start": start + length * from_left // pieces,
            "end": start + length * (from_left + 1) // pieces - 1,
            "strand": of_gene("strand"),
        }
    )


def _label(region: int, step: int) -> str:
    number, kind = divmod(region, 4)
    return f"{KINDS[kind]}{number or ''}_win{step + 1}"


def refuse_too_many(gene_ids: pd.Series, windows_a_gene: np.ndarray, remedy: str) -> None:
    if windows_a_gene.max() > MAX_WINDOWS_A_GENE:
        raise IsoshiftError(
            f"gene {gene_ids.iloc[windows_a_gene.argmax()]} has {windows_a_gene.max():,.0f} "
            f"windows, over the limit of {MAX_WINDOWS_A_GENE:,}; check its gene id, or {remedy}"
        )
    if windows_a_gene.sum() > MAX_WINDOWS:
        raise IsoshiftError(
            f"{windows_a_gene.sum():,.0f} windows are over the limit of {MAX_WINDOWS:,}; {remedy}"
        )
