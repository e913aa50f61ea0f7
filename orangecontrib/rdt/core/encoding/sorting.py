"""Sorting the columns that have many values.

NumPy sorts integers several times faster than it finds an order. So a *packed* value holds its row
in place of its last bits, which wait in `positions` until the rare values that need them are known.
"""

import numpy as np

from ..dataset import Floats, Ints, Longs
from ..jit import bits_of, float_of, helper, inlined, kernel, unsigned
from ..lowlevel.intrinsics import either
from ..lowlevel.shell_sort import shell_sort
from .columns import FAR_REACH, J48_GAP, MANY_TIED, Columns, Reaches
from .entries import CLASS_BITS, MISSING_RANK, RANK_SHIFT, ROW_BITS

#: J48's gap would hide a column that spans less than this, or has most of its values that close,
#: so such a column is cut between any two values.
MIN_SPAN_FOR_GAP = 1e-2
MAX_CLOSE_SHARE = 0.9
#: Scratch for a column needs room for so many values more than there are rows.
LOOKAHEAD = 4
_TILE_ROWS = 128


@inlined
def _in_order(bits: int) -> int:
    """Turn a float's bits into an integer that sorts as the float does, or back."""
    return bits ^ ((bits >> 63) & (2**63 - 1))


@kernel
def pack(X: Floats, start: int, stop: int, features: Longs, columns: Columns, mask: int) -> None:
    """Pack some rows of the sorted columns. `mask` has the bits that a row's number takes."""
    for first in range(start, stop, _TILE_ROWS):
        tile = X[first : min(stop, first + _TILE_ROWS)]
        for slot in range(len(features)):
            values, packed = tile[:, features[slot]], columns.ordered[slot][first:]
            last_bits = columns.positions[slot][first:]
            for i in range(len(values)):
                value = values[i] + 0.0  # turns -0.0 into 0.0
                bits = _in_order(bits_of(value if value == value else np.inf))
                packed[i], last_bits[i] = (bits & ~mask) | (first + i), bits & mask


@helper
def _unpack(packed: Longs, last_bits: Ints, mask: int, values: Floats) -> None:
    """List the exact values, and put right the order of those that differ only in the last bits."""
    for i in range(len(packed)):
        bits = (packed[i] & ~mask) | last_bits[unsigned(packed[i] & mask)]
        values[i] = float_of(_in_order(bits))
    for i in range(len(packed) - 1):
        if values[i + 1] < values[i]:
            start, end = i, i + 2
            while start and packed[start - 1] & ~mask == packed[i] & ~mask:
                start -= 1
            while end < len(packed) and packed[end] & ~mask == packed[i] & ~mask:
                end += 1
            shell_sort(values[start:end], packed[start:end])


@helper
def _find_reaches(values: Floats, ranks: Ints, n_distinct: int, reaches: Reaches) -> int:
    """Fill `reaches` for the distinct `values`; return a bound on the longest."""
    longest = 0
    for i in range(LOOKAHEAD):
        values[n_distinct + i] = np.inf
    for i in range(n_distinct):
        limit, last = values[i] + J48_GAP, i
        while values[unsigned(last + LOOKAHEAD)] <= limit and last - i < FAR_REACH:
            last += LOOKAHEAD
        n_more = 0
        for ahead in range(1, LOOKAHEAD):
            n_more += values[unsigned(last + ahead)] <= limit
        reach = ranks[unsigned(last + n_more)] - ranks[i]
        reaches[unsigned(ranks[i])], longest = min(reach, FAR_REACH), max(longest, reach)
    return longest if longest < FAR_REACH else MISSING_RANK


@kernel
def rank_packed(
    features: Longs, y: Ints, columns: Columns, mask: int, values: Floats, ranks: Ints
) -> None:
    """Turn the packed and sorted values of some columns into entries."""
    for i in range(len(features)):
        column = columns.info[features[i]]
        ordered, positions = columns.ordered[column.slot], columns.positions[column.slot]
        _unpack(ordered, positions, mask, values)
        # The distinct values, and their ranks, gather at the start of the scratch.
        rank = n_distinct = n_close = 0
        previous = -np.inf
        for position in range(len(ordered)):
            row, value = unsigned(ordered[position] & mask), values[position]
            is_known = value < np.inf
            is_new = (value > previous) & is_known
            rank = either(is_known, either(is_new, position, rank), MISSING_RANK)
            ordered[position] = (rank << RANK_SHIFT) | (np.int64(row) << CLASS_BITS) | y[row]
            positions[row] = (
                position | either(is_known, min(position - rank, MANY_TIED), MANY_TIED) << ROW_BITS
            )
            values[unsigned(n_distinct)], ranks[unsigned(n_distinct)] = value, position
            n_distinct += is_new
            n_close += is_new & (value <= previous + J48_GAP)
            previous = value
        column.n_codes, column.is_complete = n_distinct, rank != MISSING_RANK
        if (
            columns.reaches.size
            and 0 < n_close <= MAX_CLOSE_SHARE * (n_distinct - 1)
            and values[n_distinct - 1] - values[0] >= MIN_SPAN_FOR_GAP
        ):
            reaches = columns.reaches[column.slot]
            column.longest_reach = _find_reaches(values, ranks, n_distinct, reaches)
