"""One table of events for figures and the page, from results of any version."""

import numpy as np
import pandas as pd

from isoshift.results.reading import Results
from isoshift_schemas.event_tables import CATALOGUE, CONSEQUENCES, EVENTS


def read_events(results: Results, groups: list[str]) -> pd.DataFrame:
    """The columns of both event tables, with each event's own `q_value`.

    A gene's events are together and the clearest leads. Those of events.tsv are `is_listed`.
    """
    listed = results.table(EVENTS)
    if not results.has(CATALOGUE):
        return _of_first_release(listed, groups)
    events = results.table(CATALOGUE).rename(columns={f"psi_{g}": f"usage_{g}" for g in groups})
    # The stable sort puts each called gene's headline first, whatever its p-value.
    is_headline = events["event_id"].isin(listed.drop_duplicates("gene_id")["event_id"])
    order = np.lexsort([~is_headline.to_numpy(), pd.factorize(events["gene_id"])[0]])
    events = events.take(order).reset_index(drop=True)
    delta, low, high = (events[f"delta_psi{end}"] for end in ("", "_low", "_high"))
    return events.assign(
        difference=delta.abs(),
        difference_low=low.where(delta >= 0, -high),
        difference_high=high.where(delta >= 0, -low),
        is_listed=events["event_id"].isin(listed["event_id"]),
    )


def _of_first_release(events: pd.DataFrame, groups: list[str]) -> pd.DataFrame:
    """It had only the events of called genes, with no ids or p-values."""
    pairs = {
        f"{a} > {b}": (f"{a} - {b}", 1) if i > j else (f"{b} - {a}", -1)
        for i, a in enumerate(groups)
        for j, b in enumerate(groups)
    }
    compared = [
        pairs.get(direction, (None, np.nan)) for direction in events["direction"].fillna("")
    ]
    number = events.groupby("gene_id").cumcount() + 1
    return events.assign(
        event_id=events["gene_id"] + ":" + number.astype("string"),
        comparison=pd.array([name for name, _ in compared], "string"),
        delta_psi=events["difference"] * np.array([sign for _, sign in compared]),
        p_value=np.nan,
        is_listed=True,
        **{
            name: pd.array([None] * len(events), "string")
            for name in ("against", *(c.name for c in CONSEQUENCES))
        },
    )
