"""Rebuild the shipped Pairs model.

    ISOSHIFT_TEST_DATA=DIR python benchmarks/pairs_model.py SCRATCH

No mouse sequence is used, so that the mouse assembly stays a fair test of it.
"""

import os
import sys
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from isoshift.inputs.expression import read_expression
from isoshift.inputs.fasta import read_fasta
from isoshift.options import ComputeOptions
from isoshift.pairs.alphabets import decode, encode
from isoshift.pairs.damage import damaged_copy
from isoshift.pairs.labelling import known_pairs
from isoshift.pairs.model import SHIPPED
from isoshift.pairs.options import CompareOptions, TrainOptions
from isoshift.pairs.training import fit_model, with_families
from isoshift.simulate.gene_families import substitute
from isoshift.simulate.transcriptome import contigs
from isoshift_cluster.client import connect
from isoshift_cluster.steps import Steps
from isoshift_cluster.storage import locate
from isoshift_cluster.workspace import Workspace

COMPUTING = ComputeOptions(workers=1)
COPIES = 4
DUPLICATED_SHARE = 0.12
EXCLUSIVE_SHARE = 0.08
MOST_PARALOG_PAIRS = 15_000
OTHER_VERTEBRATES = "other vertebrates"


@dataclass(frozen=True)
class KnownSet:
    name: str
    species: str
    kind: str
    table: pd.DataFrame
    """`sequence_id`, `gene`, `sequence`, and then expression."""


def data(name):
    return locate(os.environ["ISOSHIFT_TEST_DATA"]) / "pairs" / name


def read_table(path, kind, expression=None):
    records = read_fasta(path, kind)
    ids, descriptions = pd.Series(records.ids), pd.Series(records.descriptions)
    genes = descriptions.str.extract(r"gene:([^\s.]+)")[0]
    table = pd.DataFrame({"sequence_id": ids, "gene": genes, "sequence": records.sequences})
    levels = read_expression([expression] if expression else [], ids, descriptions)
    return table.join(pd.DataFrame(levels))


def protein_sets():
    for name in ("human_tf", "human_chr21", "human_chr22", "mouse_chr17", "fly"):
        levels = data(f"{name}/tpm_geuvadis.tsv.gz")
        table = read_table(data(f"{name}/proteins.faa.gz"), "proteins", levels.exists() and levels)
        yield KnownSet(name, name.partition("_")[0], "proteins", table)
    table = read_table(data("vertebrate_families/proteins.faa.gz"), "proteins")
    # The dingo's ids differ from the dog's only in their first digits.
    for prefix, own in table.groupby(table.gene.str[:-6]):
        if not prefix.startswith(("ENSG0", "ENSMUSG")):
            yield KnownSet(prefix, OTHER_VERTEBRATES, "proteins", own)


def transcript_sets():
    for name in ("human_chr21", "mouse_chr17"):
        genes = read_table(data(f"{name}/proteins.faa.gz"), "proteins").set_index("sequence_id")
        table = read_table(data(f"{name}/transcripts.fna.gz"), "transcripts")
        table = table.assign(gene=table.sequence_id.map(genes.gene)).dropna(subset="gene")
        yield KnownSet(f"{name}_transcripts", name.partition("_")[0], "transcripts", table)
    yield _pombe()
    made = islice(contigs(5000, 0, np.random.default_rng(1)), 5000)
    table = pd.DataFrame(made, columns=["sequence", "gene", "family"])
    table = table.assign(sequence_id=table.index.astype(str), gene="made" + table.gene.astype(str))
    yield KnownSet("simulated", "simulated", "transcripts", table.drop(columns="family"))


def _pombe():
    """A real assembly: the contigs whose close hits are all in one gene."""
    levels = data("pombe_trinity/Trinity_trans.TMM.EXPR.matrix.gz")
    table = read_table(data("pombe_trinity/Trinity.fasta.gz"), "transcripts", levels)
    hits = pd.read_csv(data("pombe_trinity/custom_pombe.blastp.outfmt6.gz"), sep="\t", header=None)
    hits = hits[(hits[2] >= 95) & (hits[10] <= 1e-10)]
    hits = hits.sort_values(11, ascending=False, kind="stable").drop_duplicates(0)
    genes = hits[1].groupby(hits[0].str.partition("|")[0]).agg(["first", "nunique"])
    table["gene"] = table.sequence_id.map(genes["first"][genes["nunique"] == 1])
    return KnownSet("pombe_trinity", "pombe", "transcripts", table.dropna(subset="gene"))


def with_hard_cases(known, random):
    """Add what the sets have few of: young paralogs, and mutually exclusive exons."""
    made = []
    for gene, isoforms in known.table.groupby("gene"):
        protein = encode(isoforms.sequence.iloc[random.integers(len(isoforms))])
        exons = np.array_split(protein, len(protein) // random.integers(30, 90) + 1)
        if random.random() < DUPLICATED_SHARE:
            distance = np.exp(random.uniform(np.log(0.03), np.log(0.35)))
            changed = [substitute(exon, distance * random.gamma(2, 0.5), random) for exon in exons]
            made.append((f"made_{len(made)}", f"{gene}_copy", decode(np.concatenate(changed))))
        if random.random() < EXCLUSIVE_SHARE and len(exons) >= 4:
            for n in random.choice(len(exons), random.integers(len(exons) // 4) % 4 + 1, False):
                exons[n] = substitute(exons[n], random.uniform(0.35, 1.2), random)
            made.append((f"made_{len(made)}", gene, decode(np.concatenate(exons))))
    made = pd.DataFrame(made, columns=["sequence_id", "gene", "sequence"])
    return replace(known, table=pd.concat([known.table, made]))


def _pairs_of(steps, known, sequences):
    table = known.table.reset_index(drop=True)
    levels = table.drop(columns=["sequence_id", "gene", "sequence"]).to_numpy(np.float32)
    pairs = known_pairs(steps, sequences, known.kind, table, levels, CompareOptions())
    return pairs.assign(folder=known.name, species=known.species)


def training_pairs(scratch):
    """Whole sequences and damaged copies of every set; kept in `scratch` for the next call."""
    path = Path(scratch) / "training.parquet"
    if not path.exists():
        random, frames = np.random.default_rng(0), []
        with connect(None, 1) as client:
            steps = Steps(client, Workspace(locate(scratch)))
            for known in (*protein_sets(), *transcript_sets()):
                for copy in range(COPIES):
                    used = with_hard_cases(known, random) if known.kind == "proteins" else known
                    sequences = damaged_copy(used.table.sequence.tolist(), known.kind, copy, 0)
                    pairs = _pairs_of(steps, used, sequences)
                    frames.append(_thinned(pairs).assign(copy=copy))
        pd.concat(frames, ignore_index=True).to_parquet(path)
    return with_families(_without_false_duplicates(pd.read_parquet(path)))


def _without_false_duplicates(pairs):
    """Some genes of chromosome 21 stand twice in the reference; they would teach that identical
    transcripts are paralogs."""
    genes = np.sort(pairs[["gene_a", "gene_b"]].to_numpy(str), axis=1)
    both = pd.Series(np.char.add(genes[:, 0], genes[:, 1]))
    is_suspect = pairs.folder.str.startswith("human_chr21") & pairs.is_paralog
    is_identical = (pairs["copy"] == 0) & (pairs.core_mismatches == 0) & (pairs.core_matches >= 100)
    return pairs[~(is_suspect & both.isin(both[is_suspect & is_identical]))]


def _thinned(pairs):
    """Zinc fingers alone give most of the human paralog pairs; keep a few for each gene."""
    paralogs = pairs[pairs.is_paralog].sample(frac=1, random_state=0)
    rarest_first = paralogs.groupby("gene_a").cumcount().argsort(kind="stable")
    return pd.concat([pairs[~pairs.is_paralog], paralogs.iloc[rarest_first[:MOST_PARALOG_PAIRS]]])


if __name__ == "__main__":
    pairs = training_pairs(sys.argv[1])
    pairs = pairs[pairs.species != "mouse"]
    print(pd.crosstab([pairs.species, pairs.folder], pairs.is_paralog, margins=True))
    model = fit_model(pairs, TrainOptions(), COMPUTING)
    model.save(locate(SHIPPED))
    print("calibration", model.calibration)
