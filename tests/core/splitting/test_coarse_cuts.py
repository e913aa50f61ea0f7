"""Large nodes of varied trees try only quantiles, and must lose nothing by it."""

import numpy as np
import pytest

from orangecontrib.rdt.core.encoding.tally import COARSE_BINS
from orangecontrib.rdt.estimators import RandomC45EnsembleClassifier, RandomC45EnsembleRegressor

UNTUNED = {"n_estimators": 5, "min_samples_split": 2, "calibrate": False}


def numbers(n_rows, seed=0):
    """Return a presorted column, a binned one of many values, one of few, and one with gaps."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 4))
    X[:, 1], X[:, 2] = np.round(X[:, 1] * 15), np.round(X[:, 2])
    target = X[:, 0] + X[:, 1] / 15 + X[:, 2] * X[:, 3] + rng.normal(size=n_rows)
    X[rng.random(n_rows) < 0.1 * (seed % 2), 3] = np.nan
    return X, target


@pytest.mark.parametrize("step", [100.5, 3333.5, 6000.5])
def test_the_root_takes_the_nearest_quantile_and_the_standard_tree_does_not(step):
    x = np.random.default_rng(0).permutation(100 * COARSE_BINS)
    # Two rows a leaf keep the threshold from being moved.
    ensemble = RandomC45EnsembleClassifier(2, min_samples_leaf=2, calibrate=False)
    standard, varied = ensemble.fit(x[:, None], x > step).estimators_
    assert standard.tree_.nodes["threshold"][0] == int(step)
    root = varied.tree_.nodes["threshold"][0]
    assert root % 100 == 99.5 and abs(root - step) < 100


def test_a_class_within_one_bin_is_still_cut_out():
    x = np.random.default_rng(0).permutation(50_000)[:, None]
    y = (x[:, 0] >= 20_010) & (x[:, 0] < 20_040)
    for tree in RandomC45EnsembleClassifier(2, min_samples_split=2).fit(x, y).estimators_:
        np.testing.assert_array_equal(tree.predict(x), y)


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_weight_is_still_a_repeated_row(seed):
    X, target = numbers(1200, seed)
    weights = np.random.default_rng(seed).integers(1, 5, len(X))
    rows, y = np.arange(len(X)).repeat(weights), target > 0
    weighted = RandomC45EnsembleClassifier(**UNTUNED).fit(X, y, weights)
    repeated = RandomC45EnsembleClassifier(**UNTUNED).fit(X[rows], y[rows])
    new = numbers(300, 10)[0]
    np.testing.assert_allclose(weighted.predict_proba(new), repeated.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", [RandomC45EnsembleClassifier, RandomC45EnsembleRegressor])
def test_threads_change_nothing(kind, seed):
    X, target = numbers(5000, seed)
    y = target if kind is RandomC45EnsembleRegressor else target > 0
    weights = np.random.default_rng(seed).lognormal(size=len(X))
    one, two = (kind(**UNTUNED, n_jobs=n).fit(X, y, weights).forest_ for n in (1, 2))
    assert all(one.tree(i).has_tests_of(two.tree(i)) for i in range(one.n_trees))
