"""Starting from reads, with no genome."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from isoshift.api.pairs import classify
from isoshift.api.parameters import with_options
from isoshift.options import ComputeOptions
from isoshift.pairs.assembly_options import AssembleOptions
from isoshift.pairs.options import CallOptions, CompareOptions
from isoshift_schemas.errors import IsoshiftError

if TYPE_CHECKING:
    from pandas import DataFrame
    from upath import UPath

    from isoshift_cluster.storage import Location, Locations


@with_options(AssembleOptions, CompareOptions, CallOptions, ComputeOptions)
def assemble(
    *,
    reads: Locations = None,
    mates: Locations = None,
    samples: Location | DataFrame | None = None,
    out: Location,
    relative: Location | None = None,
    model: Location | None = None,
    assembler: str = AssembleOptions.assembler,
    min_orf: int = CompareOptions.min_orf,
    neighbours: int = CompareOptions.neighbours,
    duplicate_identity: float = CompareOptions.duplicate_identity,
    genetic_code: int = CompareOptions.genetic_code,
    confidence: float = CallOptions.confidence,
    allele_divergence: float | None = CallOptions.allele_divergence,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Trim reads with fastp, assemble them with rnaSPAdes or Trinity, and classify with them.

    Returns:
        The table in clusters.tsv.

    Args:
        reads: Reads, or the first mates; a FASTQ file a sample.
        mates: The second mates, in the same order.
        samples: In place of those, a sheet with the columns sample, fastq_1 and fastq_2.
        out: Folder for the results.
        relative: A related species' proteins, to join pieces that match parts of one.
        model: A model from `pairs train`.  [default: the shipped one]
    """
    given: dict[str, Any] = dict(locals())
    from isoshift.inputs.read_sheet import read_libraries, sheet_of_files
    from isoshift.pairs.assembly import COMMAND, plan_assembly
    from isoshift_cluster.runs import owning
    from isoshift_cluster.storage import locate, locate_all

    files = [locate_all(given.pop(name)) for name in ("reads", "mates")]
    if (samples is None) != bool(files[0]) or (samples is not None and files[1]):
        raise IsoshiftError("give either FASTQ files with --reads or a sheet with --samples")
    sheet = given["samples"] = sheet_of_files(*files) if samples is None else samples
    check_classifying(locate(out), given)
    assembly = plan_assembly(read_libraries(sheet), locate(out), given)
    del given["assembler"]
    with owning(locate(out), COMMAND):
        return classify(transcripts=assembly.run(), **given)


def check_classifying(out: UPath, given: dict[str, Any]) -> None:
    """What can be checked before the hours that an assembly takes."""
    from isoshift.inputs.fasta import read_fasta
    from isoshift.pairs.classification import classified_folder
    from isoshift.pairs.model import load_model, model_path
    from isoshift_cluster.storage import locate_all

    CompareOptions.of(given), CallOptions.of(given)
    classified_folder(out).check()
    load_model(model_path(given["model"]))
    for path in locate_all(given["relative"]):
        read_fasta(path, "proteins")
