"""The one descent: where rows end up in a tree.

A row *stops* at a leaf, or at a node whose branch for it no training row took. With a missing
value it goes down every branch, in the shares of the training rows, and so has several stops.
"""

from typing import NamedTuple

import numpy as np

from .dataset import Floats, Ints
from .entries import MAX_VALUES
from .jit import bits_of, count_bits, helper, inlined, unsigned
from .tree import (
    LEAF,
    MASKED_BRANCHES,
    MULTIWAY,
    THRESHOLD,
    Record,
    Records,
    Tree,
    child_on,
    children_of,
    side_of,
)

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
def _step(node: Record, kind: int, value: float) -> tuple[int, int]:
    """Return the child that `value` leads to, and 1; or 0 if the node alone cannot tell.

    This is arithmetic throughout: a jump on the kind of test would often be mispredicted.
    """
    multiway = kind >> 1
    code = value if value > -1.0 else -1.0  # also if missing
    shift = 1 + int(code if code < MASKED_BRANCHES else MASKED_BRANCHES)
    mask = (bits_of(node.threshold) & (2**MASKED_BRANCHES - 1)) << 1
    offset = count_bits(mask & ((multiway << shift) - multiway))
    offset += side_of(kind, node.threshold, value) & ~multiway
    return node.child + offset, (mask >> shift) & multiway | (value == value) & ~multiway


@inlined
def next_node(tree: Tree, kind: int, index: int, value: float) -> int:
    """Return the child that `value` leads to; -1 if it is missing or its branch is empty."""
    if (kind == MULTIWAY) & (value >= MASKED_BRANCHES) & (value < MAX_VALUES):
        first, end = children_of(tree, index)
        return child_on(tree.details, first, end, int(value))
    child, moved = _step(tree.nodes[unsigned(index)], kind, value)
    return child | (moved - 1)


@inlined
def _descend(tree: Tree, tests: Ints | None, X: Floats, at: Ints, moving: Ints) -> None:
    nodes = tree.nodes
    for row in range(len(X)):
        at[row], moving[row] = 0, row
    n_moving = 0 if nodes[0].feature == LEAF else len(X)
    while n_moving:
        for i in range(n_moving):
            row = unsigned(moving[i])
            node = nodes[unsigned(at[row])]
            value = X[row, unsigned(node.feature)]
            if tests is None:
                at[row] = node.child + side_of(THRESHOLD, node.threshold, value)
            else:
                child, moved = _step(node, tests[unsigned(node.feature)], value)
                at[row] += (child - at[row]) * moved
                moving[i] = row + (1 - moved) * BLOCK
        n_kept = 0
        for i in range(n_moving):
            moving[unsigned(n_kept)] = row = moving[i]
            n_kept += (row < BLOCK) & (nodes[unsigned(at[row & (BLOCK - 1)])].feature != LEAF)
        n_moving = n_kept


@helper
def descend_block(tree: Tree, tests: Ints, plain: bool, X: Floats, trail: Trail) -> None:
    """Move each of at most BLOCK rows down as far as is quick; fill `trail.at`."""
    if plain:
        _descend(tree, None, X, trail.at, trail.moving)
    else:
        _descend(tree, tests, X, trail.at, trail.moving)


@inlined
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
        first, end = children_of(tree, stop.node)
        stop.node = first
        for child in range(first + 1, end):
            share = tree.details[child].share
            if fraction >= min_fraction:
                stops[n_listed].node, stops[n_listed].fraction = child, fraction * share
                n_listed += 1
            elif share > tree.details[stop.node].share:
                stop.node = child
        if fraction >= min_fraction:
            stop.fraction *= tree.details[node.child].share
    return n_stops


@helper
def is_plain(tests: Ints, X: Floats) -> bool:
    """Tell whether all features are numeric and no value is missing."""
    n_special = 0
    for feature in range(len(tests)):
        n_special += tests[feature] != THRESHOLD
    for row in range(0 if n_special else len(X)):
        for feature in range(len(tests)):
            n_special += X[row, feature] != X[row, feature]
    return n_special == 0
