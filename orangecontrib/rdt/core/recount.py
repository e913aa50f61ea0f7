"""Passing rows down a tree that already has its tests."""

import numpy as np

from .dataset import Dataset, Floats, Ints, Longs, Progress
from .descend import BLOCK, Trail, descend_block, find_stops, make_trail, prepare
from .jit import kernel
from .tree import LEAF, Tree, children_of, parents_of

#: Fractions are rounded to multiples of 1 / this, whose sums are exact in any order.
_GRAIN = 2.0**26
_ROWS_PER_CALL = 1 << 15


def count_rows(
    tree: Tree, tests: Ints, data: Dataset, min_fraction: float, progress: Progress
) -> Floats:
    """Return the weight of each class of `data` in each node, nodes x classes."""
    weights = np.zeros((len(tree.nodes), data.n_classes))
    trail = make_trail(len(tree.nodes), data.X[:_ROWS_PER_CALL].shape)
    for start in range(0, len(data.y), _ROWS_PER_CALL):
        rows = slice(start, start + _ROWS_PER_CALL)
        X, y = data.X[rows], data.y[rows]
        _count_stops(tree, tests, X, y, data.weights[rows], min_fraction, trail, weights)
        progress(start / len(data.y))
    _sum_upwards(tree, weights)
    return weights


def stops_of_rows(tree: Tree, tests: Ints, X: Floats, min_fraction: float) -> tuple[Longs, Longs]:
    """Return pairs of a row and a node where it, or a fraction of it, stops."""
    trail, pairs = make_trail(len(tree.nodes)), np.empty((2, len(X)), np.int64)
    n_pairs = _list_stops(tree, tests, X, min_fraction, trail, pairs)
    if n_pairs > len(X):
        pairs = np.empty((2, n_pairs), np.int64)
        _list_stops(tree, tests, X, min_fraction, trail, pairs)
    return pairs[0], pairs[1]


def visits_of_row(tree: Tree, tests: Ints, X: Floats, min_fraction: float) -> list[int]:
    """Return the nodes that the single row of `X` passes, parents first."""
    parents, visited = parents_of(tree), set()
    for node in stops_of_rows(tree, tests, X, min_fraction)[1].tolist():
        while node >= 0 and node not in visited:
            visited.add(node)
            node = int(parents[node])
    return sorted(visited)


@kernel
def _count_stops(
    tree: Tree,
    tests: Ints,
    X: Floats,
    y: Ints,
    weights: Floats,
    min_fraction: float,
    trail: Trail,
    out: Floats,
) -> None:
    plain, stops = prepare(tests, X, trail), trail.stops
    for start in range(0, len(X), BLOCK):
        descend_block(tree, tests, X, start, plain, trail)
        for row in range(start, min(start + BLOCK, len(X))):
            index = trail.at[row - start]
            if tree.nodes[index].feature == LEAF:
                out[index, y[row]] += weights[row]
                continue
            for s in range(find_stops(tree, tests, X[row], index, min_fraction, stops)):
                fraction = np.rint(stops[s].fraction * _GRAIN) / _GRAIN
                out[stops[s].node, y[row]] += weights[row] * fraction


@kernel
def _sum_upwards(tree: Tree, weights: Floats) -> None:
    for index in range(len(weights) - 1, -1, -1):
        for child in range(*children_of(tree, index)):
            for label in range(weights.shape[1]):
                weights[index, label] += weights[child, label]


@kernel
def _list_stops(
    tree: Tree, tests: Ints, X: Floats, min_fraction: float, trail: Trail, pairs: Longs
) -> int:
    """Write as many pairs as fit; return how many there are."""
    n_pairs = 0
    for row in range(len(X)):
        for s in range(find_stops(tree, tests, X[row], 0, min_fraction, trail.stops)):
            if n_pairs < pairs.shape[1]:
                pairs[0, n_pairs], pairs[1, n_pairs] = row, trail.stops[s].node
            n_pairs += 1
    return n_pairs
