"""Many rows take shortcuts that one row does not: sweeps, and groups of parts."""

import numpy as np
import pytest

from orangecontrib.rdt.core.predicting import sweep
from orangecontrib.rdt.estimators import RandomDecisionTreeClassifier, RandomDecisionTreeRegressor
from orangecontrib.rdt.learners import (
    C45Learner,
    CARTLearner,
    RandomC45EnsembleLearner,
    RandomDecisionTreeLearner,
)
from tests.tables import make_table, random_table

LEARNERS = [
    C45Learner(prune=False),
    CARTLearner(),
    CARTLearner(group_values=True),
    RandomC45EnsembleLearner(n_estimators=5, min_samples_split=2, calibrate=False),
    RandomC45EnsembleLearner.published(n_estimators=3),
    RandomDecisionTreeLearner(n_estimators=4, min_samples_split=2, calibrate=False),
]


@pytest.fixture(autouse=True)
def _sweep_single_trees_too(monkeypatch):
    monkeypatch.setattr(sweep, "_MAX_FEATURES", 1000)


def assert_same_row_by_row(train, X):
    for learner in LEARNERS:
        model = learner(train)
        alone = np.vstack([model.predict(row[None]) for row in X[::13]])
        np.testing.assert_array_equal(model.predict(X)[::13], alone)


@pytest.mark.parametrize("seed", range(6))
def test_mixed_tables(seed):
    table = random_table(seed, n_rows=2500)
    X = table.X.copy()
    odd = np.random.default_rng(seed).random(X.shape) < 0.02
    X[odd] = np.resize([-1, 0.5, 60, 99, 1e300, -0.0], odd.sum())
    assert_same_row_by_row(table[:500], X)


@pytest.mark.parametrize(
    "transform",
    [
        lambda x: 1.7e9 + x,
        lambda x: 1 + 1e-13 * x,
        lambda x: 1e-200 * x,
        lambda x: 3e307 * x,
        lambda x: np.sinh(30 * x),
        lambda x: np.where(x > 0, np.round(x, 1), 0),
    ],
    ids=["offset", "nearly equal", "tiny", "huge", "heavy tails", "mostly zero"],
)
def test_numbers_that_keys_cannot_tell_apart(transform):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2200, 3))
    table = make_table(transform(X), X.sum(axis=1) + rng.normal(size=len(X)) > 0)
    assert_same_row_by_row(table[:400], table.X)


def test_codes_past_the_keys():
    rng = np.random.default_rng(0)
    codes = rng.choice([3, 62, 63, 64, 16_383, 16_384, 16_385, 19_999], size=1500)
    table = make_table(codes[:, None], codes % 3, [20_000])
    assert_same_row_by_row(table, table.X)
    assert (CARTLearner()(table)(table) == table.Y).all()


@pytest.mark.parametrize("n_values", [2, 16, 17, 33, 63, 64, 65])
def test_each_value_has_its_bitmap(n_values):
    rng = np.random.default_rng(n_values)
    X = rng.integers(n_values, size=(700, 2)).astype(float)
    y = X.sum(axis=1) % 3
    X[rng.random(X.shape) < 0.05] = np.nan
    assert_same_row_by_row(make_table(X, y, [n_values] * 2), X)


def test_more_parts_than_fit_at_once():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 4))
    table = make_table(X, rng.integers(2, size=len(X)))
    lacking = np.where(rng.random((300, 4)) < np.linspace(0, 1.2, 300)[:, None], np.nan, X[:300])
    assert_same_row_by_row(table, lacking)
    prior = np.bincount(table.Y.astype(int)) / len(table)
    np.testing.assert_allclose(CARTLearner()(table).predict(lacking)[-1], prior)


def test_a_single_class():
    X = np.random.default_rng(0).normal(size=(600, 2))
    trees = RandomDecisionTreeClassifier(3).fit(X, np.zeros(len(X)))
    np.testing.assert_array_equal(trees.predict_proba(X), np.ones((len(X), 1)))


def test_leaves_whose_targets_add_up_to_nothing():
    X = np.repeat(np.arange(4.0), 50)[:, None]
    trees = RandomDecisionTreeRegressor(3).partial_fit(X, np.resize([-1.0, 1.0], len(X)))
    trees.partial_fit(X, np.resize([-3.0, 3.0], len(X)))
    np.testing.assert_array_equal(trees.predict(X), 0)
