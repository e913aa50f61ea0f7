"""A head start for traversals: bitmaps of rows pass through the nodes that many rows reach.

A *slot* is a node with the bitmap of the rows that are in it. A *pass* moves rows from one slot to
two new ones. A row that the index cannot decide stays where it is, for the exact traversal.
"""

import math
from typing import NamedTuple

import numpy as np

from ..dataset import Floats, Ints
from ..jit import Record, Records, helper, inlined, record_type, unsigned
from ..lowlevel.intrinsics import either, stay_apart, trailing_zeros
from ..lowlevel.memory import aligned
from ..lowlevel.vectors import LANES, load, store
from ..trees import packed as p
from ..trees.packed import MASK_BITS, RARITY_STEPS, Packed
from ..trees.tree import EQUALS, MULTIWAY, SUBSET, THRESHOLD
from .bitmaps import (
    ALL,
    BLOCK,
    KNOWN,
    N_BITMAPS,
    N_CODES,
    TILE,
    Shorts,
    compare,
    fill_index,
    key_of_number,
    transpose,
)

#: The index repays its making from so many rows on, and up to so many features a tree.
_MIN_ROWS, _MAX_FEATURES = 32, 12
#: A pass costs about as much as moving so many rows one by one, and this share of all rows.
_PASS_ROWS, _PASS_SHARE = 6, 1 / 128
_NOMINAL_RARITY = 4  #: nominal passes cost less, so their nodes may be so much rarer
_MAX_SLOTS = 2048

#: Rows leave `slot`. The first new slot gets those below `key` or, if that is -1, those in bitmap
#: `first`. The second gets those of bitmap `second` that are above the key, or not in the first.
_PASS = record_type(slot="u4", key="i4", first="u4", second="u4")


#: Rows that are not `open` are answered by two `amounts`, and need no traversal.
_SLOT = record_type(amounts=("f8", 2), labels=("u2", 2), node="u4", open="i8")
_SCRATCH = record_type(
    bitmaps=("u2", _MAX_SLOTS * LANES),  # by slot
    slot_of=("u2", BLOCK),  # by row
    listed=("u2", BLOCK),
    starts=(record_type(node="u4", row="u4"), BLOCK),
    values=("f8", TILE),
    passes=(_PASS, _MAX_SLOTS // 2),  # through the tree at work
    slots=(_SLOT, _MAX_SLOTS),
)


class Sweep(NamedTuple):
    """Scratch for sweeps."""

    index: Shorts  #: with no blocks, all rows stay at the root
    centres: Floats  #: by feature
    max_rarity: int  #: of the nodes that are swept
    scratch: Records  #: a single record, which costs less to make and to pass than its arrays would


def make_sweep(n_rows: int, n_features: int, n_trees: int) -> Sweep:
    """Return scratch for taking a table down trees."""
    n_blocks = -(-n_rows // BLOCK)
    if n_rows < _MIN_ROWS or n_features * n_blocks * BLOCK > _MAX_FEATURES * n_trees * n_rows:
        return Sweep(np.empty((0, 0, 0), np.uint16), np.empty(0), -1, np.empty(1, _SCRATCH))
    index = aligned((n_blocks, n_features, N_BITMAPS * LANES), np.uint16)
    max_rarity = int(-RARITY_STEPS * math.log2(_PASS_SHARE + _PASS_ROWS / n_rows) - 0.5)
    return Sweep(index, np.empty(n_features), max_rarity, aligned((1,), _SCRATCH))


@inlined
def prepare(n_values: Ints, X: Floats, sweep: Sweep) -> bool:
    """Make the index of `X`; tell whether all features are numeric."""
    scratch = sweep.scratch[0]
    fill_index(X, n_values, sweep.centres, scratch.values, scratch.slot_of, sweep.index)
    n_nominal = 0
    for feature in range(len(n_values)):
        n_nominal += n_values[feature] > 0
    return n_nominal == 0


@inlined
def _is_swept(node: Record, max_rarity: int) -> bool:
    kind = p.kind_of(node)
    is_indexed = (kind != SUBSET) & ((kind != EQUALS) | (p.threshold_of(node) < N_CODES))
    is_wanted = (not p.is_leaf(node)) & (p.rarity_of(node) <= max_rarity + _NOMINAL_RARITY * (kind != THRESHOLD))
    return bool(is_wanted & is_indexed & (not p.is_listed(node)))


@helper
def plan_passes(tree: Packed, sweep: Sweep) -> int:
    """List passes for the nodes that enough rows should reach; return their number."""
    stay_apart()
    slots, passes = sweep.scratch[0].slots, sweep.scratch[0].passes
    slots[0].node = slot = n = 0
    while slot <= 2 * n:
        node = tree.nodes[slots[unsigned(slot)].node]
        slots[unsigned(slot)].open = True
        if _is_swept(node, sweep.max_rarity) & (2 * n < _MAX_SLOTS - 2 * MASK_BITS):
            kind, feature, child = p.kind_of(node), p.feature_of(node), node.link
            values = node.operand if kind == MULTIWAY else 0
            while True:
                key, first, has_two = -1, 0, True
                second = either(p.missing_branch_of(node) == 1, ALL, KNOWN)
                if kind == THRESHOLD:
                    key = key_of_number(p.threshold_of(node), sweep.centres[unsigned(feature)])
                elif kind == EQUALS:
                    first = int(p.threshold_of(node))
                else:  # two values at a time
                    first, values = trailing_zeros(values), values & (values - 1)
                    has_two = values != 0
                    second = trailing_zeros(values) if has_two else first
                    values &= values - 1
                one, start = passes[unsigned(n)], feature * N_BITMAPS
                one.slot, one.key, one.first, one.second = slot, key, start + first, start + second
                slots[unsigned(2 * n + 1)].node = child
                slots[unsigned(2 * n + 2)].node = child + 1 if has_two else len(tree.nodes) - 1
                n, child = n + 1, child + 2
                if not values:
                    break
        slot += 1
    return n


@helper
def _sweep(index: Shorts, n_passes: int, scratch: Record) -> None:
    """Fill `scratch.slot_of` with the slot to which the passes take each row of a block."""
    stay_apart()
    bitmaps, bits = scratch.bitmaps, scratch.slot_of
    store(bitmaps, 0, load(index, ALL))
    for i in range(n_passes):
        one = scratch.passes[np.uint64(i)]
        if one.key >= 0:
            below, not_above = compare(index, np.int64(one.first), one.key)
        else:
            below = not_above = load(index, one.first)
        rows = load(bitmaps, one.slot)
        left, right = rows & below, rows & ~not_above & load(index, one.second)
        store(bitmaps, one.slot, rows ^ left ^ right)
        store(bitmaps, 2 * i + 1, left)
        store(bitmaps, 2 * i + 2, right)
    # A row's slot number is written in Gray code, where each slot differs from the last in one bit.
    later = lowest = load(bits, 0) & 0
    for bit in range(16):
        store(bits, bit, later)
    for i in range(n_passes, 0, -1):
        later, bit = later | load(bitmaps, 2 * i), trailing_zeros(2 * i)
        store(bits, bit, load(bits, bit) ^ later)
        later = later | load(bitmaps, 2 * i - 1)
        lowest = lowest ^ later
    store(bits, 0, lowest)
    for bit in range(14, -1, -1):
        store(bits, bit, load(bits, bit) ^ load(bits, bit + 1))
    transpose(bits)


@helper
def sweep_block(sweep: Sweep, n_passes: int, start: int, n_rows: int) -> int:
    """Find the slot of each row from `start` on; list those in open slots, and count them."""
    stay_apart()
    scratch, n = sweep.scratch[0], 0
    if n_passes:
        _sweep(sweep.index[start // BLOCK], n_passes, scratch)
    for row in range(0 if n_passes else n_rows):
        scratch.slot_of[row] = 0
    for row in range(np.uint64(n_rows)):
        scratch.listed[np.uint64(n)] = row
        n += scratch.slots[scratch.slot_of[row]].open
    for i in range(np.uint64(n)):
        one, row = scratch.starts[i], scratch.listed[i]
        one.node, one.row = scratch.slots[scratch.slot_of[row]].node, row
    return n
