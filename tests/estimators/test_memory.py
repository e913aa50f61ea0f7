"""What models take, and what working with them takes."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from orangecontrib.rdt.estimators import CARTClassifier, RandomDecisionTreeClassifier, limits
from tests.estimators.support import CLASSIFIERS, each, noisy


def traced(work):
    """Return the bytes that the result of `work` holds, and the most that were held meanwhile."""
    work()  # compiling takes memory too
    tracemalloc.start()
    try:
        _result = work()
        return tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


@each(CLASSIFIERS)
def test_a_node_takes_at_most_24_bytes(estimator):
    X, y = noisy(4000, noise=2)
    full = {"min_samples_split": 2, "calibrate": False, "prune": False, "mdl_correction": False}
    estimator = clone(estimator)
    estimator.set_params(**{name: full[name] for name in full.keys() & estimator.get_params()})
    fitted, fixed = clone(estimator).fit(X, y), 16_000
    n_nodes = sum(len(fitted.forest_.tree(i).nodes) for i in range(fitted.forest_.n_trees))
    assert n_nodes > 300 and fitted.forest_.n_bytes <= 24 * n_nodes
    assert len(pickle.dumps(fitted)) <= 24 * n_nodes + fixed / 4
    assert traced(lambda: clone(estimator).fit(X, y))[0] <= 24 * n_nodes + fixed


def assert_within_24_bytes(fitted, X):
    fitted.predict(np.full_like(X[:1], np.nan))  # this finds the shares that are not kept
    forest = fitted.forest_
    assert forest.n_nodes > 300
    assert sum(array.nbytes for array in forest.as_known) <= 24 * forest.n_nodes
    assert len(pickle.dumps(forest)) <= 24 * forest.n_nodes + 24 * forest.n_trees + 1000


@each(CLASSIFIERS[1:])
@pytest.mark.parametrize("missing", [0, 0.05, 0.4])
def test_shares_fit_in_the_24_bytes(estimator, missing):
    X, y = noisy(2000, missing=missing, noise=1)
    assert_within_24_bytes(clone(estimator).fit(X, y), X)


def test_a_stream_fits_in_the_24_bytes_though_its_leaves_hold_both_classes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(8, size=(6000, 3)).astype(float), rng.integers(2, size=6000)
    trees = RandomDecisionTreeClassifier(4, categorical_features=[0, 1, 2])
    for start in 0, 1:
        trees.partial_fit(X[start::2], y[start::2], classes=[0, 1])
    assert_within_24_bytes(trees, X)


def test_a_sparse_table_is_predicted_in_parts():
    rng, shape = np.random.default_rng(0), (8000, 5000)
    cells = rng.integers(shape[0], size=9000), rng.integers(20, size=9000)
    X = sparse.csr_matrix((rng.random(9000), cells), shape)
    tree = CARTClassifier().fit(X[:200], X[:200, :10].getnnz(axis=1) > 0)
    assert traced(lambda: tree.predict(X))[1] < 8 * shape[0] * shape[1] / 5
    assert (tree.predict(X)[-300:] == tree.predict(X[-300:].toarray())).all()


@pytest.fixture(scope="module")
def many_classes():
    X = np.random.default_rng(0).random((20_000, 2))
    return RandomDecisionTreeClassifier(1).partial_fit(X, np.arange(len(X)) % 1000), X


def test_a_stream_holds_no_table_of_nodes_by_classes(many_classes):
    stream, X = many_classes
    peak = traced(lambda: stream.partial_fit(X[:10], np.arange(10)))[1]
    assert peak < 8 * stream.forest_.n_nodes * 1000 / 5


def test_labels_need_no_table_of_rows_by_classes(many_classes):
    stream, X = many_classes
    assert traced(lambda: stream.predict(X))[1] < 8 * len(X) * 1000 / 4


def test_a_model_that_is_too_large_is_refused_after_its_first_trees(monkeypatch):
    monkeypatch.setattr(limits, "free_memory", lambda: 10**8)
    trees, shares = RandomDecisionTreeClassifier(5000, min_samples_split=2, calibrate=False), []
    data = trees._read_training_data(*noisy(5000, noise=9), None)
    with pytest.raises(limits.TooLargeError, match="A model of 5,000 such trees"):
        trees.fit_dataset(*data, shares.append)
    assert max(shares) < 0.35 and not hasattr(trees, "forest_")
