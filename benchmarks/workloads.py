"""Tables to time, and the stopwatch."""

import itertools
import time
from functools import cached_property

import numpy as np
from Orange.base import SklLearner
from Orange.data import ContinuousVariable, Domain, Table
from sklearn.datasets import make_classification, make_friedman1

from .scoring import as_table


def generated(n_rows, n_features=30, seed=0):
    """Return two overlapping classes on continuous features, a third of them informative."""
    X, y = make_classification(
        n_rows, n_features, n_informative=max(3, n_features // 3), n_redundant=0, random_state=seed
    )
    return as_table(X, y)


def friedman(n_rows, n_features=20):
    """Return a numeric target that depends on five of the features."""
    X, y = make_friedman1(n_rows, n_features, noise=1, random_state=0)
    features = [ContinuousVariable(f"x{i}") for i in range(n_features)]
    return Table.from_numpy(Domain(features, ContinuousVariable("y")), X, y)


def best_time(function, seconds=0.5):
    """Return the shortest time of calls made for about `seconds`, and the last result.

    A call of under two seconds is made at least twice, since the first may wait for fresh memory.
    """
    best, end = np.inf, time.perf_counter() + seconds
    for n_calls in itertools.count(1):
        start = time.perf_counter()
        result = function()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > end and (n_calls > 1 or best > 2):
            return best, result
        del result


class Workload:
    """A table to train on, and every tenth row to test on."""

    def __init__(self, table, n_trees=100):
        self.table, self.n_trees = table, n_trees
        self.held_out = np.arange(len(table)) % 10 == 0
        self.train, self.test = table[~self.held_out], table[self.held_out]

    @cached_property
    def X(self):
        """All rows, one-hot encoded and imputed for the peers. They are not charged for this."""
        return np.ascontiguousarray(SklLearner().preprocess(self.table).X, np.float32)

    def accuracy(self, labels):
        return 100 * np.mean(labels == self.test.Y)
