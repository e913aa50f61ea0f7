"""A head start for traversals: bitmaps of rows pass through the nodes that many rows reach.

A *slot* is a node with the bitmap of the rows that reach it. A *pass* takes rows from one slot to
two new ones. A row that the index cannot decide stays where it is, for the exact traversal.
"""

import math
from typing import NamedTuple

import numpy as np

from ..dataset import Floats
from ..jit import Record, Records, helper, inlined, record_type, unsigned
from ..lowlevel.intrinsics import either, prefetch, stay_apart, trailing_zeros
from ..lowlevel.memory import aligned
from ..lowlevel.vectors import LANES, load, store
from ..trees import packed as p
from ..trees.packed import MASK_BITS, RARITY_STEPS, Packed
from ..trees.tree import EQUALS, MULTIWAY, THRESHOLD
from . import bitmaps as b
from .bitmaps import BLOCK, Shorts

#: The index repays its making from so many rows on, and up to so many features a tree.
_MIN_ROWS, _MAX_FEATURES = 32, 9
#: A pass costs about as much as moving so many rows one by one, and this share of all rows.
_PASS_ROWS, _PASS_SHARE = 5, 1 / 160
_NOMINAL_RARITY = 4  #: nominal passes cost less, so their nodes may be so much rarer
_NEVER = -_NOMINAL_RARITY - 1
_SLOT_BITS = 11
_MAX_SLOTS = 1 << _SLOT_BITS

#: Of the rows of `slot`, the first new slot gets those below `key` or, if that is -1, in bitmap
#: `first`. The second gets those of bitmap `second` that are above the key, or not in the first.
_PASS = record_type(slot="u4", key="i4", first="i4", second="u4")
#: A slot adds `first` to its rows' `label` and `second` to the next. If `open`, its rows go on.
_SLOT = record_type(first="f8", second="f8", label="u4", node="u4", open="i8")
_SCRATCH = record_type(
    bitmaps=("u2", _MAX_SLOTS * LANES),  # by slot
    slot_of=("u2", BLOCK + LANES),  # by row, and then some 0 for reading ahead
    starts=(record_type(node="u4", row="u4"), 2 * BLOCK),  # the rows in open slots
    values=("f8", b.TILE),
    passes=(_PASS, _MAX_SLOTS // 2),  # through the tree at work
    waiting=("u2", _MAX_SLOTS),  # the slots that get passes
    ends=("u2", _MAX_SLOTS),  # the others
    slots=(_SLOT, _MAX_SLOTS),
)


class Sweep(NamedTuple):
    """Scratch for sweeps."""

    bitmaps: Shorts  #: the index; with no blocks, all rows stay at the root
    centres: Floats  #: by feature
    max_rarity: int  #: of the nodes that are swept
    scratch: Records  #: a single record, which costs less to make and to pass than its arrays would


def make_sweep(n_rows: int, n_features: int, n_trees: int) -> Sweep:
    """Return scratch for taking a table down trees."""
    n_blocks = -(-n_rows // BLOCK)
    if n_rows < _MIN_ROWS or n_features * n_blocks * BLOCK > _MAX_FEATURES * n_trees * n_rows:
        return Sweep(np.empty((0, 0, 0), np.uint16), np.empty(0), _NEVER, np.empty(1, _SCRATCH))
    index = aligned((n_blocks, n_features, b.N_BITMAPS * LANES), np.uint16)
    max_rarity = int(-RARITY_STEPS * math.log2(_PASS_SHARE + _PASS_ROWS / n_rows) - 0.5)
    return Sweep(index, np.empty(n_features), max_rarity, aligned((1,), _SCRATCH))


@inlined
def _open_slot(tree: Packed, sweep: Sweep, slot: int, node: int, n_waiting: int) -> int:
    """Give a slot its node, and let it wait for passes if that is swept; count those that wait."""
    scratch, test = sweep.scratch[0], tree.nodes[np.uint64(node)]
    new = scratch.slots[np.uint64(slot)]
    new.first, new.second, new.label, new.node, new.open = 0.0, 0.0, 0, node, True
    # Writing to both lists and advancing one avoids a jump that cannot be predicted.
    scratch.waiting[np.uint64(n_waiting)] = scratch.ends[np.uint64(slot - n_waiting)] = slot
    prefetch(tree.nodes, either(p.is_leaf(test), 0, p.link_of(test)))
    rarity = p.rarity_of(test) - _NOMINAL_RARITY * (p.kind_of(test) != THRESHOLD)
    return n_waiting + (rarity <= sweep.max_rarity)


@helper
def plan_passes(tree: Packed, sweep: Sweep) -> tuple[int, int]:
    """List passes for the nodes that enough rows should reach; count them, and the `ends`."""
    stay_apart()
    scratch, n_waiting, n_done, n = sweep.scratch[0], _open_slot(tree, sweep, 0, 0, 0), 0, 0
    while (n_done < n_waiting) & (2 * n < _MAX_SLOTS - 2 * MASK_BITS):
        slot, n_done = scratch.waiting[np.uint64(n_done)], n_done + 1
        node = tree.nodes[scratch.slots[slot].node]
        kind, feature, child = p.kind_of(node), p.feature_of(node), p.link_of(node)
        branches = either(kind == MULTIWAY, node.operand, 0b11)
        while branches:  # two at a time
            rest = branches & (branches - 1)
            key, first, second = -1, 0, either(p.missing_branch_of(node) == 1, b.ALL, b.KNOWN)
            if kind == THRESHOLD:
                key = b.key_of_number(p.threshold_of(node), sweep.centres[unsigned(feature)])
            elif kind == EQUALS:
                first = int(p.threshold_of(node))
            else:
                first, second = trailing_zeros(branches), trailing_zeros(rest or branches)
            one, start = scratch.passes[unsigned(n)], feature * b.N_BITMAPS
            one.slot, one.key, one.first, one.second = slot, key, start + first, start + second
            n_waiting = _open_slot(tree, sweep, 2 * n + 1, child, n_waiting)
            # An odd branch leaves a slot without rows, for which the last node, a leaf, will do.
            other = either(rest != 0, child + 1, len(tree.nodes) - 1)
            n_waiting = _open_slot(tree, sweep, 2 * n + 2, other, n_waiting)
            n, child, branches = n + 1, child + 2, rest & (rest - 1)
    return n, 2 * n + 1 - n_waiting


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
        store(bitmaps, 2 * i + 1, rows & below)
        store(bitmaps, 2 * i + 2, rows & ~not_above & load(index, one.second))
    # A row ends in the last slot that has it. Its number is written in Gray code, where each slot
    # differs from the one before in one bit, and then decoded. The two lowest bits, which change
    # most often, stay in registers.
    later = lowest = next_lowest = higher = load(bits, 0) & 0
    for bit in range(2, 16):
        store(bits, bit, later)
    for i in range(n_passes, 0, -1):
        later, bit = later | load(bitmaps, 2 * i), trailing_zeros(2 * i)
        if bit > 1:
            store(bits, bit, load(bits, bit) ^ later)
        next_lowest = next_lowest ^ later
        later = later | load(bitmaps, 2 * i - 1)
        lowest = lowest ^ later
    store(bits, 0, lowest ^ next_lowest)
    store(bits, 1, next_lowest)
    for bit in range(_SLOT_BITS - 1, 1, -1):
        higher = higher ^ load(bits, bit)
        store(bits, bit, higher)
    b.transpose(bits)


@inlined
def sweep_block(sweep: Sweep, n_passes: int, start: int, n_rows: int) -> None:
    """Find the slot of each row from `start` on."""
    if n_passes:
        _sweep(sweep.bitmaps[start // BLOCK], n_passes, sweep.scratch[0])
    for row in range(n_rows * (n_passes > 0), n_rows + 2):
        sweep.scratch[0].slot_of[np.uint64(row)] = 0


@inlined
def list_start(scratch: Record, index: int, first_row: int, row: int) -> None:
    """List a row for a traversal from the node of its slot."""
    start, slot = scratch.starts[np.uint64(index)], scratch.slot_of[np.uint64(row)]
    start.node, start.row = scratch.slots[slot].node, first_row + row
