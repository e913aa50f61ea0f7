"""Columns ranked once per fit, for all trees.

A *binned* column has few values, coded 0, 1, ...; a node counts its classes per code.
A *presorted* column is a list of entries in order of value; nodes keep their parts of it in order.
There the rank of a value is the first position that holds it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Ints, Longs
from ..jit import Record, Records, helper, inlined, record_type, unsigned
from ..lowlevel.intrinsics import count_bits, trailing_zeros
from .entries import MAX_ROWS, RANK_SHIFT, ROW_BITS, rank_of, row_of

#: J48 does not cut between values closer than this.
J48_GAP = 1e-5
#: A value's *reach* is how many ranks on the last value that close lies, or this if it is more.
FAR_REACH = 255
_DENSE = 4
#: The high bits of a position count the equal values before it, up to so many.
MANY_TIED = 63
Reaches = NDArray[np.uint8]

COLUMN = record_type(
    slot="i8",  # its row in `codes`, or in `positions` and `ordered`
    n_codes="i8",  # its distinct values; if binned, a missing value has the next code
    n_bins="i8",  # the same in the tally; 0 if it has no cells there
    first_cell="i8",
    first_level="i8",
    longest_reach="i8",  # 0 if it has no close values, and so no row in `reaches`
    binned="?",
    is_complete="?",  # whether it is presorted, and no value is missing
    is_coarse="?",  # whether a bin of the tally may hold several values
    averaged="?",  # whether its gain counts in C4.5's average
)


class Columns(NamedTuple):
    """What split searches read. Trees share it."""

    info: Records  #: by feature
    codes: NDArray[np.uint16]  #: binned columns x rows
    levels: Floats  #: the values behind the codes of numeric columns
    ordered: Longs  #: presorted columns x positions
    positions: Ints  #: presorted columns x rows
    reaches: Reaches  #: presorted columns x ranks; no ranks unless close values are skipped
    terms: Floats  #: of the criterion, by whole count
    cells: NDArray[np.uint16] = np.empty((0, 0), np.uint16)  #: rows x columns of the tally
    edges: Longs = np.empty((0, 0), np.int64)  #: features x coarse bins: the first rank in each
    n_cells: int = 0
    min_tallied: int = 2**62  #: the size from which a node fills the tally


class Gaps(NamedTuple):
    """Which values of a presorted column are too close to cut between."""

    reaches: Reaches
    longest: int  #: no reach is longer; this spares most lookups
    is_dense: bool  #: where many steps are short, looking all up costs less than jumping


@inlined
def gaps_of(columns: Columns, column: Record, n_rows: int, params: Record) -> Gaps:
    longest = column.longest_reach * params.skip_close_values
    is_dense = _DENSE * longest * n_rows > columns.ordered.shape[1]
    return Gaps(columns.reaches[column.slot], longest, is_dense)


@inlined
def far_apart(lower: int, upper: int, gaps: Gaps, values: Floats) -> bool:
    """Tell whether a cut may lie between two entries of a presorted column."""
    step = rank_of(upper) - rank_of(lower)
    if gaps.longest == 0 or (((step == 0) | (step > gaps.longest)) & (not gaps.is_dense)):
        return step > 0
    reach = gaps.reaches[unsigned(rank_of(lower))]
    if min(step, reach) == FAR_REACH:
        return bool(values[row_of(lower)] + J48_GAP < values[row_of(upper)])
    return bool(step > reach)


@inlined
def value_at(columns: Columns, column: Record, values: Floats, rank: int) -> float:
    if column.binned:
        return float(columns.levels[column.first_level + rank])
    return float(values[row_of(columns.ordered[column.slot, rank])]) + 0.0  # never -0.0


@inlined
def position_of(positions: Ints, row: int) -> int:
    return int(positions[row] & (MAX_ROWS - 1))


@inlined
def _entry_at(ordered: Longs, positions: Ints, entry: int) -> int:
    """Return a row's entry in a presorted column, which is seldom in the cache."""
    position, n_tied = position_of(positions, row_of(entry)), positions[row_of(entry)] >> ROW_BITS
    return int(
        entry | (position - n_tied) << RANK_SHIFT if n_tied < MANY_TIED else ordered[position]
    )


@helper
def pick_entries(entries: Longs, ordered: Longs, positions: Ints, marks: Longs, out: Longs) -> None:
    """Pick a node's entries out of a presorted column."""
    if len(entries) == len(ordered):
        for i in range(len(ordered)):
            out[i] = ordered[i]
        return
    # Each row marks its position. A second level of marks lets a small node skip empty words.
    n_words = (len(ordered) >> 6) + 1
    is_small, groups, before = len(entries) < 4 * n_words, marks[2 * n_words :], marks[n_words:]
    for i in range(len(entries)):
        position = position_of(positions, row_of(entries[i]))
        marks[position >> 6] |= np.int64(1) << (position & 63)
        if is_small:
            groups[position >> 12] |= np.int64(1) << (position >> 6 & 63)
    n_found = 0
    for word in range(0 if is_small else n_words):
        bits, marks[word] = marks[word], 0
        while bits:
            out[np.uint64(n_found)] = ordered[np.uint64((word << 6) + trailing_zeros(bits))]
            n_found, bits = n_found + 1, bits & (bits - 1)
    if is_small:  # a row's place is the number of marks before its own, which takes no jumps
        for group in range(len(groups)):
            bits, groups[group] = groups[group], 0
            while bits:
                own, bits = np.uint64((group << 6) + trailing_zeros(bits)), bits & (bits - 1)
                before[own], n_found = n_found, n_found + count_bits(marks[own])
        for i in range(len(entries)):
            position = position_of(positions, row_of(entries[i]))
            lower = marks[position >> 6] & ~(np.int64(-1) << (position & 63))
            out[np.uint64(before[position >> 6] + count_bits(lower))] = _entry_at(
                ordered, positions, entries[i]
            )
        for i in range(len(entries)):
            marks[(position_of(positions, row_of(entries[i]))) >> 6] = 0
