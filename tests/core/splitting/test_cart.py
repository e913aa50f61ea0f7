"""CART's tests against trying every one."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import entropy

from orangecontrib.rdt.estimators import CARTClassifier, CARTRegressor

IMPURITIES = {
    "gini": lambda y, w: 1 - ((np.bincount(y, w) / w.sum()) ** 2).sum(),
    "entropy": lambda y, w: entropy(np.bincount(y, w), base=2),
    "squared_error": lambda y, w: np.average((y - np.average(y, weights=w)) ** 2, weights=w),
}
N_NOMINAL = 2  #: the first columns


def rows(seed, criterion, n_classes):
    rng = np.random.default_rng(seed)
    nominal = rng.integers([6, 3], size=(48, N_NOMINAL))
    X = np.hstack([nominal, np.round(rng.normal(size=(48, 2)) * [1, 9])])
    y = (nominal[:, 0] + (X[:, 3] > 4) + (rng.random(48) < 0.2)) % n_classes
    X[6:][rng.random((42, 4)) < [0, 0.25][seed % 2]] = np.nan
    X[:6, :2] = np.arange(6)[:, None] % [6, 3]  # so that each value is its own index
    weights = rng.integers(1, 4, 48) if seed % 3 else np.ones(48)
    return X, y + rng.random(48) if criterion == "squared_error" else y, 1.0 * weights


def left_sides(x, is_nominal, grouped):
    values = np.unique(x[~np.isnan(x)])
    if not is_nominal:
        return [x <= value for value in values[:-1]]
    sizes = range(1, len(values) // 2 + 1) if grouped else [1]
    return [np.isin(x, subset) for size in sizes for subset in combinations(values, size)]


def gain(x, left, y, weights, impurity, min_leaf):
    """Return the fall in impurity among the rows of known value; None if a side is too small."""
    known = weights * ~np.isnan(x)
    sides = known * left, known * ~left
    if min(side.sum() for side in sides) < min_leaf - 1e-6:
        return None
    return known.sum() * impurity(y, known) - sum(s.sum() * impurity(y, s) for s in sides)


def check_every_node(criterion, X, y, all_weights, **params):
    kind, own = CARTClassifier, {"criterion": criterion}
    if criterion == "squared_error":
        kind, own = CARTRegressor, {}
    model = kind(max_depth=4, categorical_features=range(N_NOMINAL), **own, **params)
    tree, waiting = model.fit(X, y, all_weights).tree_, [(0, all_weights, 0)]
    while waiting:
        index, weights, depth = waiting.pop()
        node, scoring = (
            tree.nodes[index],
            (y, weights, IMPURITIES[criterion], model.min_samples_leaf),
        )
        assert node.weight == pytest.approx(weights.sum())
        if depth == model.max_depth or np.ptp(y[weights > 0]) == 0:
            assert tree.is_leaf[index]
            continue
        gains = [
            found
            for feature, x in enumerate(np.where(weights > 0, X.T, np.nan))
            for left in left_sides(x, feature < N_NOMINAL, model.group_values)
            if (found := gain(x, left, *scoring)) is not None
        ]
        assert tree.is_leaf[index] == (not gains)
        if gains:
            x, values = X[:, node.feature], tree.subset(index) or [node.threshold]
            left = np.isin(x, values) if node.feature < N_NOMINAL else x <= node.threshold
            assert gain(x, left, *scoring) == pytest.approx(max(gains), abs=1e-9)
            share = weights[left].sum() / weights[~np.isnan(x)].sum()
            part = np.where(np.isnan(x), share, left)
            for child, own in zip(tree.children(index), (part, 1 - part), strict=True):
                waiting.append((child, weights * own, depth + 1))


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("seed", range(6))
def test_each_test_is_the_best(criterion, seed):
    check_every_node(
        criterion, *rows(seed, criterion, 2 + seed // 2), min_samples_leaf=1 + seed % 4
    )


@pytest.mark.parametrize("criterion", IMPURITIES)
@pytest.mark.parametrize("seed", [0, 2, 4, 1])
def test_grouping_finds_the_best_subset_for_two_classes_or_numbers(criterion, seed):
    check_every_node(criterion, *rows(seed, criterion, 2), group_values=True)


def test_the_largest_weights_give_the_same_root():
    X = np.random.default_rng(0).normal(size=(3000, 3))
    y = X[:, 1] > 0.3
    light, heavy = (CARTClassifier().fit(X, y, np.full(3000, w)).tree_ for w in (1.0, 1e100))
    assert len(heavy.nodes) == 3 and heavy.nodes[0].threshold == light.nodes[0].threshold
