"""The report of a test."""

from typing import Any

import numpy as np
import pandas as pd

from isoshift.report.browsing import Browsing
from isoshift.report.checks import correction, own_flags, run_checks
from isoshift.report.methods import references, usage_methods
from isoshift.report.page import columns, render
from isoshift.report.stored import StoredGenes
from isoshift.report.wording import EVENT_NAMES, REGIONS, counted, listed
from isoshift.results.reading import Results
from isoshift_schemas.comparison_tables import IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS
from isoshift_schemas.counting_tables import FATES
from isoshift_schemas.event_tables import Tie
from isoshift_schemas.usage_tables import MODELS, NULLS, SAMPLES, STATUS_MEANINGS, Status

BINS = 20


def page(results: Results) -> str:
    stored, record, summary = StoredGenes(results), results.record, results.record["summary"]
    browsing, shuffled = Browsing(stored), results.table(NULLS)
    events = stored.events[stored.events["is_listed"]]
    quality = results.table(SAMPLES).drop(columns="group")
    samples = stored.samples.merge(quality, on="sample", how="left")
    samples["group"] = stored.study.sample_groups
    importance, tests = (
        results.table(table) if results.has(table) else pd.DataFrame()
        for table in (IMPORTANCE_BY_POSITION, IMPORTANCE_TESTS)
    )
    data = {
        "groups": stored.groups,
        "called": summary["called"],
        "fdr": record["options"]["fdr"],
        "genes": browsing.gene_table(),
        "genes_a_pack": browsing.genes_a_pack,
        "event_names": EVENT_NAMES,
        "regions": REGIONS,
        "statuses": dict(STATUS_MEANINGS),
        "samples": columns(samples, 4) | {"own_flags": own_flags(samples)},
        "fates": [fate.name for fate in reversed(FATES) if fate.name in samples],
        "explained": stored.index["explained"],
        "calibration": _calibration(stored.genes, results.table(MODELS), shuffled),
        "event_kinds": _event_kinds(events),
        "importance": columns(importance),
    }
    packs = browsing.packs()
    methods = usage_methods(record, stored.index, samples, stored.genes)
    return render(
        "usage.html",
        ["scene.js", "gene.js", "search.js", "events.js", "results.js", "usage.js"],
        record,
        data | {"packs": list(packs)},
        packs,
        summary=summary,
        finding=_finding(record),
        checks=run_checks(results, samples, shuffled),
        correction=correction(record),
        statuses=[(s, n, STATUS_MEANINGS.get(s, "")) for s, n in summary["statuses"].items()],
        pca_genes=stored.index["pca_genes"] and counted(stored.index["pca_genes"], "gene"),
        event_count=len(events) and counted(len(events), "event"),
        left_out=len(stored.events) - len(browsing.events),
        untied=int((events["tie"] == Tie.NONE).sum()),
        importance_tests=tests.to_dict("records"),
        methods=methods,
        references=references(methods),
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


def _event_kinds(events: pd.DataFrame) -> list[dict[str, Any]]:
    kind, novel = events["event"].to_numpy(object), events["novel"].to_numpy(float, na_value=2)
    return [
        {"name": name, "counts": np.bincount(novel[kind == own].astype(int), minlength=3)}
        for own, name in EVENT_NAMES.items()
    ]


def _calibration(
    genes: pd.DataFrame, real: pd.DataFrame, permuted: pd.DataFrame
) -> dict[str, list[dict[str, Any]]]:
    """By model: histograms of real and permuted p-values, in all genes and by thirds of depth."""
    tested = genes[genes["p_value"].notna()].sort_values("mean_counts")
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
