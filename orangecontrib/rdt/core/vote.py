"""From the members' leaves to class probabilities."""

import numpy as np

from .dataset import Floats, Ints
from .descend import BLOCK, Trail, all_numeric, descend_block, find_stops, make_trail, next_node
from .jit import helper, kernel, unsigned
from .tree import LEAF, MIXED, Forest, Records, Tree, counts_at, tree_at, weigh

#: Probabilities closer than this are tied, and the first class wins.
TIE = 1e-9


def predict(
    forest: Forest, X: Floats, weights: Floats, majority: bool, laplace: bool, out: Floats
) -> None:
    """Write the weighted mean of the trees' probabilities, or of their votes, to `out`."""
    trail = make_trail(int((forest.node_starts[1:] - forest.node_starts[:-1]).max()))
    _predict(forest, X, weights, majority, laplace, trail, np.empty(forest.n_classes), out)


def winners(probabilities: Floats) -> Ints:
    """Return each row's most probable class."""
    near_best = probabilities >= probabilities.max(axis=-1, keepdims=True) - TIE
    return np.asarray(near_best.argmax(axis=-1))


@helper
def _last_counted(tree: Tree, tests: Ints, x: Floats, stop: int) -> int:
    """Return the deepest node above `stop` that holds rows. Only recounted trees need this."""
    index = 0
    while True:
        feature = tree.nodes[index].feature
        child = next_node(tree, tests[feature], index, x[feature])
        if child < 0 or child == stop or tree.details[child].n_counts == 0:
            return index
        index = child


@helper
def _add_stops(
    tree: Tree, tests: Ints, x: Floats, stops: Records, weight: float, laplace: bool, out: Floats
) -> None:
    for s in range(len(stops)):
        index = stops[s].node
        if tree.details[index].n_counts == 0 and index > 0:
            index = _last_counted(tree, tests, x, index)
        counts = counts_at(tree, index)
        smoothed = laplace or len(counts) == 0
        scale = weight * stops[s].fraction / (weigh(counts)[0] + smoothed * len(out))
        for i in range(len(counts)):
            out[counts[i].label] += scale * counts[i].weight
        for label in range(len(out) if smoothed else 0):
            out[label] += scale


@kernel
def _predict(
    forest: Forest,
    X: Floats,
    weights: Floats,
    majority: bool,
    laplace: bool,
    trail: Trail,
    own: Floats,
    out: Floats,
) -> None:
    tests, numeric, total = forest.tests, all_numeric(forest.tests), 0.0
    for row in range(len(out)):
        for label in range(len(own)):
            out[row, label] = 0.0
    for member in range(len(weights)):
        tree, weight = tree_at(forest, member), weights[member]
        total += weight
        for start in range(0, len(X), BLOCK):
            block, sums = X[start : start + BLOCK], out[start : start + BLOCK]
            descend_block(tree, tests, numeric, block, trail)
            for row in range(len(block)):
                node = tree.nodes[unsigned(trail.at[row])]
                if node.feature == LEAF and node.child != MIXED and not laplace:
                    sums[row, unsigned(node.child)] += weight
                    continue
                x = block[row]
                stops = trail.stops[: find_stops(tree, tests, x, trail.at[row], 0.0, trail.stops)]
                if not majority:
                    _add_stops(tree, tests, x, stops, weight, laplace, sums[row])
                    continue
                for label in range(len(own)):
                    own[label] = 0.0
                _add_stops(tree, tests, x, stops, 1.0, laplace, own)
                best = 0
                for label in range(len(own)):
                    best = label if own[label] > own[best] + TIE else best
                sums[row, best] += weight
    for row in range(len(out)):
        for label in range(len(own)):
            out[row, label] = min(1.0, out[row, label] / total)
