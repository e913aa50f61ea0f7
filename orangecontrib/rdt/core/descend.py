"""The one descent: where rows end up in a tree.

A row *stops* at a leaf, or at a node whose branch for it no training row took. With a missing
value it goes down every branch, in the shares of the training rows, and so has several stops.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Floats, Ints
from .entries import MAX_VALUES
from .jit import bits_of, count_bits, helper, inlined, unsigned
from .tree import (
    EQUALS,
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

# A value's *code* is its branch of a multiway test, or one of these.
_COMPARED, _EQUATED, _STUCK = range(MASKED_BRANCHES, MASKED_BRANCHES + 3)
_SIGN = -(2**63)
#: By code, the bits of a node's mask for the earlier branches, and the bit that must be set.
_EARLIER = np.append(2 ** np.arange(MASKED_BRANCHES, dtype=np.int64) - 1, [0, 0, 0])
_NEEDED = np.append(2 ** np.arange(MASKED_BRANCHES, dtype=np.int64), [_SIGN, _SIGN, 0])


class Trail(NamedTuple):
    """Scratch for descents."""

    codes: NDArray[np.uint8]  #: rows x features
    at: Ints  #: the node of each row of a block
    moving: Ints
    stops: Records


def make_trail(n_nodes: int, shape: tuple[int, ...] = (0, 0)) -> Trail:
    """Return scratch for trees of up to `n_nodes` nodes, and blocks of a table of that shape."""
    at, moving = np.empty(BLOCK, np.int32), np.empty(BLOCK, np.int32)
    return Trail(np.empty(shape, np.uint8), at, moving, np.empty(n_nodes, STOP))


@inlined
def _code_of(kind: int, value: float) -> int:
    if kind == MULTIWAY:
        return int(value if 0 <= value < MASKED_BRANCHES else _STUCK)
    return int(_STUCK if value != value else _EQUATED if kind == EQUALS else _COMPARED)


@inlined
def _step(node: Record, value: float, code: int) -> tuple[int, bool]:
    """Return the child that a value leads to, and whether the node alone could tell.

    Both kinds of branch are added, since a jump on the kind would often be mispredicted. A mask
    exceeds every nominal value, so it adds no side.
    """
    mask, kind = bits_of(node.threshold), EQUALS if code == _EQUATED else THRESHOLD
    offset = side_of(kind, node.threshold, value) + count_bits(mask & _EARLIER[code])
    return node.child + offset, (mask | _SIGN) & _NEEDED[code] != 0


@inlined
def next_node(tree: Tree, kind: int, index: int, value: float) -> int:
    """Return the child that `value` leads to; -1 if it is missing or its branch is empty."""
    if (kind == MULTIWAY) & (value >= MASKED_BRANCHES) & (value < MAX_VALUES):
        first, end = children_of(tree, index)
        return child_on(tree.details, first, end, int(value))
    child, moved = _step(tree.nodes[unsigned(index)], value, _code_of(kind, value))
    return child if moved else -1


@inlined
def _descend(nodes: Records, X: Floats, codes: Records | None, at: Ints, moving: Ints) -> None:
    for row in range(len(X)):
        at[row], moving[row] = 0, row
    n_moving = 0 if nodes[0].feature == LEAF else len(X)
    while n_moving:
        n_kept = 0
        for i in range(n_moving):
            row = unsigned(moving[i])
            index, moved = at[row], True
            node = nodes[unsigned(index)]
            value = X[row, unsigned(node.feature)]
            if codes is None:
                index = node.child + side_of(THRESHOLD, node.threshold, value)
            else:
                child, moved = _step(node, value, codes[row, unsigned(node.feature)])
                index += (child - index) & -moved
            at[row], moving[unsigned(n_kept)] = index, row
            n_kept += moved & (nodes[unsigned(index)].feature != LEAF)
        n_moving = n_kept


@helper
def descend_block(tree: Tree, X: Floats, start: int, plain: bool, trail: Trail) -> None:
    """Move each row of the block at `start` down as far as is quick; fill `trail.at`."""
    block, codes = X[start : start + BLOCK], trail.codes[start : start + BLOCK]
    if plain:
        _descend(tree.nodes, block, None, trail.at, trail.moving)
    else:
        _descend(tree.nodes, block, codes, trail.at, trail.moving)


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
def prepare(tests: Ints, X: Floats, trail: Trail) -> bool:
    """Code the values for `descend_block`, unless they are *plain*: numeric and not missing."""
    n_special = 0
    for feature in range(len(tests)):
        n_special += tests[feature] != THRESHOLD
    for row in range(0 if n_special else len(X)):
        for feature in range(len(tests)):
            n_special += X[row, feature] != X[row, feature]
    for row in range(len(X) if n_special else 0):
        for feature in range(len(tests)):
            trail.codes[row, feature] = _code_of(tests[feature], X[row, feature])
    return n_special == 0
