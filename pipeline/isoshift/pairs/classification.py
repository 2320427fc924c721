"""`pairs classify`: from an assembly to pair calls and a gene map."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.read_sheet import Libraries, read_libraries
from isoshift.inputs.sample_sheet import SheetSource
from isoshift.options import ComputeOptions
from isoshift.pairs import results
from isoshift.pairs.candidates import find_candidates
from isoshift.pairs.collection import collect
from isoshift.pairs.estimate import pairs_steps
from isoshift.pairs.features import META, pair_features
from isoshift.pairs.genes import EVIDENCE, Groups, group_sequences, in_context
from isoshift.pairs.mapping.mapped import Mapped, map_reads, mapping_steps
from isoshift.pairs.mapping.minimap2 import find_mapper
from isoshift.pairs.model import Model, load_model, model_path
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.pairs.sources import Source, read_source
from isoshift.results.folder import REPORT_FILE, ResultsFolder
from isoshift.results.provenance import provenance
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.storage import Location, Locations, locate
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

COMMAND = "pairs classify"


@dataclass(frozen=True)
class Plan:
    """Checked inputs and options. Making one writes nothing and starts no cluster."""

    source: Source
    libraries: Libraries | None
    model: Model
    folder: ResultsFolder
    comparing: CompareOptions
    calling: CallOptions
    computing: ComputeOptions
    record: dict[str, Any]

    def steps(self) -> list[StepEstimate]:
        bases = int(self.source.lengths.sum())
        mapping = mapping_steps(self.libraries, bases) if self.libraries else []
        return [*mapping, *pairs_steps(self.source)]


def classified_folder(path: UPath) -> ResultsFolder:
    return ResultsFolder(path, COMMAND, (*results.FILES, REPORT_FILE))


def plan_classifying(
    transcripts: Location | None,
    proteins: Location | None,
    expression: Locations,
    out: Location,
    model: Location | None,
    samples: SheetSource | None = None,
    **given: Any,
) -> Plan:
    comparing, calling = CompareOptions.of(given), CallOptions.of(given)
    computing, folder = ComputeOptions.of(given), classified_folder(locate(out))
    folder.check()
    classifier = load_model(model_path(model))
    if samples is not None and proteins is not None:
        raise IsoshiftError("reads cannot be mapped to proteins; give --transcripts with --samples")
    libraries = None if samples is None else read_libraries(samples)
    if libraries:
        find_mapper()
    source = read_source(transcripts, proteins, expression)
    inputs = source.fingerprints | fingerprints(model_path(model))
    inputs |= libraries.fingerprints if libraries else {}
    folder.check(inputs)
    record = provenance(COMMAND, inputs, comparing, calling, computing)
    record |= {"input_kind": source.kind, "expression_samples": source.expression.shape[1]}
    return Plan(source, libraries, classifier, folder, comparing, calling, computing, record)


def run_classifying(plan: Plan, mapped: Mapped | None = None) -> pd.DataFrame:
    """`mapped` are the plan's reads, if the caller has mapped them already."""
    source, out, comparing = plan.source, plan.folder.path, plan.comparing
    seconds = sum(step.cpu_seconds for step in plan.steps())
    with plan.folder.working(plan.computing, seconds) as steps:
        if plan.libraries and not mapped:
            mapped = map_reads(steps, plan.libraries, source.batches())
        collection = collect(steps, source.batches(), source.kind, comparing.min_orf)
        candidates = find_candidates(steps, collection, comparing.neighbours)
        features = pair_features(steps, collection, candidates, source.expression, plan.model)
        evidence = steps.collect(steps.restore(features, META[EVIDENCE]))
        groups, log_odds, paired = _decide(evidence, collection.sequences.size, comparing)
        del evidence
        clusters = results.tabulate_clusters(source, collection, groups, paired)
        names = source.ids.take(collection.first_records)
        called = results.call_pairs(steps, features, names, log_odds, plan.calling.confidence)
        with plan.folder.writing(plan.record) as record:
            calls = results.write_pairs(steps, called, out)
            results.write_genes(clusters, source.transcripts, collection, out)
            statuses = {name: int(count) for name, count in clusters.status.value_counts().items()}
            record |= {"calls": calls, "statuses": statuses}
    log.info("Pairs: %s", _listed(calls))
    log.info("Sequences: %s", _listed(statuses))
    genes, families = clusters.gene.nunique(), clusters.family.nunique()
    log.info("%s genes in %s families are in %s", f"{genes:,}", f"{families:,}", out.name)
    return clusters


def _decide(
    pairs: pd.DataFrame, count: int, comparing: CompareOptions
) -> tuple[Groups, np.ndarray, np.ndarray]:
    """The groups, the log odds of each pair that is reported, and the sequences in those."""
    groups = group_sequences(count, pairs, comparing.duplicate_identity)
    is_kept = groups.representatives == np.arange(count)
    is_reported = is_kept[pairs.a] & is_kept[pairs.b] & pairs.ss.notna().to_numpy()
    log_odds = np.full(len(pairs), np.nan)
    pairs = pairs.loc[is_reported, ["a", "b", "log_odds"]]
    log_odds[is_reported] = in_context(pairs, groups.genes)
    return groups, log_odds, np.union1d(pairs.a, pairs.b)


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())
