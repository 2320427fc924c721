"""Where in a gene the models find differences: by position, splice site and window length."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import pearsonr, ttest_ind

from isoshift_schemas.comparison_tables import IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS
from isoshift_schemas.cube import KINDS, Kind
from isoshift_schemas.tables import Table

PREFIX = "importance_"
REGIONS_SHOWN = 8
LABEL = r"^(upstream|exon|intron|downstream)(\d{0,9})_win(\d{1,9})$"


def importance_tables(
    windows: pd.DataFrame, genes: pd.DataFrame, fdr: float, exons: pd.DataFrame | None = None
) -> dict[Table, pd.DataFrame]:
    """Summaries of each `importance_*` column over the genes with a q-value under `fdr`.

    Without `exons`, the known splice sites are those between exon and intron windows.
    """
    called = genes.loc[genes["q_value"] < fdr, "gene_id"]
    rows = windows[windows["gene_id"].isin(called) & windows["kind"].isin(KINDS[: Kind.FEATURE])]
    places = _places(rows, exons)
    rows_of: dict[Table, list[dict[str, object]]] = {
        IMPORTANCE_BY_POSITION: [],
        IMPORTANCE_TESTS: [],
    }
    for column in (name for name in rows if name.startswith(PREFIX)):
        decile = deciles(rows[column].to_numpy(float, na_value=np.nan), places["gene"].to_numpy())
        ranked = places.assign(decile=decile)[np.isfinite(decile)]
        model = {"model": column.removeprefix(PREFIX)}
        for end in ("5'", "3'"):
            positions = _by_position(ranked, end).to_dict("records")
            rows_of[IMPORTANCE_BY_POSITION] += [model | row for row in positions]
        names = ("test", "windows", "estimate", "p_value")
        tests = (dict(zip(names, row, strict=True)) for row in _tests(ranked))
        rows_of[IMPORTANCE_TESTS] += [model | row for row in tests]
    return {
        table: pd.DataFrame(own, columns=[column.name for column in table.columns])
        for table, own in rows_of.items()
    }


def deciles(importance: np.ndarray, gene: np.ndarray) -> np.ndarray:
    """Within each gene. Ties share their mean, and a gene of nothing but ties gets NaN."""
    known = np.flatnonzero(np.isfinite(importance))
    order = known[np.lexsort((importance[known], gene[known]))]
    gene = gene[order]
    sizes = np.bincount(gene)
    rank = np.arange(len(order)) - (np.cumsum(sizes) - sizes)[gene]
    untied = (10 * rank + 5) // sizes[gene] + 1
    tie = np.cumsum((rank == 0) | (np.diff(importance[order], prepend=0) != 0)) - 1
    tied = np.bincount(tie)[tie]
    result = np.full(len(importance), np.nan)
    result[order] = np.where(tied < sizes[gene], np.bincount(tie, untied)[tie] / tied, np.nan)
    return result


def _places(rows: pd.DataFrame, exons: pd.DataFrame | None) -> pd.DataFrame:
    gene, gene_ids = pd.factorize(rows["gene_id"])
    label, labels = pd.factorize(rows["feature_id"])
    parts = pd.Series(np.asarray(labels), dtype="string").str.extract(LABEL)
    kind = pd.Index(KINDS).get_indexer(parts[0])[label]
    number, window = (parts[part].replace("", "0").to_numpy(int)[label] for part in (1, 2))
    exon_counts = np.zeros(len(gene_ids), int)
    np.maximum.at(exon_counts, gene, number + (kind == Kind.INTRON))
    start, end = (rows[name].to_numpy(np.int64, na_value=0) for name in ("start", "end"))
    # With the genes laid end to end on one axis, one search serves them all.
    left, right = (gene << 40) + start, (gene << 40) + end
    if exons is None:
        inner = np.flatnonzero(kind == Kind.INTRON)
        introns = pd.DataFrame({"left": left[inner], "right": right[inner]})
        introns = introns.groupby([gene[inner], number[inner]]).agg({"left": "min", "right": "max"})
        bounds = np.concatenate([introns["left"] - 1, introns["right"]])
    else:
        bounds = _splice_sites(exons, pd.Index(np.asarray(gene_ids)))
    bounds = np.sort(bounds)
    # A site lies between a base and the next, and the windows of both hold it.
    holds_site = np.searchsorted(bounds, right, "right") > np.searchsorted(bounds, left - 1)
    return pd.DataFrame(
        {
            "gene": gene,
            "kind": kind,
            "number": number,
            "window": window,
            "exons": exon_counts[gene],
            "length": np.where(start > 0, end - start + 1, np.nan),
            "holds_site": holds_site,
        }
    )


def _splice_sites(exons: pd.DataFrame, gene_ids: pd.Index) -> np.ndarray:
    """The base before each exon boundary that is not a transcript's end."""
    exons = exons[exons["gene_id"].isin(gene_ids)]
    shift = gene_ids.get_indexer(exons["gene_id"]).astype(np.int64) << 40
    transcripts = exons.groupby(["gene_id", "transcript_id"], observed=True, sort=False)
    has_left = exons["start"] > transcripts["start"].transform("min")
    has_right = exons["end"] < transcripts["end"].transform("max")
    return np.concatenate(
        [(shift + exons["start"] - 1)[has_left], (shift + exons["end"])[has_right]]
    )


def _by_position(ranked: pd.DataFrame, end: str) -> pd.DataFrame:
    kind, number = ranked["kind"], ranked["number"]
    far_flank, direction = (Kind.DOWNSTREAM, 1) if end == "5'" else (Kind.UPSTREAM, -1)
    if end == "3'":
        number = (ranked["exons"] - number + (kind == Kind.EXON)).where(number > 0, 0)
    shown = (ranked["exons"] > 1) & (kind != far_flank) & (number <= REGIONS_SHOWN)
    grouped = ranked.assign(number=number)[shown].groupby(["kind", "number", "window"])["decile"]
    table = grouped.agg(genes="size", mean_decile="mean", standard_error="sem").reset_index()
    region = direction * (2 * table["number"] + (table["kind"] == Kind.INTRON))
    table = table.iloc[np.lexsort((table["window"], region))]
    return table.assign(
        end=end, position=np.arange(1, len(table) + 1), kind=np.take(KINDS, table["kind"])
    )


def _tests(ranked: pd.DataFrame) -> list[tuple[str, int, float, float]]:
    """Each test's name, windows, estimate and p-value, if the windows vary enough for it."""
    located, results = ranked[ranked["length"].notna()], []
    at_sites, others = (located["decile"][located["holds_site"] == own] for own in (True, False))
    if min(len(at_sites), len(others)) > 1 and (np.ptp(at_sites) or np.ptp(others)):
        with warnings.catch_warnings(action="ignore"):  # One side may be all ties.
            p_value = ttest_ind(at_sites, others, equal_var=False).pvalue
        results.append(("splice_site", len(located), at_sites.mean() - others.mean(), p_value))
    for kind in (Kind.EXON, Kind.INTRON):
        length, decile = located.loc[located["kind"] == kind, ["length", "decile"]].to_numpy().T
        if len(length) > 2 and np.ptp(length) and np.ptp(decile):
            correlation, p_value = pearsonr(length, decile)
            results.append((f"{KINDS[kind]}_length", len(length), correlation, p_value))
    return results
