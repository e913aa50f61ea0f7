"""Sending a node's rows down its test.

A node's rows are a slice of a stack, and its children's are slices of that. Searches and
fractions need them to stay in order, so that the same rows always add up alike.
But a row with a missing value may be *divided*: it enters every branch, as a *fraction*. The
children then need more room, and are written where the frame says that the stack is free.
"""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.entries import row_of
from ..jit import Record, Records, inlined, unsigned
from ..trees.routing import branch_of, position_in
from ..trees.tree import EQUALS, EVERY_BRANCH, MULTIWAY, SUBSET, THRESHOLD, Tree
from .statistics import weight_of
from .workspace import Rows, Workspace, has_room, node_of

NO_ROOM = -1
#: Where a node of so many rows sends under one in so many to a side, only those are moved.
#: On long-tailed features most random tests are such, and a fit takes a third less.
_MANY_ROWS, _LOPSIDED = 48, 10


@inlined
def gather(rows: Rows, frame: Record, column: Floats) -> tuple[float, float]:
    """Copy the node's values and note if any is missing; return the lowest and the highest."""
    entries, values = rows.entries[unsigned(frame.start) : unsigned(frame.end)], rows.values
    # Two pairs of bounds alternate, so that a row need not wait for the one before it.
    low, high, next_low, next_high, missing = np.inf, -np.inf, np.inf, -np.inf, False
    for i in range(len(entries)):
        value = values[i] = column[row_of(entries[i])]
        low, next_low = next_low, value if value < low else low
        high, next_high = next_high, value if value > high else high
        missing |= value != value
    frame.has_missing = missing
    return min(low, next_low), max(high, next_high)


@inlined
def divides(frame: Record, node: Record) -> bool:
    return bool(frame.has_missing & (node.missing_branch == EVERY_BRANCH))


@inlined
def partition(space: Workspace, frame: Record, min_fraction: float, keeps_order: bool) -> int:
    """Partition rows whose values are gathered; fill `rows.branches`, and return their number."""
    rows, node, size = space.rows, node_of(space, frame), frame.end - frame.start
    is_divided = divides(frame, node)
    # Most nodes take the short way, which more than halves the time of random trees.
    if not (is_divided | frame.has_fractions | (node.kind > EQUALS)):
        if not has_room(space, 2, 0):
            return NO_ROOM
        _halve(rows, frame, node, keeps_order)
        return 2
    start = frame.free if is_divided else frame.start
    n_branches = _route(rows, frame, space.tree, node, min_fraction, start)
    branches = rows.branches[:n_branches]
    if not has_room(space, n_branches, branches[n_branches - 1].end if n_branches else 0):
        return NO_ROOM

    entries, by_row = rows.entries[frame.start : frame.end], rows.values
    for i in range(size * (is_divided | frame.has_fractions)):
        by_row[row_of(entries[i])] = rows.fractions[frame.start + i] if frame.has_fractions else 1.0
    distribute(entries, rows.entries[start:], rows, branches)
    for b in range(n_branches * (is_divided | frame.has_fractions)):
        for i in range(branches[b].start, branches[b].end):
            row = row_of(rows.entries[unsigned(i)])
            share = branches[b].share if rows.sides[row] == EVERY_BRANCH else 1.0
            rows.fractions[unsigned(i)] = by_row[row] * share
    return n_branches


@inlined
def _place(out: Longs, spare: Longs, index: int, n_right: int, entry: int, goes_right: int) -> int:
    """Append the entry of that index to `out`, or to `spare`; return the new `n_right`."""
    # Writing to both sides and advancing one avoids a jump that cannot be predicted.
    out[np.uint64(index - n_right)] = spare[np.uint64(n_right)] = entry
    return n_right + goes_right


@inlined
def copy_items(source: Records, target: Records) -> None:
    for i in range(len(target)):
        target[i] = source[i]


@inlined
def _swap_rows(entries: Longs, values: Floats, kind: int, threshold: float) -> int:
    """Partition complete rows by swaps and count those on the right; -1 if that would not pay."""
    size, n_right = len(entries), 0
    if size < _MANY_ROWS:  # Lomuto's scheme
        for i in range(size):
            side, other = branch_of(kind, threshold, 0, values[i], False), np.uint64(i - n_right)
            entries[other], entries[i] = entries[i], entries[other]
            n_right += side
        return n_right
    for i in range(size):
        n_right += branch_of(kind, threshold, 0, values[i], False)
    if _LOPSIDED * min(n_right, size - n_right) >= size:
        return -1
    other = np.uint64(size - n_right)
    for i in range(size - n_right):
        if branch_of(kind, threshold, 0, values[i], False):
            while branch_of(kind, threshold, 0, values[other], False):
                other += np.uint64(1)
            entries[i], entries[other] = entries[other], entries[i]
            other += np.uint64(1)
    return n_right


@inlined
def _halve_by(
    kind: int, missing: int, threshold: float, rows: Rows, frame: Record, keeps_order: bool
) -> int:
    entries = rows.entries[unsigned(frame.start) : unsigned(frame.end)]
    spare, values = rows.spare, rows.values
    n_swapped = -1 if keeps_order else _swap_rows(entries, values, kind, threshold)
    if n_swapped >= 0:
        return n_swapped
    size, n_right = len(entries), 0
    for i in range(size if frame.is_sorted else 0):
        rows.sides[row_of(entries[i])] = branch_of(kind, threshold, missing, values[i], False)
    for i in range(size):
        side = branch_of(kind, threshold, missing, values[i], False)
        n_right = _place(entries, spare, i, n_right, entries[i], side)
    copy_items(spare, entries[size - n_right :])
    return n_right


@inlined
def _halve(rows: Rows, frame: Record, node: Record, keeps_order: bool) -> None:
    if (node.kind == THRESHOLD) & (not frame.has_missing):  # constants make it one comparison
        n_right = _halve_by(THRESHOLD, 0, node.threshold, rows, frame, keeps_order)
    else:
        # The mask shows the compiler that there are two kinds. Missing values here go right.
        n_right = _halve_by(node.kind & EQUALS, 1, node.threshold, rows, frame, keeps_order)
    left, right = rows.branches[0], rows.branches[1]
    left.share = right.share = 0.0  # not known until the classes are counted
    left.number, left.start, left.end = 0, frame.start, frame.end - n_right
    right.number, right.start, right.end = 1, frame.end - n_right, frame.end


@inlined
def _route(
    rows: Rows, frame: Record, tree: Tree, node: Record, min_fraction: float, start: int
) -> int:
    """Fill `sides`, and `branches` with slices from `start` on; count the latter."""
    entries, bins = rows.entries[frame.start : frame.end], rows.bins
    fractions, has_fractions = rows.fractions[frame.start : frame.end], frame.has_fractions
    first, last, known, is_divided = EVERY_BRANCH, 0, 0.0, divides(frame, node)
    kind, threshold, missing = node.kind, node.threshold, node.missing_branch
    subset = tree.values[node.first_value :][: node.n_values]
    for i in range(len(entries)):
        if kind == MULTIWAY:
            side = unsigned(branch_of(MULTIWAY, 0.0, EVERY_BRANCH, rows.values[i], False))
        else:
            in_subset = kind == SUBSET and position_in(subset, rows.values[i]) >= 0
            side = unsigned(branch_of(kind, threshold, missing, rows.values[i], in_subset))
        rows.sides[row_of(entries[i])] = side
        if side != EVERY_BRANCH:
            bins[side].n_rows += 1
            first, last = min(first, side), max(last, side)
            if is_divided | has_fractions:  # otherwise the children's counts will tell their shares
                weight = weight_of(entries[i], rows.weights) * (
                    fractions[i] if has_fractions else 1.0
                )
                bins[side].weight += weight
                known += weight

    n_divided, heaviest, known = 0, first, max(known, 1e-300)
    if is_divided and first <= last:
        for side in range(first, last + 1):
            if bins[side].weight / known > bins[heaviest].weight / known:
                heaviest = side
        for i in range(len(entries)):
            if rows.values[i] != rows.values[i]:
                if has_fractions and fractions[i] < min_fraction:
                    rows.sides[row_of(entries[i])] = heaviest
                    bins[heaviest].n_rows += 1
                else:
                    n_divided += 1

    n_branches = 0
    for side in range(first, last + 1):
        found, branch = bins[side], rows.branches[n_branches]
        if found.n_rows:
            branch.number, branch.start, branch.share = side, start, found.weight / known
            start += found.n_rows + n_divided
            branch.end, found.n_rows, found.weight = start, 0, 0.0
            n_branches += 1
    return n_branches


@inlined
def _append(items: Longs, target: Record, entry: int) -> None:
    items[unsigned(target.next)] = entry
    target.next += 1


@inlined
def distribute(items: Longs, out: Longs, rows: Rows, branches: Records) -> None:
    """Write entries of the rows just routed to `out`, branch by branch. It may start at `items`."""
    sides, spare, size, first = rows.sides, rows.spare, len(items), rows.branches[0].start
    if len(branches) == 2 and branches[1].end - first == size:
        right, n_right, done = branches[1].number, 0, size & -4
        for quarter in range(size >> 2):  # reading ahead of the writes takes a third less
            i = 4 * quarter
            four = items[i], items[i + 1], items[i + 2], items[i + 3]
            own = (
                sides[row_of(four[0])],
                sides[row_of(four[1])],
                sides[row_of(four[2])],
                sides[row_of(four[3])],
            )
            for j in range(4):
                n_right = _place(out, spare, i + j, n_right, four[j], int(own[j] == right))
        for i in range(done, size):
            entry = items[np.uint64(i)]
            n_right = _place(out, spare, i, n_right, entry, int(sides[row_of(entry)] == right))
        copy_items(spare, out[size - n_right : size])
        return
    copy_items(items, spare[:size])
    for b in range(len(branches)):
        rows.bins[branches[b].number].next = branches[b].start - first
    for i in range(size):
        side = sides[row_of(spare[i])]
        if side != EVERY_BRANCH:
            _append(out, rows.bins[side], spare[i])
            continue
        for b in range(len(branches)):
            _append(out, rows.bins[branches[b].number], spare[i])
