"""The folder of a `pairs classify` run."""

import logging
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from upath import UPath

from isoshift.pairs.alphabets import decode
from isoshift.pairs.collection import Collection
from isoshift.pairs.features import META
from isoshift.pairs.genes import Groups
from isoshift.pairs.model import probability
from isoshift.pairs.sequences import from_arrow, to_arrow
from isoshift.pairs.sources import Source
from isoshift.results.tables import conform, write_table
from isoshift_cluster.steps import Steps, loaded
from isoshift_cluster.storage import committing
from isoshift_cluster.workspace import Partitions, Workspace
from isoshift_schemas.pairs_tables import (
    CALLS,
    CLUSTERS,
    PAIRS,
    PROTEINS_FILE,
    RSEM_MAP_FILE,
    TWILIGHT_SS,
    TX2GENE,
)

log = logging.getLogger("isoshift")

FILES = (PAIRS.file_name, CLUSTERS.file_name, TX2GENE.file_name, RSEM_MAP_FILE, PROTEINS_FILE)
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
