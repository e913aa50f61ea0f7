"""What a row adds to a node's statistics. This is all that tells a numeric target from classes.

The code that asks here is compiled once for each form of `weights`:

- None: classes, and every row counts as one, so counts are integers;
- a weight for each row: classes;
- a weight and a target for each row: numbers.

A search sees numbers as shares of two classes: scaled to run from 0 to 1 in the node, a target is
the part of its row that belongs to the first. The Gini gain is then twice the fall in squared
error, so the same scans serve both.
"""

import numpy as np

from ..dataset import Floats, Longs
from ..encoding.entries import class_of, row_of
from ..jit import Record, Records, bits_of, float_of, inlined, unsigned
from ..lowlevel.intrinsics import either
from ..trees.tree import SQUARES, SUM, WEIGHT


@inlined
def is_numeric(weights: Floats) -> bool:
    return weights.ndim == 2


@inlined
def weight_of(entry: int, weights: Floats | None) -> float:
    if weights is None:
        return 1
    if weights.ndim == 2:
        return float(weights[row_of(entry), 0])
    return float(weights[row_of(entry)])


@inlined
def weight_in(label: int, entry: int, weights: Floats | None) -> float:
    """Return the part of a row's weight that belongs to the first of two classes, `label`."""
    if weights is None:
        return int(class_of(entry) == label)
    if weights.ndim == 2:
        return float(weights[row_of(entry), 1])
    return float_of(either(class_of(entry) == label, bits_of(weights[row_of(entry)]), 0))


@inlined
def amounts_of(entry: int, sign: int, weights: Floats | None) -> tuple[int, float, float]:
    """Return a row's class, what it adds to that in a search, and what to the next class."""
    if weights is None:
        return class_of(entry), sign, 0
    if weights.ndim == 2:
        weight, part = weights[row_of(entry), 0], weights[row_of(entry), 1]
        return 0, sign * part, sign * (weight - part)
    return class_of(entry), sign * weights[row_of(entry)], 0.0


@inlined
def add_row(
    counts: Records, first: int, amounts: tuple[int, float, float], weights: Floats | None
) -> None:
    """Add a row's amounts to the class histogram that starts at `counts[first]`."""
    counts[np.uint64(first + amounts[0])] += amounts[1]
    if weights is not None:  # noqa: SIM102 (numba drops this branch only if it stands alone)
        if weights.ndim == 2:
            counts[np.uint64(first + 1)] += amounts[2]


@inlined
def sums_of(entries: Longs, fractions: Floats, weights: Floats) -> tuple[float, float, float, bool]:
    """Return the statistics of rows with a numeric target, and whether the targets are equal."""
    weight, total, squares, is_same = 0.0, 0.0, 0.0, True
    if weights.ndim == 2:
        first = weights[row_of(entries[0]), 1] if len(entries) else 0.0
        for i in range(len(entries)):
            amount, target = weights[row_of(entries[i]), 0], weights[row_of(entries[i]), 1]
            amount = amount * fractions[i] if len(fractions) else amount
            weight, total = weight + amount, total + amount * target
            squares += amount * target * target
            is_same &= target == first
    return weight, total, squares, is_same


@inlined
def add_to_node(sums: Floats, entries: Longs, fractions: Floats, weights: Floats) -> bool:
    """Add rows to a node's statistics. Tell whether their targets are equal numbers."""
    if weights.ndim == 2:
        sums[WEIGHT], sums[SUM], sums[SQUARES], is_same = sums_of(entries, fractions, weights)
        return is_same
    for i in range(len(entries)):
        amount = weights[row_of(entries[i])]
        sums[class_of(entries[i])] += amount * fractions[i] if len(fractions) else amount
    return False


@inlined
def have_one_target(stack: Longs, frame: Record, weights: Floats) -> bool:
    """Tell whether a frame's rows have equal numbers as targets. Two rows mostly show it."""
    if weights.ndim == 2:
        start, last = unsigned(frame.start), unsigned(frame.end - 1)
        target = weights[row_of(stack[start]), 1]
        while (last > start) & (weights[row_of(stack[last]), 1] == target):
            last = unsigned(last - 1)
        return bool(last == start)
    return False


@inlined
def as_two_classes(
    entries: Longs, fractions: Floats, given: Floats, weights: Floats, counts: Records
) -> None:
    """Write the `weights` and `counts` by which a node with a numeric target is searched."""
    low, high, first, total = np.inf, -np.inf, 0.0, 0.0
    for i in range(len(entries)):
        target = given[row_of(entries[i]), 1]
        low, high = min(low, target), max(high, target)
    scale = 1 / max(high - low, 1e-300)
    for i in range(len(entries)):
        row = row_of(entries[i])
        weight = given[row, 0] * (fractions[i] if len(fractions) else 1.0)
        part = weight * ((given[row, 1] - low) * scale)
        weights[row, 0], weights[row, 1] = weight, part
        first, total = first + part, total + weight
    counts[0].label, counts[0].amount = 0, first
    counts[1].label, counts[1].amount = 1, total - first
