"""Row weights and class weights, which mean the same in every method."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.metrics import recall_score

from orangecontrib.rdt.estimators import (
    C45Classifier,
    CARTClassifier,
    CARTVotingClassifier,
    RandomDecisionTreeClassifier,
)
from tests.estimators.support import (
    CLASSIFIERS,
    REGRESSORS,
    answers,
    each,
    members,
    noisy,
    with_all_features,
)


@each(CLASSIFIERS)
def test_weights_under_one_act_as_shares(estimator):
    X, y = load_wine(return_X_y=True)
    weights = np.random.default_rng(0).lognormal(0, 1.5, len(y))[::2]
    small, whole = (
        clone(estimator).fit(X[::2], y[::2], weights / scale)
        for scale in (weights.max(), weights.mean())
    )
    assert np.mean(small.predict(X) == whole.predict(X)) > 0.97
    assert small.score(X[1::2], y[1::2]) > 0.8


@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize(
    "estimator",
    [CARTClassifier(min_samples_leaf=50), CARTVotingClassifier(n_estimators=6)],
    ids=["tree", "vote"],
)
def test_one_light_row_has_a_small_effect(estimator, missing):
    X, y = noisy(700, missing=missing)
    estimator = with_all_features(estimator, X)
    plain, changed = (
        clone(estimator).fit(X, y, np.append(np.ones(699), last)).forest_.n_nodes
        for last in (1, 0.001)
    )
    assert changed == pytest.approx(plain, rel=0.25)


def test_large_weights_do_not_let_the_vote_divide_rows_for_ever():
    X, y = noisy(500, missing=0.2)
    vote = CARTVotingClassifier(n_estimators=6, min_samples_split=2)
    plain, heavy = (clone(vote).fit(X, y, np.full(500, w)).forest_.n_nodes for w in (1, 1000))
    assert heavy < 4 * plain


@each(CLASSIFIERS + REGRESSORS)
def test_equal_small_weights_change_nothing(estimator):
    X, y = noisy(150, estimator)
    plain, light = (clone(estimator).fit(X, y, np.full(150, w)) for w in (1, 0.125))
    np.testing.assert_allclose(answers(light, X), answers(plain, X))
    np.testing.assert_allclose(light.feature_importances_, plain.feature_importances_)
    assert light.feature_importances_.sum() == pytest.approx(1)


@each(CLASSIFIERS + REGRESSORS)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extreme_weights_give_sound_answers(estimator):
    X, y = noisy(80, estimator, missing=0.1)
    rng = np.random.default_rng(0)
    for low, high in (-300, 100), (-320, -300), (99, 100), (-20, 20):
        found = answers(clone(estimator).fit(X, y, 10 ** rng.uniform(low, high, 80)), X)
        assert np.isfinite(found).all()
        if found.ndim == 2:
            np.testing.assert_allclose(found.sum(axis=1), 1)
            assert found.min() >= 0


@each(CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize("seed", range(2))
def test_weight_2_is_a_repeated_row_in_any_order(estimator, seed):
    X, y = noisy(120, estimator, seed=seed)
    rng, estimator = np.random.default_rng(seed), with_all_features(estimator, X)
    weights = rng.integers(1, 3, len(y))
    rows = rng.permutation(np.repeat(np.arange(len(y)), weights))
    weighted, repeated = clone(estimator).fit(X, y, weights), clone(estimator).fit(X[rows], y[rows])
    new = noisy(100, seed=9)[0]
    np.testing.assert_allclose(answers(weighted, new), answers(repeated, new), atol=1e-9)


def test_random_trees_split_fractions_of_heavy_rows_as_those_of_repeated_ones():
    X, y = noisy(150, missing=0.3)
    trees = RandomDecisionTreeClassifier(40, min_samples_split=2, calibrate=False)
    weighted = clone(trees).fit(X, y, np.full(len(y), 4))
    repeated = clone(trees).fit(X.repeat(4, axis=0), y.repeat(4))
    assert weighted.forest_.n_nodes == pytest.approx(repeated.forest_.n_nodes, rel=0.01)


def rare(n_rows, seed):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_rows) < 0.05).astype(int)
    return rng.normal(size=(n_rows, 3)) + y[:, None] * [1.2, 0.8, 0], y


def with_large_leaves(estimator, **params):
    name = "min_samples_leaf" if "min_samples_leaf" in estimator.get_params() else None
    return clone(estimator).set_params(**{name or "min_samples_split": 40}, **params)


@each(CLASSIFIERS)
def test_class_weights_change_decisions(estimator):
    train, (X, y) = rare(1500, 0), rare(2000, 1)
    plain, balanced = (
        with_large_leaves(estimator, class_weight=weights).fit(*train).predict(X)
        for weights in (None, "balanced")
    )
    assert recall_score(y, balanced) > recall_score(y, plain) + 0.3
    assert recall_score(y, balanced, average="macro") > 0.66


@each(CLASSIFIERS)
def test_class_weights_leave_sizes_and_counts_in_rows(estimator):
    X, y = rare(800, 0)
    fitted = with_large_leaves(estimator, class_weight={1: 200}).fit(X, y)
    for member in members(fitted):
        tree = member.tree_
        counts = tree.statistics(2)
        np.testing.assert_allclose(counts[0], np.bincount(y))
        np.testing.assert_allclose(counts, counts.round(), atol=1e-9)
        limited = ~tree.is_leaf if member.is_random_ else tree.is_leaf
        assert counts.sum(axis=1)[limited].min() >= 40 - 1e-6


@each([C45Classifier(min_samples_leaf=1, mdl_correction=False), CARTClassifier(max_depth=1)])
def test_class_weights_choose_the_test_that_row_weights_would(estimator):
    X, y = rare(400, 0)
    by_class = clone(estimator).set_params(class_weight={1: 8}).fit(X, y).tree_.nodes[0]
    by_row = clone(estimator).fit(X, y, 1 + 7 * y).tree_.nodes[0]
    assert (by_class.feature, by_class.threshold) == (by_row.feature, by_row.threshold)


@each(CLASSIFIERS)
def test_class_weights_go_by_name(estimator):
    X, y = [[0.0]] * 4, ["b", "b", "b", "a"]
    assert clone(estimator).set_params(class_weight={"a": 9}).fit(X, y).predict(X)[0] == "a"
    for wrong in {"c": 2}, {"a": 0}, {"a": -1}, [1, 2]:
        with pytest.raises(ValueError, match="class_weight"):
            clone(estimator).set_params(class_weight=wrong).fit(X, y)
