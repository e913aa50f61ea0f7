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
from . import bitmaps as b
from .bitmaps import BLOCK, Shorts

#: The index repays its making from so many rows on, and up to so many features a tree.
_MIN_ROWS, _MAX_FEATURES = 32, 6
#: A pass costs about as much as moving so many rows one by one, and this share of all rows.
_PASS_ROWS, _PASS_SHARE = 6, 1 / 128
_NOMINAL_RARITY = 4  #: nominal passes cost less, so their nodes may be so much rarer
_MAX_SLOTS = 2048

#: Rows leave `slot`. The first new slot gets those below `key` or, if that is -1, those in bitmap
#: `first`. The second gets those of bitmap `second` that are above the key, or not in the first.
_PASS = record_type(slot="u4", key="i4", first="i4", second="u4")
#: The rows of a slot that is not `open` need no traversal: they get its `amounts`.
_SLOT = record_type(amounts=("f8", 2), labels=("u2", 2), node="u4", open="i8")
_SCRATCH = record_type(
    bitmaps=("u2", _MAX_SLOTS * LANES),  # by slot
    slot_of=("u2", BLOCK),  # by row
    starts=(record_type(node="u4", row="u4"), BLOCK),  # the rows in open slots
    values=("f8", b.TILE),
    passes=(_PASS, _MAX_SLOTS // 2),  # through the tree at work
    slots=(_SLOT, _MAX_SLOTS),
)


class Sweep(NamedTuple):
    """Scratch for sweeps."""

    bitmaps: Shorts  #: the index; with no blocks, all rows stay at the root
    centres: Floats  #: by feature
    max_rarity: float  #: of the nodes that are swept
    scratch: Records  #: a single record, which costs less to make and to pass than its arrays would


def make_sweep(n_rows: int, n_features: int, n_trees: int) -> Sweep:
    """Return scratch for taking a table down trees."""
    n_blocks = -(-n_rows // BLOCK)
    if n_rows < _MIN_ROWS or n_features * n_blocks * BLOCK > _MAX_FEATURES * n_trees * n_rows:
        return Sweep(np.empty((0, 0, 0), np.uint16), np.empty(0), -np.inf, np.empty(1, _SCRATCH))
    index = aligned((n_blocks, n_features, b.N_BITMAPS * LANES), np.uint16)
    max_rarity = -RARITY_STEPS * math.log2(_PASS_SHARE + _PASS_ROWS / n_rows) - 0.5
    return Sweep(index, np.empty(n_features), max_rarity, aligned((1,), _SCRATCH))


@inlined
def prepare(n_values: Ints, X: Floats, sweep: Sweep) -> bool:
    """Make the index of `X`; tell whether all features are numeric."""
    scratch = sweep.scratch[0]
    b.fill_index(X, n_values, sweep.centres, scratch.values, scratch.slot_of, sweep.bitmaps)
    n_nominal = 0
    for feature in range(len(n_values)):
        n_nominal += n_values[feature] > 0
    return n_nominal == 0


@inlined
def _is_swept(node: Record, max_rarity: float) -> bool:
    kind = p.kind_of(node)
    is_indexed = (kind != SUBSET) & ((kind != EQUALS) | (p.threshold_of(node) < b.N_CODES))
    is_wanted = p.rarity_of(node) - _NOMINAL_RARITY * (kind != THRESHOLD) <= max_rarity
    return bool(is_wanted & is_indexed & (not p.is_leaf(node)) & (not p.is_listed(node)))


@helper
def plan_passes(tree: Packed, sweep: Sweep) -> int:
    """List passes for the nodes that enough rows should reach; return their number."""
    stay_apart()
    slots, passes = sweep.scratch[0].slots, sweep.scratch[0].passes
    slots[0].node = slot = n = 0
    while slot <= 2 * n:
        node, slots[unsigned(slot)].open = tree.nodes[slots[unsigned(slot)].node], True
        kind, feature, child = p.kind_of(node), p.feature_of(node), node.link
        is_swept = _is_swept(node, sweep.max_rarity) & (2 * n < _MAX_SLOTS - 2 * MASK_BITS)
        branches = either(is_swept, either(kind == MULTIWAY, node.operand, 0b11), 0)
        while branches:  # two at a time
            rest = branches & (branches - 1)
            key, first, second = -1, 0, either(p.missing_branch_of(node) == 1, b.ALL, b.KNOWN)
            if kind == THRESHOLD:
                key = b.key_of_number(p.threshold_of(node), sweep.centres[unsigned(feature)])
            elif kind == EQUALS:
                first = int(p.threshold_of(node))
            else:
                first, second = trailing_zeros(branches), trailing_zeros(rest or branches)
            one, start = passes[unsigned(n)], feature * b.N_BITMAPS
            one.slot, one.key, one.first, one.second = slot, key, start + first, start + second
            slots[unsigned(2 * n + 1)].node = child
            # An odd branch leaves a slot without rows, for which the last node, a leaf, will do.
            slots[unsigned(2 * n + 2)].node = either(rest != 0, child + 1, len(tree.nodes) - 1)
            n, child, branches = n + 1, child + 2, rest & (rest - 1)
        slot += 1
    return n


@helper
def _sweep(index: Shorts, n_passes: int, scratch: Record) -> None:
    """Fill `scratch.slot_of` with the slot to which the passes take each row of a block."""
    stay_apart()
    bitmaps, bits = scratch.bitmaps, scratch.slot_of
    store(bitmaps, 0, load(index, b.ALL))
    for i in range(n_passes):
        one = scratch.passes[np.uint64(i)]
        if one.key >= 0:
            below, not_above = b.compare(index, one.first, one.key)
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
    b.transpose(bits)


@helper
def sweep_block(sweep: Sweep, n_passes: int, start: int, n_rows: int) -> int:
    """Find the slot of each row from `start` on; list those in open slots, and count them."""
    stay_apart()
    scratch, n = sweep.scratch[0], 0
    if n_passes:
        _sweep(sweep.bitmaps[start // BLOCK], n_passes, scratch)
    for row in range(0 if n_passes else n_rows):
        scratch.slot_of[row] = 0
    for row in range(np.uint64(n_rows)):
        slot, one = scratch.slots[scratch.slot_of[row]], scratch.starts[np.uint64(n)]
        one.node, one.row, n = slot.node, row, n + slot.open
    return n
