"""Each shortcut of a search must give the test that the plain way gives."""

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn import clone

from orangecontrib.rdt.core.encoding import tally
from orangecontrib.rdt.core.splitting import search
from orangecontrib.rdt.estimators import (
    C45Classifier,
    CARTRegressor,
    RandomC45EnsembleClassifier,
    RandomDecisionTreeRegressor,
)
from orangecontrib.rdt.learners import C45Learner, CARTLearner, RandomC45EnsembleLearner
from tests.tables import random_table


@pytest.mark.parametrize("seed", range(6))
def test_skipping_blocks_keeps_the_winner_among_nearly_tied_cuts(seed):
    """On many rows and a weak signal, J48's tolerance makes the winner depend on earlier cuts."""
    rng, n_rows = np.random.default_rng(seed), 20_000
    y = rng.random(n_rows) < 0.5 + 0.02 * (seed % 3) * np.linspace(-1, 1, n_rows)
    weights = rng.integers(1, 3, n_rows) if seed % 2 else np.ones(n_rows)
    left = np.cumsum(np.eye(2)[y.astype(int)] * weights[:, None], axis=0)
    sides = left[:-1], left[-1] - left[:-1]
    after = sum(side.sum(axis=1) * entropy(side, base=2, axis=1) for side in sides) / weights.sum()
    best, winner = 0.0, None
    for cut, gain in enumerate(entropy(left[-1], base=2) - after):
        if gain > best + 1e-6 and min(sides[0][cut].sum(), sides[1][cut].sum()) >= 25:
            best, winner = gain, cut
    tree = C45Classifier(prune=False, mdl_correction=False, min_samples_leaf=25, collapse=False)
    assert tree.fit(np.arange(n_rows)[:, None], y, weights).tree_.nodes["threshold"][0] == winner


@pytest.mark.parametrize("seed", range(6))
def test_short_lists(seed, monkeypatch):
    table = random_table(seed, missing=[0, 0.3][seed % 2], n_rows=300, weighted=seed % 3 == 0)
    ensemble = RandomC45EnsembleLearner(
        n_estimators=3, n_candidates=1 + seed, min_samples_split=2, calibrate=False
    )

    def texts():
        return [str(tree) for tree in (*ensemble(table).trees, CARTLearner()(table))]

    expected = texts()
    for share in 0.0, 0.1, 0.6, 1.0:
        monkeypatch.setattr(search, "_LISTED_SHARE", share)
        assert texts() == expected


@pytest.mark.parametrize("size", [2, 9, "auto"])
def test_targets_summed_at_the_end_equal_those_summed_in_each_node(size):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(300, 2)), rng.integers(5, size=(300, 2))])
    y = np.maximum(0, np.round(X[:, 0] + X[:, 2] % 2))  # many nodes have one target
    trees = RandomDecisionTreeRegressor(6, min_samples_split=size, categorical_features=[2, 3])
    # Any weight but 1 takes the plain way.
    late, plain = (clone(trees).fit(X, y, np.full(300, weight)) for weight in (1, 1 + 1e-13))
    assert late.forest_.n_nodes == plain.forest_.n_nodes
    new = rng.permuted(X, axis=0)
    np.testing.assert_allclose(late.predict(new), plain.predict(new), atol=1e-9)


def test_a_feature_whose_gain_is_too_small_does_not_end_the_draw_of_a_candidate():
    strong, weak, faint, y = np.indices((2, 2, 2, 2)).reshape(4, -1)
    weights = (1 + 3 * (strong == y)) * (1 + (weak == y)) * (1000 + (faint == y))
    ensemble = RandomC45EnsembleClassifier.published(
        n_estimators=400, n_candidates=3, prune=False, categorical_features=[0, 1, 2]
    ).fit(np.column_stack([strong, weak, faint]), y, weights)
    roots = [tree.tree_.nodes["feature"][0] for tree in ensemble.estimators_]
    assert np.bincount(roots) / len(roots) == pytest.approx([0.5, 0.5], abs=0.08)


@pytest.mark.parametrize("seed", range(8))
def test_tallies_give_the_trees_that_counting_each_column_gives(seed, monkeypatch):
    table = random_table(seed, missing=0.1 * (seed % 4 == 3), n_rows=6000)
    if seed % 2:
        with table.unlocked():
            table.set_weights(np.random.default_rng(seed).lognormal(size=len(table)))
    plain = RandomC45EnsembleLearner.published(n_estimators=3)

    def texts():
        return [
            str(tree) for tree in (*plain(table).trees, CARTLearner()(table), C45Learner()(table))
        ]

    expected = texts()
    monkeypatch.setattr(tally, "MIN_TALLIED", len(table) + 1)
    assert texts() == expected


@pytest.mark.parametrize("missing", [0, 0.2])
def test_a_small_node_takes_the_first_of_its_best_features(missing):
    """Its search ends at the first feature that parts the rows as well as any could."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 6)), rng.normal(size=120)
    X[rng.random(120) < missing, 5] = np.nan
    y += 3 * X[:, 0]  # so that the upper tests divide no rows
    tree, n_checked = CARTRegressor().fit(X, y).tree_, 0

    def gain(x, y):
        y = y[np.argsort(x)[: np.sum(x == x)]]
        return max(
            (
                len(y) * y.var() - i * y[:i].var() - (len(y) - i) * y[i:].var()
                for i in range(1, len(y))
            ),
            default=0,
        )

    waiting = [(0, np.arange(len(y)))]
    while waiting:
        index, rows = waiting.pop()
        feature, threshold = tree.nodes[index].feature, tree.nodes[index].threshold
        if not tree.is_leaf[index]:
            gains = np.array([gain(x, y[rows]) for x in X[rows].T])
            assert feature == np.argmax(gains > gains.max() - 1e-9)
            n_checked, x = n_checked + (len(rows) < 8), X[rows, feature]
            if not np.isnan(x).any():
                waiting += zip(
                    tree.children(index), (rows[x <= threshold], rows[x > threshold]), strict=True
                )
    assert n_checked >= 3
