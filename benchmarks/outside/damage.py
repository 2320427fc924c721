"""Sequence a study of the long genome again, with libraries that differ between the groups.

In `samples_N.tsv` all of group B is damaged. In `leaning_N.tsv` a quarter of A is, and three
quarters of B. The other samples are those of the case `like`, which must be made first.
"""

import argparse
import shutil
from functools import partial
from pathlib import Path

from . import reads
from .calls import sizes_of
from .libraries import CASES, Library
from .programs import for_each
from .study import write_sheet
from .truth import sample_names


def make_bam(study: Path, model: Path, out: Path, case: str, sample: str) -> None:
    library = Library(study, model, out / "scratch", sample)
    library.write(CASES[case](library), out / case / "bam" / f"{sample}.bam")


def make_case(study: Path, model: Path, out: Path, case: str, workers: int) -> None:
    sizes = sizes_of(study)
    samples = sample_names(max(sizes))
    in_b = {sample for sample in samples if sample.startswith("B")}
    every_fourth = {sample for sample in samples if int(sample[1:]) % 4 == 1}
    layouts = {"samples": in_b, "leaning": in_b ^ every_fourth}
    if case == "like":
        layouts = {"samples": set(samples)}
    (out / case / "bam").mkdir(parents=True, exist_ok=True)
    needed = sorted(set().union(*layouts.values()))
    for_each(partial(make_bam, study, model, out, case), needed, workers)
    for name in ("all.gtf", "one.gtf", "truth.tsv", "shares.tsv.gz"):
        shutil.copy(study / name, out / case)
    for layout, damaged in layouts.items():
        bams = {s: out / (case if s in damaged else "like") / "bam" / f"{s}.bam" for s in samples}
        for size in sizes:
            write_sheet(bams, size, out / case / f"{layout}_{size}.tsv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real data")
    parser.add_argument("study", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    out = args.out.resolve()
    (out / "scratch").mkdir(parents=True, exist_ok=True)
    for case in args.cases:
        make_case(args.study.resolve(), reads.real_model(args.data), out, case, args.workers)


if __name__ == "__main__":
    main()
