"""`pairs classify`: from an assembly to pair calls and a gene map."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.fasta import read_fasta
from isoshift.inputs.read_sheet import Libraries, read_libraries
from isoshift.inputs.sample_sheet import SheetSource
from isoshift.options import ComputeOptions
from isoshift.pairs import results
from isoshift.pairs.candidates import find_candidates
from isoshift.pairs.clusters import tabulate_clusters
from isoshift.pairs.collection import Collection, collect
from isoshift.pairs.estimate import pairs_steps
from isoshift.pairs.features import pair_features
from isoshift.pairs.findings import findings, log_findings
from isoshift.pairs.gene_files import write_genes
from isoshift.pairs.joining.context import in_context
from isoshift.pairs.joining.contigs import Contigs
from isoshift.pairs.joining.end_overlaps import end_links, search_ends
from isoshift.pairs.joining.evidence import read_evidence
from isoshift.pairs.joining.genes import Groups, LinkFinder, group_sequences
from isoshift.pairs.joining.reads import read_pair_links, shared_read_links
from isoshift.pairs.joining.relative import match_relative, relative_links
from isoshift.pairs.mapping.mapped import Mapped, map_reads, mapping_steps
from isoshift.pairs.mapping.minimap2 import find_mapper
from isoshift.pairs.model import Model, load_model, model_path
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift.pairs.sources import Source, read_source
from isoshift.results.folder import REPORT_FILE, ResultsFolder
from isoshift.results.provenance import provenance
from isoshift.results.tables import write_table
from isoshift_cluster.digests import fingerprints
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import (
    CLUSTERS,
    GENE_COUNTS,
    PAIRS,
    PROTEINS_FILE,
    PROTEOME_FILE,
    REPRESENTATIVES_FILE,
    RSEM_MAP_FILE,
    TX2GENE,
)

log = logging.getLogger("isoshift")

COMMAND = "pairs classify"
FILES = (
    *(table.file_name for table in (PAIRS, CLUSTERS, TX2GENE, GENE_COUNTS)),
    *(RSEM_MAP_FILE, PROTEINS_FILE, REPRESENTATIVES_FILE, PROTEOME_FILE, REPORT_FILE),
)


@dataclass(frozen=True)
class Plan:
    """Checked inputs and options. Making one writes nothing and starts no cluster."""

    source: Source
    libraries: Libraries | None
    relative: list[bytes]
    """A related species' proteins."""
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


def classified_folder(path: UPath, lacking: Sequence[str] = ()) -> ResultsFolder:
    return ResultsFolder(path, COMMAND, tuple(name for name in FILES if name not in lacking))


def plan_classifying(
    transcripts: Location | None,
    proteins: Location | None,
    expression: Locations,
    out: Location,
    model: Location | None,
    samples: SheetSource | None = None,
    relative: Location | None = None,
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
    if relative is not None and proteins is not None:
        raise IsoshiftError("--relative joins pieces of transcripts; give it with --transcripts")
    related = [] if relative is None else read_fasta(locate(relative), "proteins").sequences
    source = read_source(transcripts, proteins, expression)
    inputs = source.fingerprints | fingerprints(model_path(model), *locate_all(relative))
    inputs |= libraries.fingerprints if libraries else {}
    lacking = [REPRESENTATIVES_FILE] * (source.kind == "proteins")
    lacking += [GENE_COUNTS.file_name] * (libraries is None and source.counts is None)
    folder = classified_folder(folder.path, lacking)
    folder.check(inputs)
    record = provenance(COMMAND, inputs, comparing, calling, computing)
    record |= {"input_kind": source.kind}
    return Plan(
        source, libraries, related, classifier, folder, comparing, calling, computing, record
    )


def run_classifying(plan: Plan, mapped: Mapped | None = None) -> pd.DataFrame:
    """`mapped` are the plan's reads, if the caller has mapped them already."""
    source, out, comparing = plan.source, plan.folder.path, plan.comparing
    seconds = sum(step.cpu_seconds for step in plan.steps())
    with plan.folder.working(plan.computing, seconds) as steps:
        if plan.libraries and not mapped:
            mapped = map_reads(steps, plan.libraries, source.batches())
        levels = mapped.tpm() if mapped and not source.expression.size else source.expression
        collection = collect(steps, source.batches(), source.kind, comparing)
        candidates = find_candidates(steps, collection, comparing.neighbours)
        features = pair_features(steps, collection, candidates, levels, plan.model)
        log_odds = np.full(len(candidates), np.nan, np.float32)
        del candidates
        groups, is_paired = _decide(steps, plan, collection, features, mapped, levels, log_odds)
        clusters = tabulate_clusters(source, collection, groups, is_paired)
        names = source.ids.take(collection.first_records)
        called = results.call_pairs(steps, features, names, log_odds, plan.calling.confidence)
        counts = pd.DataFrame(mapped.counts, columns=mapped.samples) if mapped else source.counts
        with plan.folder.writing(plan.record) as record:
            record["calls"] = results.write_pairs(steps, called, out)
            write_table(clusters, CLUSTERS, out)
            write_genes(clusters, source, collection, counts, out)
            record["expression_samples"] = levels.shape[1]
            record |= findings(clusters, collection.reading, groups.peak, mapped)
    log_findings(record)
    genes, families = clusters.represents_gene.sum(), clusters.family.nunique()
    log.info("%s genes in %s families are in %s", f"{genes:,}", f"{families:,}", out.name)
    return clusters


def _decide(
    steps: Steps,
    plan: Plan,
    collection: Collection,
    features: tuple[str, ...],
    mapped: Mapped | None,
    levels: np.ndarray,
    log_odds: np.ndarray,
) -> tuple[Groups, np.ndarray]:
    """The groups, and which sequences are in a reported pair. Fills those pairs' `log_odds`."""
    contigs = Contigs.of(collection)
    finders: list[LinkFinder] = []
    if plan.source.kind == "transcripts":
        finders.append(partial(end_links, search_ends(steps, collection), contigs))
    if mapped:
        finders.append(partial(read_pair_links, mapped, collection, contigs))
        finders.append(partial(shared_read_links, mapped, collection))
    if plan.relative:
        hits = match_relative(steps, collection, plan.relative, plan.comparing)
        finders.append(partial(relative_links, hits, contigs))
    evidence = read_evidence(steps, features, plan.comparing.duplicate_identity)
    levels, divergence = levels[collection.first_records], plan.calling.allele_divergence
    groups = group_sequences(evidence, contigs, finders, levels, divergence)
    pairs = evidence.proteins[["a", "b", "number", "log_odds"]]
    del evidence
    is_kept = groups.representatives == np.arange(len(groups.genes))
    pairs = pairs[is_kept[pairs.a] & is_kept[pairs.b]]
    log_odds[pairs.number] = in_context(pairs, groups, plan.source.kind == "transcripts")
    is_paired = np.zeros(len(is_kept), bool)
    is_paired[pairs.a] = is_paired[pairs.b] = True
    return groups, is_paired
