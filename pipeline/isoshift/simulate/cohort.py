"""Made-up samples: their groups, covariates and library quality."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from isoshift.simulate.options import SimulationOptions

QUALITY_SPREAD = 0.3
"""Standard deviation of the log of each kind of library artefact."""


@dataclass(frozen=True)
class Cohort:
    sheet: pd.DataFrame
    group: np.ndarray
    library_size: np.ndarray
    decay_a_base: np.ndarray
    """How fast coverage falls away from a transcript's 3' end."""
    log_pre_mrna: np.ndarray
    background: np.ndarray
    spread: np.ndarray
    """Multiplies biological noise."""
    subject: np.ndarray
    covariates: np.ndarray
    """(sample, covariate): what acts on usage beside the group."""

    @property
    def group_names(self) -> list[str]:
        return list(self.sheet["group"].unique())


def make_cohort(options: SimulationOptions, seed: int) -> Cohort:
    random = np.random.default_rng([seed, 2])
    group = np.repeat(np.arange(len(options.groups)), options.groups)
    size = len(group)
    last = group == group.max()
    sheet = pd.DataFrame({"sample": [f"S{number + 1:04d}" for number in range(size)]})
    sheet["group"] = [f"group{number + 1}" for number in group]
    subject = np.arange(size) % options.groups[0] if options.paired else np.arange(size)
    if options.paired:
        sheet["subject"] = [f"P{number + 1:04d}" for number in subject]
    covariates = np.zeros((size, 0))
    if options.covariates:
        rank = np.concatenate([(np.arange(n) + 0.5) / n for n in options.groups])
        batch = rank < np.where(last, 0.7, 0.3)
        age = random.normal(0.6 * last)
        sheet["batch"] = np.where(batch, "b2", "b1")
        sheet["age"] = np.round(50 + 10 * age, 1)
        covariates = np.column_stack([batch - 0.5, (age - age.mean()) / 2])
    decay, pre_mrna, background = QUALITY_SPREAD * random.normal(size=(3, size))
    extra = QUALITY_SPREAD * options.degraded * last
    spread = np.where(last, options.noise_ratio, 1.0)
    spread[random.permutation(size)[: options.outliers]] *= 4
    return Cohort(
        sheet,
        group,
        library_size=random.lognormal(0, 0.35, size),
        decay_a_base=2.5e-4 * np.exp(decay + extra),
        log_pre_mrna=pre_mrna + extra,
        background=np.exp(background),
        spread=spread,
        subject=subject,
        covariates=covariates,
    )
