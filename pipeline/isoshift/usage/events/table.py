"""catalogue.tsv and events.tsv, from the arrays that the tasks returned."""

from itertools import compress

import numpy as np
import pandas as pd

from isoshift.splicing.entries import EVENT_KINDS, TIES
from isoshift.splicing.event import Measure
from isoshift.usage.fdr import event_q_values
from isoshift.usage.plan import UsagePlan
from isoshift_schemas.event_tables import CATALOGUE, EVENTS, EventKind, Tie
from isoshift_schemas.tables import Column

EXACT = np.array(["neither", "start", "end", "both"], object)


def all_events(
    plan: UsagePlan, arrays: dict[str, np.ndarray], q_values: np.ndarray
) -> pd.DataFrame:
    """Every column of both tables, in the tasks' order. `q_values` are of all the cube's genes."""
    design, entries, windows = plan.design, arrays["entry"], plan.cube.windows
    gene, (start, end) = entries["gene"], entries["span"].T
    table = windows.iloc[plan.genes.bounds[gene]][["gene_id", "gene_name", "chrom", "strand"]]
    table = table.astype(str).reset_index(drop=True)
    labels = np.append(windows["feature_id"].cat.categories.to_numpy(object), "")
    codes = np.append(windows["feature_id"].cat.codes, -1)
    (first, last), (against, _) = labels[codes[arrays["windows"]]].transpose(1, 2, 0)
    in_table, is_share = plan.genes.genes["is_table"][gene], entries["measure"] != Measure.RATIO
    is_spliced = np.where(in_table, (entries["feature"] < 0) & (against != ""), is_share)
    is_switch = entries["kind"] == EVENT_KINDS.index(EventKind.ISOFORM_SWITCH)
    spliced_reads = (
        arrays["spliced_reads"].round()
        if plan.source.has_junctions
        else np.full((len(gene), 2), np.nan)
    )
    names = np.array([(own.first, own.second) for own in design.comparisons], object)[
        arrays["comparison"]
    ]
    delta = arrays["delta_psi"]
    lower, higher = np.where((delta >= 0)[:, None], names, names[:, ::-1]).T
    limit = np.abs(design.group_contrasts).sum(axis=1)[arrays["comparison"]] / 2
    low, high = arrays["interval"].T.clip(-limit, limit)
    is_tested = np.isfinite(arrays["p_value"])
    q_value = np.full(len(gene), np.nan)
    q_value[is_tested] = event_q_values(arrays["p_value"][is_tested], gene[is_tested], q_values)
    table = table.assign(
        number=gene,
        event=np.array(EVENT_KINDS, object)[entries["kind"]],
        start=pd.Series(start + 1, dtype="Int64").where(end > 0),
        end=pd.Series(end, dtype="Int64").where(end > 0),
        exact=pd.Series(EXACT[entries["exact"] @ [1, 2]]).where(end > 0),
        novel=pd.Series(entries["novel"] == 1, dtype="boolean").where(entries["novel"] >= 0),
        tie=np.array(TIES, object)[entries["tie"]],
        interpretation=np.where(
            entries["tie"] == TIES.index(Tie.NONE), "possible_separate_transcript", "isoform"
        ),
        measure=np.select([is_spliced & ~is_switch, in_table], ["junctions", "counts"], "coverage"),
        comparison=names[:, 1] + " - " + names[:, 0]
        if design.kind != "interaction"
        else "(" + names[:, 1] + ") - (" + names[:, 0] + ")",
        compared=arrays["comparison"],
        delta_psi=delta,
        delta_psi_low=low,
        delta_psi_high=high,
        direction=higher + " > " + lower,
        difference=np.abs(delta),
        difference_low=np.where(delta >= 0, low, -high),
        difference_high=np.where(delta >= 0, high, -low),
        fragments=arrays["fragments"],
        inclusion_reads=np.where(
            is_share & (entries["measure"] == Measure.SHARE),
            spliced_reads[:, 0],
            spliced_reads[:, 0] * (entries["feature"] >= 0),
        ),
        exclusion_reads=spliced_reads[:, 1] * is_share,
        window_counts=arrays["window_counts"].round(),
        windows=pd.Series(np.where(first == last, first, first + ".." + last)).where(first != ""),
        against=pd.Series(against).where(is_spliced & (against != "")),
        junctions=arrays["junctions"].tobytes().decode().splitlines(),
        p_value=arrays["p_value"],
        # The gene's p-value is its headline's, joined with all else that points the same way.
        q_value=np.where(
            arrays["is_headline"], q_values[gene], np.maximum(q_value, arrays["p_value"])
        ),
        gene_q_value=q_values[gene],
        is_headline=arrays["is_headline"],
        is_distinct=arrays["is_distinct"],
        is_listed=arrays["is_listed"] | (q_values[gene] < plan.options.fdr),
    )
    table[[f"psi_{name}" for name in design.group_names]] = arrays["psi"]
    return table.assign(event_id=_ids(table, entries))


def catalogue_table(events: pd.DataFrame) -> pd.DataFrame:
    return events.loc[events["is_listed"], _columns(events, CATALOGUE.columns)]


def event_table(events: pd.DataFrame, gene_order: pd.Index, fdr: float) -> pd.DataFrame:
    """Each called gene's headline, and then its other events that are called and distinct."""
    events = events[(events["q_value"] < fdr) & (events["is_headline"] | events["is_distinct"])]
    events = events.iloc[np.argsort(gene_order.get_indexer(events["number"]), kind="stable")]
    events = events.rename(columns={"q_value": "event_q_value", "gene_q_value": "q_value"})
    events = events.rename(
        columns=lambda name: f"usage_{name[4:]}" if name.startswith("psi_") else name
    )
    return events[_columns(events, EVENTS.columns)]


def _columns(events: pd.DataFrame, declared: tuple[Column, ...]) -> list[str]:
    return [
        name
        for own in declared
        for name in events
        if (name.startswith(own.prefix) if own.prefix is not None else name == own.name)
    ]


def _ids(table: pd.DataFrame, entries: np.ndarray) -> pd.Series:
    """From the bounds that do not depend on the data, so that studies on one genome agree."""
    place = (table["start"].astype("string") + "-" + table["end"].astype("string")).to_numpy(object)
    rows = np.flatnonzero(entries["rival"][:, 1] > 0)
    spans, rivals, exacts = (entries[name][rows].tolist() for name in ("span", "rival", "exact"))
    # Sorted, since which of the two forms is described depends on the annotation.
    place[rows] = [
        "-".join(map(str, sorted({*compress(span, exact), *rival[: 1 + any(exact)]})))
        for span, rival, exact in zip(spans, rivals, exacts, strict=True)
    ]
    located = table["chrom"] + ":" + pd.Series(place, dtype="string") + ":" + table["strand"]
    by_label = (
        table["gene_id"] + ":" + table["windows"].fillna("") + (":" + table["against"]).fillna("")
    )
    ids = table["event"] + ":" + located.where(table["start"].notna(), by_label)
    # Overlapping genes can both have a stretch, and a table can have several events at one.
    for longer in (
        table["gene_id"],
        table["windows"].fillna("") + (":" + table["against"]).fillna(""),
    ):
        ids = ids.mask(
            ids[table["is_listed"]].duplicated(keep=False).reindex(ids.index, fill_value=False),
            ids + ":" + longer,
        )
    return ids
