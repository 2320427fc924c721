"""The four models against the libraries that they stand for."""

import numpy as np
import pytest
import xgboost
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from isoshift.usage.published.models import boosting, elastic_net, forest, logistic
from isoshift.usage.published.models.tree_kernels import boost, rank_windows
from isoshift.usage.published.resampling import draw_folds
from isoshift.usage.published.tuning import cross_validate, evaluate, prepare

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")


def made_up(seed=0, samples=260, windows=7):
    random = np.random.default_rng(seed)
    values = random.normal(size=(samples, windows))
    values[:, 2] = values[:, 2].round().clip(0)
    labels = values[:, 1] + values[:, 2] * values[:, 3] + random.normal(size=samples) > 0.6
    return values, labels, random


@pytest.fixture
def fold():
    values, labels, _ = made_up()
    return prepare(values, labels, np.arange(len(labels)) >= 200)[0]


def booster_of(fold, setting, seed=0, margins=None):
    parameters = {name: value for name, value in setting.items() if name != "nrounds"}
    parameters |= {"objective": "binary:logistic", "tree_method": "exact", "base_score": 0.5}
    matrix = xgboost.DMatrix(fold.training, fold.labels, base_margin=margins, nthread=1)
    return xgboost.train(parameters | {"nthread": 1, "seed": seed}, matrix, setting["nrounds"])


@pytest.mark.parametrize("depth", [2, 4, 8])
def test_boosting_gives_xgboosts_margins(fold, depth):
    # From one common margin, many cuts tie, and each program may take another of them.
    random, margins = np.random.default_rng(0), np.zeros((41, len(fold.values)))
    margins[0] = random.normal(size=len(fold.values)).astype(np.float32)
    values, ranked = rank_windows(fold.values, 200)
    gains = boost(values, ranked, fold.labels, depth, 0.1, 7, 1.0, random, margins)
    setting = {"nrounds": 40, "max_depth": depth, "eta": 0.1}
    booster = booster_of(fold, setting, margins=margins[0, :200])
    expected = booster.inplace_predict(fold.values, predict_type="margin", base_margin=margins[0])
    np.testing.assert_allclose(margins[-1, :200], expected[:200], atol=1e-4)
    assert np.median(np.abs(margins[-1, 200:] - expected[200:])) < 1e-4
    total_gains = booster.get_score(importance_type="total_gain")
    assert gains.sum() == pytest.approx(sum(total_gains.values()), rel=1e-4)


def test_fewer_rounds_are_read_off_the_longest_booster(fold):
    short, longer = boosting.grid(7)[0], boosting.grid(7)[0] | {"nrounds": 150}
    alone = boosting.fit(fold, [short], np.random.default_rng(0))[0]
    both = boosting.fit(fold, [longer, short], np.random.default_rng(0))[0]
    assert (both[1] == alone[0]).all() and both[0].std() > alone.std()


def test_boosting_draws_rows_and_windows_as_xgboost_does(fold):
    setting = {"nrounds": 20, "max_depth": 4, "eta": 0.1, "colsample_bytree": 0.4, "subsample": 0.5}
    random, seeds = np.random.default_rng(0), range(60)
    own = np.mean([boosting.fit(fold, [setting], random)[0][0] for _ in seeds], axis=0)
    boosters = [booster_of(fold, setting, seed) for seed in seeds]
    expected = np.mean([b.inplace_predict(fold.values, predict_type="margin") for b in boosters], 0)
    assert np.abs(own - expected).mean() < 0.05 * expected.std() + 0.01


@pytest.mark.parametrize("tries", [2, 7])
@pytest.mark.parametrize(
    ("rule", "peer"), [("gini", RandomForestClassifier), ("extratrees", ExtraTreesClassifier)]
)
def test_forests_vote_as_scikit_learns_do(fold, rule, peer, tries):
    [votes], gains = forest.fit(
        fold, [{"mtry": tries, "splitrule": rule}], np.random.default_rng(0)
    )
    fitted = peer(300, max_features=tries, bootstrap=True, random_state=0)
    expected = fitted.fit(fold.training, fold.labels).predict_proba(fold.values)[:, 1]
    assert np.abs((votes + 1) / 2 - expected).mean() < 0.03
    np.testing.assert_allclose(gains / gains.sum(), fitted.feature_importances_, atol=0.03)


def test_logistic_regression_is_unpenalised_and_survives_an_aliased_window():
    values, labels, _ = made_up()
    expected = LogisticRegression(C=np.inf, tol=1e-10).fit(values, labels).decision_function(values)
    aliased = np.column_stack([values, 1 - values.sum(axis=1)])
    fold, _ = prepare(aliased, labels, np.zeros(len(labels), bool))
    [scores], importance = logistic.fit(fold, [{}], None)
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    assert (importance.argmax(), importance[-1]) == (1, 0)


def test_logistic_regression_separates_fewer_samples_than_windows():
    values, labels, _ = made_up(samples=20, windows=40)
    [scores], importance = logistic.fit(prepare(values, labels, np.zeros(20, bool))[0], [{}], None)
    assert ((scores > 0) == labels).all() and np.isfinite(importance).all()


@pytest.mark.parametrize("alpha", [0, 1])
def test_elastic_net_minimises_glmnets_objective(fold, alpha):
    settings = elastic_net.grid(7)
    index = settings.index({"alpha": alpha, "lambda": elastic_net.LAMBDAS[-2]})
    peer = LogisticRegression(
        C=1 / (200 * elastic_net.LAMBDAS[-2]),
        l1_ratio=alpha,
        solver="saga",
        tol=1e-8,
        max_iter=9999,
    )
    values = fold.values / fold.training.std(axis=0)
    expected = peer.fit(values[:200], fold.labels).decision_function(values)
    np.testing.assert_allclose(elastic_net.fit(fold, settings, None)[0][index], expected, atol=5e-3)


def test_the_grids_are_the_authors():
    assert (len(elastic_net.grid(63)), len(boosting.grid(63))) == (40, 324)
    assert [setting["mtry"] for setting in forest.grid(63)[::2]] == [2, 32, 63]
    assert [setting["mtry"] for setting in forest.grid(800)[::2]][:2] == [2, 40]


def test_cross_validated_auc_is_the_mean_of_the_folds():
    values, labels, random = made_up()
    folds = draw_folds(labels, random)[:10]
    peer = LogisticRegression(C=np.inf, tol=1e-10)
    expected = [
        roc_auc_score(
            labels[held], peer.fit(values[~held], labels[~held]).decision_function(values[held])
        )
        for held in folds
    ]
    [auc] = cross_validate(logistic.MODEL, [{}], values, labels, folds, random)
    assert auc == pytest.approx(np.mean(expected))


def test_held_out_labels_reach_neither_tuning_nor_fit():
    values, labels, random = made_up()
    training = np.arange(len(labels)) < 200
    folds = draw_folds(labels[training], random)[:10]
    first, flipped = (
        evaluate(elastic_net.MODEL, values, own, training, folds, random).measures
        for own in (labels, labels ^ ~training)
    )
    assert first["cv_auc"] == flipped["cv_auc"]
    assert first["accuracy"] == pytest.approx(1 - flipped["accuracy"])
