"""Run `isoshift denovo` and its peers on studies, and print true : false calls at 5% FDR.

The peers get salmon's counts of the contigs, with rnaSPAdes' own groups as genes. A called group
stands for the true gene that has most of its matching bases, and a true gene counts once.
"""

import argparse
from pathlib import Path

import pandas as pd

from ..outside import peers
from ..outside.calls import FDR, markdown
from ..outside.programs import shell

PEERS = {"DRIMSeq": "strict medium", "DEXSeq": "medium", "diffSplice": "strict medium light"}


def true_genes(groups: pd.Series, study: Path) -> pd.Series:
    """Of each group. `groups` is indexed by contig."""
    contigs = pd.read_csv(study / "contigs.tsv", sep="\t", index_col=0)
    bases = contigs.assign(group=groups).groupby(["group", "gene"]).matches.sum()
    return bases.sort_values().reset_index().groupby("group").gene.last()


def true_and_false(genes: pd.DataFrame, groups: pd.Series, study: Path) -> dict[str, int]:
    changed = pd.read_csv(study / "truth.tsv", sep="\t", index_col=0).changed
    called = true_genes(groups, study).reindex(genes.gene_id[genes.q_value < FDR].unique())
    is_true = changed.reindex(called, fill_value=False).to_numpy()
    return {"true": called[is_true].nunique(), "false": int((~is_true).sum())}


def salmon_counts(study: Path) -> Path:
    folder, sheet = study / "peers", pd.read_csv(study / "samples.tsv", sep="\t")
    if not (table := folder / "contigs.tsv").exists():
        folder.mkdir(exist_ok=True)
        salmon = "salmon --no-version-check"
        shell(f"{salmon} index -p 1 -t ../assembly.fa -i index --keepDuplicates", folder)
        counts = {}
        for row in sheet.itertuples():
            reads = f"-1 ../{row.fastq_1} -2 ../{row.fastq_2}"
            shell(f"{salmon} quant -p 1 -i index -l IU {reads} -o {row.sample}", folder)
            quant = pd.read_csv(folder / row.sample / "quant.sf", sep="\t", index_col=0)
            counts[row.sample] = quant.NumReads
        rows = pd.DataFrame(counts).rename_axis("feature_id")
        rows.assign(gene_id=rows.index.str.extract(r"_(g\d+)_", expand=False)).to_csv(
            table, sep="\t"
        )
    return table


def score_peer(study: Path, method: str) -> list[dict]:
    table, out = salmon_counts(study), study / "peers" / f"{method}.tsv"
    if not out.exists():
        script = Path(peers.__file__).with_suffix(".R")
        shell(f"Rscript {script} {method} {table} {study}/samples.tsv {out} {PEERS[method]}")
    groups = pd.read_csv(table, sep="\t", index_col=0).gene_id
    return [
        {"method": f"salmon, {method}, {setting}"} | true_and_false(genes, groups, study)
        for setting, genes in pd.read_csv(out, sep="\t").groupby("setting")
    ]


def score_results(out: Path, study: Path) -> dict[str, int]:
    groups = pd.read_csv(out / "pairs" / "clusters.tsv", sep="\t", index_col=0, dtype=str).gene
    return true_and_false(pd.read_csv(out / "genes.tsv", sep="\t"), groups, study)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument(
        "--out", type=Path, help="a folder for isoshift's results; else it is not run"
    )
    parser.add_argument("--options", default="", help="more options for the command")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    args = parser.parse_args()
    rows = []
    for study in map(Path.resolve, args.studies):
        own = [row for method in args.peers for row in score_peer(study, method)]
        if args.out:
            inputs = f"--samples {study}/samples.tsv --transcripts {study}/assembly.fa"
            shell(f"isoshift denovo {inputs} --out {args.out / study.name} {args.options}")
            own.append({"method": "isoshift denovo"} | score_results(args.out / study.name, study))
        rows += [row | {"study": study.name} for row in own]
    print(markdown(pd.DataFrame(rows), ["method"], ["study"]))


if __name__ == "__main__":
    main()
