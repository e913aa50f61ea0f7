"""Columns ranked once per fit, for all trees.

A *counted* column has few values, coded 0, 1, ...; a node counts its classes per code.
A *sorted* column is a list of entries in order of value; nodes keep their parts of it in order.
There the rank of a value is the first position that holds it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Floats, Ints, Longs, Progress, Runner
from .entries import CLASS_BITS, MISSING_RANK, RANK_SHIFT, rank_of, row_of
from .jit import bits_of, helper, inlined, kernel
from .rule import C45, TOLERANCE, Rule
from .thresholds import tidy
from .tree import Record, Records

#: J48 does not cut between values closer than this.
J48_GAP = 1e-5
#: That would hide a column that spans less than this, or has most of its values that close, so
#: such a column is cut between any two values.
MIN_SPAN_FOR_GAP = 1e-2
MAX_CLOSE_SHARE = 0.9
#: C4.5 leaves nominal features with this many values per row out of the average gain.
MANY_VALUES = 0.3

MAX_COUNTED_VALUES = 255
_MIDPOINT_DIGITS = 6
_HASH_BITS = 11
_BLOCK_CELLS = 1 << 17

COLUMN = np.dtype(
    [
        ("slot", "i8"),  # its row in `codes`, or in `positions` and `ordered`
        ("n_codes", "i8"),  # if counted; a missing value has the next code
        ("first_level", "i8"),
        ("close_ranks", "i8"),  # values whose ranks differ by more are at least J48_GAP apart
        ("counted", "?"),
        ("averaged", "?"),
    ],
    align=True,
)


class Columns(NamedTuple):
    """What split searches read. Trees share it."""

    info: Records  #: by feature
    codes: NDArray[np.uint16]  #: counted columns x rows
    levels: Floats  #: the values behind the codes of numeric columns
    ordered: Longs  #: sorted columns x positions
    positions: Ints  #: sorted columns x rows
    terms: Floats  #: by whole count c: c log2 c for entropy, or c squared for the Gini index


def rank_columns(data: Dataset, rule: Rule, run: Runner, progress: Progress) -> Columns:
    """Code or sort each column."""
    n_rows, n_features = data.X.shape
    info = np.zeros(n_features, COLUMN)
    many = data.n_values > max(0.0, MANY_VALUES * data.weights.sum() - TOLERANCE)
    info["averaged"] = ~many | many.all()
    # Counting pays while a column's table of codes by classes is much smaller than the data.
    max_codes = min(MAX_COUNTED_VALUES, max(2, n_rows // (8 * data.n_classes)))
    codes = np.empty((n_features, n_rows), np.uint16)
    levels = np.empty(n_features * max_codes)
    table = np.empty(1 << _HASH_BITS, np.int16)
    width, n_counted = max(1, _BLOCK_CELLS // n_rows), 0
    for start in range(0, n_features, width):
        stop = min(n_features, start + width)
        n_counted = _code_columns(data, start, stop, n_counted, info, codes, levels, table)
        progress(0.0)

    features = np.flatnonzero(~info["counted"])
    info["slot"][features] = np.arange(len(features))
    counts = np.arange(n_rows + 1.0)
    columns = Columns(
        info,
        codes[:n_counted] if 2 * n_counted > n_features else codes[:n_counted].copy(),
        levels,
        np.empty((len(features), n_rows), np.int64),
        np.empty((len(features), n_rows), np.int32),
        counts * (np.log2(np.maximum(counts, 1)) if rule.method == C45 else counts),
    )
    del codes

    def rank_block(start: int, report: Progress) -> None:
        block = features[start : start + width]
        values = np.ascontiguousarray(data.X.T[block])
        np.fmin(values, np.inf, out=values)  # NaN would make NumPy take its slow sort
        _rank_sorted(values, values.argsort(), data.y, block, columns, rule.method == C45)
        report(1.0)

    run(rank_block, range(0, len(features), width), progress)
    return columns


@kernel
def _code_columns(
    data: Dataset,
    start: int,
    stop: int,
    slot: int,
    info: Records,
    codes: NDArray[np.uint16],
    levels: Floats,
    table: NDArray[np.int16],
) -> int:
    """Code the nominal and few-valued columns, from `slot` on; return the next free slot."""
    max_codes = len(levels) // len(info)
    for feature in range(start, stop):
        values, n_codes, first = data.X[:, feature], data.n_values[feature], feature * max_codes
        if n_codes:
            for row in range(len(values)):
                known = 0 <= values[row] < n_codes
                codes[slot, row] = int(values[row]) if known else n_codes
        else:
            n_codes = _code_numbers(values, codes[slot], levels[first : first + max_codes], table)
        if n_codes >= 0:
            column = info[feature]
            column.counted, column.slot = True, slot
            column.n_codes, column.first_level = n_codes, first
            slot += 1
    return slot


@helper
def _code_numbers(
    values: Floats, codes: NDArray[np.uint16], levels: Floats, table: NDArray[np.int16]
) -> int:
    """Code values in increasing order and count the codes; -1 if the column must be sorted."""
    for i in range(len(table)):
        table[i] = -1
    n_codes = 0
    for row in range(len(values)):
        value = values[row] + 0.0  # turns -0.0 into 0.0
        if value != value:
            codes[row] = MAX_COUNTED_VALUES
            continue
        bits = bits_of(value)
        i = ((bits ^ (bits >> 32)) * 0x2545F4914F6CDD1D >> (64 - _HASH_BITS)) & (len(table) - 1)
        while table[i] >= 0 and levels[table[i]] != value:
            i = (i + 1) & (len(table) - 1)
        if table[i] < 0:
            if n_codes == len(levels):
                return -1
            table[i], levels[n_codes] = n_codes, value
            n_codes += 1
        codes[row] = table[i]

    for code in range(n_codes):
        n_lower = 0
        for other in range(n_codes):
            n_lower += levels[other] < levels[code]
        table[code] = n_lower
    table[MAX_COUNTED_VALUES] = n_codes
    for row in range(len(values)):
        codes[row] = table[codes[row]]
    for code in range(n_codes):
        while table[code] != code:
            place = table[code]
            levels[code], levels[place] = levels[place], levels[code]
            table[code], table[place] = table[place], place
    for code in range(1, n_codes):
        if levels[code] <= levels[code - 1] + J48_GAP:
            return -1
    return n_codes


@kernel
def _rank_sorted(
    block: Floats, orders: Longs, y: Ints, features: Longs, columns: Columns, keep_gap: bool
) -> None:
    for i in range(len(features)):
        column, values, order = columns.info[features[i]], block[i], orders[i]
        ordered, positions = columns.ordered[column.slot], columns.positions[column.slot]
        rank = n_steps = n_close = near = close_ranks = 0
        previous = values[order[0]]
        for position in range(len(order)):
            row = order[position]
            value = values[row]
            if value == np.inf:
                rank = MISSING_RANK
            elif value > previous:
                rank = position
                n_steps += 1
                n_close += value <= previous + J48_GAP
                while keep_gap and near < position and values[order[near]] + J48_GAP < value:
                    near += 1
                close_ranks = max(close_ranks, position - near)
                previous = value
            ordered[position] = (rank << RANK_SHIFT) | (row << CLASS_BITS) | y[row]
            positions[row] = position
        wide = previous - values[order[0]] >= MIN_SPAN_FOR_GAP
        if keep_gap and wide and n_close <= MAX_CLOSE_SHARE * n_steps:
            column.close_ranks = close_ranks


@inlined
def far_apart(lower: int, upper: int, close_ranks: int, values: Floats) -> bool:
    """Tell whether a cut may lie between two entries of a sorted column."""
    if rank_of(upper) - rank_of(lower) > close_ranks:
        return True
    return bool(values[row_of(lower)] + J48_GAP < values[row_of(upper)])


@inlined
def _value_at(columns: Columns, column: Record, values: Floats, rank: int) -> float:
    if column.counted:
        return float(columns.levels[column.first_level + rank])
    return float(values[row_of(columns.ordered[column.slot, rank])])


@inlined
def threshold_between(
    columns: Columns, feature: int, values: Floats, low: int, high: int, observed: bool
) -> float:
    """Return the midpoint of two ranks or, if `observed`, the last training value up to it."""
    column = columns.info[feature]
    below, above = _value_at(columns, column, values, low), _value_at(columns, column, values, high)
    middle = below / 2 + above / 2
    if not observed:
        return tidy(middle, below, above, _MIDPOINT_DIGITS)
    while high - low > 1:
        rank = (low + high) >> 1
        within = _value_at(columns, column, values, rank) <= middle
        low, high = (rank, high) if within else (low, rank)
    return _value_at(columns, column, values, low)
