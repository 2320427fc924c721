"""Split real samples at random, so that no gene differs, and count the splits that give a call."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import isoshift
from tests.usage.trimming import half_trimmed

from .ablation import PARTS, genes_without
from .calls import FDR

FIRST_SEED = 1001
"""Development used seeds under 1000."""


def europeans(data: Path, out: Path, size: int, seeds: range) -> Iterator[tuple]:
    study, cube = data / "usage" / "geuvadis_junctions", out / "europeans.zarr"
    if not cube.exists():
        isoshift.import_(study / "counts.tsv.gz", cube)
    samples = pd.read_csv(study / "samples.tsv", sep="\t").query("group == 'EUR'")[["sample"]]
    for seed in seeds:
        chosen = samples.sample(2 * size, random_state=np.random.default_rng([size, seed]))
        yield cube, chosen.assign(group=["a", "b"] * size)


def trimmed(data: Path, out: Path, name: str, length: int, seeds: range) -> Iterator[tuple]:
    study, folder = data / "usage" / name, out / f"{name}_{length}"
    folder.mkdir(exist_ok=True)
    for seed in seeds:
        sheet, cube = half_trimmed(study, folder, length, seed), folder / f"{seed}.zarr"
        isoshift.count(sheet, study / "genes.gtf", cube, workers=1)
        yield cube, sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("out", type=Path)
    parser.add_argument("--splits", type=int, default=50)
    parser.add_argument("--sizes", type=int, nargs="*", default=[3, 5, 10], help="of Europeans")
    parser.add_argument("--lengths", type=int, nargs="*", default=[50, 36], help="of cut reads")
    parser.add_argument("--without", choices=PARTS, default="nothing", help="a part of the model")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    seeds = range(FIRST_SEED, FIRST_SEED + args.splits)
    studies = {
        f"Europeans, {size} a group": europeans(args.data, args.out, size, seeds)
        for size in args.sizes
    } | {
        f"{name}, half cut to {length} bases": trimmed(args.data, args.out, name, length, seeds)
        for name in ("geuvadis_bams", "airway")
        for length in args.lengths
    }
    for name, splits in studies.items():
        calls = [int((genes_without(args.without, *own).q_value < FDR).sum()) for own in splits]
        some = [number for number in calls if number]
        print(f"{name}: {len(some)} of {len(calls)} splits give calls {some}", flush=True)


if __name__ == "__main__":
    main()
