"""edgeR's test of exon usage, through edgepython, which is GPL and so an optional extra."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from isoshift.cube.store import Cube, read_counts
from isoshift.usage.design import Design
from isoshift.usage.fdr import benjamini_hochberg
from isoshift_schemas.errors import IsoshiftError

WINDOWS_A_STEP = 16_384


def require_edgepython() -> None:
    if find_spec("edgepython") is None:
        raise IsoshiftError("--edger needs edgepython (GPL); run pip install 'isoshift[edger]'")


def edger_table(cube: Cube, design: Design, dispersion: float | None) -> pd.DataFrame:
    """Each exon window, or imported feature, is one of edgeR's exons."""
    import edgepython

    counts, gene_ids = _exon_counts(cube, design)
    blocks = np.eye(design.block.max() + 1)[design.block][:, 1:]
    terms = np.column_stack([np.ones(len(blocks)), blocks, design.covariates, design.group])
    sizes = counts.sum(axis=0)
    if not sizes.all():
        raise IsoshiftError(
            f"{cube.path}: sample {design.samples[sizes.argmin()]!r} has no exon counts; "
            "remove it from the sheet"
        )
    kept = edgepython.filter_by_expr(counts, design=terms, lib_size=sizes)
    gene, distinct = pd.factorize(gene_ids[kept])
    if len(distinct) == len(gene):
        raise IsoshiftError(f"{cube.path}: no gene has two expressed exons; leave out --edger")
    exons = edgepython.make_dgelist(counts[kept], lib_size=sizes)
    if dispersion is not None:
        fit = edgepython.glm_fit(exons, design=terms, dispersion=dispersion)
    elif design.residual_df < 1:
        raise IsoshiftError("edgeR cannot measure variance without replicates; give --dispersion")
    else:
        exons = edgepython.estimate_disp(edgepython.calc_norm_factors(exons), design=terms)
        fit = edgepython.glm_ql_fit(exons, design=terms, legacy=True)
    result = edgepython.diff_splice(fit, geneid=gene, robust=True, verbose=False)
    table = pd.DataFrame({"gene_id": distinct, "exons": np.bincount(gene)}).query("exons > 1")
    whole_gene = _gene_p_values(result, table["exons"].to_numpy() - 1)
    for prefix, p_values in (("", whole_gene), ("simes_", result["gene.Simes.p.value"])):
        table[f"{prefix}p_value"] = p_values
        table[f"{prefix}q_value"] = benjamini_hochberg(np.nan_to_num(p_values, nan=1))
    return table.sort_values("p_value", kind="stable")


def _gene_p_values(result: dict[str, Any], df: np.ndarray) -> np.ndarray:
    """On R's degrees of freedom. edgepython takes none off for the gene's own fold change."""
    if "gene.LR" in result:
        return chdtrc(df, np.maximum(result["gene.LR"], 0))
    residual = result["gene.df.residual"]
    total = np.minimum(residual + result["gene.df.prior"], residual.sum())
    return fdtrc(df, total, np.maximum(result["gene.F"], 0) * result["gene.df.test"] / df)


def _exon_counts(cube: Cube, design: Design) -> tuple[np.ndarray, np.ndarray]:
    """(exon, sample) counts, and each exon's gene."""
    rows = pd.Index(cube.samples["sample"]).get_indexer(design.samples)
    if (rows < 0).any():
        raise IsoshiftError(
            f"{cube.path}: has no sample {design.samples[rows.argmin()]!r}; correct the sheet's ids"
        )
    is_exon = cube.windows["kind"].isin(["exon", "feature"]).to_numpy()
    pieces = []
    for start in range(0, len(is_exon), WINDOWS_A_STEP):
        stop = start + WINDOWS_A_STEP
        pieces.append(read_counts(cube.path, start, stop)[rows].T[is_exon[start:stop]])
    return np.vstack(pieces, dtype=float), cube.windows["gene_id"].to_numpy(object)[is_exon]
