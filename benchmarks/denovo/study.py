"""Make a study of two groups with known changes: reads, an assembly and each contig's true gene."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from ..outside import reads, truth
from ..outside.programs import shell
from ..outside.study import seed_of
from .transcripts import diverged, worm_and_fly

PARALOG_DIVERGENCE, PARALOG_FOLD = (0.02, 0.15), (2, 6)
SECOND_GENE_BASES = 100


def add_paralogs(
    transcripts: pd.DataFrame,
    genes: pd.DataFrame,
    molecules: pd.DataFrame,
    share: float,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, ...]:
    """Copies of genes, changed or not. A copy has isoform shares of its own, and differs between
    the groups in expression alone."""
    in_b, depth = molecules.columns.str.startswith("B"), molecules.sum() / molecules.sum().mean()
    tables = [(transcripts, genes, molecules)]
    for gene in rng.choice(genes.index[genes.isoforms > 0], round(share * len(genes)), False):
        own, copy = transcripts[transcripts.gene_id == gene], f"{gene}_paralog"
        divergence = rng.uniform(*PARALOG_DIVERGENCE)
        fold = rng.uniform(*PARALOG_FOLD) ** rng.choice([-1.0, 1.0])
        levels = molecules.loc[own.index]
        level = levels.sum().mean() * rng.lognormal(0, 0.7) * fold ** (in_b - 0.5) * depth
        level *= rng.lognormal(0, truth.MEDIAN_EXPRESSION_CV, len(in_b))
        is_expressed = levels.any(axis=1)
        shares = truth.group_shares(is_expressed.sum(), 0, rng)[0]
        drawn = rng.dirichlet(truth.MEDIAN_PRECISION * shares + 1e-9, len(in_b))
        levels[is_expressed] = drawn.T * level.to_numpy()
        row = pd.DataFrame({"changed": False, "isoforms": is_expressed.sum()}, [gene])
        row = row.assign(expression_change=fold, divergence=divergence).rename_axis("gene_id")
        own = own.assign(gene_id=copy, bases=diverged(own, divergence, rng))
        own, levels = (table.rename(lambda name: f"{name}_paralog") for table in (own, levels))
        tables.append((own, row.rename({gene: copy}), levels))
    return tuple(map(pd.concat, zip(*tables, strict=True)))


def add_alleles(
    transcripts: pd.DataFrame, molecules: pd.DataFrame, divergence: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, ...]:
    """Every sample is heterozygous, and each allele gives half of the molecules."""
    bases = pd.concat(diverged(own, divergence, rng) for _, own in transcripts.groupby("gene_id"))
    pairs = (transcripts, transcripts.assign(bases=bases)), (molecules / 2, molecules / 2)
    return tuple(pd.concat([a, b.rename(lambda name: f"{name}_allele")]) for a, b in pairs)


def sequence(args: argparse.Namespace, out: Path) -> pd.Series:
    """Write the reads and the truth, and return each transcript's gene."""
    rng = np.random.default_rng(args.seed)
    transcripts = worm_and_fly(args.data, rng)
    sized = transcripts[["gene_id"]].assign(length=transcripts.bases.str.len())
    genes, _, molecules = truth.draw(sized, args.size, rng)
    if args.paralogs:
        transcripts, genes, molecules = add_paralogs(
            transcripts, genes, molecules, args.paralogs, rng
        )
    if args.alleles:
        transcripts, molecules = add_alleles(transcripts, molecules, args.alleles, rng)
    for folder in ("reference", "reads"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    genes.to_csv(out / "truth.tsv", sep="\t", float_format="%.4f")
    fasta = "".join(">" + transcripts.index + "\n" + transcripts.bases + "\n")
    (out / "reference" / "transcripts.fa").write_text(fasta)
    shell("rsem-prepare-reference transcripts.fa rsem", out / "reference")
    for sample, own in (args.depth * molecules).items():
        model, seed = reads.real_model(args.data), seed_of(args.seed, sample)
        reads.simulate(out / "reference", model, own, seed, out / "reads" / str(sample))
    sheet = pd.DataFrame({"sample": molecules.columns, "group": molecules.columns.str[0]})
    files = {f"fastq_{mate}": "reads/" + sheet["sample"] + f"_{mate}.fq" for mate in (1, 2)}
    sheet.assign(**files).to_csv(out / "samples.tsv", sep="\t", index=False)
    return transcripts.gene_id


def label_contigs(out: Path, genes: pd.Series) -> pd.DataFrame:
    """A contig's gene has its best hit. A second gene has bases that the first does not."""
    shell(
        "minimap2 -c -k 15 -w 5 -P reference/transcripts.fa assembly.fa | cut -f 1-4,6,10 > hits",
        out,
    )
    names = ["sequence_id", "length", "start", "end", "transcript", "matches"]
    hits = pd.read_csv(out / "hits", sep="\t", names=names)
    (out / "hits").unlink()
    hits = hits.assign(gene=hits.transcript.map(genes)).sort_values("matches", ascending=False)
    rows = []
    for name, own in hits.groupby("sequence_id"):
        best, is_free = own.iloc[0], np.ones(own.length.iloc[0], bool)
        for hit in own[own.gene == best.gene].itertuples():
            is_free[hit.start : hit.end] = False
        others = (
            h.gene for h in own.itertuples() if is_free[h.start : h.end].sum() >= SECOND_GENE_BASES
        )
        rows.append((name, best.gene, next(others, ""), best.matches, best.length))
    return pd.DataFrame(rows, columns=["sequence_id", "gene", "second_gene", "matches", "length"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("out", type=Path)
    parser.add_argument("--size", type=int, default=4, help="samples a group")
    parser.add_argument("--depth", type=float, default=1, help="a factor on the fragments")
    parser.add_argument("--paralogs", type=float, default=0, help="the share of genes to copy")
    parser.add_argument("--alleles", type=float, default=0, help="their divergence, such as 0.02")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    out = args.out.resolve()
    genes = sequence(args, out)
    libraries = " ".join(
        f"--pe-{mate} 1 reads/{sample}_{mate}.fq"
        for sample in truth.sample_names(args.size)
        for mate in (1, 2)
    )
    shell(f"rnaspades -t {args.workers} {libraries} -o spades", out)
    shell("mv spades/transcripts.fasta assembly.fa; rm -r spades", out)
    label_contigs(out, genes).to_csv(out / "contigs.tsv", sep="\t", index=False)


if __name__ == "__main__":
    main()
