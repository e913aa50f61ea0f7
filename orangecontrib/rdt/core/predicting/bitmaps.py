"""A bitmap index of a table, which answers a test for a whole block of rows at once.

A *bitmap* is a vector with a bit for each row of a block. A nominal feature has one for each value.
A number gets a 16-bit *key* of four hexadecimal digits, and its feature has a bitmap for each digit
and bound: the rows whose digit is below it (*range encoding*).
Keys keep the order of values, but may make them equal.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..dataset import Floats, Ints
from ..jit import helper, inlined
from ..lowlevel.intrinsics import prefetch, stay_apart
from ..lowlevel.vectors import LANES, load, store

Shorts = NDArray[np.uint16]

#: So many rows go down a tree before the next ones do.
BLOCK = 16 * LANES
#: A feature's bitmaps: 17 bounds for each digit, or the values under `N_CODES`. The last two hold
#: the rows whose value is known, and all rows.
N_BITMAPS, N_CODES, KNOWN, ALL = 68, 64, 66, 67
TILE = 128  #: so many rows stay in the cache while their columns are read

# A number's key is its distance from the column's centre, as a float of 16 bits.
_DROPPED_BITS, _MIDDLE_KEY, _MISSING_KEY, _OTHER_KEY = 14, 0x7800, 0xFFFF, 0x4000
_LOWEST_MAGNITUDE = int(np.float32(2.0**-28).view(np.int32)) >> _DROPPED_BITS


@inlined
def key_of_number(value: float, centre: float) -> int:
    bits = np.int64(np.float32(value - centre).view(np.int32))
    magnitude = np.int32(((bits & 0x7FFFFFFF) >> _DROPPED_BITS) - _LOWEST_MAGNITUDE)
    magnitude = min(max(magnitude, np.int32(0)), np.int32(_MIDDLE_KEY - 1))
    key = _MIDDLE_KEY + (magnitude if bits >= 0 else -magnitude)
    return int(key if value == value else _MISSING_KEY)


@inlined
def _key_of_code(value: float, n_codes: int) -> int:
    key = np.int32(value if (value >= 0) & (value < n_codes) else _OTHER_KEY)
    return int(key if key == value else _OTHER_KEY if value == value else _MISSING_KEY)


@inlined
def _exchange(low: Any, high: Any, gap: int) -> tuple[Any, Any]:
    swapped = (low >> gap ^ high) & 0xFFFF // ((1 << gap) + 1)
    return low ^ swapped << gap, high ^ swapped


@helper
def transpose(bits: Shorts) -> None:
    """Turn a block's 16-bit numbers into a bitmap for each bit, or back."""
    stay_apart()
    for level in range(2):  # two exchanges at a time, which halves the loads and stores
        gap = 1 << 2 * level
        for group in range(4):
            i = 4 * group // gap
            a, b = _exchange(load(bits, i), load(bits, i + gap), gap)
            c, d = _exchange(load(bits, i + 2 * gap), load(bits, i + 3 * gap), gap)
            (a, c), (b, d) = _exchange(a, c, 2 * gap), _exchange(b, d, 2 * gap)
            store(bits, i, a)
            store(bits, i + gap, b)
            store(bits, i + 2 * gap, c)
            store(bits, i + 3 * gap, d)


@inlined
def _index_keys(n_codes: int, bits: Shorts, bitmaps: Shorts) -> None:
    """Replace a column's keys, with which `bitmaps` starts, by its bitmaps."""
    for bit in range(16):
        store(bits, bit, load(bitmaps, bit))
    transpose(bits)
    none = load(bits, 0) & 0
    for digit in range(1 if n_codes else 4):
        first, bit, size = 17 * digit, 4 * digit, 1
        store(bitmaps, first, ~load(bits, 14) if n_codes else none)
        store(bitmaps, first + 16, ~none)
        while size < (n_codes or 16):  # each further bit doubles the bitmaps
            ones = load(bits, bit)
            for i in range(first, first + size):
                rows = load(bitmaps, i)
                store(bitmaps, i, rows & ~ones)
                store(bitmaps, i + size, rows & ones if n_codes else rows | ~ones)
            bit, size = bit + 1, 2 * size
    if n_codes:
        store(bitmaps, KNOWN, ~load(bits, 15))
        store(bitmaps, ALL, ~none)


@helper
def fill_index(
    X: Floats, n_values: Ints, centres: Floats, values: Floats, bits: Shorts, index: Shorts
) -> None:
    """Fill `centres`, and `index`: blocks x features x bitmaps. `values` and `bits` are scratch."""
    stay_apart()
    for feature in range(len(centres)):
        # Keys are finest near the centre: near 0, unless all values are far from it.
        centre = np.inf
        for row in range(min(len(X), TILE)):
            centre = X[row, feature] if abs(X[row, feature]) < abs(centre) else centre
        centres[feature] = centre if centre != np.inf else 0.0
    for start in range(0, len(X) if len(index) else 0, TILE):
        rows = X[start : start + TILE]
        for feature in range(len(centres)):
            bitmaps, centre = index[start // BLOCK, feature], centres[feature]
            keys, n_codes = bitmaps[start % BLOCK :], min(int(n_values[feature]), N_CODES)
            for row in range(len(rows)):
                values[row] = rows[row, feature]
            if n_codes:
                for row in range(TILE):
                    keys[row] = _key_of_code(values[row], n_codes)
            else:
                for row in range(TILE):
                    keys[row] = key_of_number(values[row], centre)
            for row in range(feature, TILE, len(centres)):
                prefetch(X, start + TILE + row)
            if (start + TILE) % BLOCK == 0 or start + TILE >= len(X):
                _index_keys(n_codes, bits, bitmaps)


@inlined
def compare(index: Shorts, first: int, key: int) -> tuple[Any, Any]:
    """Return the rows below a key, and those not above it. The feature starts at bitmap `first`."""
    below, no_digit_above = load(index, first + (key & 15)), load(index, first + (key & 15) + 1)
    for digit in range(1, 4):
        bound = first + 17 * digit + (key >> 4 * digit & 15)
        less, at_most = load(index, bound), load(index, bound + 1)
        below, no_digit_above = less | at_most & below, at_most & no_digit_above
    return below, below | no_digit_above
