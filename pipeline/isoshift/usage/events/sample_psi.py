"""Each sample's PSI and fragments for every event, written a block of genes at a time."""

from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from upath import UPath

from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Workspace
from isoshift_schemas.event_tables import EXCLUSION, INCLUSION, PSI

TABLES = (PSI, INCLUSION, EXCLUSION)
CELLS_A_ROW_GROUP = 8_000_000
"""Parquet's footer grows with samples times row groups, so small blocks are joined."""


def write_sample_psi(
    events: pd.DataFrame, samples: list[str], keys: list[str], workspace: Workspace, out: UPath
) -> None:
    """`events` are in the order of the tasks that saved `keys`."""
    names = (name + "_" * (name == "event_id") for name in samples)  # Columns must differ.
    schema = pa.schema([("event_id", pa.string()), *((name, pa.float32()) for name in names)])
    with ExitStack() as stack:
        files = (stack.enter_context(committing(out / table.file_name)) for table in TABLES)
        settings = {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
        writers = [
            stack.enter_context(pyarrow.parquet.ParquetWriter(file, schema, **settings))
            for file in files
        ]
        done, held = 0, []
        for key in keys:
            arrays = workspace.load(key)
            held.append(np.stack([arrays["psi"], *arrays["fragments"].round(1).transpose(1, 0, 2)]))
            if key == keys[-1] or sum(own[0].size for own in held) >= CELLS_A_ROW_GROUP:
                values = np.concatenate(held, axis=1)
                rows = events.iloc[done : done + values.shape[1]]
                ids = pa.array(rows["event_id"][rows["is_listed"]].tolist(), pa.string())
                for writer, own in zip(writers, values[:, rows["is_listed"]], strict=True):
                    columns = (pa.array(column, from_pandas=True) for column in own.T.copy())
                    writer.write_table(pa.Table.from_arrays([ids, *columns], schema=schema))
                done, held = done + values.shape[1], []
