"""Sharpening or flattening the ensemble's probabilities."""

import numpy as np

from ..dataset import Floats, read_only
from ..jit import helper, kernel
from ..lowlevel.intrinsics import stay_apart


def recalibrated(probabilities: Floats, exponent: float, class_weights: Floats) -> Floats:
    """Raise probabilities to a power and weigh the classes."""
    if exponent == 1 and not len(class_weights):
        return probabilities
    out = np.empty(probabilities.shape)
    _recalibrate(read_only(probabilities), float(exponent), class_weights, out)
    return out


@helper
def _power(base: float, exponent: float) -> float:
    stay_apart()  # or the compiler would work it out where it is not needed, to save a jump
    return float(base**exponent)


@kernel
def _recalibrate(
    probabilities: Floats, exponent: float, class_weights: Floats, out: Floats
) -> None:
    for row in range(len(out)):
        shares, scores, lowest, highest, total = probabilities[row], out[row], 1.0, 0.0, 0.0
        for label in range(len(shares)):
            lowest, highest = min(lowest, shares[label]), max(highest, shares[label])
        # Powers are slow. The best class needs none, and of many classes most have no vote.
        least = _power(lowest / highest, exponent)
        for label in range(len(shares)):
            scores[label] = 1.0 if shares[label] == highest else least
            if (lowest < shares[label]) & (shares[label] < highest):
                scores[label] = _power(shares[label] / highest, exponent)
        for label in range(len(shares)):
            scores[label] *= class_weights[label] if len(class_weights) else 1.0
            total += scores[label]
        for label in range(len(shares)):
            scores[label] /= total
