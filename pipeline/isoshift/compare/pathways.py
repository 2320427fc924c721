"""`isoshift enrich`: each method's calls in gene sets, and lists for FUMA."""

import logging
from typing import Any

import pandas as pd

from isoshift.compare.enrichment import correlation_table, over_representation, tested_members
from isoshift.compare.methods import (
    Sources,
    background_calls,
    named_paths,
    read_methods,
    source_fingerprints,
    tabulate,
)
from isoshift.compare.options import CallOptions, EnrichOptions
from isoshift.compare.plots import concordance_plot
from isoshift.inputs.annotation import read_annotation
from isoshift.options import ComputeOptions
from isoshift.results.folder import write_folder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform, file_stem
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas.comparison_tables import CORRELATIONS, ENRICHMENT
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")

CONCORDANCE_FILE = "enrichment_correlations.png"
MOST_PLOTTED = 8


def enrich_methods(
    sources: Sources,
    out: Location,
    gene_sets: Locations,
    annotation: Location | None,
    background: Location | None,
    **given: Any,
) -> pd.DataFrame:
    calling, sizes = CallOptions.of(given), EnrichOptions.of(given)
    named, collections = named_paths(sources), locate_all(gene_sets)
    if not named:
        raise IsoshiftError("give a results folder or a gene list")
    if len({path.name for path in collections}) < len(collections):
        raise IsoshiftError("two files of --gene-sets have one name; rename one")
    methods = read_methods(named, calling)
    inputs = source_fingerprints(
        [*(path for _, path in named), *collections, annotation, background]
    )
    exons = None if annotation is None else read_annotation(annotation)
    calls = tabulate(methods, exons, None if background is None else locate(background))
    if not calls["in_background"].any():
        raise IsoshiftError("lists do not say which genes were tested; give --background")
    called, symbols = background_calls(calls), calls["gene_name"][calls["in_background"]]

    files = {f"fuma/{file_stem(name)}.genes.txt": _lines(called[name]) for name in called}
    if len(files) < len(methods):
        raise IsoshiftError("two methods' names give one file name; name them as in a=PATH")
    files["fuma/background.txt"] = _lines(calls["in_background"])
    table = pd.DataFrame(columns=[column.name for column in ENRICHMENT.columns])
    tables = {}
    if collections:
        members = {path.name: tested_members(path, symbols, sizes) for path in collections}
        table = pd.concat(
            pd.concat(
                over_representation(own, called[name], symbols).assign(method=name, collection=key)
                for key, own in members.items()
            ).sort_values(["log_p_value", "gene_set"])
            for name in called
        )
        logs = table.pivot(index=["collection", "gene_set"], columns="method", values="log_p_value")
        table, logs = table.drop(columns="log_p_value"), logs[called.columns]
        tables = {ENRICHMENT: table, CORRELATIONS: correlation_table(logs)}
        if len(methods) > 1:
            files[CONCORDANCE_FILE] = concordance_plot(logs.iloc[:, :MOST_PLOTTED])
        for name, q_values in table.groupby("method", sort=False)["q_value"]:
            log.info("%s: %d sets are enriched at q < 0.05", name, sum(q_values < 0.05))
    record = provenance("enrich", inputs, calling, sizes, ComputeOptions.of(given))
    write_folder(locate(out), record, tables, files)
    return conform(table, ENRICHMENT)


def _lines(wanted: pd.Series) -> bytes:
    return "".join(f"{gene}\n" for gene in wanted.index[wanted]).encode()
