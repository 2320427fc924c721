"""A de novo assembly with a known truth: families, isoforms, fragments and errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from upath import UPath

from isoshift.pairs.alphabets import BASE_LETTERS, decode
from isoshift.pairs.damage import with_errors
from isoshift.simulate.gene_families import Gene, family_of_genes, random_bases
from isoshift_cluster.storage import Location, committing, locate

# These give about the 784 bases a contig of the assemblies that PIC-Me was built on.
NONCODING_SHARE = 0.54
FRAGMENT_SHARE = 0.6
ERROR_RATE = 0.001
SHORTEST_CONTIG = 200
SAMPLES = 4
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")


@dataclass(frozen=True)
class Transcriptome:
    transcripts: UPath
    expression: UPath
    truth: UPath


def write_transcriptome(
    out: Location, *, transcripts: int = 600, seed: int = 0, noncoding: float = NONCODING_SHARE
) -> Transcriptome:
    """Write transcripts.fasta, expression.tsv and truth.tsv (`sequence_id`, `gene`, `family`)."""
    names = ("transcripts.fasta", "expression.tsv", "truth.tsv")
    files = Transcriptome(*(locate(out) / name for name in names))
    random = np.random.default_rng(seed)
    # The ids are shuffled, so that they tell nothing.
    ids = [f"contig_{number + 1}" for number in random.permutation(transcripts)]
    labels = []
    with committing(files.transcripts) as file:
        made = islice(contigs(transcripts, noncoding, random), transcripts)
        for name, (sequence, gene, family) in zip(ids, made, strict=True):
            file.write(b">%s\n%s\n" % (name.encode(), sequence))
            labels.append((gene, family))
    truth = pd.DataFrame(labels, pd.Index(ids, name="sequence_id"), ["gene", "family"])
    genes = truth.gene.max() + 1
    logs = random.normal(1.5, 1.5, (genes, 1)) + random.normal(0, 0.6, (genes, SAMPLES))
    logs = logs[truth.gene] + random.normal(0, 1, (transcripts, 1))
    levels = np.exp(logs + random.normal(0, 0.6, logs.shape)).round(2)
    expression = pd.DataFrame(levels, truth.index, [f"sample_{n + 1}" for n in range(SAMPLES)])
    for table, path in ((expression, files.expression), (truth, files.truth)):
        with committing(path) as file:
            table.to_csv(file, sep="\t", lineterminator="\n")
    return files


def score_genes(clusters: pd.DataFrame, truth: pd.DataFrame | Location) -> dict[str, float]:
    """Precision and recall over the pairs of sequences that share a gene.

    Both tables have `sequence_id` and `gene`; sequences that the truth lacks are left out.
    """
    if not isinstance(truth, pd.DataFrame):
        with locate(truth).open("rb") as file:
            truth = pd.read_csv(file, sep="\t", dtype="string")
    both = clusters.merge(truth, on="sequence_id", suffixes=("", "_true"))

    def pairs_within(*columns: str) -> int:
        sizes = both.groupby(list(columns)).size()
        return int((sizes * (sizes - 1) // 2).sum())

    right = pairs_within("gene", "gene_true")
    called, true = pairs_within("gene"), pairs_within("gene_true")
    return {
        "precision": right / called if called else float("nan"),
        "recall": right / true if true else float("nan"),
        "genes": both.gene.nunique(),
        "true_genes": both.gene_true.nunique(),
    }


def contigs(
    scale: int, noncoding: float, random: np.random.Generator
) -> Iterator[tuple[bytes, int, int]]:
    """Contigs without end, each with the numbers of its gene and family."""
    gene = family = made = unrelated = 0
    while True:
        if unrelated < noncoding * made:
            length = SHORTEST_CONTIG + int(random.exponential(170))
            yield decode(random_bases(length, random), BASE_LETTERS), gene, family
            gene, made, unrelated = gene + 1, made + 1, unrelated + 1
        else:
            for member in family_of_genes(min(1000, max(3, scale // 100)), random):
                for sequence in _assemble(member, random):
                    yield sequence, gene, family
                    made += 1
                gene += 1
        family += 1


def _assemble(gene: Gene, random: np.random.Generator) -> Iterator[bytes]:
    """Fragments of one gene share a stretch, as those from one assembly graph do."""
    for number in range(min(20, random.geometric(0.42))):
        bases, shared_point = gene.isoform(number, random)
        if random.random() < FRAGMENT_SHARE:
            before, after = SHORTEST_CONTIG // 2 + random.exponential(450, 2).astype(int)
            bases = bases[max(0, shared_point - before) : shared_point + after]
        sequence = with_errors(decode(bases, BASE_LETTERS), ERROR_RATE, b"ACGT", random)
        yield sequence if random.random() < 0.5 else sequence.translate(_COMPLEMENT)[::-1]
