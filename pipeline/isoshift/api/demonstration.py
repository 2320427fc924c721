"""The demo: both jobs on made-up data, set beside the truth."""

from dataclasses import asdict, dataclass

import pandas as pd

from isoshift.api.pairs import classify
from isoshift.api.usage import run
from isoshift.options import ComputeOptions
from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.transcriptome import score_genes, write_transcriptome
from isoshift.simulate.writing import write_study
from isoshift_cluster.client import connect
from isoshift_cluster.storage import Location, locate

STUDY = SimulationOptions(genes=60, groups=(12, 12), depth=600, depth_range=1.5, min_shift=0.15)
LEVEL = 0.05


@dataclass(frozen=True)
class Demo:
    genes: pd.DataFrame
    """The gene table, joined with what was planted."""
    clusters: pd.DataFrame
    gene_map_scores: dict[str, float]
    out: Location

    def narrate(self) -> str:
        genes = self.genes.assign(called=self.genes["q_value"] < LEVEL)
        shown = genes[genes["called"] | genes["changed"]].copy()
        shown["verdict"] = "found"
        shown.loc[~shown["called"], "verdict"] = "missed"
        shown.loc[~shown["changed"], "verdict"] = "false"
        shown["planted"] = shown["kind"].fillna("nothing")
        columns = ["gene_id", "planted", "shift", "q_value", "top_window", "verdict"]
        table = shown[columns].to_string(index=False, na_rep="", float_format="{:.2g}".format)
        counts, scores = shown["verdict"].value_counts(), self.gene_map_scores
        return (
            f"\n{table}\n\n"
            f"Usage: found {counts.get('found', 0)} of {genes['changed'].sum()} planted genes at "
            f"q < {LEVEL}, with {counts.get('false', 0)} false calls, among {len(genes)} genes.\n"
            f"Pairs: {len(self.clusters)} contigs in {self.clusters['gene'].nunique()} genes, "
            f"with a pairwise precision of {scores['precision']:.2f} and recall of "
            f"{scores['recall']:.2f}.\n"
            f"Open {self.out}/report.html and {self.out}/pairs/report.html."
        )


def demonstrate(out: Location, compute: ComputeOptions) -> Demo:
    folder, study, where = locate(out), locate(out) / "study", asdict(compute)
    with connect(compute.cluster, compute.workers):
        truth = write_study(study, STUDY, compute)
        genes = run(study / "samples.tsv", study / "genes.gtf", folder, **where)
        made = write_transcriptome(study / "assembly", seed=compute.seed)
        clusters = classify(
            transcripts=made.transcripts, expression=made.expression, out=folder / "pairs", **where
        )
    return Demo(genes.merge(truth, on="gene_id"), clusters, score_genes(clusters, made.truth), out)
