"""The one descent: where rows end up in a tree.

A row *stops* at a leaf, or at a node whose branch for it no training row took. With a missing
value it goes down every branch, in the shares of the training rows, and so has several stops.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Floats, Ints
from .entries import MAX_VALUES
from .intrinsics import aligned, count_bits, either, prefetch
from .jit import bits_of, helper, inlined, unsigned
from .sweep import MAX_WAITING, Singles, padded, sweep, transpose
from .tree import (
    LEAF,
    MASKED_BRANCHES,
    MIN_MASK,
    THRESHOLD,
    Record,
    Records,
    Tree,
    child_on,
    children_of,
    side_of,
)

#: So many rows go down a tree before the next ones do.
BLOCK = 1024
#: Rows step in turns, so that the processor overlaps their waits for memory.
_LANES = 64
_STEPS_A_ROUND = 2  #: after which the rows that have stopped give up their lanes
#: Sweeps repay turning the table from so many rows on, and up to so many features a tree.
_MIN_SWEPT_ROWS, _MAX_SWEPT_FEATURES = 16, 8

STOP = np.dtype([("node", "i8"), ("fraction", "f8")])
#: A row on its way: where its cells start, its node, and its node before the last step.
LANE = np.dtype([("row", "u4"), ("cell", "u4"), ("node", "u4"), ("before", "u4")])
_NOWHERE = 2**31

# A value's *code* is its branch of a multiway test, or one of these.
# No mask has these bits: they are zeros of its exponent, and its sign.
_LATE_BRANCH, _COMPARED, _STUCK = 54, 55, 63
_MIN_MASK_BITS = int(np.float64(MIN_MASK).view(np.int64))


class Trail(NamedTuple):
    """Scratch for descents."""

    codes: NDArray[np.uint8]  #: rows x features
    columns: Singles  #: blocks x features x rows; with no blocks, nothing is swept
    at: Ints  #: the node of each row of a block
    waiting: Ints
    lanes: Records
    stops: Records


def make_trail(n_nodes: int, shape: tuple[int, ...] = (0, 0), n_trees: int = 1) -> Trail:
    """Return scratch for taking a table of that shape down trees of up to `n_nodes` nodes."""
    n_rows, n_features = shape
    if n_rows >= _MIN_SWEPT_ROWS and n_features <= _MAX_SWEPT_FEATURES * n_trees:
        width = min(BLOCK, padded(n_rows))
        columns = aligned((-(-n_rows // BLOCK), n_features, width), np.float32)
        at = aligned((BLOCK,), np.int32)
    else:
        columns, at = np.empty((0, 0, 0), np.float32), np.empty(BLOCK, np.int32)
    return Trail(
        np.empty(shape, np.uint8),
        columns,
        at,
        np.empty(BLOCK + _LANES, np.int32),
        np.empty(_LANES, LANE),
        np.empty(max(n_nodes, MAX_WAITING), STOP),
    )


@inlined
def _code_of(test: int, value: float) -> int:
    branch = int(value if 0 <= value < MASKED_BRANCHES else _LATE_BRANCH)
    return int(either(value == value, either(test == THRESHOLD, _COMPARED, branch), _STUCK))


@inlined
def _step(node: Record, value: float, code: int) -> tuple[int, bool]:
    """Return the child that a value leads to, and whether the node alone could tell."""
    bits, is_nominal = bits_of(node.threshold), code < _COMPARED
    is_mask = is_nominal & (bits >= _MIN_MASK_BITS)
    side = (value > node.threshold) | (is_nominal & (value < node.threshold))
    offset = either(is_mask, count_bits(bits & ((1 << code) - 1)), side)
    return node.child + offset, either(is_mask, (bits >> code) & 1, code != _STUCK) != 0


@inlined
def next_node(tree: Tree, test: int, index: int, value: float) -> int:
    """Return the child that `value` leads to; -1 if it is missing or its branch is empty."""
    node = tree.nodes[unsigned(index)]
    child, moved = _step(node, value, _code_of(test, value))
    if moved:
        return child
    if MASKED_BRANCHES <= value < MAX_VALUES:
        first, end = children_of(tree, index)
        return child_on(tree.details, first, end, int(value))
    return -1


@inlined
def _take_steps(nodes: Records, X: Floats, codes: Records | None, lanes: Records) -> None:
    for _ in range(_STEPS_A_ROUND):
        for i in range(len(lanes)):
            lane = lanes[i]
            index = lane.node
            node = nodes[index]
            # A leaf reads a cell too, and ignores it.
            cell = np.uint64(lane.cell + max(node.feature, 0))
            value, moved = X.flat[cell], node.feature != LEAF
            if codes is None:
                child = node.child + side_of(THRESHOLD, node.threshold, value)
            else:
                child, is_sure = _step(node, value, codes.flat[cell])
                moved &= is_sure
                lane.before = index
            lane.node = reached = either(moved, child, index)
            prefetch(nodes, reached)


@helper
def descend_block(
    tree: Tree, tests: Ints, X: Floats, start: int, plain: bool, trail: Trail
) -> None:
    """Move each row of the block at `start` down as far as is quick; fill `trail.at`."""
    block, codes = X[start : start + BLOCK], trail.codes[start : start + BLOCK]
    nodes, at, waiting, lanes = tree.nodes, trail.at[: len(block)], trail.waiting, trail.lanes
    for row in range(len(at)):
        at[row] = 0
    if len(trail.columns):
        sweep(tree, tests, trail.columns[start // BLOCK], trail.at[: padded(len(at))], trail.stops)
    n_waiting = n_taken = n_busy = 0
    for row in range(len(at)):
        waiting[unsigned(n_waiting)] = row
        n_waiting += nodes[unsigned(at[row])].feature != LEAF
    while n_busy or n_taken < n_waiting:
        for _ in range(min(_LANES - n_busy, n_waiting - n_taken)):
            lane, row = lanes[unsigned(n_busy)], unsigned(waiting[unsigned(n_taken)])
            lane.row, lane.cell, lane.node = row, row * block.shape[1], at[row]
            lane.before = _NOWHERE
            prefetch(block, waiting[unsigned(n_taken + _LANES // 2)])
            n_busy, n_taken = n_busy + 1, n_taken + 1
        busy = lanes[:n_busy]
        if plain:
            _take_steps(nodes, block, None, busy)
        else:
            _take_steps(nodes, block, codes, busy)
        n_busy = 0
        for i in range(len(busy)):
            lane = busy[i]
            at[lane.row] = lane.node
            goes_on = (nodes[lane.node].feature != LEAF) & (lane.node != lane.before)
            lanes[unsigned(n_busy)] = lane
            n_busy += goes_on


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
        stop = stops[unsigned(n_stops)]
        index, fraction = stop.node, stop.fraction
        while tree.nodes[unsigned(index)].feature != LEAF:
            feature = tree.nodes[unsigned(index)].feature
            value = x[unsigned(feature)]
            if value == value:
                child = next_node(tree, tests[unsigned(feature)], index, value)
                if child < 0:
                    break
                index = child
                continue
            first, end = children_of(tree, index)
            index, share = first, tree.details[unsigned(first)].share
            for child in range(first + 1, end):
                other = tree.details[unsigned(child)].share
                if fraction >= min_fraction and share > 0:
                    stops[n_listed].node, stops[n_listed].fraction = child, fraction * other
                    n_listed += 1
                else:
                    index, share = either(other > share, child, index), max(share, other)
            if fraction >= min_fraction:
                fraction *= share
        stop.node, stop.fraction = index, fraction
        n_stops += 1
    return n_stops


@helper
def prepare(tests: Ints, X: Floats, trail: Trail) -> bool:
    """Code the values for `descend_block`, unless they are *plain*: numeric and not missing."""
    for block in range(len(trail.columns)):
        transpose(X[block * BLOCK : (block + 1) * BLOCK], trail.columns[block])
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
