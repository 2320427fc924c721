"""Variants that tell of a paralog, and those that tell of genotype."""

import numpy as np
import pandas as pd

from isoshift.inputs.sample_sheet import read_sample_sheet
from isoshift.usage.design import make_design
from isoshift.usage.mixtures import mixed_genes
from isoshift.usage.options import DesignOptions
from tests.usage.studies import sheet_of

SHEET, DEPTH, EXPRESSED = sheet_of(4, 4), 500, 400
IN_B = (SHEET["group"] == "b").to_numpy()


def withheld(**kinds):
    """Each kind has a row of true shares for each of its genes. Returns how many of each go."""
    shares = np.random.default_rng(0).binomial(DEPTH, np.vstack(list(kinds.values()))) / DEPTH
    ids = [f"{kind} {number}" for kind, own in kinds.items() for number in range(len(own))]
    rows = pd.MultiIndex.from_product([ids, SHEET["sample"]], names=["gene_id", "sample"])
    measures = rows.to_frame(index=False).assign(
        sign="variants",
        depth=float(DEPTH),
        shift=(shares - shares.mean(axis=1, keepdims=True)).ravel(),
        minor_share=np.minimum(shares, 1 - shares).ravel(),
    )
    measures.attrs["expressed_genes"] = EXPRESSED
    genes = mixed_genes(measures, make_design(read_sample_sheet(SHEET), DesignOptions()))
    return {kind: sum(gene.startswith(kind) for gene in genes) for kind in kinds}


def test_paralogs_go_and_heterozygous_genes_stay():
    found = withheld(
        shifted=np.tile(0.3 + 0.3 * IN_B, (20, 1)),
        exclusive=np.tile(1.0 * IN_B, (10, 1)),
        heterozygous=np.full((150, 8), 0.5),
        outbred=np.random.default_rng(1).binomial(2, 0.4, (200, 8)) / 2,
    )
    assert (found["shifted"], found["exclusive"]) == (20, 10)
    assert found["heterozygous"] <= 1
    assert found["outbred"] <= 20


def test_two_strains_can_be_compared(caplog):
    found = withheld(
        fixed=np.tile(1.0 * IN_B, (300, 1)), shifted=np.tile(0.3 + 0.3 * IN_B, (20, 1))
    )
    assert found == {"fixed": 0, "shifted": 20}
    assert "as strains or species do" in caplog.text
