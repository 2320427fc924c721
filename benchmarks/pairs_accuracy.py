"""Accuracy of Pairs: each species held out in turn, and the real mouse assembly.

ISOSHIFT_TEST_DATA=DIR python benchmarks/pairs_accuracy.py SCRATCH
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from pairs_model import COMPUTING, data, protein_sets, read_table, training_pairs

import isoshift
from isoshift.pairs.evaluation import measure
from isoshift.pairs.model import load_model, probability
from isoshift.pairs.options import TrainOptions
from isoshift.pairs.training import fit_model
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


def model_without(species, name, scratch):
    path = locate(scratch / f"{name} without {species}.npz")
    if not path.exists():
        pairs = training_pairs(scratch)
        if name != "ours":
            # The peers were designed for real sequences, so they get no made-up ones.
            is_made = pairs.id_a.str.startswith("made") | pairs.id_b.str.startswith("made")
            pairs = pairs[(pairs.species != "simulated") & ~is_made]
        fit_model(pairs[pairs.species != species], MODELS[name], COMPUTING).save(path)
    return path


def called_pairs(folder, truth):
    """The pairs that `classify` gave a probability, and whose genes are known."""
    pairs = pd.read_parquet(folder / "pairs.parquet").dropna(subset="p_paralog")
    genes = truth.set_index("sequence_id").gene
    a, b = pairs.id_a.map(genes), pairs.id_b.map(genes)
    return pairs.assign(is_paralog=a != b)[a.notna() & b.notna()]


def side_by_side(pairs, species, peers, scratch):
    is_paralog = pairs.is_paralog.to_numpy(bool)
    yield "ours", measure(is_paralog, pairs.p_paralog.to_numpy())
    for name in ("ours", *peers):
        log_odds = load_model(model_without(species, name, scratch)).log_odds(pairs)
        yield name.replace("ours", "ours, pair alone"), measure(is_paralog, probability(log_odds))


def species_held_out(scratch):
    random, frames = np.random.default_rng(7), []
    for known in protein_sets():
        table = known.table.assign(
            sequence=[spoil(whole, random) for whole in known.table.sequence]
        )
        levels = data(f"{known.name}/tpm_geuvadis.tsv.gz")
        isoshift.pairs.classify(
            proteins=write_fasta(table, scratch / "spoilt.faa"),
            expression=levels if levels.exists() else None,
            model=model_without(known.species, "ours", scratch),
            out=scratch / "spoilt",
            workers=1,
        )
        frames.append(called_pairs(scratch / "spoilt", table).assign(species=known.species))
    pairs = pd.concat(frames)
    rows = {
        (species, name): figures
        for species, own in pairs.groupby("species")
        for name, figures in side_by_side(own, species, ["PIC-Me"], scratch)
    }
    yield pd.DataFrame(rows).T
    bins = pd.cut(pairs.p_paralog, [0, 0.05, 0.2, 0.5, 0.8, 0.95, 1], include_lowest=True)
    pairs["weight"] = 1 / pairs.groupby(["species", "is_paralog"]).ss.transform("size")
    weighted = pairs[["p_paralog", "is_paralog"]].mul(pairs.weight, axis=0).groupby(bins).sum()
    yield weighted.div(pairs.weight.groupby(bins).sum(), axis=0).assign(pairs=bins.value_counts())


def write_fasta(table, path):
    records = zip(table.sequence_id, table.sequence, strict=True)
    path.write_bytes(b"".join(b">%s\n%s\n" % (name.encode(), text) for name, text in records))
    return path


def mouse_assembly(scratch):
    contigs = read_table(data("mouse_chr17/rnaspades_assembly.fa.gz"), "transcripts")
    assembly = write_fasta(contigs, scratch / "assembly.fa")
    proteome = data("mouse_chr17/proteins.faa.gz")
    settings = {"transcripts": assembly, "workers": 1}
    isoshift.pairs.label(**settings, reference=proteome, out=scratch / "labelled", damaged_copies=0)
    labels = pd.read_csv(scratch / "labelled/labels.tsv", sep="\t").dropna(subset="gene")
    isoshift.pairs.classify(**settings, out=scratch / "classified")
    pairs = called_pairs(scratch / "classified", labels)
    yield pd.DataFrame(dict(side_by_side(pairs, "mouse", ["PIC-Me", "IsoSVM"], scratch))).T


if __name__ == "__main__":
    scratch = Path(sys.argv[1]).resolve()
    for table in (*species_held_out(scratch), *mouse_assembly(scratch)):
        print(table.round(4).to_string(), end="\n\n")
