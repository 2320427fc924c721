"""The folder of a `pairs classify` run."""

import logging
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from upath import UPath

from isoshift.outputs import conform, write_table
from isoshift.pairs.alphabets import decode
from isoshift.pairs.collection import Collection
from isoshift.pairs.genes import Groups
from isoshift.pairs.model import probability
from isoshift.pairs.sources import Source
from isoshift_cluster.storage import committing
from isoshift_schemas.pairs_tables import (
    CALLS,
    CLUSTERS,
    FEATURES,
    PAIRS,
    PROTEINS_FILE,
    RSEM_MAP_FILE,
    TWILIGHT_SS,
    TX2GENE,
)

if TYPE_CHECKING:
    import dask.dataframe

log = logging.getLogger("isoshift")

FILES = (PAIRS.file_name, CLUSTERS.file_name, TX2GENE.file_name, RSEM_MAP_FILE, PROTEINS_FILE)


def write_pairs(
    features: "dask.dataframe.DataFrame",
    names: pd.Series,
    log_odds: np.ndarray,
    confidence: float,
    out: UPath,
) -> dict[str, int]:
    """Write the pairs that have `log_odds`, a partition at a time, and count the calls."""
    counts = Counter(dict.fromkeys(CALLS, 0))
    ids = pa.array(names, pa.string())
    kinds = {"text": pa.string(), "real": pa.float32()}
    schema = pa.schema({column.name: kinds[column.kind] for column in PAIRS.columns})
    text_columns = ["id_a", "id_b", "call"]
    with (
        committing(out / PAIRS.file_name) as file,
        pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=text_columns) as writer,
    ):
        for partition in features.to_delayed():
            pairs = partition.compute(scheduler="synchronous")
            own, log_odds = np.split(log_odds, [len(pairs)])
            pairs = pairs.assign(log_odds=own)[~np.isnan(own)]
            is_twilight = (pairs.ss < np.float32(TWILIGHT_SS)).to_numpy()
            p_paralog = np.where(is_twilight, np.nan, probability(pairs.log_odds))
            tests = [p_paralog <= 1 - confidence, p_paralog >= confidence, ~is_twilight]
            calls = np.select(tests, [0, 1, 2], 3)
            counts.update(dict(zip(CALLS, np.bincount(calls, minlength=4).tolist(), strict=True)))
            columns = {
                "id_a": ids.take(pairs.a.to_numpy()),
                "id_b": ids.take(pairs.b.to_numpy()),
                **{name: pa.array(pairs[name]) for name in FEATURES},
                "p_paralog": pa.array(p_paralog.astype(np.float32), from_pandas=True),
                "call": pa.array(CALLS).take(calls),
            }
            writer.write_table(pa.table(columns, schema))
    return dict(counts)


def tabulate_clusters(
    source: Source, collection: Collection, groups: Groups, paired: np.ndarray
) -> pd.DataFrame:
    numbers, records = collection.numbers, np.arange(len(source.ids))
    is_empty = source.lengths == 0
    stand_ins = collection.first_records[groups.representatives[numbers]]
    is_duplicate = (stand_ins != records) & ~is_empty
    statuses = {
        "empty": is_empty,
        "duplicate": is_duplicate,
        "no_orf": collection.orfs.protein_length == 0,
        "paired": np.isin(numbers, paired),
    }

    def names(prefix: str, labels: np.ndarray) -> pd.Series:
        ranks = pd.factorize(np.where(is_empty, -1 - records, labels[numbers]))[0]
        return prefix + pd.Series(ranks + 1).astype("string")

    clusters = collection.orfs.assign(
        sequence_id=source.ids,
        gene=names("gene_", groups.genes),
        family=names("family_", groups.families),
        status=np.select(list(statuses.values()), list(statuses), "unpaired"),
        representative=source.ids.take(stand_ins).reset_index(drop=True).where(is_duplicate),
    )
    return conform(clusters, CLUSTERS)


def write_genes(
    clusters: pd.DataFrame, transcripts: pd.Series, collection: Collection, out: UPath
) -> None:
    write_table(clusters, CLUSTERS, out)
    gene_map = clusters[["gene", "protein_length"]].assign(transcript=transcripts)
    gene_map = gene_map.sort_values("protein_length", ascending=False, kind="stable")
    gene_map = gene_map.drop_duplicates("transcript").sort_index()
    if shorter := len(clusters) - len(gene_map):
        log.info("%d ORFs share a transcript with a longer one, whose gene it is given", shorter)
    # Programs join these two on the id, so it stays exactly as given.
    with committing(out / TX2GENE.file_name) as file:
        file.write("\t".join(column.name for column in TX2GENE.columns).encode() + b"\n")
        file.write("".join(gene_map.transcript + "\t" + gene_map.gene + "\n").encode())
    with committing(out / RSEM_MAP_FILE) as file:
        file.write("".join(gene_map.gene + "\t" + gene_map.transcript + "\n").encode())
    paired = clusters.sequence_id[clusters.status == "paired"]
    with committing(out / PROTEINS_FILE) as file:
        for name, number in zip(paired.tolist(), collection.numbers[paired.index], strict=True):
            protein = decode(collection.sequences.protein(number))
            file.write(b">%s\n%s\n" % (name.encode(), protein))
