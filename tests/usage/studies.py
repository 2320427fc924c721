"""Count tables from a model that shares no code or formula with the product's simulator."""

import numpy as np
import pandas as pd

import isoshift


def labels_of(exons):
    regions = ["upstream"]
    for number in range(1, exons + 1):
        regions += [f"exon{number}", f"intron{number}"]
    regions[-1] = "downstream"
    return [f"{region}_win{step}" for region in regions for step in (1, 2, 3)]


def sheet_of(*sizes):
    group = np.repeat(list("abcdef"[: len(sizes)]), sizes)
    return pd.DataFrame({"sample": [f"s{i:03d}" for i in range(len(group))], "group": group})


def make_table(
    sheet,
    genes,
    changed=0,
    *,
    seed=0,
    fold=2.0,
    shifted=None,
    expression=1.0,
    degraded=0.0,
    noise=0.15,
    depths=(200, 5000),
):
    """The first `changed` genes have `fold` times as much of exon 2 in the `shifted` samples."""
    random, size = np.random.default_rng(seed), len(sheet)
    last = (sheet["group"] == sheet["group"].max()).to_numpy()
    shifted = last if shifted is None else shifted
    bias, unspliced = random.normal(0, 0.25, (2, size)) + degraded * last
    library = random.lognormal(0, 0.3, size)
    tables = []
    for gene in range(genes):
        labels = np.array(labels_of(random.integers(3, 9)))
        exonic = np.char.startswith(labels, "exon")
        mean = np.where(exonic, 1, 0.06) * random.lognormal(0, 0.5, len(labels))
        mean *= np.exp(random.uniform(*np.log(depths))) / mean.sum()
        slope = np.outer(np.linspace(-0.5, 0.5, len(labels)), bias) * random.uniform(0.5, 1.5)
        mean = mean[:, None] * np.exp(
            slope + np.outer(~exonic, unspliced) * random.uniform(0.5, 1.5)
        )
        mean *= (
            library
            * random.lognormal(0, 0.3, size)
            * np.where(last & (gene % 2 == 0), expression, 1)
        )
        if gene < changed:
            mean[np.ix_(np.char.startswith(labels, "exon2_"), shifted)] *= fold
        shape = np.broadcast_to(1 / np.square(noise), mean.shape)
        counts = random.poisson(mean * random.gamma(shape, 1 / shape))
        names = pd.DataFrame({"gene_id": f"g{gene:04d}", "feature_id": labels})
        tables.append(names.join(pd.DataFrame(counts, columns=sheet["sample"])))
    return pd.concat(tables, ignore_index=True)


def analyse(folder, table, sheet, **options):
    """The gene table, indexed and sorted by gene id."""
    folder.mkdir(exist_ok=True)
    table.to_csv(folder / "counts.tsv", sep="\t", index=False)
    isoshift.import_(folder / "counts.tsv", folder / "cube.zarr")
    genes = isoshift.test(
        folder / "cube.zarr", sheet, folder / "out", **{"models": "scan", **options}
    )
    return genes.set_index("gene_id").sort_index()


def tally(genes, changed):
    """True and false calls."""
    called = (genes["q_value"] < 0.05).to_numpy()
    return int(called[:changed].sum()), int(called[changed:].sum())


def depth_only_genes(real_data, genes, seed):
    """ARMC10's Europeans, split at random, with one half thinned to half the other's depth."""
    folder, random = real_data / "usage/geuvadis_armc10", np.random.default_rng(seed)
    table, sheet = (pd.read_csv(folder / name, sep="\t") for name in ("counts.tsv", "samples.tsv"))
    counts = table[sheet["sample"][sheet["group"] == "EUR"]].to_numpy()
    sheet = sheet_of(187, 186)
    halved = np.where(sheet["group"] == "b", 0.5, 1)
    tables = []
    for gene in range(genes):
        thinned = random.binomial(
            random.permutation(counts, axis=1), halved * (1, 0.2, 0.04)[gene % 3]
        )
        names = table[["feature_id"]].assign(gene_id=f"g{gene:04d}")
        tables.append(names.join(pd.DataFrame(thinned, columns=sheet["sample"])))
    return pd.concat(tables, ignore_index=True), sheet
