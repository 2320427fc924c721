"""The models by name. A classifier is a `Fit` function in a file of its own, and a case here."""

from typing import Any

SCAN = "scan"
CLASSIFIERS = ("logistic", "elastic-net", "random-forest", "xgboost", "lightgbm")


def fit_function(name: str) -> Any:
    """Each library takes a second to load, so only the one that is asked for does."""
    if name == "xgboost":
        from isoshift.usage.classifiers import xgboost_trees

        return xgboost_trees.fit
    if name in ("random-forest", "lightgbm"):
        from isoshift.usage.classifiers import lightgbm_trees

        return lightgbm_trees.fit_boosted if name == "lightgbm" else lightgbm_trees.fit_forest
    from isoshift.usage.classifiers import linear

    return linear.fit_logistic if name == "logistic" else linear.fit_elastic_net
