"""The authors' four models. Each is a `Model` in a file of its own, and one line here."""

MODELS = {
    "logistic": "isoshift.usage.published.models.logistic:MODEL",
    "elastic-net": "isoshift.usage.published.models.elastic_net:MODEL",
    "random-forest": "isoshift.usage.published.models.forest:MODEL",
    "xgboost": "isoshift.usage.published.models.boosting:MODEL",
}
