"""Print true : false calls with each part of the model taken out in turn."""

import argparse
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

import isoshift
from isoshift.splicing.entries import Family

from .calls import markdown, true_and_false


def only(*families: int) -> property:
    return property(lambda scan: np.isin(scan.entries["family"], families))


def but_pairs(scan):
    return ~scan.entries["explained"] & (scan.entries["family"] != Family.ISOFORMS)


# What stands in for each part, under its name in `isoshift.usage`.
PARTS = {
    "nothing": {},
    "events and isoform pairs": {
        "model.Scan.takes_part": only(Family.EXONIC, Family.OUTSIDE, Family.JUNCTION)
    },
    "isoform pairs": {"model.Scan.takes_part": property(but_pairs)},
    "measured geometry": {
        "model.Genes.length_factors": property(lambda genes: np.ones_like(genes.counts.reads))
    },
    "learned effects": {"model.learn_effects": lambda *_: None},
    "sensitivities": {"model.sensitivity_variance": lambda *_: 0},
    "variance of misses": {"bias.BiasModel.variance": lambda _, __, scale, ___: 0 * scale},
    "crosstalk": {"model.crosstalk_variance": lambda *_: 0},
    "large misses": {"p_values.LARGE_MISSES": 0},
    "sample factors": {"variance._sample_factors": lambda *arguments: arguments[-1]},
    "moderation": {"variance.VarianceModel.prior_df": lambda _, __, share: 0 * share + 0.01},
    "sandwich": {"estimates.POOLING_DF": 1e6},
    "variance function": {"estimates._VarianceFunction.__call__": lambda _, at: np.ones_like(at)},
    "prior odds": {
        "model.prior_odds": lambda usual, *_: np.ones_like(usual),
        "tables.gene_weights": np.ones_like,
    },
    "learning the odds": {"model.prior_odds": lambda usual, *_: np.exp(usual)},
    "genotype allowance": {"p_values.BY_GENOTYPE": 0},
}


def genes_without(part: str, cube: Path, sheet: Path | pd.DataFrame) -> pd.DataFrame:
    with ExitStack() as stack:
        for name, stand_in in PARTS[part].items():
            stack.enter_context(patch(f"isoshift.usage.{name}", stand_in))
        out = stack.enter_context(tempfile.TemporaryDirectory())
        return isoshift.test(cube, sheet, out, models="scan", workers=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, nargs="+", help="a cube and a study's sheet, in turns")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    args = parser.parse_args()
    scores = pd.DataFrame(
        {"without": part, "run": number, "study": sheet.parent.name}
        | true_and_false(genes_without(part, cube, sheet), sheet.parent)
        for part in args.parts
        for number, (cube, sheet) in enumerate(zip(args.pairs[::2], args.pairs[1::2], strict=True))
    )
    print(markdown(scores, ["without"], ["run", "study"]))


if __name__ == "__main__":
    main()
