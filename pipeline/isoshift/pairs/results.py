"""Each pair's call, and pairs.parquet."""

from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from upath import UPath

from isoshift.pairs.features import META
from isoshift.pairs.model import probability
from isoshift.pairs.sequences import from_arrow, to_arrow
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Partitions, Workspace
from isoshift_schemas.pairs_tables import (
    CALLS,
    PAIRS,
    TWILIGHT_SS,
)

SCHEMA = pa.schema(
    {c.name: pa.string() if c.kind == "text" else pa.float32() for c in PAIRS.columns}
)


def call_pairs(
    steps: Steps,
    features: tuple[str, ...],
    names: pd.Series,
    log_odds: np.ndarray,
    confidence: float,
) -> tuple[str, ...]:
    """A checkpoint of the rows of pairs.parquet: those of the pairs that have `log_odds`."""
    letters, offsets = from_arrow(pa.chunked_array([pa.array(names.tolist(), pa.large_binary())]))
    key = steps.keep("decided", {"letters": letters, "offsets": offsets, "log_odds": log_odds})
    call = partial(_called, steps.workspace, key, confidence)
    frame = steps.restore(features, META.drop(columns="log_odds"))
    frame = frame.map_partitions(call, meta=SCHEMA.empty_table().to_pandas())
    saved = steps.checkpoint("Calling pairs", frame, features, key, confidence)
    steps.release()
    return saved


def _called(workspace: Workspace, key: str, confidence: float, pairs: pd.DataFrame) -> pd.DataFrame:
    decided = loaded(workspace, key)
    ids = pd.array(
        to_arrow(decided["letters"], decided["offsets"]).cast(pa.large_string()), "string"
    )
    log_odds = decided["log_odds"][pairs.number]
    pairs, log_odds = pairs[~np.isnan(log_odds)], log_odds[~np.isnan(log_odds)]
    is_twilight = (pairs.ss < np.float32(TWILIGHT_SS)).to_numpy()
    p_paralog = np.where(is_twilight, np.nan, probability(log_odds))
    calls = np.select(
        [p_paralog <= 1 - confidence, p_paralog >= confidence, ~is_twilight], [0, 1, 2], 3
    )
    return pairs.assign(
        id_a=ids.take(pairs.a),
        id_b=ids.take(pairs.b),
        p_paralog=p_paralog.astype(np.float32),
        call=pd.array(CALLS, "string").take(calls),
    )[SCHEMA.names]


def write_pairs(steps: Steps, called: tuple[str, ...], out: UPath) -> dict[str, int]:
    """Join the partitions, since not every reader takes a folder of them. Count the calls."""
    counts = Counter(dict.fromkeys(CALLS, 0))
    text_columns = ["id_a", "id_b", "call"]
    with (
        committing(out / PAIRS.file_name) as file,
        pyarrow.parquet.ParquetWriter(file, SCHEMA, use_dictionary=text_columns) as writer,
    ):
        for key in called:
            table = Partitions(steps.workspace.root).table(key).cast(SCHEMA)
            counts.update(table["call"].to_pandas().value_counts().to_dict())
            writer.write_table(table)
    return dict(counts)
