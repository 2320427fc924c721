"""Accuracy of Pairs: each species held out in turn, and the real mouse assembly.

    ISOSHIFT_TEST_DATA=DIR python benchmarks/pairs_accuracy.py SCRATCH

The second part needs diamond and cd-hit-est.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pairs_model import COMPUTING, data, pairs_of, protein_sets, read_table, training_pairs

import isoshift
from isoshift.pairs.evaluation import measure
from isoshift.pairs.model import load_model, probability
from isoshift.pairs.options import TrainOptions
from isoshift.pairs.steps import running
from isoshift.pairs.training import fit_model
from isoshift.simulate.transcriptome import score_genes
from isoshift_cluster.storage import locate

MODELS = {
    "ours": TrainOptions(),
    "PIC-Me": TrainOptions(learner="random-forest", features="published"),
    "IsoSVM": TrainOptions(learner="isosvm"),
}
ERROR_RATE = 0.005


def spoil(protein, random):
    """Not the damage of training: every protein is cut to 40-100%, with 0.5% substitutions."""
    length = min(len(protein), max(100, int(len(protein) * random.uniform(0.4, 1))))
    start = random.integers(len(protein) - length + 1)
    piece = np.frombuffer(protein[start : start + length], np.uint8)
    noise = random.choice(np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8), length)
    return np.where(random.random(length) < ERROR_RATE, noise, piece).tobytes()


def spoilt_pairs(scratch):
    path = scratch / "spoilt.parquet"
    if not path.exists():
        random = np.random.default_rng(7)
        with running(locate(scratch), None, 1) as runner:
            frames = [
                pairs_of(runner, known, [spoil(whole, random) for whole in known.table.sequence])
                for known in protein_sets()
            ]
        pd.concat(frames, ignore_index=True).query("ss >= 0.2").to_parquet(path)
    return pd.read_parquet(path)


def model_without(species, name, scratch):
    path = locate(scratch / f"{name} without {species}.npz")
    if not path.exists():
        pairs = training_pairs(scratch)
        if name != "ours":
            # The peers do better without the simulated genes.
            pairs = pairs[(pairs.species != "simulated") & ~pairs.gene_a.str.endswith("_copy")]
            pairs = pairs[~pairs.gene_b.str.endswith("_copy")]
        fit_model(pairs[pairs.species != species], MODELS[name], COMPUTING).save(path)
    return load_model(path)


def scores(model, pairs):
    return measure(pairs.is_paralog.to_numpy(bool), probability(model.log_odds(pairs)))


def species_held_out(scratch):
    rows = {
        (species, name): scores(model_without(species, name, scratch), pairs)
        for species, pairs in spoilt_pairs(scratch).groupby("species")
        for name in ("ours", "PIC-Me")
    }
    return pd.DataFrame(rows).T


def write_fasta(table, path):
    records = zip(table.sequence_id, table.sequence, strict=True)
    path.write_bytes(b"".join(b">%s\n%s\n" % (name.encode(), text) for name, text in records))
    return path


def diamond_genes(assembly, reference, scratch):
    """Labels that owe nothing to our ORFs or aligner: the best translated hit, at 90% identity."""
    words = ["diamond", "blastx", "--quiet", "-p", "1", "-e", "1e-10", "-q", assembly]
    words += ["-d", write_fasta(reference, scratch / "reference.faa"), "-o", scratch / "hits.tsv"]
    subprocess.run(words, check=True)
    hits = pd.read_csv(scratch / "hits.tsv", sep="\t", header=None)
    hits["gene"] = hits[1].map(reference.set_index("sequence_id").gene)
    best = hits[(hits[11] == hits.groupby(0)[11].transform("max")) & (hits[2] >= 90)]
    best = best[best.groupby(0).gene.transform("nunique") == 1].drop_duplicates(0)
    return pd.DataFrame({"sequence_id": best[0], "gene": best.gene})


def cd_hit_genes(assembly, identity, scratch):
    words = ["cd-hit-est", "-i", assembly, "-o", scratch / "cd-hit", "-c", str(identity), "-d", "0"]
    subprocess.run([*words, "-n", "10" if identity > 0.9 else "8"], check=True, capture_output=True)
    lines = pd.Series((scratch / "cd-hit.clstr").read_text().splitlines())
    names = lines.str.extract(r">(\S+)\.\.\.")[0]
    return pd.DataFrame({"sequence_id": names, "gene": names.isna().cumsum()}).dropna()


def mouse_assembly(scratch):
    contigs = read_table(data("mouse_chr17/rnaspades_assembly.fa.gz"), "transcripts")
    assembly = write_fasta(contigs, scratch / "assembly.fa")
    proteome = data("mouse_chr17/proteins.faa.gz")
    settings = {"transcripts": assembly, "workers": 1}
    pairs = isoshift.pairs.label(
        **settings, reference=proteome, out=scratch / "labelled", damaged_copies=0
    ).query("ss >= 0.2")
    models = {name: model_without("mouse", name, scratch) for name in MODELS}
    yield pd.DataFrame({name: scores(model, pairs) for name, model in models.items()}).T
    maps = {
        "ours": isoshift.pairs.classify(**settings, out=scratch / "classified"),
        "CD-HIT 0.95": cd_hit_genes(assembly, 0.95, scratch),
        "CD-HIT 0.90": cd_hit_genes(assembly, 0.9, scratch),
        "rnaSPAdes": contigs.assign(gene=contigs.sequence_id.str.extract(r"_(g\d+)_")[0]),
    }
    truths = {
        "pairs label": pd.read_csv(scratch / "labelled/labels.tsv", sep="\t").dropna(subset="gene"),
        "diamond blastx": diamond_genes(assembly, read_table(proteome, "proteins"), scratch),
    }
    rows = {
        (labels, name): score_genes(genes, truth)
        for labels, truth in truths.items()
        for name, genes in maps.items()
    }
    yield pd.DataFrame(rows).T


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).resolve()
    for table in (species_held_out(scratch), *mouse_assembly(scratch)):
        print(table.round(4).to_string(), end="\n\n")
