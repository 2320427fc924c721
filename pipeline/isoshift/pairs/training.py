"""`pairs train`: a calibrated model from labelled pairs."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from isoshift.inputs.linkage import components
from isoshift.options import ComputeOptions
from isoshift.pairs.joining.evidence import HOMOLOG_SCORE
from isoshift.pairs.learners import fit_function
from isoshift.pairs.learners.examples import Examples
from isoshift.pairs.model import Model, probability
from isoshift.pairs.options import TrainOptions
from isoshift.results.reading import Results
from isoshift_cluster.ownership import require_replaceable
from isoshift_cluster.storage import Location, Locations, locate, locate_all
from isoshift_schemas.errors import IsoshiftError
from isoshift_schemas.pairs_tables import (
    CODON_FEATURES,
    EXPRESSION_FEATURES,
    FEATURES,
    LABELLED_PAIRS,
    LABELS,
    TRANSCRIPT_FEATURES,
    TWILIGHT_SS,
)

log = logging.getLogger("isoshift")

FEATURE_SETS = {
    "all": tuple(FEATURES),
    "published": ("ss", "iccb", "mmf", "eld"),
    "isosvm": ("ss", "iccb", "mmf"),
}
# Each is hidden from this share of the pairs, so that the model works without it.
OPTIONAL_FEATURES = {(*CODON_FEATURES, *TRANSCRIPT_FEATURES): 0.3, tuple(EXPRESSION_FEATURES): 0.5}
FOLDS = 4
LEAST_PAIRS = 10
MODEL_MARK = rb"(?s)\APK.{28}format_version\.npy"


def train_model(labelled: Locations, out: Location, **given: Any) -> pd.DataFrame:
    training, computing, path = TrainOptions.of(given), ComputeOptions.of(given), locate(out)
    require_replaceable(path, MODEL_MARK, "exists and is no model")
    pairs = read_labelled(labelled)
    model = fit_model(pairs, training, computing)
    model.save(path)
    log.info("Trained on %d pairs; the model is in %s", len(pairs), path.name)
    return pairs.assign(p_paralog=probability(model.log_odds(pairs)))


def read_labelled(labelled: Locations) -> pd.DataFrame:
    """The folders' pairs, with their `folder` and families."""
    frames, listed = [], []
    for path in locate_all(labelled):
        results = Results(path, "pairs label")
        frames.append(results.table(LABELLED_PAIRS).assign(folder=str(path)))
        listed.append(results.table(LABELS)[["gene", "family"]].dropna())
    if not frames:
        raise IsoshiftError("give one or more folders from `pairs label`")
    pairs = pd.concat(frames, ignore_index=True).astype({"is_paralog": bool})
    return with_families(pairs, pd.concat(listed))


def with_families(pairs: pd.DataFrame, listed: pd.DataFrame | None = None) -> pd.DataFrame:
    """Add `family_a` and `family_b`: genes linked by clear homology or by a paralog list."""
    related = pairs[(pairs.ss >= TWILIGHT_SS) & (pairs.local_score >= HOMOLOG_SCORE)]
    links = related[["gene_a", "gene_b"]].set_axis(["gene", "family"], axis=1)
    links = pd.concat([links, listed])
    genes = pd.Index(pd.concat([pairs.gene_a, pairs.gene_b, links.gene, links.family]).unique())
    linked = components(len(genes), genes.get_indexer(links.gene), genes.get_indexer(links.family))
    return pairs.assign(
        family_a=linked[genes.get_indexer(pairs.gene_a)],
        family_b=linked[genes.get_indexer(pairs.gene_b)],
    )


def family_folds(pairs: pd.DataFrame, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Which pairs to train on and to hold out, with no family on both sides.

    Families are dealt out in turn by their number of genes, so that each fold has paralogs.
    """
    count = max(pairs.family_a.max(), pairs.family_b.max()) + 1
    sizes = pairs.groupby("family_a").gene_a.nunique().reindex(range(count), fill_value=0)
    order = np.lexsort([np.random.default_rng(seed).random(count), -sizes])
    fold_of = np.empty(count, int)
    fold_of[order] = np.arange(count) % FOLDS
    a, b = fold_of[pairs.family_a], fold_of[pairs.family_b]
    return [((a != fold) & (b != fold), (a == fold) & (b == fold)) for fold in range(FOLDS)]


def fit_model(pairs: pd.DataFrame, training: TrainOptions, computing: ComputeOptions) -> Model:
    """Fit on all pairs. The calibration comes from a fit that had some families held out."""
    features = features_of(training)
    if features != FEATURE_SETS["all"]:
        # As published. With all features, twilight pairs teach which of them still share a gene.
        pairs = pairs[pairs.ss >= TWILIGHT_SS]
    if not has_both_classes(pairs.is_paralog):
        raise IsoshiftError(
            f"{(~pairs.is_paralog).sum()} isoform and {pairs.is_paralog.sum()} paralog pairs are "
            f"too few to train on; label more sequences, for {LEAST_PAIRS} or more of each"
        )
    random = np.random.default_rng(computing.seed)
    values = pairs[list(features)].astype(np.float32)
    for names, share in OPTIONAL_FEATURES.items():
        values.loc[random.random(len(pairs)) < share, values.columns.intersection(names)] = np.nan
    features = tuple(values.columns[values.notna().any()])
    values = values[list(features)]
    is_paralog, weights = pairs.is_paralog.to_numpy(), _weights(pairs)

    def fit(rows: np.ndarray | slice) -> Model:
        examples = Examples(features, values.to_numpy()[rows], is_paralog[rows], weights[rows])
        return fit_function(training.learner)(examples, computing)

    model = fit(slice(None))
    for kept, held in family_folds(pairs, computing.seed)[::-1]:
        if has_both_classes(is_paralog[kept]) and has_both_classes(is_paralog[held]):
            scores = fit(kept).log_odds(values[held])
            return replace(model, calibration=_calibrate(scores, is_paralog[held], weights[held]))
    log.warning("Too few families to hold any out, so probabilities are not calibrated")
    return model


def features_of(training: TrainOptions) -> tuple[str, ...]:
    return FEATURE_SETS["isosvm" if training.learner == "isosvm" else training.features]


def has_both_classes(is_paralog: np.ndarray | pd.Series) -> bool:
    return min(is_paralog.sum(), (~is_paralog).sum()) >= LEAST_PAIRS


def _weights(pairs: pd.DataFrame) -> np.ndarray:
    """Both classes weigh the same, and a gene's say grows only as the root of its pairs."""
    weights = pairs.groupby(["folder", "gene_a", "is_paralog"]).ss.transform("size") ** -0.5
    weights /= weights.groupby(pairs.is_paralog).transform("sum")
    return (weights / weights.mean()).to_numpy()


def _calibrate(
    scores: np.ndarray, is_paralog: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """Platt's scaling, for even prior odds."""
    from sklearn.linear_model import LogisticRegression

    totals = np.bincount(is_paralog, weights)[is_paralog.astype(int)]
    line = LogisticRegression().fit(scores[:, None], is_paralog, weights / totals * len(scores) / 2)
    return float(line.coef_[0, 0]), float(line.intercept_[0])
