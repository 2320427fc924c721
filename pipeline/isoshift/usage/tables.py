"""The result tables, from the arrays that the tasks returned."""

import numpy as np
import pandas as pd

from isoshift.usage.classifiers import SCAN
from isoshift.usage.eligibility import STATUSES, TESTED
from isoshift.usage.engine import Arrays, Findings
from isoshift.usage.fdr import gene_weights, q_values
from isoshift.usage.p_values import best_of_each
from isoshift.usage.plan import UsagePlan
from isoshift.usage.pooling import combine, pooled_p_values
from isoshift_schemas.cube import Kind
from isoshift_schemas.tables import Table
from isoshift_schemas.usage_tables import GENES, MODELS, NULLS, WINDOWS

TEST = "moderated"


def make_tables(plan: UsagePlan, findings: Findings) -> dict[Table, pd.DataFrame]:
    """The gene table is in the cube's order, and still lacks its headlines."""
    is_tested = findings.genes["status"] == TESTED
    arrays = {name: values[is_tested] for name, values in findings.genes.items()}
    tested, features = arrays["number"], findings.features
    genes = plan.cube.windows.iloc[plan.genes.bounds[:-1]][["gene_id", "gene_name"]]
    genes = genes.astype(str).reset_index(drop=True)
    genes["status"], genes["mean_counts"] = (
        np.array(STATUSES, str)[findings.status],
        findings.mean_counts,
    )
    # A gene whose windows are all masked still needs one for its picture: the best covered.
    clarity = np.where(
        np.isfinite(features["importance"][:, 0]),
        features["importance"][:, 0] + 2,
        np.tanh(features["mean"].sum(axis=1) / 1e6 + 1e-9),
    )
    genes["top_window"] = _top_windows(plan, features, clarity).where(
        genes.index.to_series().isin(findings.events["entry"]["gene"])
    )

    by_model = {SCAN: arrays["scan_p"]} if SCAN in plan.models else {}
    # Where spreads or libraries differ, a classifier may claim no more than the test of means does.
    is_uneven = (
        arrays["uneven"]
        | (plan.design.difference_p_value(findings.quality.weights) < 0.01)
        | (len(findings.quality.differences) > 0)
    )
    for index, name in enumerate(plan.classifiers):
        pooled = pooled_p_values(arrays["auc"][:, index], findings.mean_counts[tested])
        by_model[name] = np.maximum(pooled, np.where(is_uneven[:, None], arrays["scan_p"], 0))
    real = np.column_stack([p_values[:, 0] for p_values in by_model.values()])
    combined, weights = (
        real[:, 0] if SCAN in by_model else combine(real),
        gene_weights(arrays["odds"]),
    )
    genes[["p_value", "q_value", "weight"]] = np.nan
    genes.loc[tested, ["p_value", "q_value", "weight"]] = np.column_stack(
        [combined, q_values(combined, weights), weights]
    )
    genes["test"] = pd.Series(TEST, tested)

    models, nulls = [], []
    for name, p_values in by_model.items():
        column, own = (
            [SCAN, *plan.classifiers].index(name),
            {"gene_id": genes["gene_id"].to_numpy()[tested], "model": name},
        )
        results = {
            "cv_auc": arrays["auc"][:, column - 1, 0] if column else np.nan,
            "p_value": p_values[:, 0],
            "q_value": q_values(p_values[:, 0], weights),
            "top_window": _top_windows(plan, features, features["importance"][:, column])
            .reindex(tested)
            .to_numpy(),
        }
        models.append(pd.DataFrame(own | results))
        nulls.append(pd.DataFrame(own | {"p_value": p_values[:, 1]}).dropna())
    return {
        GENES: genes,
        MODELS: pd.concat(models).sort_index(kind="stable"),
        WINDOWS: _window_table(plan, features),
        NULLS: pd.concat(nulls),
    }


def with_headlines(plan: UsagePlan, genes: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """The genes, the most significant first, each with the effect of its headline."""
    design, headlines = plan.design, events[events["is_headline"]].set_index("number")
    psi = headlines[[f"psi_{name}" for name in design.group_names]].to_numpy()
    contrasts = design.group_contrasts[headlines["compared"]]
    one, other = ((np.maximum(sign * contrasts, 0) * psi).sum(axis=1) for sign in (1, -1))
    # Half a fragment in the smallest group keeps the ratio finite where a group has none.
    floor = 0.5 / (1 + headlines["fragments"] * design.group_sizes.min()) * np.maximum(one, other)
    return genes.assign(
        effect_size=headlines["difference"].clip(0, 1),
        log2_fold_change=np.log2(
            np.maximum(one, other) / np.maximum(np.minimum(one, other), floor + 1e-30) + 1e-30
        ).clip(lower=0),
        direction=headlines["direction"],
    ).sort_values(["q_value", "p_value"], kind="stable")


def _top_windows(plan: UsagePlan, features: Arrays, merit: np.ndarray) -> pd.Series:
    """By gene number, the label of the window with most merit. Junctions do not compete."""
    rows = np.flatnonzero((merit > 0) & (features["row"] >= 0))
    top = rows[best_of_each(merit[rows], features["gene"][rows])]
    labels = plan.cube.windows["feature_id"].iloc[features["row"][top]]
    return pd.Series(labels.to_numpy(object), features["gene"][top], dtype=object)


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
