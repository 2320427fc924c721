"""How often events get the right kind, bounds and interval in simulated studies.

python benchmarks/events.py WORK_FOLDER [--seed N] [--cube] [--studies small,cohort]

Every event of every called gene counts, so an event in a falsely called gene is a wrong one.
"""

import argparse
from pathlib import Path

import pandas as pd

import isoshift
from isoshift.results.tables import read_output
from isoshift_cluster.client import connect
from isoshift_cluster.storage import locate
from isoshift_schemas.event_tables import EVENTS
from isoshift_schemas.usage_tables import TRUTH

STUDIES = {
    "small": {"genes": 600, "groups": (4, 4)},
    "medium": {"genes": 600, "groups": (12, 12)},
    "three groups": {"genes": 600, "groups": (8, 8, 8), "stranded": True, "read_length": 100},
    "degraded": {"genes": 600, "groups": (12, 12), "degraded": 1.5},
    "cohort": {"genes": 300, "groups": (80, 20), "depth": 150},
}
BY_JUNCTIONS = ["cassette_exon", "alt_donor", "alt_acceptor", "intron_retention"]


def judge(events, truth):
    """The events, each beside what was planted in its gene."""
    events = events.merge(truth, on="gene_id", suffixes=("", "_planted"))
    names = events["event_planted"].fillna("").str.split(",")
    events["right"] = [kind in own for kind, own in zip(events["event"], names, strict=True)]
    events["first"] = ~events["gene_id"].duplicated()
    events["same_bounds"] = (events["start"] == events["start_planted"]) & (
        events["end"] == events["end_planted"]
    )
    events["covered"] = events["shift"].between(events["difference_low"], events["difference_high"])
    return events


def score(events):
    single = events[events["right"] & events["first"] & (events["kind"] != "combination")]
    single = single[single["event"].isin(BY_JUNCTIONS) & (single["exact"] == "both")]
    single = single[single["kind"] != "mutually_exclusive_exons"]
    return {
        "genes": events["first"].sum(),
        "false genes": (events["first"] & ~events["changed"]).sum(),
        "events": len(events),
        "right kind": events["right"].mean(),
        "in true genes": events["right"][events["changed"]].mean(),
        "exact bounds": single["same_bounds"].mean(),
        "interval covers": single["covered"].mean(),
    }


def analyse(folder, seed, cube, **study):
    if not (folder / TRUTH.file_name).exists():
        isoshift.simulate(folder, seed=seed, changed=0.3, cube=cube, **study)
    sheet, out = folder / "samples.tsv", folder / "results"
    if cube:
        isoshift.test(folder / "cube.zarr", sheet, out, models="scan")
    else:
        isoshift.run(sheet, folder / "genes.gtf", out, models="scan")
    return judge(read_output(EVENTS, locate(out)), read_output(TRUTH, locate(folder)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--cube", action="store_true", help="skip the BAMs; the counts are equal")
    parser.add_argument("--studies", default=",".join(STUDIES))
    arguments = parser.parse_args()
    judged = {}
    with connect(None, 1):
        for number, name in enumerate(STUDIES):
            if name in arguments.studies.split(","):
                seed = arguments.seed + number
                folder = arguments.work / f"{name}-{seed}-{'cube' if arguments.cube else 'bam'}"
                judged[name] = analyse(folder, seed, arguments.cube, **STUDIES[name])
    judged["all"] = everything = pd.concat(judged.values(), keys=judged, names=["study"])
    everything.to_csv(arguments.work / "judged.tsv", sep="\t")
    scores = pd.DataFrame([score(events) for events in judged.values()], list(judged))
    print(scores.to_string(float_format="{:.3f}".format), end="\n\n")
    print(pd.crosstab(everything["kind"].fillna("nothing"), everything["event"]).to_string())


if __name__ == "__main__":
    main()
