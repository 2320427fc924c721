"""The files that other programs take: gene maps, a sequence for each gene, and gene counts."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.pairs.alphabets import decode
from isoshift.pairs.collection import Collection
from isoshift.pairs.sources import Source
from isoshift.results.tables import write_table
from isoshift_cluster.storage import committing
from isoshift_schemas.pairs_tables import (
    GENE_COUNTS,
    PROTEINS_FILE,
    PROTEOME_FILE,
    REPRESENTATIVES_FILE,
    RSEM_MAP_FILE,
    TX2GENE,
)

log = logging.getLogger("isoshift")

ROWS_AT_ONCE = 100_000


def write_genes(
    clusters: pd.DataFrame,
    source: Source,
    collection: Collection,
    counts: pd.DataFrame | None,
    out: UPath,
) -> None:
    """`counts` has a row for each sequence and a column for each sample."""
    gene_map = clusters[["gene", "protein_length"]].assign(transcript=source.transcripts)
    gene_map = gene_map.sort_values("protein_length", ascending=False, kind="stable")
    gene_map = gene_map.drop_duplicates("transcript").sort_index()
    if shorter := len(clusters) - len(gene_map):
        log.info("%d ORFs share a transcript with a longer one, whose gene it is given", shorter)
    # Programs join these two on the id, so it stays exactly as given.
    header = "\t".join(column.name for column in TX2GENE.columns).encode() + b"\n"
    _write(out / TX2GENE.file_name, [header, *_lines(gene_map.transcript, gene_map.gene)])
    _write(out / RSEM_MAP_FILE, _lines(gene_map.gene, gene_map.transcript))
    if counts is not None:
        sums = counts.iloc[gene_map.index].groupby(gene_map.gene, sort=False).sum().round()
        write_table(sums.reset_index(names="gene_id"), GENE_COUNTS, out)
    paired = clusters.sequence_id[clusters.status == "paired"]
    _write(out / PROTEINS_FILE, _proteins(paired, collection))
    heads = clusters.loc[clusters.represents_gene, ["gene", "sequence_id", "protein_length"]]
    headers = heads.gene + " " + heads.sequence_id
    _write(out / PROTEOME_FILE, _proteins(headers[heads.protein_length > 0], collection))
    if source.kind == "transcripts":
        _write(out / REPRESENTATIVES_FILE, _transcripts(headers, source))


def _write(path: UPath, pieces: Iterable[bytes]) -> None:
    with committing(path) as file:
        for piece in pieces:
            file.write(piece)


def _lines(first: pd.Series, second: pd.Series) -> Iterator[bytes]:
    for start in range(0, len(first), ROWS_AT_ONCE):
        rows = slice(start, start + ROWS_AT_ONCE)
        yield "".join((first.iloc[rows] + "\t" + second.iloc[rows] + "\n").tolist()).encode()


def _proteins(headers: pd.Series, collection: Collection) -> Iterator[bytes]:
    for header, number in zip(headers.tolist(), collection.numbers[headers.index], strict=True):
        yield b">%s\n%s\n" % (header.encode(), decode(collection.sequences.protein(number)))


def _transcripts(headers: pd.Series, source: Source) -> Iterator[bytes]:
    """Read again, since the compared copies lack their unknown bases."""
    first = 0
    for batch in source.batches():
        own = headers.loc[first : first + len(batch) - 1]
        records = zip(own.tolist(), np.asarray(own.index - first).tolist(), strict=True)
        yield b"".join(b">%s\n%s\n" % (name.encode(), batch[n]) for name, n in records if batch[n])
        first += len(batch)
