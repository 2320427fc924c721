"""From a gene map and mapped reads to the files that counting takes."""

import logging
import uuid
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.inputs.read_sheet import Libraries
from isoshift.pairs.mapping.mapped import Mapped, mapping_steps
from isoshift.pairs.supertranscripts import annotation, bam
from isoshift.pairs.supertranscripts.contigs import describe_contigs, links_within_genes
from isoshift.pairs.supertranscripts.layout import lay_out
from isoshift.pairs.supertranscripts.placing import place_all
from isoshift.pairs.supertranscripts.seams import measure_seams
from isoshift.pairs.supertranscripts.variants import measure_variants
from isoshift.results.tables import file_stem
from isoshift_cluster.estimates import StepEstimate
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import committing

log = logging.getLogger("isoshift")

SEQUENCES_FILE, ANNOTATION_FILE, MIXTURES_FILE = "genes.fasta", "genes.gtf", "mixtures.parquet"
FILES = SEQUENCES_FILE, ANNOTATION_FILE, MIXTURES_FILE
EXPRESSED_FRAGMENTS = 50
SHARE_OF_MAPPING, SECONDS_A_BASE, BYTES_A_BASE = 0.3, 3e-6, 5


def laying_out_step(libraries: Libraries, contig_bases: int) -> StepEstimate:
    """With counting and the test, whose work is known only once there are genes."""
    [mapping] = mapping_steps(libraries, contig_bases)
    seconds = SHARE_OF_MAPPING * mapping.cpu_seconds + SECONDS_A_BASE * contig_bases
    memory, disk = BYTES_A_BASE * contig_bases, SHARE_OF_MAPPING * mapping.disk_bytes
    return StepEstimate("laying out and testing", mapping.tasks, seconds, memory, memory, disk)


def bam_names(samples: list[str]) -> list[str]:
    stems = list(map(file_stem, samples))
    is_unique = len({stem.casefold() for stem in stems}) == len(stems)
    return [f"{stem}.bam" if is_unique else f"{n}_{stem}.bam" for n, stem in enumerate(stems, 1)]


def write_supertranscripts(
    steps: Steps,
    batches: Iterable[list[bytes]],
    lengths: np.ndarray,
    clusters: pd.DataFrame,
    mapped: Mapped,
    folder: UPath,
) -> None:
    contigs = describe_contigs(clusters, lengths, mapped)
    layout = lay_out(steps, batches, contigs, links_within_genes(mapped, contigs.gene.to_numpy()))
    placed, sites = place_all(steps, mapped, layout)
    genes, origins = sorted(set(clusters["gene"])), annotation.gene_origins(layout, sites)
    sizes = np.diff(origins)
    axis = sites._asdict() | {
        "origins": origins,
        "references": np.cumsum(sizes > 0) - 1,
        "header": bam.bam_header({g: n for g, n in zip(genes, sizes, strict=True) if n}),
    }
    paths = (folder / name for name in bam_names(mapped.samples))
    tasks = list(zip(paths, placed, strict=True))
    # The folder is cleared before it is written, so no earlier run's task counts as done.
    afresh, axis_key = replace(steps, key=uuid.uuid4().hex), steps.keep("axis", axis)
    afresh.run("Writing BAMs", bam.write_bam, tasks, steps.workspace, axis_key)
    steps.release()
    signs = {"variants": measure_variants, "seam": measure_seams}
    measures = {name: measure(steps, placed, layout) for name, measure in signs.items()}
    rows = pd.concat(measures, names=["sign"]).reset_index()
    rows.insert(0, "gene_id", np.array(genes)[rows.pop("gene").to_numpy(int)])
    rows["sample"] = np.array(mapped.samples)[rows["sample"].to_numpy(int)]
    by_gene = contigs.groupby("gene").fragments.sum() / len(mapped.samples)
    rows.attrs["expressed_genes"] = int((by_gene >= EXPRESSED_FRAGMENTS).sum())
    with committing(folder / MIXTURES_FILE) as file:
        rows.to_parquet(file, index=False)
    with committing(folder / SEQUENCES_FILE) as file:
        file.writelines(annotation.fasta_records(layout, sites, genes))
    with committing(folder / ANNOTATION_FILE) as file:
        file.writelines(
            annotation.gtf_lines(layout, sites, genes, clusters["sequence_id"].tolist())
        )
    is_laid_out = layout.contigs["first_block"] < layout.contigs["last_block"]
    log.info(
        "%s of %s contigs, with %.1f%% of the fragments, are laid out in their genes",
        *(f"{count:,}" for count in (is_laid_out.sum(), len(contigs))),
        100 * contigs.fragments[is_laid_out].sum() / contigs.fragments.sum(),
    )
