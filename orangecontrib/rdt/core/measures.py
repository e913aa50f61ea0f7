"""What can be read off a finished tree: its shape, and how much each feature contributes."""

from typing import NamedTuple

import numpy as np

from .dataset import Floats, Ints, Longs
from .jit import helper, kernel
from .tree import LEAF, MIN_MASK, THRESHOLD, Forest, Records, Tree, children_of, counts_at, tree_at


class Shape(NamedTuple):
    """By node. In depth-first order, a node's subtree takes `size` places from `place` on."""

    depth: Longs
    place: Longs
    size: Longs


def shape_of(tree: Tree) -> Shape:
    """Measure each node of a tree."""
    shape = Shape(*np.zeros((3, len(tree.nodes)), np.int64))
    _measure(tree, shape)
    return shape


def count_empty_branches(tree: Tree, tests: Ints, n_values: Ints) -> int:
    """Count the declared nominal values that a test has no child for."""
    features = tree.nodes["feature"]
    multiway = (features != LEAF) & (tests[features] != THRESHOLD)
    multiway &= tree.nodes["threshold"] >= MIN_MASK
    return int(n_values[features[multiway]].sum() - tree.details["n_children"][multiway].sum())


def feature_importances(forest: Forest, weights: Floats, above_chance: bool) -> Floats:
    """Return each feature's share of the decrease in Gini impurity.

    With `above_chance`, a split is credited only with what it gains over splitting the same rows
    at random. Tests chosen blindly need that: they spend as many splits on noise as on signal.
    """
    gains = np.zeros(len(forest.tests))
    _add_gains(forest, weights, above_chance, gains)
    gains = np.maximum(gains, 0.0)
    return gains / gains.sum() if gains.any() else gains


@kernel
def _measure(tree: Tree, shape: Shape) -> None:
    for index in range(len(tree.nodes) - 1, -1, -1):
        shape.size[index] = 1
        for child in range(*children_of(tree, index)):
            shape.size[index] += shape.size[child]
    for index in range(len(tree.nodes)):
        place = shape.place[index] + 1
        for child in range(*children_of(tree, index)):
            shape.depth[child], shape.place[child] = shape.depth[index] + 1, place
            place += shape.size[child]


@helper
def gini(counts: Records) -> tuple[float, float]:
    """Return a node's weight, and that weight times its Gini index."""
    weight = squares = 0.0
    for i in range(len(counts)):
        weight += counts[i].weight
        squares += counts[i].weight ** 2
    return weight, weight - squares / weight if len(counts) > 1 else 0.0


@kernel
def _add_gains(forest: Forest, weights: Floats, above_chance: bool, gains: Floats) -> None:
    for member in range(len(weights)):
        tree = tree_at(forest, member)
        for index in range(len(tree.nodes)):
            node = tree.nodes[index]
            if node.feature == LEAF:
                continue
            weight, impurity = gini(counts_at(tree, index))
            gain, n_children = impurity, tree.details[index].n_children
            for child in range(node.child, node.child + n_children):
                gain -= gini(counts_at(tree, child))[1]
            if above_chance:
                gain -= impurity * (n_children - 1) / max(weight - 1, n_children - 1)
            gains[node.feature] += weights[member] * gain
