"""Run the installed isoshift on studies or damage cases, and print true : false calls at 5% FDR.

BAMs are counted once for the largest sheet of a kind, and the smaller sheets test that cube.
"""

import argparse
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import pandas as pd

from .calls import markdown, sizes_of, true_and_false
from .programs import shell


def score(study: Path, layout: str, annotation: str, args: argparse.Namespace) -> Iterator[dict]:
    name = f"{study.parent.name}/{study.name}"
    cube = None
    for size in sizes_of(study, layout):
        if args.sizes and size not in args.sizes:
            continue
        out = args.out / name / f"{layout}_{size}_{annotation}"
        source = f"test {cube}" if cube else f"run --annotation {study / annotation}.gtf"
        shell(
            f"{args.isoshift} {source} --samples {study}/{layout}_{size}.tsv --out {out}"
            f" --models scan {args.options}"
        )
        cube = cube or out / "cube.zarr"
        run = {"study": name, "layout": layout, "annotation": annotation, "per_group": size}
        yield run | true_and_false(pd.read_csv(out / "genes.tsv", sep="\t"), study)


def damage_summary(scores: pd.DataFrame) -> str:
    """The false share of the damaged cases' calls, and what they keep of `like`'s true calls."""
    is_like = scores.study.str.endswith("/like")
    like = scores[is_like].set_index(["annotation", "per_group"])["true"].rename("like")
    cases = scores[~is_like].join(like, on=like.index.names)
    cases["false_share"] = (cases["false"] / (cases["true"] + cases["false"])).fillna(0)
    cases["kept"] = cases["true"] / cases.like
    lines = [
        "| sheet | mean false | worst false | mean kept | least kept |",
        "| --- | --- | --- | --- | --- |",
    ]
    for key, rows in cases.groupby(["layout", "annotation", "per_group"]):
        figures = [*rows.false_share.agg(["mean", "max"]), *rows.kept.agg(["mean", "min"])]
        lines.append(f"| {', '.join(map(str, key))} | {' | '.join(f'{x:.1%}' for x in figures)} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+", help="folders of studies or cases")
    parser.add_argument("--out", type=Path, required=True, help="a folder for the results")
    parser.add_argument("--isoshift", default="isoshift", help="the command")
    parser.add_argument("--options", default="", help="more options for the command")
    parser.add_argument("--annotations", nargs="+", choices=["all", "one"], default=["all"])
    layouts = ["samples", "leaning"]
    parser.add_argument("--layouts", nargs="+", choices=layouts, default=layouts)
    parser.add_argument("--sizes", type=int, nargs="+", help="samples a group; all by default")
    args = parser.parse_args()
    scores = pd.DataFrame(
        row
        for study, layout, annotation in product(args.studies, args.layouts, args.annotations)
        for row in score(study.resolve(), layout, annotation, args)
    )
    scores.to_csv(args.out / "scores.tsv", sep="\t", index=False)
    print(markdown(scores, ["study"], ["layout", "annotation", "per_group"]))
    if scores.study.str.endswith("/like").any():
        print(f"\n{damage_summary(scores)}")


if __name__ == "__main__":
    main()
