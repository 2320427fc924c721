"""Print true : false calls in other designs, on the cube of a study of 15 samples a group.

Each design makes random sheets from the two true groups, so that the changed genes, and no others,
differ in its tested term.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import isoshift

from .calls import markdown, true_and_false

Sheet = tuple[pd.DataFrame, dict[str, str]]


def halves(sheet: pd.DataFrame, rng: np.random.Generator) -> pd.Series:
    return sheet.sample(frac=1, random_state=rng).groupby("group").cumcount() % 2 == 1


def trait(sheet: pd.DataFrame, rng: np.random.Generator) -> Sheet:
    dose = (sheet.group == "B") + rng.normal(0, 0.4, len(sheet))
    return sheet.assign(dose=dose, sex=halves(sheet, rng)), {"design": "~ sex + dose"}


def curve(sheet: pd.DataFrame, rng: np.random.Generator) -> Sheet:
    """Usage changes in the middle of a time course, and changes back."""
    time = np.where(sheet.group == "B", 2, 4 * halves(sheet, rng).sort_index())
    return sheet.assign(time=time + rng.uniform(0, 2, len(sheet))), {"design": "~ bs(time, df=3)"}


def interaction(sheet: pd.DataFrame, rng: np.random.Generator) -> Sheet:
    mutant = halves(sheet, rng).sort_index()
    treated = mutant ^ (sheet.group == "B")
    return sheet.assign(mutant=mutant, treated=treated), {"design": "~ mutant * treated"}


def main_effect_only(sheet: pd.DataFrame, rng: np.random.Generator) -> Sheet:
    """The exception: no gene has this interaction, so every call is false."""
    return sheet.assign(mutant=halves(sheet, rng)), {"design": "~ mutant * group"}


def one_patient(sheet: pd.DataFrame, rng: np.random.Generator) -> Sheet:
    patient = sheet[sheet.group == "B"].sample(1, random_state=rng)
    return pd.concat([sheet[sheet.group == "A"], patient]), {}


DESIGNS: list[Callable[[pd.DataFrame, np.random.Generator], Sheet]] = [
    trait,
    curve,
    interaction,
    main_effect_only,
    one_patient,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("cube", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--sheets", type=int, default=3, help="of each design")
    args = parser.parse_args()
    samples = pd.read_csv(args.study / "samples_15.tsv", sep="\t")[["sample", "group"]]
    scores = []
    for design in DESIGNS:
        for seed in range(args.sheets):
            sheet, options = design(samples, np.random.default_rng(seed))
            out = args.out / f"{design.__name__}_{seed}"
            genes = isoshift.test(args.cube, sheet, out, models="scan", workers=1, **options)
            run = {"design": design.__name__, "sheet": seed}
            scores.append(run | true_and_false(genes, args.study))
    print(markdown(pd.DataFrame(scores), ["design"], ["sheet"]))


if __name__ == "__main__":
    main()
