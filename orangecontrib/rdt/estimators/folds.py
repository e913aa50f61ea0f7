"""Folds within the training rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.dataset import Dataset, Floats, Ints
from .checks import draw_seeds

#: Copies never differ in their target. If this share of the repeated rows do, repeats are natural.
_CONFLICT_SHARE = 0.05


def stratified_folds(y: Ints, n_folds: int, random_state: Any) -> Ints:
    """Return each row's fold. Unlike scikit-learn's splitter, this takes classes of any size."""
    shuffled = np.random.default_rng(draw_seeds(random_state, 1)).permutation(len(y))
    folds = np.empty(len(y), np.int32)
    folds[shuffled[np.argsort(y[shuffled], kind="stable")]] = np.arange(len(y)) % n_folds
    return folds


class ContentFolds:
    """Stratified folds that depend on what the rows hold, and not on their order.

    Copies of a row stay in one fold, as a weighted row does, so none is predicted from itself. But
    equal rows with different targets are a table of frequencies: those are spread over the folds.
    So are all the rows of a table where that is common, or that holds most combinations of its
    nominal values, since new rows will repeat them.
    """

    def __init__(self, data: Dataset, seed: int) -> None:
        bits = data.X.view(np.uint64)
        factors = np.random.default_rng(seed).integers(2**63, size=bits.shape[1], dtype=np.uint64)
        keys = np.einsum("rf,f", bits ^ (bits >> np.uint64(32)), 2 * factors + 1)
        targets = data.targets if len(data.targets) else data.y
        order = np.lexsort((keys, targets))
        self._data, keys, targets = data.take(order), keys[order], targets[order]
        is_first = np.append(True, (keys[1:] != keys[:-1]) | (targets[1:] != targets[:-1]))
        self._groups = is_first.cumsum() - 1
        self.n_distinct = int(self._groups[-1]) + 1
        _, which, n_targets = np.unique(keys[is_first], return_inverse=True, return_counts=True)
        n_repeated = np.count_nonzero(np.bincount(which[self._groups], self._data.weights) > 1.5)
        is_frequent = np.count_nonzero(n_targets > 1) > _CONFLICT_SHARE * n_repeated
        self._is_spread = (n_targets[which] > 1)[self._groups] | (
            is_frequent or _is_exhaustive(data, len(n_targets))
        )
        before = self._data.weights.cumsum() - self._data.weights
        self._starts = before - before[is_first][self._groups]

    def split(self, n_folds: int) -> Iterator[tuple[Dataset, Dataset]]:
        """Yield the training and the held-out rows of each fold that has both."""
        y, weights = self._data.y, self._data.weights
        for fold in range(n_folds):
            # A group's units of weight go to the folds round-robin.
            start = self._starts + (self._groups - fold) % n_folds
            spread = _units_up_to(start + weights, n_folds) - _units_up_to(start, n_folds)
            held = np.where(self._is_spread, spread, weights * (self._groups % n_folds == fold))
            # No size of node helps with a class that the training rows lack.
            is_trained = np.bincount(y, weights - held > 1e-9 * weights)[y] > 0
            parts = [(part > 1e-9 * weights, part) for part in (weights - held, held * is_trained)]
            if all(rows.any() for rows, _ in parts):
                train, test = (self._data._replace(weights=part).take(rows) for rows, part in parts)
                yield train, test


def _is_exhaustive(data: Dataset, n_distinct: int) -> bool:
    if not data.n_values.all():
        return False
    n_combinations = 1
    for column in data.X.T:
        n_combinations *= len(np.unique(column))
        if n_combinations > 2 * n_distinct:
            return False
    return True


def _units_up_to(end: Floats, n_folds: int) -> Floats:
    return np.asarray(end // n_folds + np.minimum(end % n_folds, 1))
