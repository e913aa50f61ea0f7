import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_predict

from orangecontrib.rdt.estimators import (
    CARTClassifier,
    CARTVotingClassifier,
    CARTVotingRegressor,
    ReductSelector,
)
from orangecontrib.rdt.estimators.folds import stratified_folds

X, y = load_wine(return_X_y=True)
SUBSETS = [[0], [1], [6]]


def alone(subset, **params):
    return CARTClassifier(**params).fit(X[::2, subset], y[::2]).predict_proba(X[:, subset])


@pytest.mark.parametrize(
    "params", [{"min_samples_leaf": 5}, {"min_samples_leaf": 1, "ccp_alpha": "cv"}]
)
def test_probabilities_are_the_mean_of_the_trees_on_each_subset(params):
    vote = CARTVotingClassifier(SUBSETS, min_samples_split=2, calibrate=False, **params).fit(
        X[::2], y[::2]
    )
    expected = np.mean([alone(subset, **params) for subset in SUBSETS], axis=0)
    assert vote.predict_proba(X) == pytest.approx(expected)


def test_the_published_vote_weighs_by_cross_validated_accuracy():
    vote = CARTVotingClassifier.published(subsets=SUBSETS).fit(X[::2], y[::2])
    folds = PredefinedSplit(stratified_folds(y[::2], 10, 0))
    weights = [
        np.mean(cross_val_predict(CARTClassifier(), X[::2, subset], y[::2], cv=folds) == y[::2])
        for subset in SUBSETS
    ]
    assert vote.tree_weights_ == pytest.approx(weights)
    votes = [np.eye(3)[alone(subset).argmax(axis=1)] for subset in SUBSETS]
    assert vote.predict_proba(X) == pytest.approx(np.average(votes, axis=0, weights=weights))


@pytest.mark.parametrize(("copies", "power"), [(1, 1), (12, 2)])
def test_inverse_error_weights_fall_with_errors_and_leaves(copies, power):
    rows, labels = np.tile(X, (copies, 1)), np.tile(y, copies)
    vote = CARTVotingClassifier(SUBSETS, weighting="inverse_error", calibrate=False).fit(
        rows, labels
    )
    costs = np.array(
        [(t.predict(rows) != labels).sum() + t.get_n_leaves() for t in vote.estimators_]
    )
    assert vote.tree_weights_ == pytest.approx((costs.min() / costs) ** power)


def test_inverse_error_weights_for_numbers():
    vote = CARTVotingRegressor(SUBSETS, weighting="inverse_error", min_samples_split=20).fit(X, y)
    trees = vote.estimators_
    costs = np.array([((t.predict(X) - y) ** 2).sum() + t.get_n_leaves() * y.var() for t in trees])
    assert vote.tree_weights_ == pytest.approx(costs.min() / costs)


@pytest.mark.parametrize(("name", "count"), [("sqrt", 3), ("auto", 4)])
def test_features_tried_for_numbers(name, count):
    named, counted = (CARTVotingRegressor(max_features=k, n_estimators=4) for k in (name, count))
    np.testing.assert_array_equal(
        named.fit(X, y).predict(X + 0.1), counted.fit(X, y).predict(X + 0.1)
    )


def test_members_break_ties_differently():
    twins = np.column_stack([X[:, 6], X[:, 6], np.zeros((len(X), 20))])
    vote = CARTVotingClassifier([[0, 1, other] for other in range(2, 22)]).fit(twins, y)
    assert {tree.tree_.nodes["feature"][0] for tree in vote.estimators_} == {0, 1}


def test_a_repeated_subset_votes_once():
    vote = CARTVotingClassifier([[0, 1], [1, 0], [6], [0, 1, 1]]).fit(X, y)
    assert (vote.subsets_, vote.n_subsets_found_, len(vote.estimators_)) == ([(0, 1), (6,)], 4, 2)
    assert vote.describe_member(0) == "x0, x1"


@pytest.mark.parametrize("make", [CARTVotingClassifier, CARTVotingClassifier.published])
@pytest.mark.parametrize(
    ("rows", "labels", "expected"),
    [
        ([[1.0]], [0], [1]),
        ([[1.0], [2.0]], [0, 0], [1]),
        ([[1.0, np.nan], [1.0, np.nan]], [0, 1], [0.5, 0.5]),
        ([[1.0], [2.0]], [0, 1], [1, 0]),
    ],
)
def test_tiny_tables(make, rows, labels, expected):
    vote = make(voting="probability", min_samples_leaf=1).fit(rows, labels)
    assert vote.predict_proba(rows)[0] == pytest.approx(expected)


def test_the_search_can_be_tuned():
    grid = GridSearchCV(
        CARTVotingClassifier(ReductSelector(3), extra_features=False),
        {"subsets__radius": [0, 0.2]},
        cv=2,
    )
    assert grid.fit(X, y).best_estimator_.subsets.radius in (0, 0.2)
    assert len(set(grid.cv_results_["mean_test_score"])) == 2


@pytest.mark.parametrize("subsets", [[], [[]], [0, 1], ["x0"], "x0", 3, [[99]], [["height"]]])
def test_invalid_subsets_are_refused(subsets):
    with pytest.raises(ValueError, match="subsets"):
        CARTVotingClassifier(subsets).fit(X, y)


def test_a_selector_brings_its_nominal_columns_and_its_reducts():
    X = np.arange(60.0)[:, None] % [5, 7]
    y = X[:, 0] % 2
    selector = ReductSelector.published(categorical_features=[0])
    assert "x0 = " in str(CARTVotingClassifier(selector).fit(X, y).estimators_[0])
    vote = clone(CARTVotingClassifier(selector.fit(X, y).reducts_)).fit(X, y)
    assert set(map(frozenset, vote.subsets_)) == {frozenset(r.features) for r in selector.reducts_}


def test_on_a_wide_table_some_trees_get_only_relevant_extra_features():
    rows = np.random.default_rng(0).normal(size=(200, 300))
    vote = CARTVotingClassifier(n_estimators=20).fit(rows, rows[:, 0] + rows[:, 1] > 0)
    assert vote.n_extra_features_[::5].max() < 30 < np.median(vote.n_extra_features_)
