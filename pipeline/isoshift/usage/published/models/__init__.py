"""The authors' four models. Each is a `Model` in a file of its own, and one line here."""

from isoshift.usage.published.models import boosting, elastic_net, forest, logistic

MODELS = {
    "logistic": logistic.MODEL,
    "elastic-net": elastic_net.MODEL,
    "random-forest": forest.MODEL,
    "xgboost": boosting.MODEL,
}
