"""From the members' leaves to class probabilities."""

from typing import NamedTuple

import numpy as np

from .dataset import Floats, Ints, Longs, read_only
from .descend import BLOCK, Trail, descend_block, find_stops, make_trail, next_node, prepare
from .intrinsics import either, prefetch
from .jit import bits_of, helper, inlined, kernel, unsigned
from .tree import LEAF, MIXED, Forest, Records, Tree, counts_at, tree_at, weigh

#: Probabilities closer than this are tied, and the first class wins.
TIE = 1e-9


class Voting(NamedTuple):
    """How trees answer, and how their answers are combined."""

    weights: Floats  #: of the trees
    smoothing: Floats  #: by class, the weight of imagined rows that every leaf gets
    min_fractions: Floats  #: by tree; a smaller fraction of a row follows the heaviest branch
    majority: bool = False

    @classmethod
    def plain(cls, forest: Forest) -> "Voting":
        """Return the mean of the leaves' frequencies."""
        return cls(np.ones(forest.n_trees), np.zeros(forest.n_classes), np.zeros(forest.n_trees))


def predict(forest: Forest, X: Floats, voting: Voting, out: Floats) -> None:
    """Write the weighted mean of the trees' probabilities, or of their votes, to `out`."""
    trail = make_trail(
        int((forest.node_starts[1:] - forest.node_starts[:-1]).max()), X.shape, forest.n_trees
    )
    _predict(forest, X, voting, trail, np.empty(forest.n_classes), out)


def winners(probabilities: Floats) -> Longs:
    """Return the most probable class of each row, or of the only one."""
    found = np.empty(probabilities.shape[:-1], np.int64)
    _find_winners(read_only(probabilities.reshape(-1, probabilities.shape[-1])), found.reshape(-1))
    return found


@inlined
def _winner(shares: Floats, tie: float) -> int:
    highest, best = -np.inf, 0
    for label in range(len(shares)):
        highest = max(highest, shares[label])
    for label in range(len(shares) - 1, -1, -1):
        best = either(shares[label] >= highest - tie, label, best)
    return best


@kernel
def _find_winners(probabilities: Floats, found: Longs) -> None:
    for row in range(len(found)):
        found[row] = _winner(probabilities[row], TIE)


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


@inlined
def _add_counts(tree: Tree, index: int, scale: float, out: Floats) -> None:
    detail = tree.details[unsigned(index)]
    for i in range(detail.n_counts):
        count = tree.counts[unsigned(detail.first_count + i)]
        out[unsigned(count.label)] += scale * count.weight


@inlined
def _add_stops(
    tree: Tree, tests: Ints, x: Floats, stops: Records, weight: float, smoothing: float, out: Floats
) -> None:
    for s in range(len(stops)):
        index = stops[s].node
        if tree.details[unsigned(index)].n_counts == 0 and index > 0:
            index = _last_counted(tree, tests, x, index)
        node = tree.nodes[unsigned(index)]
        total = node.threshold if node.feature == LEAF else weigh(counts_at(tree, index))[0]
        _add_counts(tree, index, weight * stops[s].fraction / (total + smoothing), out)


@inlined
def _add_pure(nodes: Records, trail: Trail, weight: float, smoothing: float, out: Floats) -> int:
    """Add the answers of pure leaves; list the other rows in `trail.waiting`, and count them."""
    n_others = 0
    for row in range(len(out)):
        node = nodes[unsigned(trail.at[row])]
        is_pure = (node.feature == LEAF) & (node.child != MIXED)
        share = node.threshold / (node.threshold + smoothing)
        added = np.int64(either(is_pure, bits_of(weight * share), 0)).view(np.float64)
        out[row, unsigned(either(is_pure, node.child, 0))] += added
        trail.waiting[unsigned(n_others)] = row
        n_others += not is_pure
    return n_others


@kernel
def _predict(
    forest: Forest,
    X: Floats,
    voting: Voting,
    trail: Trail,
    own: Floats,
    out: Floats,
) -> None:
    tests, plain, total = forest.tests, prepare(forest.tests, X, trail), 0.0
    weights, imagined, min_fractions, majority = voting
    smoothing = 0.0
    for label in range(len(own)):
        smoothing += imagined[label]
    for row in range(len(out)):
        for label in range(len(own)):
            out[row, label] = 0.0
    for member in range(len(weights)):
        tree, weight, min_fraction = tree_at(forest, member), weights[member], min_fractions[member]
        total += weight
        for start in range(0, len(X), BLOCK):
            block, sums = X[start : start + BLOCK], out[start : start + BLOCK]
            descend_block(tree, tests, X, start, plain, trail)
            others = _add_pure(tree.nodes, trail, weight, 0.0 if majority else smoothing, sums)
            for i in range(others):
                prefetch(tree.details, trail.at[unsigned(trail.waiting[i])])
            for i in range(others):
                row = unsigned(trail.waiting[i])
                index = unsigned(trail.at[row])
                node = tree.nodes[index]
                if node.feature == LEAF and node.threshold > 0 and not majority:
                    _add_counts(tree, index, weight / (node.threshold + smoothing), sums[row])
                    continue
                x = block[row]
                n_stops = find_stops(tree, tests, x, trail.at[row], min_fraction, trail.stops)
                stops = trail.stops[:n_stops]
                for label in range(len(own) if majority else 0):
                    own[label] = 0.0
                _add_stops(tree, tests, x, stops, weight, smoothing, own if majority else sums[row])
                if majority:
                    sums[row, _winner(own, TIE * weight)] += weight
    for row in range(len(out)):
        # What is left belongs to the imagined rows, or to trees that have seen no rows.
        left = total
        for label in range(len(own)):
            left -= out[row, label]
        left = left if left > TIE * total else 0.0
        for label in range(len(own)):
            share = imagined[label] / smoothing if smoothing else 1 / len(own)
            out[row, label] = min(1.0, (out[row, label] + left * share) / total)
