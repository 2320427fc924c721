"""`pairs classify`: from an assembly to pair calls and a gene map."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.estimates.pairs import pairs_seconds
from isoshift.folders import REPORT_FILE, ResultsFolder
from isoshift.options import ComputeOptions, split_options
from isoshift.pairs import results
from isoshift.pairs.candidates import find_candidates
from isoshift.pairs.collection import collect
from isoshift.pairs.features import pair_features
from isoshift.pairs.genes import EVIDENCE, Groups, group_sequences, in_context
from isoshift.pairs.model import Model, load_model, model_path
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.pairs.sources import Source, read_source
from isoshift.pairs.steps import running
from isoshift.provenance import fingerprints, provenance
from isoshift_cluster.storage import Location, Locations
from isoshift_schemas.pairs_tables import FORMAT_VERSION

if TYPE_CHECKING:
    import dask.dataframe

log = logging.getLogger("isoshift")

COMMAND = "pairs classify"


@dataclass(frozen=True)
class Plan:
    """Checked inputs and options. Making one writes nothing and starts no cluster."""

    source: Source
    model: Model
    folder: ResultsFolder
    comparing: CompareOptions
    calling: CallOptions
    computing: ComputeOptions
    record: dict[str, Any]


def classified_folder(path: UPath) -> ResultsFolder:
    return ResultsFolder(path, COMMAND, FORMAT_VERSION, (*results.FILES, REPORT_FILE))


def plan_classifying(
    transcripts: Location | None,
    proteins: Location | None,
    expression: Locations,
    out: UPath,
    model: Location | None,
    options: dict[str, Any],
) -> Plan:
    comparing, calling, computing = split_options(
        options, CompareOptions, CallOptions, ComputeOptions
    )
    folder = classified_folder(out)
    folder.check()
    classifier = load_model(model_path(model))
    source = read_source(transcripts, proteins, expression)
    folder.check(source.fingerprints)
    inputs = source.fingerprints | fingerprints(model_path(model))
    record = provenance(COMMAND, inputs, comparing, calling, computing)
    record |= {"input_kind": source.kind, "expression_samples": source.expression.shape[1]}
    return Plan(source, classifier, folder, comparing, calling, computing, record)


def run_classifying(plan: Plan) -> pd.DataFrame:
    source, out, comparing = plan.source, plan.folder.path, plan.comparing
    with running(plan.folder, plan.computing, pairs_seconds(source)) as runner:
        collection = collect(runner, source.batches(), source.kind, comparing.min_orf)
        candidates = find_candidates(runner, collection, comparing.neighbours)
        features = pair_features(runner, collection, candidates, source.expression, plan.model)
        groups, log_odds, paired = _decide(features, collection.sequences.size, comparing)
        clusters = results.tabulate_clusters(source, collection, groups, paired)
        names = source.ids.take(collection.first_records)
        with plan.folder.writing(plan.record) as record:
            calls = results.write_pairs(features, names, log_odds, plan.calling.confidence, out)
            results.write_genes(clusters, source.transcripts, collection, out)
            statuses = {name: int(count) for name, count in clusters.status.value_counts().items()}
            record |= {"calls": calls, "statuses": statuses}
    log.info("Pairs: %s", _listed(calls))
    log.info("Sequences: %s", _listed(statuses))
    genes, families = clusters.gene.nunique(), clusters.family.nunique()
    log.info("%s genes in %s families are in %s", f"{genes:,}", f"{families:,}", out.name)
    return clusters


def _decide(
    features: "dask.dataframe.DataFrame", count: int, comparing: CompareOptions
) -> tuple[Groups, np.ndarray, np.ndarray]:
    """The groups, the log odds of each pair that is reported, and the sequences in those."""
    pairs = features.map_partitions(_evidence).compute(scheduler="synchronous")
    pairs = pairs.reset_index(drop=True)
    groups = group_sequences(count, pairs, comparing.duplicate_identity)
    is_kept = groups.representatives == np.arange(count)
    is_reported = is_kept[pairs.a] & is_kept[pairs.b] & pairs.ss.notna().to_numpy()
    log_odds = np.full(len(pairs), np.nan)
    pairs = pairs.loc[is_reported, ["a", "b", "log_odds"]]
    log_odds[is_reported] = in_context(pairs, groups.genes)
    return groups, log_odds, np.union1d(pairs.a, pairs.b)


def _evidence(pairs: pd.DataFrame) -> pd.DataFrame:
    """A copy, because a view would keep all of the partition's features in memory."""
    return pairs[EVIDENCE].copy()


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
