"""Making a cube from count tables."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.counting import junction_genes
from isoshift.counting.aligned_tables import align_tables
from isoshift.counting.exon_bins import place_by_flat_annotation, place_by_flattening
from isoshift.counting.imported_genes import name_genes, transcripts_in_genes
from isoshift.counting.imported_windows import arrange, nature_of_rows
from isoshift.counting.junction_union import unite_junctions
from isoshift.counting.options import ImportOptions
from isoshift.counting.runs import run_starts
from isoshift.counting.spill import CELLS_A_BLOCK, Spill, SpilledCounts
from isoshift.cube.store import Cube, CubeBlock, open_cube, write_cube
from isoshift.cube.writer import check_destination
from isoshift.inputs.annotation import read_annotation
from isoshift.inputs.count_tables import read_count_tables
from isoshift.inputs.count_tables.rows import FORM_COLUMNS, Form
from isoshift.inputs.flat_annotation import is_flat, read_flat_annotation
from isoshift.results.provenance import provenance
from isoshift_cluster.digests import fingerprints
from isoshift_schemas.errors import IsoshiftError

log = logging.getLogger("isoshift")


def import_tables(
    paths: Sequence[UPath],
    out: UPath,
    annotation: UPath | None,
    gene_map: UPath | None,
    options: ImportOptions,
) -> Cube:
    check_destination(out)
    pieces = read_count_tables(paths)
    first = next(pieces)
    form, pieces = first.form, chain([first], pieces)
    del first
    has_bins = annotation is not None and is_flat(annotation)
    _check_sources(form, paths[0], annotation, gene_map, has_bins)
    exons = read_annotation(annotation) if annotation and not has_bins else None
    with tempfile.TemporaryFile() as file:
        if form == Form.JUNCTIONS:
            contigs = [] if exons is None else list(exons["chrom"].unique())
            counts = unite_junctions(pieces, contigs, Spill(file))
        else:
            counts = align_tables(pieces, form, Spill(file))
        features, exons = _in_genes(counts.features, form, paths[0], annotation, exons, gene_map)
        windows, order = arrange(features, options.stranded)
        record = provenance(
            "import", fingerprints(*paths, *filter(None, [annotation, gene_map])), options
        )
        blocks = _blocks(windows, features.index.to_numpy()[order], counts)
        samples = pd.DataFrame({"sample": counts.samples})
        forms = windows[FORM_COLUMNS] if form == Form.EVENTS else None
        rows_are = nature_of_rows(windows, form)
        write_cube(out, windows, samples, blocks, record, exons, rows_are, forms)
    if form == Form.EVENTS:
        log.info(
            "rMATS names no samples, so in the order of --b1 and --b2 they are %s",
            ", ".join(counts.samples),
        )
    sizes = len(counts.samples), len(windows), windows["gene_id"].nunique()
    log.info("Imported %d samples, and %d features of %d genes", *sizes)
    return open_cube(out)


def _check_sources(
    form: Form, table: UPath, annotation: UPath | None, gene_map: UPath | None, has_bins: bool
) -> None:
    if annotation and gene_map:
        raise IsoshiftError("--annotation and --gene-map both give the genes; give one of them")
    if gene_map and form != Form.TRANSCRIPTS:
        raise IsoshiftError(
            f"{table}: counts {form}, and --gene-map is for transcripts; "
            "give --annotation, or neither"
        )
    if has_bins and form != Form.PARTS:
        raise IsoshiftError(
            f"{annotation}: is flattened into exon bins, but {table} counts {form}; "
            "give the GTF that it was made from"
        )


def _in_genes(
    features: pd.DataFrame,
    form: Form,
    table: UPath,
    annotation: UPath | None,
    exons: pd.DataFrame | None,
    gene_map: UPath | None,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The features that have a gene, and the annotated exons of those genes."""
    if form == Form.TRANSCRIPTS:
        features = transcripts_in_genes(features, table, gene_map or annotation, exons)
    elif annotation is None:
        return junction_genes.in_clusters(features) if form == Form.JUNCTIONS else features, None
    elif exons is None:
        return place_by_flat_annotation(
            features, read_flat_annotation(annotation), annotation
        ), None
    elif form == Form.JUNCTIONS:
        features = junction_genes.in_genes(features, exons, annotation)
    elif form == Form.CLUSTERS:
        return junction_genes.name_clusters(features, exons, annotation), None
    else:
        features, exons = name_genes(features, exons, annotation)
        features = place_by_flattening(features, exons)
    if exons is not None:
        exons = exons[exons["gene_id"].isin(features["gene_id"].unique())].reset_index(drop=True)
    return features, exons


def _blocks(windows: pd.DataFrame, rows: np.ndarray, counts: SpilledCounts) -> Iterator[CubeBlock]:
    width = max(1, CELLS_A_BLOCK // len(counts.samples))
    genes = run_starts(pd.factorize(windows["gene_id"])[0])
    for block in np.split(rows, genes[run_starts(genes // width)][1:]):
        yield CubeBlock(counts.read(block))
