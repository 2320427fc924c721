"""Tell isoforms from paralogs in an assembly, and map transcripts to genes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from isoshift.api.parameters import COMPARING_PAIRS, warming, with_options
from isoshift.api.results import report
from isoshift.options import ComputeOptions, DryRunOptions
from isoshift.pairs.options import (
    CallOptions,
    CompareOptions,
    EvaluateOptions,
    LabelOptions,
    TrainOptions,
)

if TYPE_CHECKING:
    from pandas import DataFrame

    from isoshift_cluster.storage import Location, Locations

__all__ = ["alignment_text", "classify", "evaluate", "label", "train"]


@with_options(CompareOptions, CallOptions, ComputeOptions, DryRunOptions)
def classify(
    *,
    transcripts: Location | None = None,
    proteins: Location | None = None,
    samples: Location | DataFrame | None = None,
    expression: Locations = None,
    relative: Location | None = None,
    out: Location,
    model: Location | None = None,
    min_orf: int = CompareOptions.min_orf,
    neighbours: int = CompareOptions.neighbours,
    duplicate_identity: float = CompareOptions.duplicate_identity,
    genetic_code: int = CompareOptions.genetic_code,
    confidence: float = CallOptions.confidence,
    allele_divergence: float | None = CallOptions.allele_divergence,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
    dry_run: bool = DryRunOptions.dry_run,
) -> DataFrame:
    """Call similar sequences isoforms or paralogs, and group them into genes.

    Returns:
        The table in clusters.tsv; or, of a dry run, the estimate.

    Args:
        transcripts: Assembled transcripts, on either strand.
        proteins: Proteins, in place of transcripts.
        samples: Sheet of reads, with the columns sample, fastq_1 and, if paired, fastq_2.
        expression: RSEM, salmon or kallisto results, or a matrix with a column a sample.
        relative: A related species' proteins, to join pieces that match parts of one.
        out: Folder for the results.
        model: A model from `pairs train`.  [default: the shipped one]
    """
    with warming(given := dict(locals()), *COMPARING_PAIRS):
        from isoshift.pairs.classification import plan_classifying, run_classifying
        from isoshift_cluster.estimates import announce
        from isoshift_cluster.runs import owning

        plan = plan_classifying(**given)
        if dry_run:
            return announce(plan.steps())
        with owning(plan.folder.path, plan.folder.command):
            clusters = run_classifying(plan)
            report(out)
    return clusters


@with_options(LabelOptions, CompareOptions, ComputeOptions)
def label(
    *,
    transcripts: Location | None = None,
    proteins: Location | None = None,
    expression: Locations = None,
    reference: Location,
    gene_map: Location | None = None,
    paralogs: Location | None = None,
    out: Location,
    min_identity: float = LabelOptions.min_identity,
    damaged_copies: int = LabelOptions.damaged_copies,
    min_orf: int = CompareOptions.min_orf,
    neighbours: int = CompareOptions.neighbours,
    duplicate_identity: float = CompareOptions.duplicate_identity,
    genetic_code: int = CompareOptions.genetic_code,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Label an assembly's pairs by their best hits in a reference proteome.

    Returns:
        The labelled pairs.

    Args:
        transcripts: Assembled transcripts, on either strand.
        proteins: Proteins, in place of transcripts.
        expression: RSEM, salmon or kallisto results, or a matrix with a column a sample.
        reference: Reference proteome. Given alone, it is labelled itself.
        gene_map: Protein and gene ids, if the headers have no gene:ID.
        paralogs: Pairs of paralogous genes, from BioMart.
        out: Folder for the results.
    """
    with warming(given := dict(locals()), *COMPARING_PAIRS):
        from isoshift.pairs.labelling import label_pairs

        return label_pairs(**given)


@with_options(TrainOptions, ComputeOptions)
def train(
    labelled: Locations,
    *,
    out: Location,
    learner: str = TrainOptions.learner,
    features: str = TrainOptions.features,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Train a model on folders from `pairs label`.

    Returns:
        The pairs, with the `p_paralog` that the model gives them.

    Args:
        labelled: The folders.
        out: Where to write the model.
    """
    from isoshift.pairs.training import train_model

    return train_model(**locals())


@with_options(TrainOptions, EvaluateOptions, ComputeOptions)
def evaluate(
    labelled: Locations,
    *,
    out: Location,
    model: Location | None = None,
    learner: str = TrainOptions.learner,
    features: str = TrainOptions.features,
    split: str = EvaluateOptions.split,
    workers: int | None = ComputeOptions.workers,
    cluster: str | None = ComputeOptions.cluster,
    seed: int = ComputeOptions.seed,
) -> DataFrame:
    """Measure a model on pairs that it was not trained on. Twilight pairs are not scored.

    Returns:
        The table in metrics.tsv.

    Args:
        labelled: Folders from `pairs label`.
        out: Folder for the metrics and plots.
        model: Score this model, or `shipped`, and train none.
    """
    from isoshift.pairs.evaluation import evaluate_model

    return evaluate_model(**locals())


def alignment_text(protein_a: str, protein_b: str, width: int = 60) -> str:
    """Show the alignment behind a call.

    Returns:
        Blocks of three lines. The middle one has `|` for a match and `:` for a similar residue.

    Args:
        protein_a: For the very alignment of a row of pairs.parquet, the protein of its `id_a`.
        protein_b: The other protein.
        width: Residues in a line.
    """
    from isoshift.pairs.display import alignment_blocks

    return alignment_blocks(protein_a, protein_b, width)
