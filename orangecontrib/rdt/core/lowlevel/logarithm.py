"""Several logarithms at once. Calling the C library for each triples the time of weighted fits."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from .intrinsics import intrinsic

_TINY = 1e-300
_ONE, _ROOT_HALF, _TWO_TO_52 = np.array([1.0, 0.5**0.5, 2.0**52]).view(np.int64).tolist()
#: log2((1 + s) / (1 - s)) is s times this polynomial in s squared, within 2e-14.
_SERIES = [2 / math.log(2) / power for power in range(15, 0, -2)]


@intrinsic(lambda factors, numbers: np.dot(factors, np.log2(np.maximum(numbers, _TINY))))
def sum_of_logs(typing_context: Any, factors: Any, numbers: Any) -> Any:
    """Return the sum of each factor times log2 of its number, for two tuples of floats."""
    floats, longs = (
        ir.VectorType(kind, len(factors)) for kind in (ir.DoubleType(), ir.IntType(64))
    )

    def generate(context: Any, b: Any, signature: Any, operands: Any) -> Any:
        def vector(items: Any) -> Any:
            packed = floats(None)
            for i in range(len(factors)):
                packed = b.insert_element(packed, b.extract_value(items, i), ir.IntType(32)(i))
            return packed

        fused, x = ["contract"], vector(operands[1])
        x = b.select(b.fcmp_ordered(">", x, floats(_TINY)), x, floats(_TINY))
        # x is 2 ** exponent times a mantissa between the square roots of 1/2 and 2.
        bits = b.bitcast(x, longs)
        biased = b.lshr(b.add(bits, longs(_ONE - _ROOT_HALF)), longs(52))
        mantissa = b.bitcast(b.sub(b.add(bits, longs(_ONE)), b.shl(biased, longs(52))), floats)
        exponent = b.fsub(
            b.bitcast(b.or_(biased, longs(_TWO_TO_52)), floats), floats(2.0**52 + 1023)
        )
        s = b.fdiv(b.fsub(mantissa, floats(1.0)), b.fadd(mantissa, floats(1.0)))
        # Pairs of terms at a time (Estrin's scheme), so that few steps wait for another.
        power, terms = s, [floats(coefficient) for coefficient in _SERIES]
        while len(terms) > 1:
            power, pairs = b.fmul(power, power), zip(terms[::2], terms[1::2], strict=True)
            terms = [b.fadd(b.fmul(x, power, flags=fused), y, flags=fused) for x, y in pairs]
        logs = b.fadd(b.fmul(terms[0], s, flags=fused), exponent, flags=fused)
        products = b.fmul(vector(operands[0]), logs)
        total = b.extract_element(products, ir.IntType(32)(0))
        for i in range(1, len(factors)):
            total = b.fadd(total, b.extract_element(products, ir.IntType(32)(i)))
        return total

    return types.float64(factors, numbers), generate
