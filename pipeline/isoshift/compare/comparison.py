"""`isoshift compare`: run the comparators, and set all methods' calls side by side."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.compare.gene_names import plain_ids
from isoshift.compare.methods import (
    CALLED,
    Method,
    Sources,
    background_calls,
    named_paths,
    read_methods,
    source_fingerprints,
    tabulate,
)
from isoshift.compare.options import CallOptions, CompareOptions
from isoshift.compare.overlaps import overlap_table, top_window_table
from isoshift.compare.plots import upset_plot
from isoshift.compare.ratios import ratio_table
from isoshift.inputs.annotation import read_annotation
from isoshift.inputs.sample_sheet import SheetSource, read_sample_sheet
from isoshift.inputs.transcript_tables import read_transcripts
from isoshift.options import ComputeOptions
from isoshift.results.folder import ResultsFolder, write_folder
from isoshift.results.provenance import provenance
from isoshift.results.tables import conform
from isoshift.usage.design import Design, make_design
from isoshift.usage.options import DesignOptions
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas import comparison_tables as declared
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.tables import Table

log = logging.getLogger("isoshift")

UPSET_FILE = "upset.png"
MOST_METHODS = 12


def compare_methods(
    sources: Sources,
    out: Location,
    samples: SheetSource | None,
    transcripts: Locations,
    edger: Location | None,
    annotation: Location | None,
    background: Location | None,
    **given: Any,
) -> pd.DataFrame:
    calling, comparing = CallOptions.of(given), CompareOptions.of(given)
    design_options, compute = DesignOptions.of(given), ComputeOptions.of(given)
    folder, named = locate(out), named_paths(sources)
    levels = [path for pattern in locate_all(transcripts) for path in _expand(pattern)]
    ResultsFolder(folder, "compare", (declared.CALLS.file_name, UPSET_FILE)).check()
    methods = read_methods(named, calling)
    if not 0 < len(methods) + bool(levels) + (edger is not None) <= MOST_METHODS:
        raise IsoshiftError(f"give 1 to {MOST_METHODS} results, gene lists and comparators")
    inputs = source_fingerprints([*(path for _, path in named), *levels, annotation, background])
    exons = None if annotation is None else read_annotation(annotation)
    isoforms = None if exons is None else _isoforms(exons["gene_id"], exons["transcript_id"])
    tables: dict[Table, pd.DataFrame] = {}
    if levels or edger is not None:
        design = _two_groups(samples, design_options, inputs)
    if edger is not None:
        # Late, so that other comparisons do not wait for zarr.
        from isoshift.compare.edger import edger_table, require_edgepython
        from isoshift.cube.store import open_cube

        require_edgepython()
        cube = open_cube(edger)
    if levels:
        if design.covariates.shape[1] or design.block.any():
            log.warning("the transcript-ratio test adjusts for no covariates or blocks")
        table = read_transcripts(levels, design.samples, exons)
        ratios = tables[declared.TRANSCRIPT_RATIOS] = ratio_table(table, design)
        genes = ratios["gene_id"]
        methods.append(Method("transcript-ratios", genes[ratios["q_value"] < calling.fdr], genes))
        isoforms = _isoforms(table.genes.dropna(), table.ids) if isoforms is None else isoforms
    if edger is not None:
        inputs[str(cube.path)] = cube.identity
        tested = tables[declared.EDGER_GENES] = edger_table(cube, design, comparing.dispersion)
        passes_both = (tested[["q_value", "simes_q_value"]] < calling.fdr).all(axis=1)
        symbols = cube.windows.drop_duplicates("gene_id").astype({"gene_id": str})
        symbols = symbols.set_index("gene_id")["gene_name"].astype(str)
        genes = tested["gene_id"]
        methods.append(Method("edger", genes[passes_both], genes, symbols=symbols))

    calls = tabulate(methods, exons, None if background is None else locate(background))
    calls["isoforms"] = np.nan if isoforms is None else isoforms.reindex(calls.index)
    size = _background_size(calls, comparing.background_size)
    called = background_calls(calls)
    tops = {own.name: _tops(own) for own in methods if own.top_windows is not None}
    tables |= {
        declared.CALLS: calls.reset_index(),
        declared.METHODS: _method_table(methods, calls, called),
        declared.OVERLAPS: overlap_table(called, size),
        declared.TOP_WINDOWS: top_window_table(called, tops),
    }
    record = provenance("compare", inputs, calling, comparing, design_options, compute)
    write_folder(folder, record, tables, {UPSET_FILE: upset_plot(called)})
    counts = ", ".join(f"{name} {count:,}" for name, count in called.sum().items())
    log.info("calls: %s; %s are shared by all", counts, f"{called.all(axis=1).sum():,}")
    return conform(tables[declared.OVERLAPS], declared.OVERLAPS)


def _expand(pattern: UPath) -> list[UPath]:
    found = [] if pattern.exists() else sorted(pattern.fs.glob(pattern.path))
    return [pattern.with_segments(path) for path in found] or [pattern]


def _two_groups(
    samples: SheetSource | None, options: DesignOptions, inputs: dict[str, str]
) -> Design:
    if samples is None:
        raise IsoshiftError("--transcripts and --edger need the samples' groups; give --samples")
    sheet = read_sample_sheet(samples)
    inputs[sheet.name] = sheet.fingerprint
    design = make_design(sheet, options)
    if len(design.group_names) != 2:
        raise IsoshiftError(
            f"{sheet.name}: the comparators take two groups, not {len(design.group_names)}; "
            "choose them with --contrast or --merge"
        )
    return design


def _isoforms(genes: pd.Series, transcripts: pd.Series) -> pd.Series:
    return transcripts.groupby(plain_ids(genes)).nunique()


def _tops(method: Method) -> pd.Series:
    assert method.top_windows is not None
    return method.top_windows.set_axis(plain_ids(method.called).to_numpy())


def _background_size(calls: pd.DataFrame, given: int | None) -> int:
    if known := int(calls["in_background"].sum()):
        if given is not None:
            raise IsoshiftError(f"the {known:,} tested genes are known; drop --background-size")
        return known
    if given is None:
        raise IsoshiftError(
            "lists do not say which genes were tested; give --background or --background-size"
        )
    if given < len(calls):
        raise IsoshiftError(f"the lists hold {len(calls):,} genes; raise --background-size")
    return given


def _method_table(methods: list[Method], calls: pd.DataFrame, called: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": own.name,
            "tested": None if own.tested is None else own.tested.nunique(),
            "called": calls[CALLED + own.name].sum(),
            "called_in_background": called[own.name].sum(),
            "one_isoform_share": calls["isoforms"][calls[CALLED + own.name]].dropna().eq(1).mean(),
        }
        for own in methods
    )
