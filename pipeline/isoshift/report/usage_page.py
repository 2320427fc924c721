"""The report of a test."""

from typing import Any

import numpy as np
import pandas as pd

from isoshift.report.gene_figures import GeneFigures
from isoshift.report.methods import usage_methods
from isoshift.report.page import column, columns, render
from isoshift.report.wording import EVENT_NAMES, counted, listed
from isoshift.results.reading import Results
from isoshift_schemas.comparison_tables import IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS
from isoshift_schemas.counting_tables import FATES
from isoshift_schemas.event_tables import Tie
from isoshift_schemas.usage_tables import MODELS, NULLS, SAMPLES, STATUS_MEANINGS, Status

MOST_FIGURES = 200
MOST_FIGURE_VALUES = 600_000
"""Bounds the page's size where samples or groups are many."""
USUAL_VALUES_A_GROUP = 250
BINS = 20
TABLE_COLUMNS = ["gene_name", "gene_id", "status", "q_value", "p_value", "effect_size"]
TABLE_COLUMNS += ["direction", "top_window", "mean_counts"]


def page(results: Results) -> str:
    drawn, record, summary = GeneFigures(results), results.record, results.record["summary"]
    genes, events = drawn.genes, drawn.events
    quality = results.table(SAMPLES).drop(columns="group")
    samples = drawn.samples.merge(quality, on="sample", how="left")
    samples["group"] = drawn.sample_groups
    importance, tests = (
        results.table(table) if results.has(table) else pd.DataFrame()
        for table in (IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS)
    )
    figures = _figures(drawn)
    data = {
        "groups": drawn.groups,
        "called": summary["called"],
        "genes": _gene_table(genes, events),
        "figures": figures,
        "statuses": dict(STATUS_MEANINGS),
        "samples": columns(samples),
        "fates": [fate.name for fate in reversed(FATES) if fate.name in samples],
        "explained": drawn.index["explained"],
        "calibration": _calibration(drawn),
        "event_kinds": _event_kinds(events),
        "importance": columns(importance),
    }
    return render(
        "usage.html",
        ["gene.js", "usage.js"],
        record,
        data,
        summary=summary,
        finding=_finding(record),
        warnings=_warnings(summary),
        example=f"{events['gene_name'][0]}: {events['sentence'][0]}" if len(events) else "",
        statuses=[(s, n, STATUS_MEANINGS.get(s, "")) for s, n in summary["statuses"].items()],
        strandedness=samples["strandedness"].value_counts().to_dict()
        if "strandedness" in samples
        else {},
        pca_genes=drawn.index["pca_genes"] and counted(drawn.index["pca_genes"], "gene"),
        figure_count=len(figures),
        has_more=len(figures) < len(drawn.places),
        event_count=len(events) and counted(len(events), "event"),
        untied=int((events["tie"] == Tie.NONE).sum()),
        importance_tests=tests.to_dict("records"),
        methods=usage_methods(record, drawn.index),
    )


def _finding(record: dict[str, Any]) -> str:
    summary = record["summary"]
    names, called = list(summary["groups"]), summary["called"]
    groups = "between " + (listed(names) if len(names) <= 4 else f"{len(names)} groups")
    if summary.get("kind", "groups") != "groups":
        groups = f"with {summary['term']}"
    if not (tested := summary["statuses"].get(Status.TESTED, 0)):
        return f"No gene could be tested {groups}."
    return (
        f"{f'{called:,}' if called else 'None'} of {counted(tested, 'tested gene')} "
        f"{'differs' if called == 1 else 'differ'} in isoform usage {groups}, at a false "
        f"discovery rate of {100 * record['options']['fdr']:g}%."
    )


def _warnings(summary: dict[str, Any]) -> list[str]:
    """Results of version 0.1 hold only the names of what followed the groups."""
    names = (name.replace("_", " ") for name in summary["artefacts_tracking_groups"])
    return summary.get(
        "warnings", [f"The libraries' {n} differs between the groups." for n in names]
    )


def _figures(drawn: GeneFigures) -> dict[str, dict[str, Any]]:
    genes = drawn.genes[drawn.genes["gene_id"].isin(drawn.places.index)]
    ranked = genes.sort_values(["q_value", "p_value", "effect_size"], ascending=[True, True, False])
    a_gene = len(drawn.samples) + USUAL_VALUES_A_GROUP * len(drawn.groups)
    top = ranked["gene_id"][: min(MOST_FIGURES, MOST_FIGURE_VALUES // a_gene)].tolist()
    shared = ("gene_id", "groups", "sample_groups")
    return {
        figure.gene_id: {name: value for name, value in vars(figure).items() if name not in shared}
        for figure in drawn.of(top)
    }


def _gene_table(genes: pd.DataFrame, events: pd.DataFrame) -> dict[str, list[Any]]:
    kinds: dict[str, dict[str, None]] = {}
    for gene_id, kind in zip(events["gene_id"].tolist(), events["event"].tolist(), strict=True):
        kinds.setdefault(gene_id, {})[EVENT_NAMES[kind]] = None
    first = events.drop_duplicates("gene_id").set_index("gene_id")["sentence"]
    return columns(genes[TABLE_COLUMNS]) | {
        "events": [", ".join(kinds.get(gene_id, ())) for gene_id in genes["gene_id"].tolist()],
        "sentence": column(first.reindex(genes["gene_id"])),
    }


def _event_kinds(events: pd.DataFrame) -> list[dict[str, Any]]:
    kind, novel = events["event"].to_numpy(object), events["novel"].to_numpy(float, na_value=2)
    return [
        {"name": name, "counts": np.bincount(novel[kind == own].astype(int), minlength=3)}
        for own, name in EVENT_NAMES.items()
    ]


def _calibration(drawn: GeneFigures) -> dict[str, list[dict[str, Any]]]:
    """By model: histograms of real and permuted p-values, in all genes and by thirds of depth."""
    tested = drawn.genes[drawn.genes["p_value"].notna()].sort_values("mean_counts")
    ids, depth = pd.Index(tested["gene_id"]), tested["mean_counts"].to_numpy()
    bounds = [len(ids) * third // 3 for third in range(4)]
    parts = [("All tested genes", counted(len(ids), "gene"), 0, len(ids))]
    if len(ids) >= 3:
        parts += [
            (f"{name} third", f"{depth[first]:,.0f} to {depth[last - 1]:,.0f} counts", first, last)
            for name, first, last in zip(
                ("Lowest", "Middle", "Highest"), bounds, bounds[1:], strict=False
            )
        ]
    real, permuted = (drawn.results.table(table) for table in (MODELS, NULLS))
    # The published protocol's p-value is already empirical; its figure shows the accuracy test's.
    name = "accuracy_p_value" if "accuracy_p_value" in permuted else "p_value"
    calibration = {}
    for model in real["model"].unique():
        tables = [table[table["model"] == model] for table in (real, permuted)]
        values = [(ids.get_indexer(own["gene_id"]), own[name].to_numpy()) for own in tables]
        screened = name == "p_value" and model != "scan"
        calibration[model] = [
            {
                "title": title,
                "subtitle": subtitle,
                **{
                    side: _histogram(p[(rank >= first) & (rank < last)], last - first, screened)
                    for side, (rank, p) in zip(("real", "permuted"), values, strict=True)
                },
            }
            for title, subtitle, first, last in parts
        ]
    return calibration


def _histogram(p_values: np.ndarray, genes: int, screened: bool) -> np.ndarray | None:
    """Scaled to one labeling of the genes. The screen's p-values of 1 are not drawn."""
    if not len(p_values):
        return None
    shown = p_values[p_values < 1] if screened else p_values[np.isfinite(p_values)]
    return np.histogram(shown, BINS, (0, 1))[0] / max(1, len(p_values) / genes)
