"""The one descent: where rows end up in a tree.

A row *stops* at a leaf, or at a node whose branch for it no training row took. With a missing
value it goes down every branch, in the shares of the training rows, and so has several stops.
"""

from typing import NamedTuple

import numpy as np

from .dataset import Floats, Ints
from .jit import helper, inlined, unsigned
from .tree import LEAF, THRESHOLD, Records, Tree, branch_of, child_on, count_children

#: Rows descend together in blocks, so that the processor overlaps their waits for memory.
BLOCK = 256

STOP = np.dtype([("node", "i8"), ("fraction", "f8")])


class Trail(NamedTuple):
    """Scratch for descents."""

    at: Ints  #: the node of each row of a block
    moving: Ints
    stops: Records


def make_trail(n_nodes: int) -> Trail:
    """Return scratch for trees of up to `n_nodes` nodes."""
    return Trail(np.empty(BLOCK, np.int32), np.empty(BLOCK, np.int32), np.empty(n_nodes, STOP))


@inlined
def next_node(tree: Tree, kind: int, index: int, value: float) -> int:
    """Return the child that `value` leads to; -1 if it is missing or its branch is empty."""
    node = tree.nodes[unsigned(index)]
    if value != value:
        return -1
    branch = branch_of(kind, node.threshold, value)
    if kind == THRESHOLD:
        return int(node.child + branch)
    return child_on(tree.details, node.child, count_children(kind, node.threshold), branch)


@inlined
def _descend(tree: Tree, tests: Ints | None, X: Floats, at: Ints, moving: Ints) -> None:
    for row in range(len(X)):
        at[row], moving[row] = 0, row
    n_moving = 0 if tree.nodes[0].feature == LEAF else len(X)
    while n_moving:
        n_kept = 0
        for i in range(n_moving):
            row = unsigned(moving[i])
            index = unsigned(at[row])
            feature = unsigned(tree.nodes[index].feature)
            kind = THRESHOLD if tests is None else tests[feature]
            child = next_node(tree, kind, index, X[row, feature])
            if child >= 0:
                at[row], moving[unsigned(n_kept)] = child, row
                n_kept += tree.nodes[unsigned(child)].feature != LEAF
        n_moving = n_kept


@helper
def descend_block(tree: Tree, tests: Ints, numeric: bool, X: Floats, trail: Trail) -> None:
    """Move each of at most BLOCK rows down as far as it goes whole; fill `trail.at`."""
    if numeric:
        _descend(tree, None, X, trail.at, trail.moving)
    else:
        _descend(tree, tests, X, trail.at, trail.moving)


@helper
def find_stops(
    tree: Tree, tests: Ints, x: Floats, start: int, min_fraction: float, stops: Records
) -> int:
    """List the stops of row `x` from node `start` down; return their number.

    A fraction under `min_fraction` follows the heaviest branch, as in training.
    """
    # `stops[:n_stops]` is final; `stops[n_stops:n_listed]` has further to go.
    stops[0].node, stops[0].fraction = start, 1.0
    n_stops, n_listed = 0, 1
    while n_stops < n_listed:
        stop = stops[n_stops]
        node = tree.nodes[stop.node]
        if node.feature == LEAF:
            n_stops += 1
            continue
        kind, value, fraction = tests[node.feature], x[node.feature], stop.fraction
        if value == value:
            child = next_node(tree, kind, stop.node, value)
            stop.node = max(child, stop.node)
            n_stops += child < 0
            continue
        stop.node = node.child
        for child in range(node.child + 1, node.child + count_children(kind, node.threshold)):
            share = tree.details[child].share
            if fraction >= min_fraction:
                stops[n_listed].node, stops[n_listed].fraction = child, fraction * share
                n_listed += 1
            elif share > tree.details[stop.node].share:
                stop.node = child
        if fraction >= min_fraction:
            stop.fraction *= tree.details[node.child].share
    return n_stops


@inlined
def all_numeric(tests: Ints) -> bool:
    n_nominal = 0
    for feature in range(len(tests)):
        n_nominal += tests[feature] != THRESHOLD
    return n_nominal == 0
