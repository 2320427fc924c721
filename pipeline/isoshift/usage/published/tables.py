"""The result tables under the published protocol."""

import numpy as np
import pandas as pd

from isoshift.usage.engine import Arrays, Findings
from isoshift.usage.fdr import benjamini_hochberg
from isoshift.usage.plan import UsagePlan
from isoshift.usage.pooling import combine
from isoshift.usage.tables import make_tables
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, MODELS, NULLS, WINDOWS, Status

MEASURES = ["cv_auc", "accuracy", "accuracy_p_value", "training_accuracy", "training_p_value"]


def assemble_tables(
    plan: UsagePlan, findings: Findings, admitted: Arrays, fits: dict[str, Arrays]
) -> dict[Table, pd.DataFrame]:
    importance = {model: _importance(plan, arrays) for model, arrays in fits.items()}
    rows = pd.concat([_rows(plan, name, fits[name], importance[name]) for name in fits])
    rows = rows.sort_values(["gene", "labeling"], kind="stable", ignore_index=True)
    real, permuted = rows[rows["labeling"] == 0], rows[rows["labeling"] > 0]
    real = real.assign(q_value=real.groupby("model")["p_value"].transform(_adjust))
    # Ties go to the later model: where groups separate, the logistic one's z values mean little.
    ranking = (
        real[::-1]
        .dropna(subset="top_row")
        .sort_values(["p_value", "cv_auc"], ascending=[True, False], kind="stable")
    )
    best = ranking.drop_duplicates("gene").set_index("gene")

    tables = make_tables(plan, findings)
    genes = tables[GENES]
    tested = admitted["status"] == Status.TESTED
    p_values = combine(real["p_value"].to_numpy(float).reshape(-1, len(fits)))
    genes = genes.assign(status=admitted["status"], top_window=best["top_window"], test=None)
    genes[["p_value", "q_value", "weight"]] = np.nan
    genes.loc[tested, ["p_value", "q_value"]] = np.column_stack([p_values, _adjust(p_values)])
    genes.loc[tested, ["test", "weight"]] = "published", 1.0
    shown = ["gene_id", "model", "p_value"]
    return tables | {
        GENES: genes,
        MODELS: real[[*shown, "q_value", "top_window", "tuning", *MEASURES]],
        WINDOWS: _window_table(plan, tables[WINDOWS], admitted, importance),
        NULLS: permuted[[*shown, "accuracy_p_value"]].assign(permutation=permuted["labeling"]),
    }


def empirical_p_values(statistics: np.ndarray, null: np.ndarray) -> np.ndarray:
    """The share of all genes' permuted statistics that are as low, counting the gene's own."""
    return (np.searchsorted(np.sort(null), statistics, side="right") + 1) / (len(null) + 1)


def _adjust(p_values: np.ndarray | pd.Series) -> np.ndarray:
    return benjamini_hochberg(np.asarray(p_values, float))


def _importance(plan: UsagePlan, arrays: Arrays) -> np.ndarray:
    importance = np.full(len(plan.genes.features), np.nan)
    if arrays:
        importance[arrays["row"]] = arrays["importance"]
    return importance


def _rows(plan: UsagePlan, model: str, arrays: Arrays, importance: np.ndarray) -> pd.DataFrame:
    """A row for each tested gene and labeling."""
    names = ["gene", "labeling", "tuning", *MEASURES]
    rows = pd.DataFrame({name: arrays.get(name, np.zeros(0, int)) for name in names})
    statistics = rows["accuracy_p_value"].to_numpy()
    used = np.flatnonzero(importance > 0)
    gene_of = np.searchsorted(plan.genes.bounds, used, side="right") - 1
    top = pd.Series(importance[used], used).groupby(gene_of).idxmax().astype(int)
    labels = pd.Series(plan.cube.windows["feature_id"].iloc[top].to_numpy(object), top.index)
    return rows.assign(
        gene_id=np.array(plan.genes.gene_ids, object)[rows["gene"]],
        model=model,
        p_value=empirical_p_values(statistics, statistics[rows["labeling"] > 0]),
        top_row=rows["gene"].map(top),
        top_window=rows["gene"].map(labels),
    )


def _window_table(
    plan: UsagePlan, scanned: pd.DataFrame, admitted: Arrays, importance: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Every window of the tested genes, with the scan's `usage` where it has one."""
    own = plan.cube.windows.drop(columns="gene_name")
    own[[f"mean_{group}" for group in plan.design.group_names]] = admitted["mean"]
    own = own.assign(**{f"importance_{model}": values for model, values in importance.items()})
    own = own[np.repeat(admitted["status"] == Status.TESTED, np.diff(plan.genes.bounds))]
    own[["start", "end"]] = own[["start", "end"]].astype("Int64").where(own["start"] > 0, axis=0)
    keys = dict.fromkeys(["gene_id", "feature_id"], "string")
    usage = scanned[[*keys, *(f"usage_{group}" for group in plan.design.group_names)]]
    return own.astype(keys).merge(usage.astype(keys), how="left", on=list(keys))
