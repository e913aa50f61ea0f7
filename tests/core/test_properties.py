"""Seeded property tests of the engine. CI also runs these with bounds checking."""

import numpy as np
import pytest
from scipy.stats import entropy

from orangecontrib.rdt.estimators import C45Classifier
from orangecontrib.rdt.learners import (
    C45Learner,
    CARTLearner,
    RandomC45EnsembleLearner,
    RandomDecisionTreeLearner,
)
from tests.core import c45_reference
from tests.tables import class_totals, random_table, routed, satisfies


@pytest.mark.parametrize("seed", range(16))
def test_c45_takes_the_reference_choice(seed):
    table = random_table(seed, n_rows=80, weighted=seed % 3 == 0)
    min_leaf, mdl = 1 + seed % 3, seed % 2 == 0
    model = C45Learner(prune=False, min_samples_leaf=min_leaf, mdl_correction=mdl)(table)
    for node, _, weights in routed(model, table):
        np.testing.assert_allclose(node.value, class_totals(table, weights), atol=1e-9)
        if node.children:
            scored = c45_reference.scores(table, weights, min_leaf, mdl)
            best = c45_reference.best_ratio(table, scored)
            assert scored[node.attr_idx][1] == pytest.approx(best, abs=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_counts_equal_the_rows_routed(seed):
    table = random_table(seed, weighted=seed % 4 == 0)
    ensemble = RandomC45EnsembleLearner(
        n_estimators=4, prune=seed % 2 == 0, vary_trees=False, random_state=seed
    )
    cart = CARTLearner(ccp_alpha=[0.0, 0.01, "cv"][seed % 3], n_folds=3)(table)
    for model in [cart, C45Learner()(table), *ensemble(table).trees]:
        for node, _, weights in routed(model, table):
            np.testing.assert_allclose(node.value, class_totals(table, weights), atol=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_random_trees_count_every_row_once(seed):
    table = random_table(seed, weighted=seed % 4 == 0)
    model = RandomDecisionTreeLearner(n_estimators=3, random_state=seed)(table)
    for tree in model.trees + model.updated(table[:0]).trees:
        waiting = [tree.root]
        assert tree.root.value.sum() == pytest.approx(table.W.sum() or len(table))
        while waiting:
            node = waiting.pop()
            if children := node.children:
                np.testing.assert_allclose(sum(c.value for c in children), node.value, atol=1e-5)
                waiting += children


def _probabilities(node, x):
    if node.children and np.isnan(x[node.attr_idx]):
        return sum(c.value.sum() * _probabilities(c, x) for c in node.children) / node.value.sum()
    for child in node.children:
        if satisfies(child.condition, x[node.attr_idx]):
            return _probabilities(child, x)
    return node.value / node.value.sum()


@pytest.mark.parametrize("seed", range(30))
def test_predictions_mix_the_leaves_reached(seed):
    table = random_table(seed, n_rows=600)
    train, test = table[:300], table[300:]
    for learner in (C45Learner(prune=False), CARTLearner(max_depth=6)):
        model = learner(train)
        expected = [_probabilities(model.root, x) for x in test.X]
        np.testing.assert_allclose(model(test, model.Probs), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_values_outside_the_domain_give_probabilities(seed):
    table = random_table(seed)
    X = np.random.default_rng(seed).choice(
        [-1e300, -1, 0, 0.5, 1, 99, 1e300], (50, table.X.shape[1])
    )
    for learner in (RandomC45EnsembleLearner.published(), RandomDecisionTreeLearner.published()):
        np.testing.assert_allclose(learner(table).predict(X).sum(axis=1), 1)


@pytest.mark.parametrize("seed", range(12))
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
    tree = C45Classifier(prune=False, mdl_correction=False, min_samples_leaf=25)
    assert tree.fit(np.arange(n_rows)[:, None], y, weights).tree_.nodes["threshold"][0] == winner
