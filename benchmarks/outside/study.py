"""Make a study of two groups with known changes: paired reads, alignments, sheets and the truth."""

import argparse
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from . import reads, truth
from .genomes import GENOMES, spans, write_gtf
from .programs import for_each, shell

PRE_MRNA = {"compact": 0.0, "long": 0.06}  # The share of all fragments.
EXPRESSED_SHARE = 0.05


def seed_of(*names: object) -> int:
    return zlib.crc32(repr(names).encode())


def write_sheet(bams: dict[str, Path], per_group: int, path: Path) -> None:
    rows = [(name, name[0], bams[name]) for name in truth.sample_names(per_group)]
    pd.DataFrame(rows, columns=["sample", "group", "bam"]).to_csv(path, sep="\t", index=False)


def read_molecules(study: Path) -> pd.DataFrame:
    return pd.read_csv(study / "reference" / "molecules.tsv", sep="\t", index_col=0)


def pre_mrna(
    exons: pd.DataFrame, levels: pd.DataFrame, fragments: float, rng: np.random.Generator
) -> pd.DataFrame:
    """Unspliced molecules that follow each gene's level and give `fragments` over all samples."""
    genes = spans(exons, "gene_id").set_index("gene_id").loc[levels.index]
    by_gene = rng.lognormal(0, 0.5, (len(levels), 1))
    by_sample = rng.lognormal(0, 0.15, levels.shape[1])
    molecules = levels * by_gene * by_sample
    molecules *= fragments / (truth.effective_length(genes.end - genes.start + 1) @ molecules).sum()
    return molecules.rename(lambda gene: gene + reads.UNSPLICED)


def plan(data: Path, genome_name: str, per_group: int, seed: int, out: Path) -> None:
    """Write all of a study but its reads."""
    rng = np.random.default_rng(seed)
    genome = GENOMES[genome_name](data, rng)
    reads.prepare_reference(genome, out / "reference")
    exons = genome[0].assign(length=lambda rows: rows.end - rows.start + 1)
    transcripts = exons.groupby("transcript_id").agg({"gene_id": "first", "length": "sum"})
    genes, shares, molecules = truth.draw(transcripts, per_group, rng)
    genes.to_csv(out / "truth.tsv", sep="\t", float_format="%.4f")
    shares.to_csv(out / "shares.tsv.gz", sep="\t", float_format="%.5f")

    mature = (truth.effective_length(transcripts.length) @ molecules).sum()
    odds = PRE_MRNA[genome_name] / (1 - PRE_MRNA[genome_name])
    unspliced = pre_mrna(exons, molecules.groupby(transcripts.gene_id).sum(), odds * mature, rng)
    pd.concat([molecules, unspliced]).to_csv(out / "reference" / "molecules.tsv", sep="\t")

    write_gtf(exons, out / "all.gtf")
    shuffled = shares.sample(frac=1, random_state=rng)
    shuffled["silent"] = (shuffled.expected_A + shuffled.expected_B) / 2 < EXPRESSED_SHARE
    one = shuffled.sort_values("silent", kind="stable").drop_duplicates("gene_id").index
    write_gtf(exons[exons.transcript_id.isin(one)], out / "one.gtf")


def sequence(study: Path, model: Path, seed: int, sample: str) -> None:
    reference, prefix = study / "reference", study / "reads" / sample
    reads.simulate(reference, model, read_molecules(study)[sample], seed_of(seed, sample), prefix)
    align = reads.hisat2(reference, f"-1 {prefix}_1.fq -2 {prefix}_2.fq")
    shell(f"{align} | {reads.sort_into(study / 'bam' / f'{sample}.bam')}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("genome", choices=GENOMES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[4], help="samples a group")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    out, samples = args.out.resolve(), truth.sample_names(max(args.sizes))
    plan(args.data, args.genome, max(args.sizes), args.seed, out)
    for folder in ("reads", "bam"):
        (out / folder).mkdir(exist_ok=True)
    for_each(partial(sequence, out, reads.real_model(args.data), args.seed), samples, args.workers)
    bams = {sample: out / "bam" / f"{sample}.bam" for sample in samples}
    for size in args.sizes:
        write_sheet(bams, size, out / f"samples_{size}.tsv")


if __name__ == "__main__":
    main()
