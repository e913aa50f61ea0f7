"""The rows of a node, dealt to its children.

A node's rows are a slice of a stack, and the node at work is the topmost, so its children may
take more room than it did: a row with a missing value enters every branch, as a *fraction*.
A node is *weighted* if any of its rows counts for other than 1; otherwise fractions are not kept.
Dealing keeps the order of rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Floats, Longs
from .entries import CLASS_BITS, class_of, row_of
from .jit import helper, inlined
from .tree import MULTIWAY, Record, Records, branch_of

EVERY_BRANCH = 2**16 - 1

#: A branch that rows take. `start` and `end` are relative to the start of the parent's rows.
BRANCH = np.dtype([("number", "i8"), ("start", "i8"), ("end", "i8"), ("share", "f8")])
BIN = np.dtype([("size", "i8"), ("weight", "f8"), ("next", "i8")])


class Rows(NamedTuple):
    """The stack of rows, and scratch for dealing them."""

    entries: Longs
    fractions: Floats  #: beside `entries`
    weights: Floats  #: by row
    sides: NDArray[np.uint16]  #: by row, the branch that it takes
    values: Floats  #: the tested feature, in the order of the node's rows
    spare: Longs
    branches: Records
    bins: Records  #: by branch number; sizes and weights are 0 between uses
    class_sizes: Longs  #: 0 between uses
    class_weights: Floats  #: 0 between uses


def make_rows(data: Dataset) -> Rows:
    """Return an empty stack with room for all rows."""
    n_rows, n_branches = len(data.y), max(2, int(data.n_values.max()))
    return Rows(
        np.empty(n_rows, np.int64),
        np.empty(n_rows),
        data.weights,
        np.empty(n_rows, np.uint16),
        np.empty(n_rows),
        np.empty(n_rows + 1, np.int64),
        np.empty(n_branches, BRANCH),
        np.zeros(n_branches, BIN),
        np.zeros(data.n_classes, np.int64),
        np.zeros(data.n_classes),
    )


@helper
def load_all(rows: Rows, y: NDArray[np.int32]) -> bool:
    """Put every row on the stack; tell whether they are weighted."""
    weighted = False
    for row in range(len(y)):
        rows.entries[row] = (row << CLASS_BITS) | y[row]
        weighted |= rows.weights[row] != 1.0
    if weighted:
        for row in range(len(y)):
            rows.fractions[row] = 1.0
    return weighted


@inlined
def gather(entries: Longs, column: Floats, values: Floats) -> tuple[float, float, bool]:
    """Copy the rows' values; return the lowest, the highest and whether any is missing."""
    low, high, missing = np.inf, -np.inf, False
    for i in range(len(entries)):
        value = column[row_of(entries[i])]
        values[i] = value
        low = value if value < low else low
        high = value if value > high else high
        missing |= value != value
    return low, high, missing


@inlined
def route_whole(rows: Rows, entries: Longs, kind: int, threshold: float) -> int:
    """Do what `route` does for a binary test on an unweighted node with no value missing."""
    size, n_right = len(entries), 0
    for i in range(size):
        side = branch_of(kind, threshold, rows.values[i])
        rows.sides[row_of(entries[i])] = side
        n_right += side
    left, right = rows.branches[0], rows.branches[1]
    left.number, left.start, left.end, left.share = 0, 0, size - n_right, (size - n_right) / size
    right.number, right.start, right.end, right.share = 1, size - n_right, size, n_right / size
    return 2


@inlined
def route(rows: Rows, frame: Record, kind: int, threshold: float, min_fraction: float) -> int:
    """Send the gathered values down a test: fill `sides` and `branches`, and count the latter."""
    entries = rows.entries[frame.start : frame.end]
    if kind != MULTIWAY and not (frame.weighted or frame.missing):
        return route_whole(rows, entries, kind, threshold)
    fractions, weighted = rows.fractions[frame.start : frame.end], frame.weighted
    first, last, known = EVERY_BRANCH, 0, 0.0
    for i in range(len(entries)):
        row, value = row_of(entries[i]), rows.values[i]
        side = EVERY_BRANCH
        if value == value:
            side = branch_of(kind, threshold, value)
            weight = fractions[i] * rows.weights[row] if weighted else 1.0
            rows.bins[side].size += 1
            rows.bins[side].weight += weight
            known += weight
            first, last = min(first, side), max(last, side)
        rows.sides[row] = side

    n_divided = 0
    if frame.missing:
        heaviest = first
        for side in range(first, last + 1):
            if rows.bins[side].weight / known > rows.bins[heaviest].weight / known:
                heaviest = side
        for i in range(len(entries)):
            if rows.values[i] != rows.values[i]:
                if weighted and fractions[i] < min_fraction:
                    rows.sides[row_of(entries[i])] = heaviest
                    rows.bins[heaviest].size += 1
                else:
                    n_divided += 1

    n_branches = end = 0
    for side in range(first, last + 1):
        found, branch = rows.bins[side], rows.branches[n_branches]
        if found.size:
            branch.number, branch.start, branch.share = side, end, found.weight / known
            end += found.size + n_divided
            branch.end = end
            found.size, found.weight = 0, 0.0
            n_branches += 1
    return n_branches


@inlined
def deal(items: Longs, size: int, rows: Rows, branches: Records) -> None:
    """Rearrange `items[:size]`, one entry for each routed row, into the branches' slices."""
    sides, spare = rows.sides, rows.spare
    if len(branches) == 2 and branches[1].end == size:
        # Writing to both sides and advancing one avoids a jump that cannot be predicted.
        right_side = branches[1].number
        n_left = n_right = np.uint64(0)
        for i in range(size):
            entry = items[i]
            goes_right = np.uint64(sides[row_of(entry)] == right_side)
            items[n_left] = spare[n_right] = entry
            n_left += np.uint64(1) - goes_right
            n_right += goes_right
        right = items[branches[1].start : size]
        for i in range(len(right)):
            right[i] = spare[i]
        return
    for i in range(size):
        spare[i] = items[i]
    for b in range(len(branches)):
        rows.bins[branches[b].number].next = branches[b].start
    for i in range(size):
        side = sides[row_of(spare[i])]
        for b in range(len(branches) if side == EVERY_BRANCH else 1):
            target = rows.bins[branches[b].number if side == EVERY_BRANCH else side]
            items[target.next] = spare[i]
            target.next += 1


@inlined
def deal_rows(rows: Rows, frame: Record, branches: Records) -> bool:
    """Deal the node's rows and their fractions; tell whether the children are weighted."""
    size = frame.end - frame.start
    entries, fractions = rows.entries[frame.start :], rows.fractions[frame.start :]
    weighted = frame.weighted or frame.missing
    by_row = rows.values
    if weighted:
        for i in range(size):
            by_row[row_of(entries[i])] = fractions[i] if frame.weighted else 1.0
    deal(entries, size, rows, branches)
    if weighted:
        for b in range(len(branches)):
            for i in range(branches[b].start, branches[b].end):
                row = row_of(entries[i])
                share = branches[b].share if rows.sides[row] == EVERY_BRANCH else 1.0
                fractions[i] = by_row[row] * share
    return weighted


@inlined
def tally(
    rows: Rows, start: int, end: int, weighted: bool, possible: Records, counts: Records
) -> tuple[int, float]:
    """Write the class counts of some rows, whose classes are among those of `possible`.

    Return the number of counts, and of rows with fractions counted as such.
    """
    entries, fractions = rows.entries[start:end], rows.fractions[start:end]
    n_rows = 0.0
    if weighted:
        for i in range(len(entries)):
            weight = fractions[i] * rows.weights[row_of(entries[i])]
            rows.class_weights[class_of(entries[i])] += weight
            n_rows += fractions[i]
    else:
        n_rows += len(entries)
        for i in range(len(entries)):
            rows.class_sizes[class_of(entries[i])] += 1
    n_counts = 0
    for i in range(len(possible)):
        label = possible[i].label & (2**CLASS_BITS - 1)
        weight = rows.class_weights[label] + rows.class_sizes[label]
        rows.class_weights[label] = rows.class_sizes[label] = 0
        counts[n_counts].label, counts[n_counts].weight = label, weight
        n_counts += weight > 0
    return n_counts, n_rows
