"""The models by name. A classifier is a `Fit` function in a file of its own, and one line here."""

SCAN = "scan"

CLASSIFIERS = {
    "logistic": "isoshift.usage.models.linear:fit_logistic",
    "elastic-net": "isoshift.usage.models.linear:fit_elastic_net",
    "random-forest": "isoshift.usage.models.lightgbm_trees:fit_forest",
    "xgboost": "isoshift.usage.models.xgboost_trees:fit",
    "lightgbm": "isoshift.usage.models.lightgbm_trees:fit_boosted",
}
