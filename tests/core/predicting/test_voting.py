"""From the leaves that a row reaches to its probabilities."""

import numpy as np
import pytest

from orangecontrib.rdt.core.predicting.calibration import recalibrated
from orangecontrib.rdt.learners import (
    C45Learner,
    CARTLearner,
    RandomC45EnsembleLearner,
    RandomDecisionTreeLearner,
)
from tests.tables import random_table, satisfies


def _probabilities(node, x):
    if node.children and np.isnan(x[node.attr_idx]):
        return sum(c.value.sum() * _probabilities(c, x) for c in node.children) / node.value.sum()
    for child in node.children:
        if satisfies(child.condition, x[node.attr_idx]):
            return _probabilities(child, x)
    return node.value / node.value.sum()


@pytest.mark.parametrize("seed", range(10))
def test_predictions_mix_the_leaves_reached(seed):
    table = random_table(seed, n_rows=260)
    train, test = table[:200], table[200:]
    for learner in (C45Learner(prune=False), CARTLearner(max_depth=6, group_values=seed % 2 == 1)):
        model = learner(train)
        expected = [_probabilities(model.root, x) for x in test.X]
        np.testing.assert_allclose(model(test, model.Probs), expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_values_outside_the_domain_give_probabilities(seed):
    table = random_table(seed)
    X = np.random.default_rng(seed).choice(
        [-1e300, -1, 0, 0.5, 1, 99, 1e300], (50, table.X.shape[1])
    )
    for learner in (RandomC45EnsembleLearner.published(), RandomDecisionTreeLearner.published()):
        np.testing.assert_allclose(learner(table).predict(X).sum(axis=1), 1)


@pytest.mark.parametrize("weights", [[], [1.0, 2.0, 0.5]])
def test_recalibration_is_a_weighted_power(weights):
    given = np.array([[0.1, 0.8, 0.1], [0.0, 0.0, 1.0], [0.2, 0.3, 0.5]])
    scores = given**2.6 * (weights or 1)
    found = recalibrated(given, 2.6, np.array(weights))
    np.testing.assert_allclose(found, scores / scores.sum(axis=1, keepdims=True), rtol=1e-14)
