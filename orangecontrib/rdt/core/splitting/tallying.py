"""Counting a large node's classes in many columns at once.

Most tests take few rows off a node. So a tally is kept for each power of two of a node's size, and
a descendant that has over half of the rows takes the others out of it.
"""

from typing import NamedTuple

import numpy as np

from ..dataset import Dataset, Floats, Longs
from ..encoding.columns import Columns
from ..encoding.entries import row_of
from ..growing.partition import copy_items
from ..growing.statistics import add_row, amounts_of
from ..jit import Record, Records, bits_of, helper, inlined, record_type
from ..lowlevel.intrinsics import prefetch, stay_apart

_PREFETCHED_ROWS = 8
_SLICE = record_type(tree="i8", start="i8", end="i8")


class Tallies(NamedTuple):
    """That of the node at work, and those kept. None is unless all counts subtract exactly."""

    now: Records
    kept: Records  #: by the logarithm of a node's size
    slices: Records  #: of the stack of rows


def make_tallies(data: Dataset, columns: Columns) -> Tallies:
    """Return room for the tallies of nodes that count in integers."""
    n_kept = (len(data.y).bit_length() + 1) * (data.sums_exactly and not data.has_missing)
    cells = np.empty((1 + n_kept, columns.n_cells), np.int64)
    return Tallies(cells[0], cells[1:], np.zeros(n_kept, _SLICE))


@helper
def _count(
    entries: Longs, sign: int, cells: Records, tally: Records, weights: Floats | None
) -> None:
    stay_apart()
    last = len(entries) - 1
    for i in range(0, len(entries), 2):  # two rows at a time take a third less
        entry, other = entries[np.uint64(i)], entries[np.uint64(min(i + 1, last))]
        for ahead in range(_PREFETCHED_ROWS, _PREFETCHED_ROWS + 2):
            prefetch(cells, row_of(entries[np.uint64(min(i + ahead, last))]))
        amounts = amounts_of(entry, sign, weights), amounts_of(other, sign * (i < last), weights)
        for column in range(cells.shape[1]):
            one, two = cells[row_of(entry), column], cells[row_of(other), column]
            add_row(tally, one, amounts[0], weights)
            add_row(tally, two, amounts[1], weights)


@inlined
def fill_tally(
    stack: Longs, frame: Record, tree: int, cells: Records, tallies: Tallies, weights: Floats | None
) -> None:
    """Count the classes of a frame's rows in every column of the tally."""
    start, end, (tally, kept, slices) = frame.start, frame.end, tallies
    level = (bits_of(float(end - start)) >> 52) - 1023
    for above in range(level, min(level + 2, len(slices))):
        old = slices[above]
        is_within = (old.tree == tree) & (old.start <= start) & (end <= old.end)
        if is_within & (old.end - old.start < 2 * (end - start)):
            copy_items(kept[above], tally)
            _count(stack[old.start : start], -1, cells, tally, weights)
            _count(stack[end : old.end], -1, cells, tally, weights)
            break
    else:
        for cell in range(len(tally)):
            tally[cell] = 0
        _count(stack[start:end], 1, cells, tally, weights)
    if len(slices):
        own = slices[level]
        own.tree, own.start, own.end = tree, start, end
        copy_items(tally, kept[level])
