"""The result tables, from the arrays that the tasks returned."""

import numpy as np
import pandas as pd

from isoshift.usage.artefacts import ARTEFACTS
from isoshift.usage.classifiers import SCAN
from isoshift.usage.engine import Arrays, Findings
from isoshift.usage.fdr import gene_weights, q_values
from isoshift.usage.plan import UsagePlan
from isoshift.usage.pooling import combine, pooled_p_values
from isoshift.usage.tasks import STATUSES
from isoshift_schemas.cube import Kind
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, MODELS, NULLS, SAMPLES, WINDOWS, Status


def make_tables(plan: UsagePlan, findings: Findings) -> dict[Table, pd.DataFrame]:
    arrays = _no_features(plan) | findings.arrays
    genes = _gene_table(plan, arrays)
    tested = np.flatnonzero(genes["status"] == Status.TESTED)
    gene_ids = genes["gene_id"].to_numpy()[tested]

    by_model = {SCAN: arrays["scan_p"][tested]} if SCAN in plan.models else {}
    # Where spreads differ, a classifier may claim no more than the test of means does.
    uneven = arrays["uneven"] | (plan.design.difference_p_value(findings.libraries.weights) < 0.01)
    floor = np.where(uneven, arrays["scan_p"][:, 0], 0)[tested]
    for index, name in enumerate(plan.classifiers):
        pooled = pooled_p_values(arrays["auc"][tested, index], arrays["mean_counts"][tested])
        pooled[:, 0] = np.maximum(pooled[:, 0], floor)
        by_model[name] = pooled
    combined = combine(np.column_stack([p[:, 0] for p in by_model.values()]), SCAN in by_model)
    permuted = not plan.design.has_few_labelings
    weights = gene_weights(combined, arrays["traits"][tested])
    genes[["p_value", "q_value", "weight"]] = np.nan
    genes.loc[tested, ["p_value", "q_value", "weight"]] = np.column_stack(
        [combined, q_values(combined, weights, permuted), weights]
    )
    genes["test"] = genes["status"].map({Status.TESTED.value: plan.test})

    models, nulls = [], []
    for name, p_values in by_model.items():
        column = [SCAN, *plan.classifiers].index(name)
        real = p_values[:, 0]
        own = {"gene_id": gene_ids, "model": name}
        own_weights = (
            weights if len(by_model) == 1 else gene_weights(real, arrays["traits"][tested])
        )
        top = _top_rows(arrays, arrays["importance"][:, column])
        results = {
            "cv_auc": arrays["auc"][tested, column - 1, 0] if column else np.nan,
            "p_value": real,
            "q_value": q_values(real, own_weights, permuted),
            "top_window": _labels(plan, arrays, top).reindex(tested).to_numpy(),
        }
        models.append(pd.DataFrame(own | results))
        nulls.append(pd.DataFrame(own | {"p_value": p_values[:, 1]}).dropna())
    return {
        GENES: genes.sort_values(["q_value", "p_value"], kind="stable"),
        MODELS: pd.concat(models).sort_index(kind="stable"),
        WINDOWS: _window_table(plan, arrays),
        SAMPLES: _sample_table(plan, findings),
        NULLS: pd.concat(nulls),
    }


def _no_features(plan: UsagePlan) -> Arrays:
    """Stands in for the features' arrays when no gene has an effect."""
    groups = len(plan.design.group_names)
    widths = {"mean": groups, "usage": groups, "importance": 1 + len(plan.classifiers)}
    columns = {
        name: np.zeros(0, int) for name in ("gene", "kind", "row", "start", "end", "clarity")
    }
    return columns | {name: np.zeros((0, width)) for name, width in widths.items()}


def _gene_table(plan: UsagePlan, arrays: Arrays) -> pd.DataFrame:
    genes = plan.cube.windows.iloc[plan.genes.bounds[:-1]][["gene_id", "gene_name"]]
    genes = genes.astype(str).reset_index(drop=True)
    genes["status"] = np.array(STATUSES, str)[arrays["status"]]
    genes["mean_counts"] = arrays["mean_counts"]
    top = _top_rows(arrays, arrays["clarity"] + 1)
    genes["top_window"] = _labels(plan, arrays, top)

    usage = arrays["usage"][top.to_numpy()]
    high, low = np.fmax.reduce(usage, axis=1), np.fmin.reduce(usage, axis=1)
    names = np.array(plan.design.group_names, object)
    higher, lower = (names[(usage == value[:, None]).argmax(axis=1)] for value in (high, low))
    # Half a read in the smallest group keeps the ratio finite where a group has none.
    reads = arrays["mean"][top.to_numpy()].max(axis=1) * plan.design.group_sizes.min()
    floor = high * 0.5 / np.maximum(reads, 1)
    genes["effect_size"] = pd.Series(high - low, top.index)
    genes["log2_fold_change"] = pd.Series(np.log2(high / np.maximum(low, floor)), top.index)
    genes["direction"] = pd.Series(higher + " > " + lower, top.index)[high > low]
    return genes


def _top_rows(arrays: Arrays, merit: np.ndarray) -> pd.Series:
    """By gene number, the window with most merit. Junctions do not compete."""
    rows = np.flatnonzero((merit > 0) & (arrays["kind"] != Kind.JUNCTION))
    return pd.Series(merit[rows], rows).groupby(arrays["gene"][rows]).idxmax().astype(int)


def _labels(plan: UsagePlan, arrays: Arrays, top: pd.Series) -> pd.Series:
    labels = plan.cube.windows["feature_id"].iloc[arrays["row"][top.to_numpy()]]
    return pd.Series(labels.to_numpy(object), top.index)


def _window_table(plan: UsagePlan, arrays: Arrays) -> pd.DataFrame:
    is_junction = arrays["kind"] == Kind.JUNCTION
    rows = np.where(is_junction, plan.genes.bounds[arrays["gene"]], arrays["row"])
    table = plan.cube.windows.iloc[rows].drop(columns="gene_name").reset_index(drop=True)
    table = table.astype({"feature_id": "string", "kind": "string"})
    start, end = (pd.Series(arrays[name], dtype="Int64") for name in ("start", "end"))
    names = (
        "junction_" + start[is_junction].astype("string") + "_" + end[is_junction].astype("string")
    )
    table["feature_id"] = table["feature_id"].mask(is_junction, names)
    table["kind"] = table["kind"].mask(is_junction, "junction")
    table["masked"] &= ~is_junction
    table["start"], table["end"] = start.where(start > 0), end.where(start > 0)
    groups = plan.design.group_names
    families = {"mean": groups, "usage": groups, "importance": [SCAN, *plan.classifiers]}
    columns = {
        f"{family}_{member}": arrays[family][:, index]
        for family, members in families.items()
        for index, member in enumerate(members)
    }
    return pd.concat([table, pd.DataFrame(columns)], axis=1)


def _sample_table(plan: UsagePlan, findings: Findings) -> pd.DataFrame:
    design, libraries = plan.design, findings.libraries
    table = pd.DataFrame(libraries.measured, columns=list(ARTEFACTS))
    return table.assign(
        sample=design.samples,
        group=np.array(design.group_names)[design.group],
        exonic_counts=findings.library_sizes.round(),
        weight=libraries.weights,
    )
