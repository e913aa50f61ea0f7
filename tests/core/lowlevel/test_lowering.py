"""Indices and slices must mean in compiled code what they mean in Python."""

from itertools import product

import numpy as np
import pytest

from orangecontrib.rdt.core.jit import allocating_kernel, helper, inlined, kernel, unsigned

NUMBERS = np.arange(10.0, 22.0)


@helper
def _copy(source, out):
    for i in range(len(source)):
        out[i] = source[i]
    return source.size


@kernel
def _slices(values, start, stop, out):
    return (
        _copy(values[start:stop], out[0]),
        _copy(values[start:], out[1]),
        _copy(values[:stop][1:], out[2]),
    )


@pytest.mark.parametrize("values", [NUMBERS[:4], NUMBERS[::3], NUMBERS[::-3], NUMBERS[:0]])
def test_slices(values):
    for start, stop in product([-(2**62), *range(-6, 7), 2**62], repeat=2):
        out = np.zeros((3, 4))
        sizes = _slices(values, start, stop, out)
        found = [row[:size].tolist() for row, size in zip(out, sizes, strict=True)]
        expected = values[start:stop], values[start:], values[:stop][1:]
        assert found == [part.tolist() for part in expected]


@kernel
def _swap(table, row, column):
    table[row, column], table[-1, unsigned(1)] = table[-1, unsigned(1)], table[row][column]


@pytest.mark.parametrize("order", "CF")
def test_negative_indices(order):
    for row, column in product(range(-3, 3), range(-4, 4)):
        table, expected = NUMBERS.reshape(3, 4).copy(order), NUMBERS.reshape(3, 4).copy()
        expected[row, column], expected[-1, 1] = expected[-1, 1], expected[row, column]
        _swap(table, row, column)
        assert table.tolist() == expected.tolist()


@inlined
def _half(number):
    return max(number, 0) // 2


@helper
def _last_positive(values):
    for i in range(len(values)):
        if values[i] > 0:
            last = _half(values[i])
    return last


@allocating_kernel
def _repeated(values):
    return np.full(2, _last_positive(values))


def test_a_variable_set_in_a_loop_and_helpers_of_helpers():
    assert _repeated(np.array([4, 10, -2])).tolist() == [5, 5]
