"""Run other methods on studies, and print their true : false calls at 5% FDR.

A method's results are kept in the study's folder `peers`, and are not computed twice.
"""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from . import peer_counts
from .calls import markdown, sizes_of, true_and_false
from .programs import shell


def in_r(
    counts: Callable[[Path, str], pd.DataFrame],
    method: str,
    study: Path,
    annotation: str,
    sheet: Path,
    out: Path,
    filters: str = "strict medium light",
) -> None:
    table = study / "peers" / f"{annotation}.{counts.__name__}.tsv"
    if not table.exists():
        counts(study, annotation).to_csv(table, sep="\t", index=False)
    shell(f"Rscript {Path(__file__).with_suffix('.R')} {method} {table} {sheet} {out} {filters}")


# The slow methods get only one filter. For DRIMSeq, it found most on a development study.
PEERS = {
    "salmon_DRIMSeq": partial(in_r, peer_counts.transcripts, "DRIMSeq", filters="medium"),
    "salmon_DEXSeq": partial(in_r, peer_counts.transcripts, "DEXSeq"),
    "salmon_diffSplice": partial(in_r, peer_counts.scaled_transcripts, "diffSplice"),
    "exons_junctions_diffSplice": partial(in_r, peer_counts.exons_and_junctions, "diffSplice"),
    "exons_DEXSeq": partial(in_r, peer_counts.exons, "DEXSeq", filters="medium"),
}


def score(study: Path, peer: str, annotation: str, size: int) -> list[dict]:
    """True and false calls for each of the peer's settings."""
    out = study / "peers" / f"{peer}.{annotation}.{size}.tsv"
    out.parent.mkdir(exist_ok=True)
    if not out.exists():
        PEERS[peer](study, annotation, study / f"samples_{size}.tsv", out)
    results = pd.read_csv(out, sep="\t")
    run = {"study": str(study), "annotation": annotation, "per_group": size, "peer": peer}
    return [
        run | {"setting": setting} | true_and_false(genes, study)
        for setting, genes in results.groupby("setting")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", type=Path, nargs="+")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--sizes", type=int, nargs="+", help="samples a group; all by default")
    parser.add_argument("--out", type=Path, help="a TSV file for the figures")
    args = parser.parse_args()
    scores = pd.DataFrame(
        row
        for study, peer, annotation in product(args.studies, args.peers, ["all", "one"])
        # With one transcript a gene, salmon has no shares to compare.
        if annotation == "all" or not peer.startswith("salmon")
        for size in args.sizes or sizes_of(study)
        for row in score(study.resolve(), peer, annotation, size)
    )
    if args.out:
        scores.to_csv(args.out, sep="\t", index=False)
    for study, rows in scores.groupby("study"):
        print(f"{study}\n\n{markdown(rows, ['peer', 'setting'], ['annotation', 'per_group'])}\n")


if __name__ == "__main__":
    main()
