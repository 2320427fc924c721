"""Calls against the truth."""

from pathlib import Path

import pandas as pd

FDR = 0.05


def sizes_of(study: Path, layout: str = "samples") -> list[int]:
    """The samples a group of a study's sheets, the largest first."""
    sheets = study.glob(f"{layout}_*.tsv")
    return sorted((int(sheet.stem.split("_")[1]) for sheet in sheets), reverse=True)


def true_and_false(genes: pd.DataFrame, study: Path) -> dict[str, int]:
    changed = pd.read_csv(study / "truth.tsv", sep="\t", index_col=0).changed
    called = changed[genes.gene_id[genes.q_value < FDR].unique()]
    return {"true": int(called.sum()), "false": int((~called).sum())}


def markdown(scores: pd.DataFrame, rows: list[str], columns: list[str]) -> str:
    """A table whose cells are true : false calls."""
    cells = scores.assign(calls=scores["true"].astype(str) + " : " + scores["false"].astype(str))
    table = cells.pivot_table("calls", rows, columns, "first", sort=False).sort_index(axis=1)
    headings = [", ".join(map(str, key)) for key in table.columns.to_frame().to_numpy()]
    lines = [[*rows, *headings], ["---"] * (len(rows) + len(headings))]
    lines += table.fillna("").reset_index().astype(str).to_numpy().tolist()
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
