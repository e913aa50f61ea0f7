"""A head start for descents: whole columns pass through the nodes that many rows reach.

The processor compares many single floats at once. Rounding keeps their order but may make them
equal; such a row stays where it is, like one with a missing value, for the exact descent.
"""

import numpy as np
from numpy.typing import NDArray

from .dataset import Floats, Ints
from .intrinsics import prefetch
from .jit import helper, inlined, shared
from .tree import EQUALS, LEAF, MULTIWAY, Records, Tree, children_of, kind_of

Singles = NDArray[np.float32]

_VECTOR_ROWS = 16
#: A pass over all rows costs about as much as moving this share of them one by one.
_MIN_SHARE = 1 / 32
#: Nodes waiting for their pass share no rows, so there are few.
MAX_WAITING = int(1 / _MIN_SHARE) + 1


@shared
def padded(n_rows: int) -> int:
    """Return a length of columns that fills whole vectors. What pads them is never used."""
    return -(-n_rows // _VECTOR_ROWS) * _VECTOR_ROWS


@helper
def transpose(X: Floats, columns: Singles) -> None:
    """Round the rows of `X` into `columns`."""
    for start in range(0, len(X), _VECTOR_ROWS):
        rows = X[start : start + _VECTOR_ROWS]
        for row in range(start + _VECTOR_ROWS, start + 2 * _VECTOR_ROWS):
            prefetch(X, row)
        for feature in range(len(columns)):
            column = columns[feature][start:]
            for row in range(len(rows)):
                column[row] = rows[row, feature]


@inlined
def _move(
    at: Ints,
    column: Singles,
    node: int,
    pivot: float,
    below: int | None,
    above: int,
    equal: int | None,
) -> None:
    """Move the rows at `node` by how their values compare with `pivot`.

    If `below` is None, only the equal ones move; if `equal` is None, only the others.
    """
    here, rounded = np.int32(node), np.float32(pivot)
    for row in range(len(at)):
        value, target = column[row], at[row]
        is_here = target == here
        if below is not None:
            target = np.int32(below) if is_here & (value < rounded) else target
            target = np.int32(above) if is_here & (value > rounded) else target
        if equal is not None:
            target = np.int32(equal) if is_here & (value == rounded) else target
        at[row] = target


@inlined
def sweep(tree: Tree, tests: Ints, columns: Singles, at: Ints, waiting: Records) -> None:
    """Move rows down from the root, as far as the crowded nodes take them."""
    waiting[0].node, waiting[0].fraction = 0, 1.0
    n_waiting = int(tree.nodes[0].feature != LEAF)
    while n_waiting:
        n_waiting -= 1
        index, share = waiting[n_waiting].node, waiting[n_waiting].fraction
        node, (first, end) = tree.nodes[index], children_of(tree, index)
        kind, column = kind_of(tests[node.feature], node.threshold), columns[node.feature]
        if kind == EQUALS:
            _move(at, column, index, node.threshold, first + 1, first + 1, first)
        elif kind != MULTIWAY:
            _move(at, column, index, node.threshold, first, first + 1, None)
        for child in range(first, end):
            detail = tree.details[child]
            if share * detail.share < _MIN_SHARE:
                continue
            if kind == MULTIWAY:
                _move(at, column, index, float(detail.branch), None, 0, child)
            waiting[n_waiting].node, waiting[n_waiting].fraction = child, share * detail.share
            n_waiting += tree.nodes[child].feature != LEAF
