"""How often events get the right kind, bounds and interval in simulated studies.

python benchmarks/events.py WORK_FOLDER [--seed N] [--cube] [--studies small,cohort]

Every event of every called gene counts, so an event in a falsely called gene is a wrong one.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import isoshift
from isoshift.results.tables import read_output
from isoshift_cluster.client import connect
from isoshift_cluster.storage import locate
from isoshift_schemas.event_tables import CATALOGUE, EVENTS
from isoshift_schemas.usage_tables import TRUTH

STUDIES = {
    "small": {"genes": 600, "groups": (4, 4)},
    "medium": {"genes": 600, "groups": (12, 12)},
    "three groups": {"genes": 600, "groups": (8, 8, 8), "stranded": True, "read_length": 100},
    "degraded": {"genes": 600, "groups": (12, 12), "degraded": 1.5},
    "cohort": {"genes": 300, "groups": (80, 20), "depth": 150},
}
BY_JUNCTIONS = ["cassette_exon", "alt_donor", "alt_acceptor", "intron_retention"]
FDR = 0.05


def beside_truth(events, truth):
    events = events.merge(truth, on="gene_id", suffixes=("", "_planted"))
    names = events["event_planted"].fillna("").str.split(",")
    events["right"] = [kind in own for kind, own in zip(events["event"], names, strict=True)]
    same = (events["start"] == events["start_planted"]) & (events["end"] == events["end_planted"])
    events["same_bounds"] = same.fillna(False).astype(bool)
    is_simple = ~events["kind"].isin(["combination", "mutually_exclusive_exons"])
    events["single"] = events["right"] & events["event"].isin(BY_JUNCTIONS) & is_simple
    return events


def with_true_changes(catalogue):
    """`true_change` is set for the planted events, and is zero throughout unchanged genes."""
    first, second = (catalogue["comparison"].str.split(" - ").str[n] for n in (1, 0))
    raised = catalogue["raised_group"].fillna("")
    rise = catalogue["shift"] * ((second == raised).astype(int) - (first == raised).astype(int))
    # The truth does not say which form has the stretch, but the planted one starts as the rarer.
    psi = catalogue.filter(regex="^psi_")
    is_baseline = psi.columns.to_numpy(str) != "psi_" + raised.to_numpy(str)[:, None].astype(object)
    sign = np.where(psi.where(is_baseline).mean(axis=1) < 0.5, 1, -1)
    is_planted = catalogue["single"] & catalogue["same_bounds"]
    change = (sign * rise).where(is_planted).mask(~catalogue["changed"], 0)
    covered = change.between(catalogue["delta_psi_low"], catalogue["delta_psi_high"])
    return catalogue.assign(planted=is_planted, true_change=change, covered=covered)


def score(events, catalogue):
    first = events[~events.duplicated(["study", "gene_id"])]
    planted, called = catalogue[catalogue["planted"]], catalogue[catalogue["q_value"] < FDR]
    return {
        "genes": len(first),
        "events": len(events),
        "in unchanged genes": (~events["changed"]).mean(),
        "right kind": events["right"].mean(),
        "right headline": first["right"][first["changed"]].mean(),
        "exact bounds": first["same_bounds"][first["single"]].mean(),
        "planted": len(planted),
        "covered": planted["covered"].mean(),
        "covered if called": planted["covered"][planted["q_value"] < FDR].mean(),
        "covered if unchanged": catalogue["covered"][~catalogue["changed"]].mean(),
        "false in catalogue": (~called["changed"]).mean(),
        "other in catalogue": (called["changed"] & ~called["right"]).mean(),
    }


def analyse(folder, seed, cube, **study):
    if not (folder / TRUTH.file_name).exists():
        isoshift.simulate(folder, seed=seed, changed=0.3, cube=cube, **study)
    sheet, out = folder / "samples.tsv", folder / "results"
    if cube:
        isoshift.test(folder / "cube.zarr", sheet, out, models="scan")
    else:
        isoshift.run(sheet, folder / "genes.gtf", out, models="scan")
    truth = read_output(TRUTH, locate(folder)).assign(study=folder.name)
    events, catalogue = (
        beside_truth(read_output(table, locate(out)), truth) for table in (EVENTS, CATALOGUE)
    )
    return events, with_true_changes(catalogue)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--cube", action="store_true", help="skip the BAMs, and so the parts")
    parser.add_argument("--studies", default=",".join(STUDIES))
    arguments = parser.parse_args()
    judged = {}
    with connect(None, 1):
        for number, name in enumerate(STUDIES):
            if name in arguments.studies.split(","):
                seed = arguments.seed + number
                folder = arguments.work / f"{name}-{seed}-{'cube' if arguments.cube else 'bam'}"
                judged[name] = analyse(folder, seed, arguments.cube, **STUDIES[name])
    events, catalogue = (
        pd.concat(own, ignore_index=True) for own in zip(*judged.values(), strict=True)
    )
    judged["all"] = events, catalogue
    events.to_csv(arguments.work / "events.tsv", sep="\t", index=False)
    catalogue.to_csv(arguments.work / "catalogue.tsv", sep="\t", index=False)
    scores = pd.DataFrame({name: score(*tables) for name, tables in judged.items()})
    print(scores.to_string(float_format="{:.3f}".format), end="\n\n")
    print(pd.crosstab(events["kind"].fillna("nothing"), events["event"]).to_string())


if __name__ == "__main__":
    main()
