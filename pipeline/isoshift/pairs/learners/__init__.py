"""Ways to train. Each `fit` takes Examples and ComputeOptions, and returns a Model."""

from typing import Any


def fit_function(learner: str) -> Any:
    """Each library takes a second to load, so only the one that is asked for does."""
    if learner == "lightgbm":
        from isoshift.pairs.learners.lightgbm import fit
    elif learner == "xgboost":
        from isoshift.pairs.learners.xgboost import fit
    elif learner == "random-forest":
        from isoshift.pairs.learners.forest import fit
    elif learner == "svm":
        from isoshift.pairs.learners.svm import fit
    else:
        from isoshift.pairs.learners.svm import fit_isosvm as fit
    return fit
