"""events.tsv, from the arrays that the tasks returned."""

import numpy as np
import pandas as pd

from isoshift.usage.engine import Arrays
from isoshift.usage.plan import UsagePlan
from isoshift_schemas.event_tables import EVENTS, Tie

AS_RETURNED = ("event", "exact", "tie", "measure", "junctions", "window_counts")


def event_table(plan: UsagePlan, arrays: Arrays, genes: pd.DataFrame) -> pd.DataFrame:
    """`genes` is the gene table, with each gene's number in the cube as its index."""
    groups = np.array(plan.design.group_names, object)
    if "gene" not in arrays:
        names = [column.name for column in EVENTS.columns if column.prefix is None]
        return pd.DataFrame(columns=[*names, *("usage_" + groups)])
    windows, gene, usage = plan.cube.windows, arrays["gene"], arrays["usage"]
    table = genes.loc[gene, ["gene_id", "gene_name", "q_value"]].reset_index(drop=True)
    heads = windows.iloc[plan.genes.bounds[gene]]
    located = arrays["start"] > 0
    for name in ("chrom", "strand"):
        table[name] = heads[name].to_numpy(object)
    for name in ("start", "end"):
        table[name] = pd.Series(arrays[name], dtype="Int64").where(located)
    for name in ("inclusion_reads", "exclusion_reads"):
        table[name] = arrays[name].round() if plan.source.has_junctions else np.nan
    rows = arrays["window_rows"]
    first, last = (windows["feature_id"].iloc[own].to_numpy(object) for own in rows.T)
    high, low = (usage[np.arange(len(gene)), arrays[n]] for n in ("high", "low"))
    table = table.assign(
        **{name: arrays[name] for name in AS_RETURNED},
        **{f"usage_{name}": usage[:, index] for index, name in enumerate(groups)},
        novel=pd.Series(arrays["novel"] == 1, dtype="boolean").where(arrays["novel"] >= 0),
        interpretation=np.where(
            arrays["tie"] == Tie.NONE, "possible_separate_transcript", "isoform"
        ),
        direction=groups[arrays["high"]] + " > " + groups[arrays["low"]],
        difference=high - low,
        difference_low=high - low - arrays["margin"],
        difference_high=high - low + arrays["margin"],
        windows=pd.Series(np.where(first == last, first, first + ".." + last)).where(
            rows[:, 0] >= 0
        ),
    )
    is_share = table["measure"] != "coverage"
    for name in ("difference_low", "difference_high"):
        table[name] = table[name].mask(is_share, table[name].clip(-1, 1))
    table["exact"] = table["exact"].where(located)
    table["window_counts"] = table["window_counts"].round()
    return table.iloc[np.argsort(genes.index.get_indexer(gene), kind="stable")]
