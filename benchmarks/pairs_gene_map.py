"""The gene map of `pairs classify`, against its peers and on cases that mislead it.

    export ISOSHIFT_TEST_DATA=DIR
    python benchmarks/pairs_gene_map.py assemblies SCRATCH [STUDY...]
    python benchmarks/pairs_gene_map.py alleles SCRATCH
    python benchmarks/pairs_gene_map.py read_through SCRATCH

A STUDY is a folder from `benchmarks.denovo.study`. Needs blastn, gffread, cd-hit-est and minimap2.
"""

import json
import os
import re
import sys
from itertools import combinations
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from pairs_accuracy import model_without
from pairs_model import data
from pairs_truth import annotated_transcripts, assembler_genes, cd_hit_genes, true_genes, unpacked

import isoshift
from isoshift.inputs.fasta import read_fasta
from isoshift.pairs import classification
from isoshift.simulate.transcriptome import score_genes
from isoshift_cluster.storage import locate

BASES = np.frombuffer(b"ACGT", np.uint8)


def classified(transcripts, scratch, **options):
    return isoshift.pairs.classify(
        transcripts=transcripts, out=scratch / "classified", workers=1, **options
    )


def timed(name, function):
    def run(*arguments, **options):
        before = sum(os.times()[:4])
        result = function(*arguments, **options)
        print(f"{name}: {sum(os.times()[:4]) - before:.1f} CPU s", flush=True)
        return result

    return run


def known_assemblies(scratch, studies):
    """Each one's name, contigs, true genes and sheet of reads."""
    mouse = data("mouse_chr17")
    assembly = unpacked(mouse / "rnaspades_assembly.fa.gz", scratch / "mouse.fa")
    truth = true_genes(assembly, reference("mouse", scratch))
    reads = {f"fastq_{mate}": [str(mouse / f"reads_{mate}.fq.gz")] for mate in (1, 2)}
    yield "mouse", assembly, truth, pd.DataFrame({"sample": ["mouse"], **reads})
    transcripts = annotated_transcripts(data("yeast"), scratch)
    for name in ("Trinity", "spades", "idba"):
        assembly = unpacked(data(f"yeast/{name}.fasta.gz"), scratch / f"{name}.fa")
        yield f"yeast, {name}", assembly, true_genes(assembly, transcripts), None
    for study in map(Path, studies):
        truth = pd.read_csv(study / "contigs.tsv", sep="\t")[["sequence_id", "gene"]].dropna()
        yield study.name, study / "assembly.fa", truth, study / "samples.tsv"


def assemblies(scratch, *studies):
    rows = {}
    for name, assembly, truth, sheet in known_assemblies(scratch, studies):
        # The studies have fly genes, on which the shipped model was trained.
        model = model_without("fly", "ours", scratch) if isinstance(sheet, Path) else None
        maps = {"assembler": assembler_genes(assembly)}
        maps |= {f"CD-HIT {share}": cd_hit_genes(assembly, share, scratch) for share in (0.9, 0.95)}
        maps["isoshift"] = classified(assembly, scratch, model=model)
        if sheet is not None:
            mapping = timed(f"{name}, mapping", classification.map_reads)
            with patch.object(classification, "map_reads", mapping):
                whole = timed(f"{name}, all", classified)
                maps["isoshift with reads"] = whole(assembly, scratch, samples=sheet, model=model)
        rows |= {(name, method): score_genes(genes, truth) for method, genes in maps.items()}
    table = pd.DataFrame(rows).T
    return table.assign(f1=2 / (1 / table.precision + 1 / table.recall))


def reference(species, scratch):
    if species == "mouse":
        return unpacked(data("mouse_chr17/transcripts.fna.gz"), scratch / "mouse.transcripts.fa")
    return annotated_transcripts(data("").parent / "genomes" / species, scratch)


def reference_table(species, scratch):
    records = read_fasta(locate(reference(species, scratch)), "transcripts")
    genes = [re.search(r"gene[:=](\w\S*)", text) for text in records.descriptions]
    table = pd.DataFrame({"gene": [gene and gene[1] for gene in genes], "bases": records.sequences})
    return table[table.bases.map(len) >= 300].dropna().reset_index(drop=True)


def genes_of(sequences, scratch):
    path = scratch / "planted.fa"
    path.write_bytes(b"".join(b">%d\n%s\n" % record for record in enumerate(sequences)))
    return classified(path, scratch)


def mutated(bases, rate, random):
    letters = np.frombuffer(bases, np.uint8)
    others = BASES[(np.searchsorted(BASES, letters) + random.integers(1, 4, len(letters))) % 4]
    return np.where(random.random(len(letters)) < rate, others, letters).tobytes()


def merged_genes(found, true):
    """The pairs of true genes that share a gene."""
    groups = pd.Series(list(true)).groupby(list(found)).unique()
    return len({pair for own in groups for pair in combinations(sorted(own), 2)})


def alleles(scratch):
    """Every transcript gets a copy. At 6%, or for a tenth of the genes, it is another gene's."""
    rows, random = {}, np.random.default_rng(0)
    for species in ("mouse", "worm"):
        table = reference_table(species, scratch)
        alone = genes_of(table.bases, scratch).gene
        rows[species, "no copies"] = {"merged genes": merged_genes(alone, table.gene)}
        cases = {f"alleles at {rate:.0%}": np.full(len(table), rate) for rate in (0.01, 0.02, 0.03)}
        cases["homoeologs at 6%"] = np.full(len(table), 0.06)
        some = table.gene.drop_duplicates().sample(frac=0.1, random_state=0)
        ages = pd.Series(random.uniform(0.02, 0.1, len(some)), some)
        cases["paralogs at 2-10%"] = table.gene.map(ages).to_numpy()
        for case, rates in cases.items():
            copied = np.flatnonzero(rates > 0)
            copies = [mutated(table.bases[row], rates[row], random) for row in copied]
            clusters = genes_of([*table.bases, *copies], scratch)
            genes, second = clusters.gene.to_numpy(), clusters[len(table) :]
            record = json.loads((scratch / "classified/provenance.json").read_text())
            rows[species, case] = {
                "merged genes": merged_genes(genes, [*table.gene, *table.gene[copied]]),
                "apart": np.mean(genes[copied] != second.gene),
                "undecided": second.undecided_with.notna().mean(),
                "learned": record["allele_divergence"] or record["duplication_divergence"],
            }
    return pd.DataFrame(rows).T.astype(float)


def read_through(scratch):
    """Fifty contigs each run from a coding transcript into one of another family."""
    rows = {}
    for species in ("mouse", "worm"):
        table = reference_table(species, scratch)
        alone = genes_of(table.bases, scratch)
        coding = alone[alone.protein_length > 0].sample(frac=1, random_state=0)
        firsts, seconds = coding.drop_duplicates("family").index.to_numpy()[:100].reshape(2, -1)
        for case, bases in (("whole", None), ("300 bases", 300)):
            joined = table.bases[firsts].to_numpy() + table.bases[seconds].str[:bases].to_numpy()
            clusters = genes_of([*table.bases, *joined], scratch)
            genes = clusters.gene.to_numpy()
            rows[species, case] = {
                "fused": (genes[firsts] == genes[seconds]).sum(),
                "marked": clusters.chimeric[len(table) :].sum(),
                "others marked": clusters.chimeric[: len(table)].sum(),
                "others": len(table),
            }
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    job = {job.__name__: job for job in (assemblies, alleles, read_through)}[sys.argv[1]]
    print(job(Path(sys.argv[2]).resolve(), *sys.argv[3:]).round(3).to_string())
