"""What is expressed in each sample, and which genes change."""

import numpy as np
import pandas as pd

MEDIAN_FRAGMENTS = 150
SHORTEST_EXPRESSED = 300  # A library loses small RNAs, though the annotation keeps them.
TYPICAL_FRAGMENT = 190
CHANGED_USAGE = 0.2
CHANGED_EXPRESSION = 0.25
SHIFTS = (0.15, 0.5)
MEDIAN_PRECISION = 100  # Of the Dirichlet: a share of a half has a standard deviation of 0.05.
MEDIAN_EXPRESSION_CV = 0.25


def sample_names(per_group: int) -> list[str]:
    return [f"{group}{number:02}" for group in "AB" for number in range(1, per_group + 1)]


def effective_length(length: pd.Series) -> pd.Series:
    return (length - TYPICAL_FRAGMENT).clip(lower=1)


def group_shares(isoforms: int, shift: float, rng: np.random.Generator) -> np.ndarray:
    """Two rows of molar shares, which differ by `shift` in two isoforms."""
    while True:
        shares = rng.dirichlet(np.full(isoforms, 2 / isoforms))  # One or two isoforms dominate.
        if shares.max() > shift:
            break
    shifted = shares.copy()
    if shift:
        loser = rng.choice(np.flatnonzero(shares > shift))
        shifted[loser] -= shift
        shifted[rng.choice(np.delete(np.arange(isoforms), loser))] += shift
    return rng.permutation([shares, shifted])


def draw(
    transcripts: pd.DataFrame, per_group: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The truth of each gene, and each transcript's shares and molecules in each sample.

    `transcripts` is indexed by id and has `gene_id` and `length`. Molecules are scaled so that,
    times the effective length, they are the expected number of fragments.
    """
    samples = sample_names(per_group)
    in_b = np.repeat([0, 1], per_group)
    depth = 2 ** rng.uniform(-0.5, 0.5, len(samples))
    expressed = transcripts[transcripts.length >= SHORTEST_EXPRESSED]
    genes = transcripts.gene_id.unique()
    isoforms = expressed.groupby("gene_id").size()
    changed = rng.choice(isoforms.index[isoforms > 1], round(CHANGED_USAGE * len(genes)), False)
    truth = pd.DataFrame(
        {"changed": False, "shift": 0.0, "up_in_b": "", "down_in_b": ""}
        | {"expression_change": 1.0, "mean_fragments": 0.0, "isoforms": 0},
        index=pd.Index(genes, name="gene_id"),
    )
    shares = pd.DataFrame(0.0, transcripts.index, ["expected_A", "expected_B", *samples])
    molecules = pd.DataFrame(0.0, transcripts.index, samples)
    for gene, own in expressed.groupby("gene_id"):
        shift = rng.uniform(*SHIFTS) if gene in changed else 0.0
        expected = group_shares(len(own), shift, rng)
        precision = rng.lognormal(np.log(MEDIAN_PRECISION), 0.7)
        drawn = np.array([rng.dirichlet(precision * expected[b] + 1e-9) for b in in_b])
        fold = 1.0
        if rng.random() < CHANGED_EXPRESSION:
            fold = rng.uniform(2, 4) ** rng.choice([-1.0, 1.0])
        variation = rng.lognormal(np.log(MEDIAN_EXPRESSION_CV), 0.4)
        lengths = effective_length(own.length).to_numpy()
        level = rng.lognormal(np.log(MEDIAN_FRAGMENTS), 1) / (expected.mean(0) @ lengths)
        levels = level * depth * fold ** (in_b - 0.5) * rng.lognormal(0, variation, len(samples))
        shares.loc[own.index] = np.vstack([expected, drawn]).T
        molecules.loc[own.index] = drawn.T * levels
        change = expected[1] - expected[0]
        pair = own.index[[change.argmax(), change.argmin()]] if shift else ("", "")
        fragments = (drawn @ lengths * levels).mean()
        truth.loc[gene] = [shift > 0, shift, *pair, fold, fragments, len(own)]
    return truth, transcripts.join(shares), molecules
