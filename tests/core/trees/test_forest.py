"""Packing loses nothing."""

import pickle

import numpy as np
import pytest

from orangecontrib.rdt.core.dataset import read_only
from orangecontrib.rdt.core.trees import forest as forests
from orangecontrib.rdt.core.trees.forest import join
from orangecontrib.rdt.learners import C45Learner, CARTLearner, RandomDecisionTreeLearner
from tests.tables import random_table


@pytest.mark.parametrize("seed", range(6))
def test_a_tree_is_the_same_however_often_it_is_packed(seed):
    table = random_table(seed, n_rows=80, weighted=seed % 2)
    random = RandomDecisionTreeLearner.published(n_estimators=1, max_depth=None)
    for learner in C45Learner(prune=False), CARTLearner(group_values=True), random:
        fitted = learner(table).estimator
        forest, expected = fitted.forest_, fitted.predict_coded(read_only(table.X))
        first = forest.tree(0)
        for _ in range(3):
            forest = forest.changed(lambda index, tree: tree, keeps_shares=True)
            forest = pickle.loads(pickle.dumps(join([forest, forest]).member(1)))
            assert forest.tree(0).has_tests_of(first)
        fitted.forest_ = forest
        np.testing.assert_allclose(fitted.predict_coded(read_only(table.X)), expected, atol=1e-12)


def test_parts_may_give_up_their_memory_as_they_are_joined(monkeypatch):
    table, learner = random_table(1, n_rows=80, missing=0.1), RandomDecisionTreeLearner.published
    parts = [learner(random_state=seed)(table).estimator.forest_ for seed in range(3)]
    expected = [
        b"".join(a.tobytes() for a in own) for own in zip(*(p.packed for p in parts), strict=True)
    ]
    monkeypatch.setattr(forests, "_MOVED_ITEMS", 7)
    assert [array.tobytes() for array in join(parts, empties=True).packed] == expected
    assert not any(part.n_bytes for part in parts)
