"""Columns ranked once per fit, for all trees.

A *counted* column has few values, coded 0, 1, ...; a node counts its classes per code.
A *sorted* column is a list of entries in order of value; nodes keep their parts of it in order.
There the rank of a value is the first position that holds it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .dataset import Floats, Ints, Longs
from .entries import rank_of, row_of
from .jit import inlined, unsigned
from .thresholds import tidy
from .tree import Record, Records

#: J48 does not cut between values closer than this.
J48_GAP = 1e-5
#: A value's *reach* is how many ranks on the last value that close lies, or this if it is more.
FAR_REACH = 255
Reaches = NDArray[np.uint8]
_MIDPOINT_DIGITS = 6

COLUMN = np.dtype(
    [
        ("slot", "i8"),  # its row in `codes`, or in `positions` and `ordered`
        ("n_codes", "i8"),  # if counted; a missing value has the next code
        ("first_level", "i8"),
        ("longest_reach", "i8"),  # 0 if it has no close values, and so no row in `reaches`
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
    reaches: Reaches  #: sorted columns x ranks; no ranks unless the method is C4.5
    terms: Floats  #: by whole count c: c log2 c for entropy, or c squared for the Gini index


class Gaps(NamedTuple):
    """Which values of a sorted column are too close to cut between."""

    reaches: Reaches
    longest: int  #: no reach is longer; this spares most lookups


@inlined
def far_apart(lower: int, upper: int, gaps: Gaps, values: Floats) -> bool:
    """Tell whether a cut may lie between two entries of a sorted column."""
    step = rank_of(upper) - rank_of(lower)
    if (step > gaps.longest) | (gaps.longest == 0):
        return step > 0
    reach = gaps.reaches[unsigned(rank_of(lower))]
    if min(step, reach) == FAR_REACH:
        return bool(values[row_of(lower)] + J48_GAP < values[row_of(upper)])
    return bool(step > reach)


@inlined
def _value_at(columns: Columns, column: Record, values: Floats, rank: int) -> float:
    if column.counted:
        return float(columns.levels[column.first_level + rank])
    return float(values[row_of(columns.ordered[column.slot, rank])]) + 0.0  # never -0.0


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
