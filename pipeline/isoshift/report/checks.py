"""The report's first screen: what is wrong, what could not be checked, and what is sound."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from isoshift.report.wording import PROPERTIES, listed
from isoshift.results.reading import Results
from isoshift.usage.library_effects import MIN_GENES
from isoshift_schemas.usage_tables import LEARNED_PROPERTIES, MEASURED_PROPERTIES, Status

LEVEL, TOLERATED, FEWEST_SHUFFLED = 0.05, 0.075, 100
"""Chance puts the first share of p-values under `LEVEL`, and the second is still about that."""
FEWEST_TO_SHUFFLE, FEWEST_TO_RECOGNISE = 12, 3
"""Samples: in the study, and in each group."""


@dataclass
class Checks:
    warnings: list[str]
    """The log's, and then those that only the finished tables show."""
    unchecked: list[str] = field(default_factory=list)
    sound: list[str] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if self.warnings:
            return "Read these warnings before you trust the result."
        if self.unchecked:
            return "The checks found nothing wrong, but not all of them could be made."
        return "The checks found nothing wrong."


def run_checks(results: Results, samples: pd.DataFrame, shuffled: pd.DataFrame) -> Checks:
    """`samples` has the columns of both tables of samples, and `shuffled` is nulls.parquet."""
    summary = results.record["summary"]
    # Results of version 0.1 hold only the names of what followed the groups.
    named = [
        f"The groups' libraries differ in {PROPERTIES.get(name, name)}."
        for name in summary["artefacts_tracking_groups"]
    ]
    checks = Checks(list(summary.get("warnings", named)))
    if not summary["statuses"].get(Status.TESTED):
        checks.warnings.append("Without replicates there are effect sizes, but no p-values.")
        checks.unchecked.append("No check of the samples can be made without replicates.")
        return checks
    if alone := [name for name, size in summary["groups"].items() if size == 1]:
        checks.warnings.append(
            f"There is only one sample of {listed(alone)}, so a call may reflect that sample alone."
        )
    _check_flags(checks, summary, samples)
    _check_properties(checks, summary, samples)
    if summary["test"] != "published":  # Its p-values are ranks among the shuffled ones.
        first = shuffled["p_value"][shuffled["model"] == summary["models"][0]]
        _check_shuffled(checks, first.to_numpy(float), len(samples))
    return checks


def own_flags(samples: pd.DataFrame) -> list[str]:
    """Each sample's flags, without those that a property of whole groups gives to every one."""
    flags = samples.reindex(columns=["flags"])["flags"].astype("string").fillna("")
    return ["; ".join(f for f in own.split("; ") if " follows " not in f) for own in flags]


def correction(record: dict[str, Any]) -> str:
    """What was done about changes that most genes share."""
    if record["summary"]["test"] == "published":
        return "left in the calls: the published protocol corrects for nothing"
    if not record["options"]["remove_artefacts"]:
        return "left in the calls, as --no-remove-artefacts asked"
    if record["summary"]["artefacts_removed"]:
        return "learned across genes, and part of the model"
    return "not in the model: too few genes or features to learn them from"


def _check_flags(checks: Checks, summary: dict[str, Any], samples: pd.DataFrame) -> None:
    if "flags" not in samples:
        checks.unchecked.append("Samples: these results are from before isoshift checked them.")
        return
    obstacles = {
        "too few genes are expressed": summary["statuses"][Status.TESTED] < MIN_GENES,
        "the test is not between plain groups": summary["kind"] != "groups",
        f"a group has under {FEWEST_TO_RECOGNISE} samples": min(summary["groups"].values())
        < FEWEST_TO_RECOGNISE,
    }
    obstacle = next((reason for reason, applies in obstacles.items() if applies), None)
    if obstacle:
        checks.unchecked.append(f"Swapped labels could not be looked for, since {obstacle}.")
    if not any(own_flags(samples)):
        alike = "" if obstacle else ", or looks like another group or a lane of another sample"
        checks.sound.append(f"No sample is nearly empty or heavily duplicated{alike}.")


def _check_properties(checks: Checks, summary: dict[str, Any], samples: pd.DataFrame) -> None:
    following = set(summary["artefacts_tracking_groups"])
    known = set(samples.dropna(axis="columns", how="all"))
    term = "the groups" if summary.get("kind", "groups") == "groups" else summary["term"]
    measured = [name for name in MEASURED_PROPERTIES if name in known and "flags" in samples]
    if not measured:
        checks.unchecked.append(
            "Read length and library type are not recorded with these counts. Make sure that "
            f"they do not follow {term}."
        )
    elif following.isdisjoint(measured):
        names = listed([PROPERTIES[name] for name in measured], "or")
        checks.sound.append(f"No difference in {names} was found to follow {term}.")
    shared = [name for name in LEARNED_PROPERTIES if name in known and name != "duplication"]
    if not shared:
        is_few = summary["statuses"][Status.TESTED] < MIN_GENES
        reason = "too few genes are expressed" if is_few else "these counts cannot show them"
        checks.unchecked.append(
            f"Changes that most genes share, such as 3' bias, could not be measured: {reason}."
        )
    elif following.isdisjoint(shared):
        names = listed([PROPERTIES[name] for name in shared], "or")
        checks.sound.append(f"No change that most genes share was found in {names}.")


def _check_shuffled(checks: Checks, p_values: np.ndarray, samples: int) -> None:
    if len(p_values) < FEWEST_SHUFFLED:
        checks.unchecked.append("There are too few p-values under shuffled labels to judge them.")
        return
    share = float((p_values < LEVEL).mean())
    seen = f"With shuffled labels, {share:.1%} of genes have p < {LEVEL}; chance gives {LEVEL:.0%}."
    if share <= TOLERATED + 2 * np.sqrt(LEVEL / len(p_values)):
        checks.sound.append(seen)
    elif samples < FEWEST_TO_SHUFFLE:
        checks.unchecked.append(
            f"{seen} That decides nothing, since with so few samples a shuffle resembles the truth."
        )
    else:
        checks.warnings.append(f"{seen} Look for a batch or relatedness that the design lacks.")
