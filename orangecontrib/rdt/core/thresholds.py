"""Thresholds that are short when written out, so that a printed tree is the exact tree."""

import numpy as np

from .jit import bits_of, inlined

#: The powers of ten that a float holds exactly.
_POWERS = 10.0 ** np.arange(23)


@inlined
def tidy(value: float, low: float, high: float, digits: int) -> float:
    """Round `value` to about `digits` digits of the span, keeping low <= result < high."""
    exponent = (bits_of(high - low) >> 52) - 1023
    decimals = max(0, digits - ((exponent * 1233) >> 12))  # 1233 / 4096 is log10(2)
    if decimals < len(_POWERS):
        rounded = float(np.rint(value * _POWERS[decimals]) / _POWERS[decimals])
        if low <= rounded < high:
            return rounded + 0.0  # not -0.0
    return value if low <= value < high else low
