"""Studies with a known truth, as isoshift and its peers read them."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from isoshift.cube.store import CubeBlock, write_cube
from isoshift.simulate.counts import as_block, count_study
from isoshift.simulate.options import SimulationOptions
from isoshift.simulate.study import make_study

PEERS = Path(__file__).with_name("peers.R")


@dataclass
class Dataset:
    windows: pd.DataFrame
    block: CubeBlock
    sheet: pd.DataFrame
    truth: pd.DataFrame | None = None

    def write_cube(self, path):
        write_cube(path, self.windows, self.sheet[["sample"]], [self.block], {})

    def write_table(self, path, coordinates=False):
        """The windows that are not masked, and any junctions: all that isoshift tests."""
        names = ["gene_id", "feature_id"] + ["chrom", "start", "end", "strand"] * coordinates
        counts = pd.DataFrame(self.block.counts.T, columns=self.sheet["sample"])
        table = pd.concat([self.windows[names], counts], axis=1)[~self.windows["masked"]]
        if self.block.junctions is not None:
            reads = sparse.csc_array(self.block.junction_counts).T.toarray()
            junctions = pd.DataFrame(reads, columns=self.sheet["sample"])
            junctions["gene_id"] = self.block.junctions["gene_id"]
            table = pd.concat([table, junctions.assign(feature_id="junction")])
        table.to_csv(path, sep="\t", index=False)

    def run_peers(self, folder, *choices):
        """Each peer's p-values: `peer`, `gene_id`, `p_value`."""
        table, sheet, out = (folder / name for name in ("table.tsv", "sheet.tsv", "peers.tsv"))
        if not out.exists():
            self.write_table(table)
            self.sheet.to_csv(sheet, sep="\t", index=False)
            subprocess.run(["Rscript", PEERS, table, sheet, out, *choices], check=True)
            table.unlink()
        return pd.read_csv(out, sep="\t").dropna()


def simulated(seed, junctions=False, **options):
    study = make_study(SimulationOptions(**options), seed)
    block = as_block(count_study(study))
    block = block if junctions else CubeBlock(block.counts)
    return Dataset(study.windows, block, study.cohort.sheet, study.truth)


def real_folder(name):
    return Path(os.environ["ISOSHIFT_TEST_DATA"], "usage", name)


def geuvadis_junctions():
    folder = real_folder("geuvadis_junctions")
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")[["sample", "group"]]
    return _of_features(pd.read_csv(folder / "counts.tsv.gz", sep="\t"), sheet)


def pasilla():
    folder = real_folder("pasilla")
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t")
    columns = [
        pd.read_csv(
            folder / f"{sample}.txt.gz", sep="\t", names=["feature_id", sample], index_col=0
        )
        for sample in sheet["sample"]
    ]
    table = pd.concat(columns, axis=1).reset_index()
    table = table[~table["feature_id"].str.startswith("_")].reset_index(drop=True)
    return _of_features(table.assign(gene_id=table["feature_id"].str.split(":").str[0]), sheet)


def europeans(seed, changed):
    """A random fifth of the Europeans against the rest, with shifts planted by thinning."""
    data, random = geuvadis_junctions(), np.random.default_rng(seed)
    european = (data.sheet["group"] == "EUR").to_numpy()
    counts = data.block.counts[european]
    second = random.permutation(len(counts)) < len(counts) // 5
    sheet = data.sheet[european].assign(group=np.where(second, "b", "a")).reset_index(drop=True)
    rows = data.windows.groupby("gene_id", sort=False).indices
    truth = pd.DataFrame({"gene_id": list(rows), "changed": random.random(len(rows)) < changed})
    for gene_id in truth["gene_id"][truth["changed"]]:
        feature, thinned = random.choice(rows[gene_id]), second == (random.random() < 0.5)
        counts[thinned, feature] = random.binomial(
            counts[thinned, feature], random.uniform(0.6, 0.95)
        )
    return Dataset(data.windows, CubeBlock(counts), sheet, truth)


def _of_features(table, sheet):
    windows = table[["gene_id", "feature_id"]].assign(
        gene_name=table["gene_id"],
        kind="feature",
        chrom="",
        start=0,
        end=0,
        strand=".",
        masked=False,
    )
    return Dataset(windows, CubeBlock(table[sheet["sample"]].to_numpy(np.int32).T), sheet)
