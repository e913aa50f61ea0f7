"""Taking rows down a packed tree to their leaves.

A row with a missing value may go down every branch, in the shares of the training rows. So what
travels is a *part*: a fraction of a row at a node. Many parts take each step together, and the
processor overlaps their waits for memory.
"""

from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Ints
from ..jit import Record, Records, helper, inlined, record_type, unsigned
from ..lowlevel.intrinsics import count_bits, either, prefetch, stay_apart, trailing_zeros
from ..trees import packed as p
from ..trees.packed import MASK_BITS, Packed, listed_values
from ..trees.routing import branch_of, position_in
from ..trees.tree import EQUALS, EVERY_BRANCH, SUBSET, THRESHOLD
from .bitmaps import BLOCK

#: A row's parts form a chain, whose order does not depend on the other rows. It ends with `next` 0.
PART = record_type(fraction="f8", node="u4", row="u4", next="u4")
#: What a step needs of a part: its node, its row's first cell, and its index.
_MOVING = record_type(node="u4", part="u4", cell="i8")
#: A number of parts that says that a row must be divided, but the tree lacks its shares.
NO_SHARES = -1
WORD = 63  #: the bits of an integer, without its sign


class Traversal(NamedTuple):
    """Scratch for traversals."""

    parts: Records  #: the first of each row, then the others
    moving: Records
    stuck: Ints  #: places in `moving`
    group_size: Ints  #: a single number: of how many rows the parts are likely to fit


def make_traversal(n_nodes: int) -> Traversal:
    """Return scratch for trees of up to `n_nodes` nodes."""
    size = max(n_nodes, 8 * BLOCK)
    lists = np.empty(size, PART), np.empty(size, _MOVING), np.empty(size, np.int32)
    return Traversal(*lists, np.array([2 * BLOCK], np.int32))


@inlined
def _place_in_set(tree: Packed, node: Record, value: float) -> tuple[bool, int]:
    """Tell whether a value is in a node's set, and count those before it; all, if it is not."""
    if p.is_listed(node):
        values = listed_values(tree, node)
        place = position_in(values, value)
        return place >= 0, place if place >= 0 else len(values)
    if not 0 <= value < MASK_BITS:
        return False, count_bits(node.operand)
    bit = np.int64(1) << np.int32(value)
    in_set = node.operand & bit != 0
    return in_set, count_bits(node.operand & either(in_set, bit - 1, -1))


@inlined
def next_node(tree: Packed, node: Record, value: float) -> int:
    """Return the child that `value` leads to; -1 if the row is to be divided."""
    kind = p.kind_of(node)
    if value != value:
        missing = p.missing_branch_of(node)
        return -1 if missing == EVERY_BRANCH else int(p.link_of(node) + missing)
    if p.is_comparison(node):
        return int(
            p.link_of(node) + branch_of(kind & EQUALS, p.threshold_of(node), 0, value, False)
        )
    in_set, n_before = _place_in_set(tree, node, value)
    if kind == SUBSET:
        return int(p.link_of(node) + branch_of(SUBSET, 0.0, 0, value, in_set))
    return int(p.link_of(node) + n_before) if in_set | p.has_default(node) else -1


@inlined
def _step(tree: Packed, X: Floats, numeric: bool, moving: Records, stuck: Ints) -> int:
    """Move each part to a child; list those that must be divided instead, and count them."""
    n_stuck = 0
    for i in range(np.uint64(len(moving))):
        one = moving[i]
        node = tree.nodes[one.node]
        value = X.flat[np.uint64(one.cell + p.feature_of(node))]
        if numeric and value == value:
            child = p.link_of(node) + branch_of(THRESHOLD, p.threshold_of(node), 0, value, False)
        else:
            child = next_node(tree, node, value)
            if child < 0:
                stuck[unsigned(n_stuck)], n_stuck = i, n_stuck + 1
                continue
        one.node = child
        prefetch(tree.nodes, child)
    return n_stuck


@inlined
def _drop_arrived(tree: Packed, moving: Records, n: int, parts: Records) -> int:
    """Replace those of `n` parts that are in leaves by the last ones; return how many are left."""
    for end in range(n, 0, -WORD):
        in_leaves = 0  # a bit for each part before `end`; a jump would often be mispredicted
        for i in range(np.uint64(max(0, end - WORD)), np.uint64(end)):
            in_leaves = 2 * in_leaves + p.is_leaf(tree.nodes[moving[i].node])
        while in_leaves:
            at, n = np.uint64(end - 1 - trailing_zeros(in_leaves)), n - 1
            parts[moving[at].part].node = moving[at].node
            if not p.has_two_classes(tree):
                prefetch(tree.counts, p.link_of(tree.nodes[moving[at].node]))
            moving[at] = moving[np.uint64(n)]
            in_leaves &= in_leaves - 1
    return n


@inlined
def _divide(
    tree: Packed, one: Record, size: int, least: float, parts: Records, n: int, more: Records
) -> int:
    """Send a part down one of `size` branches, and `more` down the others; count those."""
    part, first = parts[one.part], p.link_of(tree.nodes[one.node])
    one.node = first
    if part.fraction < least:
        for child in range(first + 1, first + size):
            is_heavier = tree.shares[unsigned(child)] > tree.shares[one.node]
            one.node = either(is_heavier, child, one.node)
        return 0
    for i in range(size - 1):
        new, child = parts[unsigned(n + i)], unsigned(first + 1 + i)
        new.row, new.fraction = part.row, part.fraction * tree.shares[child]
        new.next, part.next = part.next, n + i
        more[i].node, more[i].cell, more[i].part = child, one.cell, n + i
    part.fraction *= tree.shares[one.node]
    return size - 1


@helper
def _follow(
    tree: Packed, X: Floats, numeric: bool, starts: Records, min_fraction: float, scratch: Traversal
) -> int:
    """Fill `scratch.parts`; return their number, or 0 if they do not fit."""
    stay_apart()
    parts, moving, stuck, _ = scratch
    n_parts = n_moving = len(starts)
    for i in range(np.uint64(n_parts)):
        node, row = starts[i].node, starts[i].row
        moving[i].node, moving[i].cell, moving[i].part = node, row * X.shape[1], i
        parts[i].row, parts[i].fraction, parts[i].next = row, 1.0, 0
        prefetch(X, either(p.is_leaf(tree.nodes[node]), 0, row))
    while n_moving:
        n_moving = _drop_arrived(tree, moving, n_moving, parts)
        if numeric:  # a loop of its own makes large trees 10 to 25% faster
            n_stuck = _step(tree, X, True, moving[:n_moving], stuck)
        else:
            n_stuck = _step(tree, X, False, moving[:n_moving], stuck)
        for i in range(n_stuck):
            one = moving[unsigned(stuck[i])]
            n_children = p.count_children(tree, tree.nodes[one.node])
            if not len(tree.shares) or n_parts + n_children - 1 > len(parts):
                return 0 if len(tree.shares) else NO_SHARES
            n_new = _divide(tree, one, n_children, min_fraction, parts, n_parts, moving[n_moving:])
            n_parts, n_moving = n_parts + n_new, n_moving + n_new
    return n_parts


@inlined
def traverse(
    tree: Packed, X: Floats, numeric: bool, starts: Records, min_fraction: float, scratch: Traversal
) -> tuple[int, int]:
    """Take the first `starts`, rows of `X`, to their leaves; count them and `scratch.parts`.

    A fraction under `min_fraction` follows the heaviest branch, as in training.
    """
    while True:
        group = starts[: scratch.group_size[0]]
        n = _follow(tree, X, numeric, group, min_fraction, scratch)
        if n > 0:
            scratch.group_size[0] = min(2 * BLOCK, len(group) * len(scratch.parts) // (2 * n) + 1)
        if n:
            return len(group), n
        scratch.group_size[0] = len(group) // 4 + 1
