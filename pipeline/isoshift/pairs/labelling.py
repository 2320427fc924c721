"""`pairs label`: pairs whose genes are known from a reference proteome."""

import logging
from typing import Any

import numpy as np
import pandas as pd

from isoshift.inputs.fasta import Kind, read_fasta
from isoshift.options import ComputeOptions
from isoshift.pairs.candidates import find_candidates, search_across
from isoshift.pairs.collection import collect
from isoshift.pairs.damage import damaged_copy
from isoshift.pairs.estimate import pairs_seconds
from isoshift.pairs.features import META, pair_features
from isoshift.pairs.joining.evidence import HOMOLOG_SCORE
from isoshift.pairs.options import CompareOptions, LabelOptions
from isoshift.pairs.reference import Reference, read_reference
from isoshift.pairs.sources import Source, read_source
from isoshift.results.folder import ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import write_table
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import FEATURES, LABELLED_PAIRS, LABELS

log = logging.getLogger("isoshift")

COMMAND = "pairs label"
FILES = (LABELS.file_name, LABELLED_PAIRS.file_name)
# A hit's identity is that of its core, if this share of the matches lies there.
CORE_SHARE = 2 / 3


def label_pairs(
    transcripts: Location | None,
    proteins: Location | None,
    expression: Locations,
    reference: Location,
    gene_map: Location | None,
    paralogs: Location | None,
    out: Location,
    **given: Any,
) -> pd.DataFrame:
    labelling, comparing = LabelOptions.of(given), CompareOptions.of(given)
    computing, folder = ComputeOptions.of(given), ResultsFolder(locate(out), COMMAND, FILES)
    folder.check()
    tables = [None if table is None else locate(table) for table in (gene_map, paralogs)]
    known = read_reference(locate(reference), *tables)
    is_itself = transcripts is None and proteins is None
    source = read_source(transcripts, reference if is_itself else proteins, expression)
    inputs = source.fingerprints | fingerprints(*locate_all([reference, *filter(None, tables)]))
    folder.check(inputs)
    seconds = pairs_seconds(source) * (2 + labelling.damaged_copies) + len(known.proteins) / 500
    with folder.working(computing, seconds) as steps:
        if is_itself:
            labels = known.table.set_index("reference_id", drop=False).reindex(source.ids)
            statuses = np.where(labels.gene.isna(), "no_hit", "labelled")
            labels = labels.assign(identity=1.0, status=statuses).reset_index(drop=True)
        else:
            labels = _best_hits(steps, source, known, comparing, labelling.min_identity)
        labels["sequence_id"] = source.ids
        used = labels[labels.status == "labelled"]
        if used.empty:
            raise IsoshiftError(
                f"{source.path}: nothing has a close hit in {reference}; "
                "give this species' proteome, or lower --min-identity"
            )
        everything = read_fasta(source.path, source.kind).sequences
        whole = [everything[record] for record in used.index]
        copies = []
        for copy in range(labelling.damaged_copies + 1):
            sequences = damaged_copy(whole, source.kind, copy, computing.seed)
            found = known_pairs(
                steps, sequences, source.kind, used, source.expression[used.index], comparing
            )
            copies.append(found.assign(copy=copy))
        pairs = pd.concat(copies, ignore_index=True)
        if paralogs is not None:
            family = used.drop_duplicates("gene").set_index("gene").family
            pairs = pairs[pairs.gene_a.map(family) == pairs.gene_b.map(family)]
        with folder.writing(provenance(COMMAND, inputs, labelling, comparing, computing)):
            write_table(labels, LABELS, folder.path)
            write_table(pairs, LABELLED_PAIRS, folder.path)
    log.info(
        "%d of %d sequences are labelled, in %d isoform and %d paralog pairs",
        *(len(used), len(labels), (~pairs.is_paralog).sum(), pairs.is_paralog.sum()),
    )
    return pairs.reset_index(drop=True)


def known_pairs(
    steps: Steps,
    sequences: list[bytes],
    kind: Kind,
    labels: pd.DataFrame,
    expression: np.ndarray,
    comparing: CompareOptions,
) -> pd.DataFrame:
    """The pairs that `classify` would compare, given each sequence's `sequence_id` and `gene`."""
    collection = collect(steps, [sequences], kind, comparing)
    candidates = find_candidates(steps, collection, comparing.neighbours)
    # A sequence that two genes share letter for letter has no one label.
    is_clear = labels.gene.groupby(collection.numbers).nunique().to_numpy() == 1
    candidates = candidates[is_clear[candidates].all(axis=1)]
    features = pair_features(steps, collection, candidates, expression)
    pairs = steps.collect(steps.restore(features, META)).dropna(subset="ss").reset_index(drop=True)
    for side in "ab":
        rows = labels.iloc[collection.first_records[pairs[side]]].reset_index(drop=True)
        pairs[f"id_{side}"], pairs[f"gene_{side}"] = rows.sequence_id, rows.gene
    pairs["is_paralog"] = (pairs.gene_a != pairs.gene_b).astype(bool)
    return pairs[["id_a", "id_b", *FEATURES, "is_paralog", "gene_a", "gene_b"]]


def _best_hits(
    steps: Steps, source: Source, known: Reference, comparing: CompareOptions, least: float
) -> pd.DataFrame:
    own = collect(steps, source.batches(), source.kind, comparing)
    both, queries, targets, candidates = search_across(steps, own, known.proteins, comparing)
    candidates = np.unique(np.sort(candidates, axis=1), axis=0)
    features = pair_features(steps, both, candidates, np.empty((len(both.numbers), 0)))
    hits = steps.collect(steps.restore(features, META))
    hits = hits[hits.local_score >= HOMOLOG_SCORE]
    in_core = hits.core_matches >= CORE_SHARE * hits.matches
    hits = hits.assign(identity=hits.identity.mask(in_core, 1 - hits.core_divergence))
    hits = hits[["a", "b", "local_score", "identity"]]
    hits = pd.concat([hits, hits.rename(columns={"a": "b", "b": "a"})])
    hits = hits.merge(known.table.assign(b=targets), on="b")
    best = hits[hits.local_score == hits.groupby("a").local_score.transform("max")]
    best = best.assign(genes=best.groupby("a").gene.transform("nunique"))
    best = best.sort_values("reference_id").drop_duplicates("a").set_index("a")
    labels = best.reindex(queries[own.numbers]).reset_index(drop=True)
    reasons = {
        "no_protein": own.orfs.protein_length == 0,
        "no_hit": labels.genes.isna(),
        "weak_hit": labels.identity < least,
        "ambiguous": labels.genes > 1,
    }
    labels["status"] = np.select(list(reasons.values()), list(reasons), "labelled")
    labels.loc[labels.status != "labelled", ["gene", "family"]] = None
    return labels[["status", "reference_id", "identity", "gene", "family"]]
